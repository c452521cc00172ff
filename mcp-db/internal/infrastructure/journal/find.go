package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// heads selects records from the journal's table, up to a further condition.
func (j *Journal) heads(table domain.Name) string {
	return "SELECT id,format_version,created_at,created_at < " + j.cutoff() + " AS expired,state,operation," +
		"database_name,table_name,row_count,manifest FROM " + table.Quoted() + " WHERE seq=0 AND "
}

// Find returns a record with its steps, whether or not it can still be undone.
func (j *Journal) Find(ctx context.Context, s *mariadb.Session, id int64) (*Record, error) {
	r, err := j.findHead(ctx, s, id, "")
	if err != nil {
		return nil, err
	}
	return r, r.load(ctx, s, "")
}

func (j *Journal) findHead(ctx context.Context, s *mariadb.Session, id int64, lock string) (*Record, error) {
	table, err := j.Locate(ctx, s)
	r := &Record{journal: j, table: table}
	if err == nil {
		err = s.GetContext(ctx, r, j.heads(table)+"id=?"+lock, id)
	}
	if errors.Is(err, sql.ErrNoRows) || errors.Is(err, ErrMissing) || errors.Is(j.explain(err, table), ErrMissing) {
		return nil, contracts.Errorf(contracts.NotFound,
			"no change has the undo_id %d, or it has expired; call db_undo without undo_id to list the latest", id)
	}
	return r, err
}

func (r *Record) load(ctx context.Context, s *mariadb.Session, lock string) error {
	if r.Version > formatVersion {
		return refusal("a newer version of mcp-db recorded it (format %d); upgrade this one", r.Version)
	}
	if json.Unmarshal(r.Manifest, &r.Head) != nil {
		return r.damaged()
	}
	return r.loadSteps(ctx, s, lock)
}

func (r *Record) expired() error {
	return refusal("it has expired, as records last %d days (MCP_DB_UNDO_DAYS)", r.journal.Days)
}

func (r *Record) damaged() error {
	if r.Expired { // it is being removed
		return r.expired()
	}
	return contracts.Errorf(contracts.Failed, "the record of change %d is damaged, and cannot be undone", r.ID)
}

// Claim keeps others from undoing the record, reads it again, and checks that it may be undone. The claim lasts
// for the transaction, or for the session if the undo may take several.
func (r *Record) Claim(ctx context.Context, tx *changes.Tx) error {
	if err := r.lockAndRefresh(ctx, tx); err != nil {
		return err
	}
	switch {
	case r.State == Undone:
		return refusal("it was already undone, and a change is undone only once")
	case r.State == copying:
		return refusal("it was interrupted before it changed anything")
	case r.Expired && r.State != Restoring && r.State != Running:
		return r.expired()
	case r.isCopy() || r.Version == 1 && r.hasOriginal(ctx, tx.Session):
		return refusal("this record came here with a copy of another database, and would change the original, %q; "+
			"undo it with DB_NAME set to that", r.Database)
	}
	return nil
}

func (r *Record) lockAndRefresh(ctx context.Context, tx *changes.Tx) (err error) {
	var lock string
	if r.ChangesSchema() || r.State == Running {
		err = r.claim(ctx, tx.Session)
	} else {
		lock = " FOR UPDATE"
		var states []State
		err = tx.Select(ctx, &states, fmt.Sprintf("SELECT state FROM %s WHERE id=%d AND seq=0%s",
			r.table.Quoted(), r.ID, lock))
		if slices.Equal(states, []State{Done}) && r.State == Done { // then no undo has changed its steps
			return err
		}
	}
	if err != nil {
		return err
	}
	now, err := r.journal.findHead(ctx, tx.Session, r.ID, lock)
	if err == nil {
		*r = *now
		err = r.load(ctx, tx.Session, lock)
	}
	return err
}

// isCopy reports whether the record was made elsewhere, and loaded from a dump.
func (r *Record) isCopy() bool {
	return r.Version > 1 && r.Journal != r.table.Database && r.Application != r.journal.Home.Application
}

// hasOriginal is isCopy for format 1, which does not say where it was made.
// It looks for the same record in the journal of a database that the record changes.
func (r *Record) hasOriginal(ctx context.Context, s *mariadb.Session) bool {
	return slices.ContainsFunc([]string{r.Database, dbpool.OwnDatabase(r.Database)}, func(database string) bool {
		var same bool
		other := domain.Name{Database: database, Name: config.UndoTable}
		return r.Database != r.journal.Home.Application && !changes.SameTable(s, other, r.table) &&
			s.GetContext(ctx, &same, "SELECT COUNT(*) FROM "+other.Quoted()+" WHERE id=? AND seq=0 AND created_at=?"+
				" AND table_name=?", r.ID, r.CreatedAt, r.Table) == nil && same
	})
}

// Listed is a record in the list of changes. It has its steps only if some stand and others do not.
type Listed struct {
	*Record
	InProgress bool
}

// Latest lists the newest changes that can still be undone, or were.
func (j *Journal) Latest(ctx context.Context, s *mariadb.Session, limit int) (latest []Listed, err error) {
	var records []*Record
	table, err := j.Locate(ctx, s)
	if err == nil {
		err = s.SelectContext(ctx, &records, j.heads(table)+"created_at IS NOT NULL AND state<>? AND (created_at >= "+
			j.cutoff()+" OR state IN (?,?)) ORDER BY created_at DESC, id DESC LIMIT ?",
			string(copying), string(Running), string(Restoring), limit)
	}
	if errors.Is(err, ErrMissing) || errors.Is(j.explain(err, table), ErrMissing) {
		return nil, nil
	}
	for _, r := range records {
		r.journal, r.table = j, table
		listed := Listed{Record: r}
		// A damaged record is listed as far as it can be read. Its undo says what is wrong.
		if r.Version == 1 || r.State != Done && r.State != Undone {
			_ = r.load(ctx, s, "")
			r.sumUp()
		} else {
			_ = json.Unmarshal(r.Manifest, &r.Head)
		}
		if err == nil && (r.State == Running || r.State == Restoring) {
			err = s.GetContext(ctx, &listed.InProgress, "SELECT IS_USED_LOCK("+r.lockName()+") IS NOT NULL")
		}
		if !r.isCopy() {
			latest = append(latest, listed)
		}
	}
	return latest, err
}
