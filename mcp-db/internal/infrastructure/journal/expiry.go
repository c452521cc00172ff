package journal

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

const (
	sweepInterval = time.Hour
	sweepTimeout  = 10 * time.Minute
	// sweepGrace is how long a sweep may delay the exit, so that short-lived processes get some done.
	sweepGrace = 500 * time.Millisecond
	// Small statements hold their locks briefly.
	recordsPerSweep = 100
	rowsPerDelete   = 500
)

// sweeper runs one sweep at a time, in the background.
type sweeper struct {
	mu     sync.Mutex
	next   time.Time
	cancel context.CancelFunc
	done   chan struct{}
}

// Sweep starts removing expired records and their copies, unless it did so within the hour. It does not wait.
func (j *Journal) Sweep() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if time.Now().Before(j.next) {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	j.next, j.cancel, j.done = time.Now().Add(sweepInterval), cancel, done
	go func() {
		defer close(done)
		defer cancel()
		err := j.db.Run(ctx, mariadb.Call{Timeout: sweepTimeout}, j.expire)
		if err != nil && ctx.Err() == nil && dbpool.Number(err) != dbpool.ErrUnknownTable {
			slog.Warn("expired undo records were not removed", "error", err)
		}
	}()
}

// Close ends a sweep in progress.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.done != nil {
		defer time.AfterFunc(sweepGrace, j.cancel).Stop()
		<-j.done
	}
}

// expire removes each head last, so that an interrupted sweep leaves nothing that the next cannot find.
// It spares a table whose undo is half done, since the copy may hold its only rows.
func (j *Journal) expire(ctx context.Context, s *mariadb.Session) error {
	for {
		var records []Record
		err := s.SelectContext(ctx, &records, j.heads(",manifest")+"created_at < "+j.cutoff()+" AND format_version<=? AND state<>? ORDER BY created_at LIMIT ?",
			formatVersion, stateRestoring, recordsPerSweep)
		if err != nil || len(records) == 0 {
			return err
		}
		for i := range records {
			r := &records[i]
			r.journal = j
			var copies []string
			err := s.SelectContext(ctx, &copies, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA=? AND TABLE_NAME REGEXP ?",
				j.table.Database, "^mcp_undo_"+strconv.FormatInt(r.ID, 10)+"(_|$)")
			for _, name := range copies {
				if err == nil {
					_, err = s.ExecContext(ctx, "DROP TABLE IF EXISTS "+domain.Name{Database: j.table.Database, Name: name}.Quoted())
				}
			}
			if err != nil {
				return err
			}
		}
		ids := strings.Join(changes.BatchOf(records, func(r Record) string { return strconv.FormatInt(r.ID, 10) }), ",")
		if err := j.remove(ctx, s, ids); err != nil {
			return err
		}
	}
}

// remove deletes the records with a list of ids.
func (j *Journal) remove(ctx context.Context, s *mariadb.Session, ids string) error {
	statement := "DELETE FROM " + j.table.Quoted() + " WHERE id IN (" + ids + ")"
	for deleted := int64(rowsPerDelete); deleted == rowsPerDelete; {
		result, err := s.ExecContext(ctx, statement+" AND seq>0 ORDER BY id,seq LIMIT ?", rowsPerDelete)
		if err != nil {
			return err
		}
		deleted, _ = result.RowsAffected() // this driver never fails here
	}
	_, err := s.ExecContext(ctx, statement+" AND seq=0")
	return err
}
