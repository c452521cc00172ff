package service

import (
	"context"
	"encoding/json"

	"mcp-servers/mcp-db/internal/advice"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
)

// Explain judges the plan of a query without running it.
func (s *Service) Explain(ctx context.Context, database, sql string, params []json.RawMessage) (advice.Advice, error) {
	var result advice.Advice
	in, err := s.queryScope(ctx, database)
	if err != nil {
		return result, err
	}
	checked, err := validators.CheckSelect(in.policy, in.database, sql, len(params))
	if err != nil {
		return result, s.withAllowedNames(ctx, in, err)
	}
	query := mariadb.Query{Call: in.call(), Reach: reach(checked.Tables, checked.Functions)}
	if query.SQL, err = s.bindQuery(ctx, in, checked, params); err != nil {
		return result, err
	}
	read, err := checkRead(ctx, s.masks(ctx, in), query, sql)
	if err != nil {
		return result, err
	}
	plan, err := s.db.Explain(ctx, query)
	if err != nil {
		return result, s.withSuggestions(ctx, in, readError(read, err), checked.Tables)
	}
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) (err error) {
		result, err = advice.Advise(plan, in.policy, func(name domain.Name) (*domain.Table, error) {
			return session.Table(ctx, name.Database, name.Name)
		})
		return err
	})
	return result, err
}
