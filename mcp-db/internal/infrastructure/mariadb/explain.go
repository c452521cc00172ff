package mariadb

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// planRow is a row of EXPLAIN.
type planRow struct {
	Select       sql.NullInt64  `db:"id"`
	SelectType   sql.NullString `db:"select_type"`
	Alias        sql.NullString `db:"table"`
	Access       sql.NullString `db:"type"`
	PossibleKeys sql.NullString `db:"possible_keys"`
	Key          sql.NullString `db:"key"`
	Rows         sql.NullString `db:"rows"` // not always a number: MariaDB adds the share that a filter keeps
	Extra        sql.NullString `db:"Extra"`
}

func (r planRow) step() domain.PlanStep {
	step := domain.PlanStep{
		Select: r.Select.Int64, SelectType: r.SelectType.String, Alias: r.Alias.String, Access: r.Access.String,
		PossibleKeys: r.PossibleKeys.String, Key: r.Key.String, Extra: r.Extra.String,
	}
	number, _, _ := strings.Cut(r.Rows.String, " ")
	if rows, err := strconv.ParseInt(number, 10, 64); err == nil {
		step.Rows = &rows
	}
	return step
}

// Explain asks for the plan of a query, under the limits of a read.
func (db *DB) Explain(ctx context.Context, q Query) (domain.Plan, error) {
	const rewrittenQuery = 1003
	var plan domain.Plan
	server, err := db.Server(ctx, q.Timeout)
	if err != nil {
		return plan, err
	}
	if server.MariaDB {
		q.SQL = "EXPLAIN EXTENDED " + q.SQL
	} else {
		q.SQL = "EXPLAIN FORMAT=TRADITIONAL " + q.SQL
	}
	err = db.Read(ctx, q, func(ctx context.Context, s *Session, statement string) error {
		var rows []planRow
		if err := s.SelectContext(ctx, &rows, statement); err != nil {
			return err
		}
		plan = domain.Plan{}
		for _, row := range rows {
			plan.Steps = append(plan.Steps, row.step())
		}
		warnings, err := s.warnings(ctx)
		for _, w := range warnings {
			if w.Code == rewrittenQuery {
				plan.Rewritten = w.Message
			}
		}
		return err
	})
	return plan, err
}
