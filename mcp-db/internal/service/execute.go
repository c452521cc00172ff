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
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// ddlCall runs in the scope's database, under the longer timeout for schema changes.
func (in scope) ddlCall() mariadb.Call {
	return mariadb.Call{Database: in.database, Timeout: in.policy.Limits.DDLTimeout}
}

func (s *Service) schemaEngine() ddl.Engine { return ddl.Engine{DB: s.db, Journal: s.journal} }

// Execute runs one schema change. One that destroys data, or cannot be undone, needs Confirm.
func (s *Service) Execute(ctx context.Context, request contracts.StatementRequest) (response contracts.WriteResponse, err error) {
	start := time.Now()
	in, err := s.scope(ctx, request.Database)
	if err != nil {
		return response, err
	}
	statement, err := s.checkStatement(ctx, in, request)
	if err != nil {
		return response, err
	}
	approve := func(impact ddl.Impact) error {
		if request.Confirm || !impact.NeedsApproval() {
			return nil
		}
		return contracts.Errorf(contracts.Denied, "%s. %s Nothing was changed; pass confirm: true to go ahead",
			impact.Summary(), impact.Outlook())
	}
	record := s.journal.NewRecord(journal.Summary{
		Operation: strings.ToLower(string(statement.Verb)), Database: statement.Targets[0].Database, Table: statement.Targets[0].Name,
	})
	err = s.db.Batch(ctx, in.ddlCall(), func(ctx context.Context, session *mariadb.Session) error {
		rehearsal := s.schemaEngine().Rehearse(session, request.DryRun)
		plan, err := rehearsal.Try(ctx, &statement.SchemaChange)
		if rehearsal.Close(ctx); err != nil || request.DryRun {
			response = previewSchemaChange(plan.Impact)
			return err
		}
		if err := approve(plan.Impact); err != nil {
			return err
		}
		rows, impact, err := s.schemaEngine().Apply(ctx, session, record, plan, approve)
		if response.AffectedRows = &rows; !impact.Undoable() {
			response.Note = impact.Outlook()
		}
		return err
	})
	if len(record.Steps) > 0 {
		response.UndoID = record.ID
	}
	if err != nil {
		err = in.explainSchemaChange(err, response.UndoID)
		return response, s.withSuggestions(ctx, in, err, append(statement.Targets, statement.Reads...))
	}
	s.journal.Sweep()
	response.ExecutionMS = milliseconds(start)
	return response, nil
}

// checkStatement returns the guard's description of a statement, with the params in place.
func (s *Service) checkStatement(ctx context.Context, in scope, request contracts.StatementRequest) (*validators.Statement, error) {
	if _, err := validators.CheckStatement(in.policy, in.database, request.Statement, len(request.Params)); err != nil {
		return nil, s.withAllowedNames(ctx, in, err)
	}
	literals := make([]string, len(request.Params))
	for i, param := range request.Params {
		literal, err := values.Param(param)
		if err != nil {
			return nil, err
		}
		literals[i] = string(literal)
	}
	steps, err := validators.CheckScript(in.policy, in.database, request.Statement, literals)
	if err != nil {
		return nil, err
	}
	statement := steps[0].Schema
	if !statement.HasQuery || statement.Object != domain.TableObject {
		return statement, nil
	}
	// The query of CREATE TABLE runs where writing is allowed, so a stored function in it must not write.
	query := mariadb.Query{Call: in.call(), SQL: statement.Query.SQL}
	return statement, s.withSuggestions(ctx, in, changes.CheckReadOnly(ctx, s.db, query), statement.Reads)
}

func previewSchemaChange(impact ddl.Impact) contracts.WriteResponse {
	response := contracts.WriteResponse{Note: "The statement destroys no data.", Preview: &contracts.Preview{
		DryRun: true, MatchedRows: impact.Rows, Undoable: impact.Undoable(), NeedsConfirm: impact.NeedsApproval(),
		Reason: cmp.Or(string(impact.Obstacle), impact.Caveat),
	}}
	if impact.Rows > 0 {
		response.Note = "If it runs, " + impact.Summary() + "."
	}
	if len(impact.Unchecked) > 0 {
		response.Note += " Not checked: " + strings.Join(impact.Unchecked, "; ") + "."
	}
	return response
}

// explainSchemaChange says what became of a schema change that failed.
func (in scope) explainSchemaChange(err error, undoID int64) error {
	referenced, isReferenced := errors.AsType[*ddl.ReferencedError](err)
	switch unknown := errors.Is(err, changes.ErrOutcomeUnknown); {
	case isReferenced:
		return contracts.Errorf(contracts.Failed, "the server will not drop or empty table %q while a foreign key of %s "+
			"refers to it; drop that key first, or remove the rows with db_delete. Nothing was changed",
			referenced.Parent.Name, in.show(referenced.Child))
	case undoID != 0:
		return outcomeUnknown("statement",
			"Whatever ran, db_undo takes it back with the undo_id %d. Look with db_describe and db_select", undoID)
	case unknown:
		return outcomeUnknown("statement", "It may even be running still. Look with db_describe")
	case dbpool.Number(err) == dbpool.ErrLockWaitTimeout:
		return contracts.Errorf(contracts.Failed, "%w. The statement gave up soon, so that other queries do not queue "+
			"behind it; db_health shows open transactions", err)
	}
	return err
}
