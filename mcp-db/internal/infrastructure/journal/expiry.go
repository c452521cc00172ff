package journal

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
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
		if err != nil && ctx.Err() == nil && !errors.Is(err, ErrMissing) {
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

// expire spares a record whose script or undo was interrupted, since a table that it keeps may hold the only rows.
func (j *Journal) expire(ctx context.Context, s *mariadb.Session) error {
	table, err := j.Locate(ctx, s)
	for err == nil {
		var ids []int64
		err = s.SelectContext(ctx, &ids, "SELECT id FROM "+table.Quoted()+" WHERE created_at < "+j.cutoff()+
			" AND format_version<=? AND state NOT IN (?,?) ORDER BY created_at LIMIT ?",
			formatVersion, string(Running), string(Restoring), recordsPerSweep)
		if err != nil || len(ids) == 0 {
			break
		}
		err = remove(ctx, s, table, ids)
	}
	return j.explain(err, table)
}

// Forget erases a record for good, with the tables that it keeps, whatever its state or format.
// It returns the record's head.
func (j *Journal) Forget(ctx context.Context, s *mariadb.Session, id int64) (*Record, error) {
	r, err := j.findHead(ctx, s, id, "")
	if err == nil && (r.State == Running || r.State == Restoring) {
		err = r.claim(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	return r, r.Erase(ctx, s)
}

// Erase removes the record, outside any transaction.
func (r *Record) Erase(ctx context.Context, s *mariadb.Session) error {
	return remove(ctx, s, r.table, []int64{r.ID})
}

// remove deletes each head last, so that an interruption leaves nothing that a later sweep cannot find.
func remove(ctx context.Context, s *mariadb.Session, table domain.Name, ids []int64) error {
	numbers := changes.BatchOf(ids, func(id int64) string { return strconv.FormatInt(id, 10) })
	if err := dropCopies(ctx, s, table, numbers); err != nil {
		return err
	}
	statement := "DELETE FROM " + table.Quoted() + " WHERE id IN (" + strings.Join(numbers, ",") + ")"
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

func dropCopies(ctx context.Context, s *mariadb.Session, table domain.Name, ids []string) error {
	names, err := s.TableNames(ctx, table.Database)
	var copies []string
	for _, name := range names {
		suffix, isCopy := strings.CutPrefix(name, table.Name+"_")
		if id, _, _ := strings.Cut(suffix, "_"); isCopy && slices.Contains(ids, id) {
			copies = append(copies, domain.Name{Database: table.Database, Name: name}.Quoted())
		}
	}
	if err != nil || len(copies) == 0 {
		return err
	}
	s.Retire()
	if _, err = s.ExecContext(ctx, "SET foreign_key_checks=0"); err == nil { // they may refer to each other
		_, err = s.ExecContext(ctx, "DROP TABLE IF EXISTS "+strings.Join(copies, ","))
	}
	return err
}
