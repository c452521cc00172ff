package mariadb

import (
	"context"
	"database/sql"
)

// Plan is how the server would run a query.
type Plan struct {
	Steps []Step
	// Rewritten is the query as the optimizer has it: views merged, and every column with its table.
	// It can hold values from rows.
	Rewritten string
}

// Step is a row of EXPLAIN.
type Step struct {
	Select       sql.NullInt64  `db:"id"`
	SelectType   sql.NullString `db:"select_type"`
	Alias        sql.NullString `db:"table"`
	Access       sql.NullString `db:"type"`
	PossibleKeys sql.NullString `db:"possible_keys"`
	Key          sql.NullString `db:"key"`
	Rows         sql.NullString `db:"rows"` // not always a number: MariaDB adds the share that a filter keeps
	Extra        sql.NullString `db:"Extra"`
}

// Explain asks for the plan of a query, under the limits of a read.
func (db *DB) Explain(ctx context.Context, q Query) (Plan, error) {
	const rewrittenQuery = 1003
	var plan Plan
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
		plan = Plan{}
		if err := s.SelectContext(ctx, &plan.Steps, statement); err != nil {
			return err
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
