package service

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/masking"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

// write is one call on its way through the pipeline: check, plan, approve, apply, journal.
// db_apply gives it a script. Each of the other write tools gives it one step.
type write struct {
	*Service
	scope
	contracts.ExecuteContract
	steps          []*step
	isScript       bool
	queries        int // the SELECT steps, which share the reply
	hasSchemaSteps bool
	maxRows        int
	text           string // the call's SQL, for whoever approves it
	start          time.Time

	// What one attempt has learnt for the next.
	pinSource bool
	noJournal changes.Obstacle

	attempt
}

// attempt is the state of one run through the steps.
type attempt struct {
	record        *journal.Record
	failed        *step
	noForeignKeys bool
	ownSettings   ownSettings
	unnoted       []domain.Name // fresh tables whose new rows the record has yet to hear of
	applying      *changes.Plan // the latest that has begun to change rows
	lasting       bool          // something may have been changed that no rollback takes back
	// untriedFrom is the first statement that a dry run has only counted. Later ones cannot see its changes.
	untriedFrom int
}

// step is a statement, and what has become of it.
type step struct {
	validators.Step
	// build, for a tool's one step, makes the statement once its table is known.
	build func(table *changes.Table) (*domain.RowStatement, error)
	table domain.Name // that build needs

	schemaPlan *ddl.Plan
	rehearsed  bool // it names a table that earlier statements create or alter
	// inFreshTable says that it writes a keyless table which the script has just created, and which an undo drops.
	inFreshTable bool
	risk
	masks masking.Change
	read  masking.Read // of a query

	matched   int64
	remaining *int64
	result    contracts.StepResult
}

func (s *Service) newWrite(ctx context.Context, terms contracts.ExecuteContract) (*write, error) {
	w := &write{Service: s, ExecuteContract: terms, start: time.Now()}
	var err error
	w.scope, err = s.scope(ctx, terms.Database)
	return w, err
}

func (w *write) changesSchema() bool { return w.hasSchemaSteps }

func (w *write) call() mariadb.Call {
	if w.changesSchema() {
		return w.ddlCall()
	}
	return w.scope.call()
}

// run takes the write through the pipeline. It starts again, once each, if it has to create the journal
// or to pin the rows of a SELECT.
func (w *write) run(ctx context.Context) error {
	err := w.preflight(ctx)
	for created := false; err == nil; {
		cancelled := ctx.Err
		err = changes.Transact(ctx, w.db, w.call(), w.DryRun && !w.isScript,
			func(ctx context.Context, tx *changes.Tx) error {
				defer func() { w.lasting = tx.Lasting }()
				return w.runSteps(ctx, tx, cancelled)
			})
		if err != nil && w.changesSchema() && !w.DryRun {
			if standing := w.takeBack(ctx, err); standing != nil {
				return w.withoutMaskedValues(ctx, standing)
			}
		}
		switch {
		case err == nil:
			w.note(ctx)
			return nil
		case w.lasting:
		case errors.Is(err, journal.ErrMissing) && !created:
			created, err = true, w.createJournal(ctx)
		case errors.Is(err, changes.ErrSourceChanged) && !w.pinSource:
			w.pinSource, err = true, nil
		}
	}
	return w.withoutMaskedValues(ctx, w.explain(ctx, err))
}

func (w *write) createJournal(ctx context.Context) error {
	err := w.db.Run(ctx, w.call(), func(ctx context.Context, session *mariadb.Session) error {
		_, err := w.journal.Prepare(ctx, session)
		return err
	})
	w.noJournal, err = splitObstacle(err)
	return err
}

func splitObstacle(err error) (changes.Obstacle, error) {
	if obstacle, found := errors.AsType[changes.Obstacle](err); found {
		return obstacle, nil
	}
	return "", err
}

func (w *write) runSteps(ctx context.Context, tx *changes.Tx, cancelled func() error) error {
	w.attempt = attempt{record: w.newRecord(ctx), ownSettings: ownSettings{}}
	if w.changesSchema() && !w.DryRun {
		if err := w.startRecord(ctx, tx); err != nil {
			return err
		}
	}
	if w.isScript {
		tx.Retire() // no variable or setting outlives the call
		if err := tx.Outside(ctx, "DO LAST_INSERT_ID(0)"); err != nil {
			return err
		}
	}
	for _, st := range w.steps {
		w.record.Statement = st.Number
		st.result = contracts.StepResult{Step: st.Number, Operation: st.operation()}
		if err := cmp.Or(w.runStep(ctx, tx, st), cancelled()); err != nil {
			return w.fail(st, err)
		}
	}
	if w.DryRun {
		return nil
	}
	if err := w.commit(ctx, tx); err != nil {
		return err
	}
	if w.changesSchema() && w.record.ID != 0 {
		_ = ddl.NoteRooms(ctx, tx.Session, w.record) // without the note, an undo asks when it gets to the step
	}
	w.analyze(ctx, tx)
	return nil
}

func (w *write) runStep(ctx context.Context, tx *changes.Tx, st *step) error {
	// A tool's statement is not built yet, and a dry run does not have the tables that it has only rehearsed.
	if st.build == nil && (!w.DryRun || !st.rehearsed && st.Kind != validators.SchemaStep) {
		if err := w.checkMasksInTurn(ctx, tx, st); err != nil {
			return err
		}
	}
	if st.Kind == validators.SchemaStep {
		return w.runSchemaChange(ctx, tx, st)
	}
	if w.DryRun && st.rehearsed {
		return w.previewRehearsed(ctx, tx, st)
	}
	if err := w.checkStoredCode(ctx, tx, st); err != nil {
		return err
	}
	switch st.Kind {
	case validators.RowsStep:
		if err := leaveGeneratedToServer(ctx, tx, st); err != nil {
			return err
		}
		return w.runRows(ctx, tx, st)
	case validators.SelectStep:
		return w.runQuery(ctx, tx, st)
	case validators.SetStep:
		return w.runSet(ctx, tx, st)
	}
	return nil
}

// commit ends the write. One that cannot be undone as a whole keeps no record.
func (w *write) commit(ctx context.Context, tx *changes.Tx) error {
	if err := w.noteFreshRows(ctx, tx); err != nil {
		return err
	}
	if w.obstacle() == "" && len(w.record.Steps) > 0 {
		obstacle, err := splitObstacle(w.record.Commit(ctx, tx, journal.Done))
		if obstacle == "" {
			return err
		}
		if err := w.obstruct(ctx, w.steps[len(w.steps)-1], obstacle); err != nil {
			return err
		}
	}
	if !w.changesSchema() {
		if err := w.record.Discard(ctx, tx); err != nil {
			return err
		}
	}
	_, err := tx.Commit(ctx, "")
	if err == nil && w.record.ID != 0 {
		// what is left is listed as interrupted, and its undo says why it cannot work
		_ = w.record.Erase(ctx, tx.Session)
		w.record.ID = 0
	}
	return err
}

func (st *step) operation() string {
	switch {
	case st.Rows != nil:
		return strings.ToLower(string(st.Rows.Verb))
	case st.Schema != nil:
		return strings.ToLower(string(st.Schema.Verb))
	case st.Kind == validators.SelectStep:
		return "select"
	case st.Kind == validators.SetStep:
		return "set"
	case st.Kind == validators.AnalyzeStep:
		return "analyze"
	}
	return strings.ToLower(st.SQL)
}
