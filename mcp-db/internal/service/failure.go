package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// fail notes the step that an error came from.
func (w *write) fail(st *step, err error) error {
	w.failed = st
	return err
}

// describe is the one place where the failure of a write is put into words. Call it after the failed work has ended.
func (w *write) describe(ctx context.Context, err error) error {
	st := w.failed
	if _, asking := errors.AsType[notApproved](err); asking || st == nil {
		return err
	}
	referenced, isReferenced := errors.AsType[*ddl.ReferencedError](err)
	column, noSuchColumn := errors.AsType[*changes.UnknownColumnError](err)
	switch {
	case isReferenced:
		err = contracts.Errorf(contracts.Failed,
			"the server will not drop or empty table %q while a foreign key of %s "+
				"refers to it; drop that key first, or remove the rows with db_delete",
			referenced.Parent.Name, w.show(referenced.Child))
	case noSuchColumn && column.Table != nil:
		_, err = findColumn(column.Table, column.Column)
	case noSuchColumn:
		err = contracts.Errorf(contracts.NotFound, "%s; db_describe lists a table's columns", column.Error())
	case slices.ContainsFunc(changes.TablesNamedBy(err), func(t domain.Name) bool {
		return !w.policy.CanRead(t.Database, t.Name)
	}):
		err = contracts.Errorf(contracts.Failed,
			"a foreign key constraint fails, between this table and one that the policy hides")
	case st.build != nil && st.Rows.Verb == domain.Insert && dbpool.Number(err) == dbpool.ErrDuplicateKey:
		err = contracts.Errorf(contracts.Failed, "%w; db_apply takes INSERT IGNORE and ON DUPLICATE KEY UPDATE", err)
	case st.Kind == validators.SchemaStep && dbpool.Number(err) == dbpool.ErrLockWaitTimeout:
		err = contracts.Errorf(contracts.Failed, "%w. The statement gave up soon, so that other queries do not queue "+
			"behind it; db_health shows open transactions", err)
	case !st.rehearsed:
		err = w.withSuggestions(ctx, w.scope, w.tooMany(err), st.names())
	default:
		err = w.tooMany(err)
	}
	if w.isScript {
		return st.Fail(err)
	}
	return err
}

// names lists the tables that a step reads or writes.
func (st *step) names() []domain.Name {
	switch {
	case st.Schema != nil:
		return slices.Concat(st.Schema.Targets, st.Tables)
	case st.build != nil:
		return append(slices.Clip(st.Tables), st.table)
	}
	return st.Tables
}

// explain says what became of a write that failed and has left no record.
func (w *write) explain(ctx context.Context, err error) error {
	if refusal, found := errors.AsType[notApproved](err); found {
		return refusal.error
	}
	what := w.steps[0].operation()
	if w.isScript {
		what = "script"
	}
	unknown := errors.Is(err, changes.ErrOutcomeUnknown) && (!w.changesSchema() || w.lasting)
	switch {
	case unknown && w.changesSchema():
		return outcomeUnknown("statement", "It may even be running still. Look with db_describe")
	case unknown && w.record.ID != 0:
		return outcomeUnknown(what, "It was made if, and only if, db_undo lists the undo_id %d", w.record.ID)
	case unknown:
		return outcomeUnknown(what, "Look at the rows with db_select")
	}
	err = w.describe(ctx, err)
	var fate string
	switch {
	case !w.lasting:
		fate = "Nothing was changed"
	case w.changesSchema():
		fate = "No record could be kept, so the statements before it stand"
	case w.applying != nil && w.applying.Transactional() && len(w.applying.Fires()) > 0:
		fate = "It was rolled back, apart from anything that a trigger wrote to a table without transactions"
	default:
		fate = "A table has no transactions, so it is unknown how many of its rows were changed; look with db_select"
	}
	if strings.Contains(err.Error(), fate) {
		return err
	}
	return contracts.Errorf(contracts.CodeOf(err), "%w. %s", err, fate)
}

func outcomeUnknown(what, check string, args ...any) error {
	return contracts.Errorf(contracts.Unavailable, "the outcome is unknown: the connection was lost while the %s was "+
		"being committed, and it was not sent again. "+check+"; check that before you repeat it",
		append([]any{what}, args...)...)
}

// takeBack undoes what a failed script with schema changes has committed, even if the call was cancelled.
// It returns nil if nothing stands, and else the error that says what does.
func (w *write) takeBack(ctx context.Context, cause error) error {
	if w.record == nil || w.record.ID == 0 {
		return nil
	}
	id := w.record.ID
	if !w.isScript && len(w.record.Steps) > 0 && errors.Is(cause, changes.ErrOutcomeUnknown) {
		return outcomeUnknown("statement",
			"Whatever ran, db_undo takes it back with the undo_id %d. Look with db_describe and db_select", id)
	}
	ctx = context.WithoutCancel(ctx)
	u := &undoing{Service: w.Service, scope: w.scope, UndoRequest: contracts.UndoRequest{ID: id}, automatic: true}
	err := u.find(ctx)
	if err == nil {
		err = u.run(ctx)
	}
	if err == nil {
		w.lasting, w.record.ID = w.applying != nil && w.obstacle() != "" && !w.applying.Transactional(), 0
		_ = w.db.Run(ctx, w.call(), u.record.Erase) // what is left is listed as undone
		return nil
	}
	standing := "Look with db_describe and db_select"
	if u.record != nil {
		standing = "Now " + standingOf(u.record)
	}
	return contracts.Errorf(contracts.Failed, "%w. The statements before it could not all be taken back: %w. %s; "+
		"db_undo with the undo_id %d takes back what it can", flatten(w.describe(ctx, cause)), flatten(err), standing,
		id)
}

// flatten keeps an error's words, and drops what it would make others do, such as ask a question.
func flatten(err error) error {
	if _, asking := errors.AsType[notApproved](err); asking {
		return contracts.Errorf(contracts.Denied, "a later statement turned out to need approval")
	}
	return err
}

// standingOf says which statements of a record are in effect.
func standingOf(record *journal.Record) string {
	var whole, parts, cut []int
	for _, st := range record.Steps {
		switch {
		case st.State == journal.StepDone && len(st.Restored) > 0:
			parts = append(parts, st.Statement)
		case st.State == journal.StepDone:
			whole = append(whole, st.Statement)
		case st.State != journal.StepUndone:
			cut = append(cut, st.Statement)
		}
	}
	var clauses []string
	for _, group := range []struct {
		numbers []int
		words   string
	}{{whole, "in effect"}, {parts, "in effect for the skipped rows"}, {cut, "cut off, and perhaps in effect"}} {
		if len(group.numbers) > 0 {
			clauses = append(clauses, group.words+": statement "+ranges(group.numbers))
		}
	}
	if len(clauses) == 0 {
		return "no statement is in effect"
	}
	return fmt.Sprintf("%s (of %d)", strings.Join(clauses, "; "), max(record.Statements, 1))
}

// ranges writes rising numbers as "1-3, 5".
func ranges(numbers []int) string {
	var pieces []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && numbers[last+1] <= numbers[last]+1 {
			last++
		}
		piece := strconv.Itoa(numbers[first])
		if numbers[last] > numbers[first] {
			piece += "-" + strconv.Itoa(numbers[last])
		}
		pieces, first = append(pieces, piece), last+1
	}
	return strings.Join(pieces, ", ")
}

// ddlCall runs in the scope's database, under the longer timeout for schema changes.
func (in scope) ddlCall() mariadb.Call {
	return mariadb.Call{Database: in.database, Timeout: in.policy.Limits.DDLTimeout}
}
