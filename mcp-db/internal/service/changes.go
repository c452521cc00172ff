package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
)

const (
	changesListed = 20
	// changesSearched leaves room for changes to tables that the policy hides.
	changesSearched = 500
	namesListed     = 20
)

// journalOptions give each named connection undo ids of its own. An id sent to the wrong connection is then unknown
// there, and does not undo another change.
func journalOptions(settings config.Settings) journal.Options {
	const ranges, idsEach = 9999, 1_000_000
	options := journal.Options{Home: settings.UndoHome(), Days: settings.UndoDays}
	if settings.Connection != "" {
		options.FirstID = (1+rand.Int64N(ranges))*idsEach + 1 //nolint:gosec // it only has to differ
	}
	return options
}

// Changes lists the latest changes to tables that the policy shows, newest first.
func (s *Service) Changes(ctx context.Context) ([]contracts.Change, error) {
	in, err := s.serverScope(ctx)
	if err != nil {
		return nil, err
	}
	var records []journal.Listed
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) (err error) {
		records, err = s.journal.Latest(ctx, session, changesSearched)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.journal.Sweep()
	latest := []contracts.Change{}
	for _, record := range records {
		hidden := slices.ContainsFunc(record.Written, func(t journal.Written) bool {
			return !in.policy.CanRead(t.Database, t.Name.Name)
		})
		if !hidden && in.policy.AllowsDatabase(record.Database) && len(latest) < changesListed {
			latest = append(latest, in.listed(record))
		}
	}
	return latest, nil
}

func (in scope) listed(r journal.Listed) contracts.Change {
	change := contracts.Change{
		UndoID: r.ID, At: strings.Replace(r.CreatedAt, " ", "T", 1) + "Z", Operation: r.Operation, Database: r.Database,
		Rows: r.Rows, Undone: r.State == journal.Undone, By: r.By, Where: r.Where,
	}
	in.database = r.Database
	for i, table := range r.Written {
		if i == 0 {
			change.Table = in.show(table.Name)
		}
		prefix := ""
		if len(r.Written) > 1 {
			prefix, change.Tables = in.show(table.Name)+".", append(change.Tables, in.show(table.Name))
		}
		for _, column := range table.Columns {
			change.Columns = append(change.Columns, prefix+column)
		}
	}
	change.Tables, change.Columns = firstNames(change.Tables), firstNames(change.Columns)
	switch {
	case r.InProgress:
		change.Standing = "a call is working on it"
	case r.State == journal.Running || r.State == journal.Restoring:
		change.Standing = "interrupted; " + standingOf(r.Record) + "; db_undo takes it back"
	case r.State == journal.Partial:
		change.Standing = "partly undone; " + standingOf(r.Record)
	}
	return change
}

func firstNames(names []string) []string {
	if len(names) <= namesListed {
		return names
	}
	return append(names[:namesListed], fmt.Sprintf("and %d more", len(names)-namesListed))
}

// Forget erases the record of a change for good, with the old rows and the copies that it keeps.
// It returns what the change was, in words.
func (s *Service) Forget(ctx context.Context, id int64) (what string, err error) {
	if s.settings.ReadOnly {
		return "", contracts.Errorf(contracts.Denied,
			"this server is read-only; unset MCP_DB_READ_ONLY to forget a change")
	}
	in, err := s.serverScope(ctx)
	if err = cmp.Or(err, s.CheckWritable()); err != nil {
		return "", err
	}
	err = s.db.Run(ctx, in.ddlCall(), func(ctx context.Context, session *mariadb.Session) error {
		record, err := s.journal.Forget(ctx, session, id)
		if err == nil {
			what = fmt.Sprintf("the %s in %s of %s UTC", record.Operation, record.Database, record.CreatedAt)
		}
		return err
	})
	return what, err
}

// CheckJournal says where the undo journal is, and fails if the account could not write it.
func (s *Service) CheckJournal(ctx context.Context) (where string, err error) {
	in, err := s.serverScope(ctx)
	if s.settings.ReadOnly || err != nil {
		return "not used, as nothing is written", err
	}
	err = s.db.Run(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		table, err := s.journal.Locate(ctx, session)
		if where = table.String(); errors.Is(err, journal.ErrMissing) {
			where = "the first write creates it, beside mcp_log unless MCP_DB_UNDO_DATABASE says otherwise"
		}
		return s.journal.CheckRights(ctx, session)
	})
	return where, err
}
