package terminal

import (
	"testing"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
)

// FuzzParseSince checks that a span of time never ends up in the future.
func FuzzParseSince(f *testing.F) {
	for _, seed := range []string{"2h", "-90m", "3 days ago", "9999w", "yesterday", "2027-01-02 03:04"} {
		f.Add(seed)
	}
	now := time.Date(2027, 6, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		since, err := parseSince(text, now)
		if _, noDate := domain.ParseDate("", text); err == nil && noDate != nil && since.After(now) {
			t.Fatalf("%q is %v", text, since)
		}
	})
}
