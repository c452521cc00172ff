package contracts

import (
	"fmt"
	"time"
)

// Later is the word for a deferral that has no date.
const Later = "later"

// Deferral keeps a task and its subtasks out of the queue. As text it is an RFC 3339 time, or "later".
type Deferral struct {
	// Until is the zero time for "later", which lasts until someone clears it.
	Until time.Time
}

// InForce reports whether the deferral still holds. A nil one doesn't.
func (d *Deferral) InForce(now time.Time) bool {
	return d != nil && (d.Until.IsZero() || d.Until.After(now))
}

func (d Deferral) String() string {
	if d.Until.IsZero() {
		return Later
	}
	return d.Until.Format(time.RFC3339)
}

// MarshalText implements encoding.TextMarshaler.
func (d Deferral) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Deferral) UnmarshalText(text []byte) error {
	*d = Deferral{}
	if string(text) != Later && d.Until.UnmarshalText(text) != nil {
		return fmt.Errorf("defer_until %.40q is neither an RFC 3339 time nor %q", text, Later)
	}
	return nil
}
