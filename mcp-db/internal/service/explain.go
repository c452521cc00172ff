package service

import (
	"context"
	"encoding/json"
	"time"

	"mcp-servers/mcp-db/internal/advice"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
)

// Explain judges the plan of a query without running it.
func (s *Service) Explain(
	ctx context.Context, database, sql string, params []json.RawMessage,
) (advice.Advice, error) {
	var result advice.Advice
	in, err := s.queryScope(ctx, database)
	if err != nil {
		return result, err
	}
	checked, err := validators.CheckSelect(in.policy, in.database, sql, len(params))
	if err != nil {
		return result, s.withAllowedNames(ctx, in, err)
	}
	query, err := s.bindRead(ctx, in, checked, params)
	if err != nil {
		return result, err
	}
	masks := s.masks(ctx, in)
	masks.Fresh = true
	read, err := query.checkMasks(ctx, masks)
	if err != nil {
		return result, err
	}
	plan, err := s.db.Explain(ctx, query.Query)
	if err != nil {
		return result, s.withSuggestions(ctx, in, readError(read, err), checked.Tables)
	}
	sampling, cancel := context.WithTimeout(ctx, min(samplingTime, in.policy.Limits.QueryTimeout))
	defer cancel()
	return advice.Advise(plan, in.policy, plannedTables{s.db, in, ctx, sampling})
}

// samplingTime is how long the samples for one plan may take. Past it, advice goes by the query's form.
const samplingTime = 10 * time.Second

// plannedTables answers advice's questions within one call.
type plannedTables struct {
	db            *mariadb.DB
	in            scope
	ctx, sampling context.Context
}

func (p plannedTables) Describe(name domain.Name) (table *domain.Table, err error) {
	err = p.db.Inspect(p.ctx, p.in.call(), func(ctx context.Context, session *mariadb.Session) (err error) {
		table, err = session.Table(ctx, name.Database, name.Name)
		return err
	})
	return table, err
}

// Sample sends only the conditions that the guard passes, since they come from the server's rewriting of the query.
func (p plannedTables) Sample(table *domain.Table, conditions, columns []string) domain.Sample {
	checked := map[string]string{}
	for _, condition := range conditions {
		if expression, err := validators.CheckExpression(p.in.policy, table.Database, condition); err == nil {
			checked[condition] = expression.SQL
		}
	}
	sample, err := p.db.Sample(p.sampling, p.in.call(), table, checked, columns)
	if err != nil {
		return domain.Sample{}
	}
	return sample
}
