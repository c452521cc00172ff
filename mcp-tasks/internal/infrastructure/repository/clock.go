package repository

import (
	"context"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-tasks/internal/domain"
)

const (
	columnLayout = "2006-01-02 15:04:05.000000"
	// syncInterval is how long a reading of the server's clock is trusted.
	syncInterval = 10 * time.Second

	quarterHour, day, week = 15 * 60, 24 * 60 * 60, 7 * day // in seconds
)

// clock is the store's time and zone. Leases are measured on it, so hosts
// whose own clocks disagree still agree on when a claim ends.
//
// MariaDB's DATETIME columns hold the server's local time. Its zone is often
// just SYSTEM, which has no name that Go could load, so the clock asks the
// server for the offset at a given moment and remembers the answers.
type clock struct {
	// server is nil for the embedded file, which holds UTC and shares this host's clock.
	server *sqlx.DB

	mu      sync.Mutex
	synced  time.Time
	ahead   time.Duration
	offset  int64           // of the server's zone when last synced, in seconds
	offsets map[int64]int64 // by Unix time
}

// sync reads the server's clock, unless the last reading is younger than maxAge.
func (c *clock) sync(ctx context.Context, maxAge time.Duration) error {
	if c.server == nil {
		return nil
	}
	// The wall clock, unlike the monotonic one, shows a sleep or a step.
	asked := time.Now().Round(0)
	c.mu.Lock()
	fresh := asked.Sub(c.synced).Abs() < maxAge
	c.mu.Unlock()
	if fresh {
		return nil
	}
	var micros, offset int64
	err := c.server.QueryRowContext(ctx, `SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)),
		TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())`).Scan(&micros, &offset)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.offsets == nil || offset != c.offset {
		c.offsets = map[int64]int64{}
	}
	ahead := time.Until(time.UnixMicro(micros))
	// A difference within the round trip is noise, and following it would reorder the log.
	if (ahead - c.ahead).Abs() > time.Since(asked) {
		c.ahead = ahead
	}
	c.synced, c.offset = asked, offset
	return nil
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Round(0).Add(c.ahead).Truncate(time.Microsecond)
}

// Now reads the store's clock afresh.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	err := s.clock.sync(ctx, 0)
	return s.clock.now(), s.engine.explain(err)
}

// Now is the store's time when the transaction first asked for it.
func (tx *Tx) Now() time.Time {
	if tx.now.IsZero() {
		tx.now = tx.Local(tx.clock.now())
	}
	return tx.now
}

// Local puts a moment in the zone of replies: the server's, or this host's for the embedded file.
func (tx *Tx) Local(moment time.Time) time.Time {
	if tx.clock.server == nil {
		return moment.Local()
	}
	return moment.In(time.FixedZone("", int(tx.offsetAt(moment.Unix()))))
}

// Place gives the moment of a typed date. One without a zone is in the zone of replies.
func (tx *Tx) Place(date domain.Date) time.Time {
	wall := date.Time
	switch {
	case date.Zoned:
		return tx.Local(wall)
	case tx.clock.server == nil:
		return date.In(time.Local)
	}
	// A time that the clocks show twice is taken for the first.
	offset := tx.offsetAt(wall.Unix() - day)
	if tx.offsetAt(wall.Unix()-offset) != offset {
		offset = tx.offsetAt(wall.Unix() - tx.offsetAt(wall.Unix()))
	}
	return wall.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", int(offset)))
}

// offsetAt gives the offset of the server's zone. Zones change a few times a
// year at most, and on a quarter hour, so most weeks need just their two ends.
func (tx *Tx) offsetAt(unix int64) int64 {
	// The server knows zones from 1970 to 2037. The calendar, and so summer time, repeats every 28 years.
	const cycle, latest = 10227 * day, 2145916800
	if unix >= latest {
		unix -= ((unix-latest)/cycle + 1) * cycle
	}
	unix = max(unix, week)
	start := unix - unix%week
	if offset := tx.askOffset(start); offset == tx.askOffset(start+week) {
		return offset
	}
	return tx.askOffset(unix - unix%quarterHour)
}

func (tx *Tx) askOffset(unix int64) int64 {
	c := tx.clock
	c.mu.Lock()
	offset, known := c.offsets[unix]
	c.mu.Unlock()
	if known || tx.failed != nil {
		return offset
	}
	offset, tx.failed = value[int64](tx, "SELECT TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(?)) - ?", unix, unix)
	if tx.failed == nil {
		c.mu.Lock()
		c.offsets[unix] = offset
		c.mu.Unlock()
	}
	return offset
}

// repeatedHour gives the start and the length of the time that the server's clocks show again when summer
// time ends, with the second before it. The length is 0 unless the moment lies in there.
func (tx *Tx) repeatedHour(moment time.Time) (start time.Time, length time.Duration) {
	if tx.clock.server == nil {
		return moment, 0
	}
	next := moment.Unix() + 1
	offset := tx.offsetAt(next)
	setBack := tx.offsetAt(next-day) - offset
	for change := next - next%quarterHour; setBack > 0 && change >= next-setBack; change -= quarterHour {
		if tx.offsetAt(change-1) != offset {
			return time.Unix(change-1, 0), time.Duration(setBack+1) * time.Second
		}
	}
	return moment, 0
}

const squeeze = 10_000

// stamp gives the value of a DATETIME(6) column. The repeated hour is squeezed into the last second before it, such as
// 02:59:59.1801 for the second 02:30. So the column sorts as time passed, and reads back right to 10 ms.
func (tx *Tx) stamp(moment time.Time) string {
	if start, length := tx.repeatedHour(moment); length > 0 {
		moment = start.Add(moment.Sub(start) / squeeze)
	}
	return tx.wallTime(moment)
}

// wallTime gives what the store's clocks show. A time from another zone may lie past the last that a column can hold.
func (tx *Tx) wallTime(moment time.Time) string {
	if moment = moment.UTC(); tx.clock.server != nil {
		moment = tx.Local(moment)
	}
	if moment.Year() > 9999 {
		return "9999-12-31 23:59:59.000000"
	}
	return moment.Format(columnLayout)
}

// stampOrNull is stamp for a nullable column.
func (tx *Tx) stampOrNull(moment *time.Time) any {
	if moment == nil {
		return nil
	}
	return tx.stamp(*moment)
}

// timeOf reads a DATETIME column that is never NULL.
func (tx *Tx) timeOf(column dbTime) time.Time {
	if moment := tx.timeOrNil(column); moment != nil {
		return *moment
	}
	return time.Time{}
}

// timeOrNil reads a nullable DATETIME column. A zero date counts as NULL.
func (tx *Tx) timeOrNil(column dbTime) *time.Time {
	if column == "" {
		return nil
	}
	wall, err := time.Parse(time.DateTime, string(column))
	date := domain.Date{Time: wall}
	if err != nil {
		// SQLite stores whatever form another program wrote.
		if date, err = domain.ParseDate("", string(column)); err != nil {
			return nil
		}
	}
	date.Zoned = date.Zoned || tx.clock.server == nil
	moment := tx.Place(date)
	if start, length := tx.repeatedHour(moment); moment.Sub(start) < length/squeeze {
		moment = tx.Local(start.Add(moment.Sub(start) * squeeze))
	}
	return &moment
}
