package service

import (
	"context"
	"errors"
	"time"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// ddlCall runs in the scope's database, under the longer timeout for schema changes.
func (in scope) ddlCall() mariadb.Call {
	return mariadb.Call{Database: in.database, Timeout: in.policy.Limits.DDLTimeout}
}

// Execute runs one schema change. One that destroys data needs Confirm.
func (s *Service) Execute(ctx context.Context, request contracts.StatementRequest) (response contracts.WriteResponse, err error) {
	start := time.Now()
	in, err := s.scope(ctx, request.Database)
	if err != nil {
		return response, err
	}
	statement, sql, err := s.checkStatement(ctx, in, request)
	if err != nil {
		return response, err
	}
	var at stake
	err = s.db.Inspect(ctx, in.ddlCall(), func(ctx context.Context, session *mariadb.Session) (err error) {
		if err := changes.Try(ctx, session, sql); err != nil && (request.DryRun || dbpool.Number(err) == changes.ErrSyntax) {
			return err
		}
		at, err = s.weigh(ctx, in, session, statement, request.DryRun)
		return err
	})
	switch {
	case err != nil:
	case request.DryRun:
		response = at.preview()
	case at.rows > 0 && !request.Confirm:
		err = at.denial()
	default:
		response, err = s.runStatement(ctx, in, at, sql, request.Confirm)
	}
	if err != nil {
		return response, s.withSuggestions(ctx, in, err, append(statement.Targets, statement.Reads...))
	}
	response.ExecutionMS = milliseconds(start)
	return response, nil
}

// checkStatement returns the guard's description of a statement, and its SQL with the params in place.
func (s *Service) checkStatement(ctx context.Context, in scope, request contracts.StatementRequest) (*validators.Statement, string, error) {
	statement, err := validators.CheckStatement(in.policy, in.database, request.Statement, len(request.Params))
	if err != nil {
		return nil, "", s.withAllowedNames(ctx, in, err)
	}
	sql, err := bind(statement.Checked, request.Params)
	if err != nil || !statement.HasQuery || statement.Object != validators.TableObject {
		return statement, sql, err
	}
	// The query of CREATE TABLE runs where writing is allowed, so a stored function in it must not write.
	query := mariadb.Query{Call: in.call()}
	if query.SQL, err = bind(statement.Query, request.Params[len(request.Params)-len(statement.Query.Placeholders):]); err != nil {
		return nil, "", err
	}
	return statement, sql, s.withSuggestions(ctx, in, changes.CheckReadOnly(ctx, s.db, query), statement.Reads)
}

func (s *Service) runStatement(ctx context.Context, in scope, at stake, sql string, confirmed bool) (response contracts.WriteResponse, err error) {
	defer s.db.Forget()
	var affected int64
	if at.undoable() {
		err = s.db.Batch(ctx, in.ddlCall(), func(ctx context.Context, session *mariadb.Session) (err error) {
			response.UndoID, err = s.journal.Destroy(ctx, session, journal.Destruction{
				Operation: at.operation, Tables: at.tables, Call: in.call(),
				Approve: func(rows int64) error {
					if affected, at.rows = rows, rows; rows > 0 && !confirmed {
						return at.denial()
					}
					return nil
				},
			})
			return err
		})
		response.Note = at.caveat()
		s.journal.Sweep()
	} else {
		err = s.db.Run(ctx, in.ddlCall(), func(ctx context.Context, session *mariadb.Session) (err error) {
			session.Retire() // a query in it may run stored code
			affected, err = changes.RunDDL(ctx, session, sql)
			return err
		})
		if at.rows > 0 {
			response.Note = "This change cannot be undone: " + string(at.obstacle) + "."
		}
		if at.operation != "" {
			affected = at.rows
		}
	}
	response.AffectedRows = &affected
	return response, explainStatement(err, response.UndoID)
}

func explainStatement(err error, undoID int64) error {
	switch unknown := errors.Is(err, changes.ErrOutcomeUnknown); {
	case err == nil:
		return nil
	case unknown && undoID != 0:
		return outcomeUnknown("statement", "If it ran, db_undo takes it back with the undo_id %d. Look with db_describe and db_select", undoID)
	case unknown:
		return outcomeUnknown("statement", "It may even be running still. Look with db_describe")
	case undoID != 0 && !dbpool.IsConnectionLost(err):
		return contracts.Errorf(contracts.CodeOf(err), "%w. Some of the tables were dropped; db_undo brings them back with the undo_id %d", err, undoID)
	case dbpool.Number(err) == dbpool.ErrLockWaitTimeout:
		return contracts.Errorf(contracts.Failed, "%w. The statement gave up soon, so that other queries do not queue behind it; db_health shows open transactions", err)
	}
	return err
}
