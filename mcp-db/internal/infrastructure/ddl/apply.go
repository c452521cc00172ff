package ddl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/lexer"
)

// Plan is a schema change that has been rehearsed.
type Plan struct {
	Impact
	// UnlockedLoss, if any, is what the taking back of the change would have to ask about. See UndoOptions.WithoutLock.
	UnlockedLoss string
	statement    *domain.SchemaChange
	change       *definition.Change // of a table that it alters
}

// application is a schema change on its way.
type application struct {
	change
	*domain.SchemaChange
	approve func(Impact) error
	impact  Impact
	rows    int64
	inexact error // the statement's query has cut or rounded a value
}

// Apply runs a schema change as the next step of a record, and returns the rows that it wrote or removed.
//
// Approve may stop it, given what is at stake by then. For a table that was empty it is called while nobody can add a
// row. If someone has altered the table since the rehearsal, it is rehearsed once more.
// A statement that fails leaves nothing behind, or else a step in the state StepStarted or StepUndoing.
func (e Engine) Apply(
	ctx context.Context, lent *mariadb.Session, record *journal.Record, plan *Plan, approve func(Impact) error,
) (rows int64, impact Impact, err error) {
	if rows, impact, err = e.apply(ctx, lent, record, plan, approve); !errors.Is(err, errAlteredMeanwhile) {
		return rows, impact, err
	}
	again := e.Rehearse(lent, false)
	plan, err = again.Try(ctx, plan.statement)
	if again.Close(ctx); err != nil {
		return 0, impact, err
	}
	return e.apply(ctx, lent, record, plan, approve)
}

func (e Engine) apply(
	ctx context.Context, lent *mariadb.Session, record *journal.Record, plan *Plan, approve func(Impact) error,
) (rows int64, impact Impact, err error) {
	statement := plan.statement
	a := &application{SchemaChange: statement, approve: approve}
	err = e.with(ctx, lent, func(s *session) (err error) {
		a.change = change{
			session: s, record: record, effects: effects{ChecksKeys: s.checksKeys, Zone: s.zone},
			step: &journal.Step{Operation: strings.ToLower(string(statement.Verb)), Table: statement.Targets[0]},
		}
		if statement.Verb == domain.Alter {
			if err := s.openParents(ctx, statement.Reads...); err != nil {
				return err
			}
		}
		if plan.Obstacle != "" {
			a.impact = plan.Impact
		} else if err = a.recorded(ctx, plan); err != nil {
			// An obstacle comes to light before anything is changed.
			err = a.impact.absorb(a.withdraw(ctx, err))
		}
		if err == nil && a.impact.Obstacle != "" {
			err = a.unrecorded(ctx)
		}
		return err
	})
	return a.rows, a.impact, err
}

func (a *application) recorded(ctx context.Context, plan *Plan) (err error) {
	switch {
	case a.Object == domain.ViewObject:
		err = a.changeViews(ctx)
	case a.Verb == domain.Truncate:
		err = a.truncate(ctx)
	case plan.change != nil:
		err = a.alter(ctx, plan)
	case a.Verb == domain.Drop && a.Object != domain.IndexObject:
		err = a.drop(ctx)
	case a.Verb == domain.Create && a.Object != domain.IndexObject:
		err = a.create(ctx)
	default:
		err = a.rename(ctx)
	}
	if err != nil || len(a.touched()) == 0 {
		return err
	}
	a.step.Rows = a.impact.Rows
	if err := a.save(ctx, journal.StepDone); err != nil {
		return fmt.Errorf("%w: the statement ran, but its record was not closed (%w)", changes.ErrOutcomeUnknown, err)
	}
	return nil
}

// runStatement runs the caller's own text, with any further clauses. If the server rejects it, only what came before
// is left to take back.
func (a *application) runStatement(ctx context.Context, clauses ...string) (err error) {
	a.rows, err = a.runThen(ctx, strings.Join(append([]string{a.Text.SQL}, clauses...), ", "), func() {
		if a.Created != nil && a.HasQuery && !lexer.Read(a.Text.SQL).Find("IGNORE") {
			a.inexact = changes.CheckWarnings(ctx, a.Session)
		}
	})
	if rejected(err) {
		a.Created, a.Renames = nil, nil
		if a.Altered != nil {
			a.Altered.rejected = true
		}
	}
	return err
}

// withdraw takes back what a failed statement began, removes its step, and returns the cause.
func (a *application) withdraw(ctx context.Context, cause error) error {
	if !slices.Contains(a.record.Steps, a.step) || errors.Is(cause, changes.ErrOutcomeUnknown) {
		return cause
	}
	u := &undo{change: a.change, resumed: true, options: UndoOptions{WithoutLock: true}}
	u.options.Approve = func(losses ...string) error { return refusal("%s", losses[0]) }
	if err := u.all(ctx); err != nil || a.dropCopies(ctx) != nil || a.record.RemoveStep(ctx, a.Session, a.step) != nil {
		return fmt.Errorf("%w: the statement failed (%w), and what it had begun could not be taken back",
			changes.ErrOutcomeUnknown, cause)
	}
	return cause
}

// unrecorded runs a statement that cannot be undone. The record's other steps learn of it, if it has any.
func (a *application) unrecorded(ctx context.Context) (err error) {
	if err := a.approve(a.impact); err != nil {
		return err
	}
	a.effects, a.step.Irreversible, a.step.Rows = effects{}, string(a.impact.Obstacle), a.impact.Rows
	noted := len(a.record.Steps) > 0
	if noted {
		if err := a.save(ctx, journal.StepDone); err != nil {
			return err
		}
	}
	if a.rows, err = a.run(ctx, a.Text.SQL); noted && rejected(err) {
		return cmp.Or(a.record.RemoveStep(ctx, a.Session, a.step), err)
	}
	if a.Verb == domain.Drop || a.Verb == domain.Truncate {
		a.rows = a.impact.Rows
	}
	return err
}
