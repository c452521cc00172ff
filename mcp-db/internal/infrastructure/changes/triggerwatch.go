package changes

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
)

// TriggerWatch speeds up a run of inserts on MariaDB, where asking for a table's triggers takes longer than the insert.
// If the table had none a moment ago, another session asks while the row is written. The table's metadata lock is
// held by then, so the answer is that for the insert. The zero TriggerWatch is ready for use.
type TriggerWatch struct {
	triggerless sync.Map // when each table was last seen without triggers
}

// Open is Tx.Open. Whoever writes to the table must call Settle before committing.
func (w *TriggerWatch) Open(ctx context.Context, db *mariadb.DB, tx *Tx, name domain.Name) (*Table, error) {
	const moment = 2 * time.Second
	if seen, found := w.triggerless.Load(name); !found || !tx.MariaDB || time.Since(seen.(time.Time)) > moment {
		return tx.Open(ctx, name)
	}
	t, err := tx.describe(ctx, name, "DO ")
	if err != nil {
		return nil, err
	}
	awaited := make(chan []Trigger, 1)
	t.awaited = awaited
	go func() {
		defer close(awaited)
		_ = db.Inspect(ctx, mariadb.Call{Timeout: moment}, func(ctx context.Context, s *mariadb.Session) error {
			triggers, err := triggersOf(ctx, s, name)
			if err == nil {
				awaited <- triggers
			}
			return err
		}) // Settle then asks by itself.
	}()
	return t, nil
}

// Settle gives a table its triggers, and reports whether it has some that were not known when it was opened.
func (w *TriggerWatch) Settle(ctx context.Context, tx *Tx, t *Table) (surprise bool, err error) {
	const patience = 5 * time.Millisecond // the account may have no connection to spare
	if t.awaited != nil {
		answered := false
		select {
		case t.Triggers, answered = <-t.awaited:
		case <-time.After(patience):
		}
		if !answered {
			t.Triggers, err = triggersOf(ctx, tx.Session, t.ID())
		}
		t.awaited, surprise = nil, len(t.Triggers) > 0
	}
	if err == nil && len(t.Triggers) == 0 {
		w.triggerless.Store(t.ID(), time.Now())
	} else {
		w.triggerless.Delete(t.ID())
	}
	return surprise, err
}

// RollBack ends the transaction, and reports whether a table without transactions keeps some of its changes.
func (tx *Tx) RollBack(ctx context.Context) (incomplete bool, err error) {
	const notAllRolledBack = "1196"
	err = tx.Each(ctx, "ROLLBACK;SHOW WARNINGS", func(row []sql.RawBytes) error {
		incomplete = incomplete || string(row[1]) == notAllRolledBack
		return nil
	})
	return incomplete, err
}
