package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// stake is what a schema change would destroy.
type stake struct {
	losses    []string // each completes "the statement ..."
	rows      int64
	tables    []*domain.Table   // those that exist
	operation changes.Operation // set if the journal can keep a copy for this kind of statement
	obstacle  changes.Obstacle
	hindrance string // why the copy cannot be brought back yet
}

func (at stake) undoable() bool { return at.obstacle == "" }

// weigh finds what a statement puts at stake.
func (s *Service) weigh(ctx context.Context, in scope, session *mariadb.Session, statement *validators.Statement, mustExist bool) (stake, error) {
	at := stake{obstacle: "of schema changes, only DROP TABLE and TRUNCATE keep a copy"}
	if statement.Object == validators.ViewObject || statement.Verb == validators.Create && !statement.OrReplace && statement.Object != validators.IndexObject {
		return at, nil
	}
	for _, target := range statement.Targets {
		table, err := session.Table(ctx, target.Database, target.Name)
		optional := statement.IfExists || statement.OrReplace || statement.Verb == validators.Rename && (!mustExist || len(statement.Targets) > 1)
		switch {
		case dbpool.Number(err) == dbpool.ErrUnknownTable && optional:
			continue
		case err != nil:
			return at, err
		case table.View && statement.Verb == validators.Drop:
			return at, contracts.Errorf(contracts.Invalid, "%q is a view; use DROP VIEW", table.Name)
		case table.View:
			continue
		}
		if err := at.add(ctx, session, statement, table); err != nil {
			return at, err
		}
	}
	if at.operation == "" {
		return at, nil
	}
	if err := at.checkChildren(ctx, in, session); err != nil {
		return at, err
	}
	err := s.journal.CheckCopy(ctx, session, at.tables)
	if at.obstacle, _ = errors.AsType[changes.Obstacle](err); !at.undoable() {
		return at, nil
	}
	if err == nil {
		at.hindrance, err = s.journal.Hindrance(ctx, session, at.operation, at.tables)
	}
	return at, err
}

// caveat is a sentence on an undo that would not work yet, or "".
func (at stake) caveat() string {
	if at.hindrance == "" {
		return ""
	}
	return "A copy is kept, but db_undo cannot finish as the server is set now: " + at.hindrance + "."
}

// checkChildren refuses a DROP or TRUNCATE that the server would, before anyone is asked to confirm it or a copy is made.
func (at stake) checkChildren(ctx context.Context, in scope, session *mariadb.Session) error {
	for _, table := range at.tables {
		references, err := changes.References(ctx, session, table.ID())
		if err != nil {
			return err
		}
		for _, r := range references {
			if !r.Hidden && !slices.ContainsFunc(at.tables, func(t *domain.Table) bool { return changes.SameTable(session, t.ID(), r.Child) }) {
				return contracts.Errorf(contracts.Failed, "the server will not %s table %q while a foreign key of %s refers to it; "+
					"drop that key first, or remove the rows with db_delete. Nothing was changed", at.operation, table.Name, in.show(r.Child))
			}
		}
	}
	return nil
}

func (at *stake) add(ctx context.Context, session *mariadb.Session, statement *validators.Statement, table *domain.Table) (err error) {
	var losses, partitions []string
	switch isTable := statement.Object == validators.TableObject; {
	case statement.Verb == validators.Drop && isTable:
		at.operation, losses = journal.Drop, []string{"drops the table"}
	case statement.Verb == validators.Truncate:
		at.operation, losses = journal.Truncate, []string{"empties the table"}
	case statement.OrReplace && statement.Object != validators.IndexObject:
		if sequence, err := changes.IsSequence(ctx, session, table); sequence || err != nil {
			return err
		}
		losses = []string{"replaces the table"}
	case statement.Verb == validators.Alter && isTable:
		if losses, err = alterationLosses(ctx, session, statement, table); err != nil {
			return err
		}
		if partitions, err = partitionsAtStake(ctx, session, statement, table); err != nil {
			return err
		}
		if len(partitions) > 0 {
			onlyThese := len(losses) == 0
			if losses = append(losses, "can remove the rows of partition "+strings.Join(partitions, ", ")); !onlyThese {
				partitions = nil
			}
		}
	}
	if len(losses) == 0 {
		return nil
	}
	rows, err := changes.CountRows(ctx, session, table, partitions)
	at.tables, at.rows = append(at.tables, table), at.rows+rows
	at.losses = append(at.losses, fmt.Sprintf("%s (%q)", strings.Join(losses, ", and "), table.Name))
	return err
}

func partitionsAtStake(ctx context.Context, session *mariadb.Session, statement *validators.Statement, table *domain.Table) ([]string, error) {
	if len(statement.ReorganizedPartitions) == 0 {
		return statement.EmptiedPartitions, nil
	}
	if byList, err := changes.PartitionedByList(ctx, session, table); !byList {
		return nil, err
	}
	return statement.ReorganizedPartitions, nil
}

// alterationLosses lists what an ALTER TABLE may do to the rows. Where it alters only certain values, it looks for them.
func alterationLosses(ctx context.Context, session *mariadb.Session, statement *validators.Statement, table *domain.Table) (losses []string, err error) {
	has := func(some changes.Values) (found bool) {
		if err == nil {
			found, err = some.In(ctx, session, table)
		}
		return found
	}
	add := func(applies bool, format string, args ...any) {
		if applies {
			losses = append(losses, fmt.Sprintf(format, args...))
		}
	}
	add(statement.Ignore, "deletes or cuts the rows that do not fit, because of IGNORE")
	add(statement.AllPartitions, "empties every partition")
	add(statement.DropsHistory, "drops the rows' history")
	add(statement.Engine == "MEMORY" || statement.Engine == "HEAP", "moves the rows to memory, which a restart empties")
	for _, name := range statement.DroppedColumns {
		column := table.Column(name)
		add(column != nil && !column.Virtual(), "drops the column %q", name)
	}
	for _, change := range statement.ChangedColumns {
		old := table.Column(change.Name)
		if old == nil {
			continue
		}
		now := domain.WrittenType(change.Type, change.Arguments, session.MariaDB)
		add(!now.Keeps(old.Type) && !old.Generated(), "can round or cut the values of column %q, from %.60s to %.60s", old.Name, old.Type.Declared, now.Declared)
		add(change.Generated && !old.Generated(), "replaces the values of column %q with computed ones", old.Name)
		add(change.AutoIncrement && !old.AutoIncrement() && has(changes.Unnumbered(old)), "renumbers zeros and NULLs in column %q", old.Name)
		add(change.NotNull && old.Nullable && now.Name == "timestamp" && has(changes.Nulls(old)), "replaces NULLs in column %q with the present time", old.Name)
		add(now.Keeps(old.Type) && has(changes.CutShort(old, now)), "cuts white space off values of column %q that are too long for %.60s", old.Name, now.Declared)
	}
	return losses, err
}

func (at stake) summary() string {
	count := fmt.Sprint(at.rows)
	if at.rows >= changes.MaxCounted {
		count = "at least " + count
	}
	return fmt.Sprintf("the statement %s, with %s rows at stake", strings.Join(at.losses, ", and "), count)
}

func (at stake) denial() error {
	undo := cmp.Or(at.caveat(), "A copy is kept first, so it can be undone with db_undo.")
	if !at.undoable() {
		undo = "It cannot be undone: " + string(at.obstacle) + "."
	}
	return contracts.Errorf(contracts.Denied, "%s. %s Nothing was changed; pass confirm: true to go ahead", at.summary(), undo)
}

func (at stake) preview() contracts.WriteResponse {
	response := contracts.WriteResponse{Note: "The statement destroys no data.", Preview: &contracts.Preview{
		DryRun: true, MatchedRows: at.rows, Undoable: at.undoable() && at.hindrance == "", NeedsConfirm: at.rows > 0, Reason: cmp.Or(at.caveat(), string(at.obstacle)),
	}}
	if at.rows > 0 {
		response.Note = "If it runs, " + at.summary() + "."
	}
	return response
}
