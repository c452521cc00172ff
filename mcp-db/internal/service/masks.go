package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/mcp-db/internal/masking"
	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

// masks returns the checker of masked columns for a call that holds no session.
func (s *Service) masks(ctx context.Context, in scope) masking.Checker {
	return masking.Checker{Policy: in.policy, Database: in.database,
		Catalog: s.db.Names(ctx, in.policy.Limits.QueryTimeout)}
}

// masksOn is masks for a call that holds a session.
func (in scope) masksOn(ctx context.Context, session *mariadb.Session) masking.Checker {
	return masking.Checker{Policy: in.policy, Database: in.database, Catalog: session.Names(ctx)}
}

// checkedRead is a caller's read that the guard has passed, with its parameters in place.
type checkedRead struct {
	mariadb.Query
	tokens lexer.Source
	given  string // the caller's own text
}

// checkMasks refuses a read that misuses a masked column.
func (r checkedRead) checkMasks(ctx context.Context, masks masking.Checker) (masking.Read, error) {
	read, err := masks.Read(r.tokens, r.Tables)
	if read.Compares {
		mcplog.Note(ctx, "query", lexer.WithoutLiterals(r.given))
	}
	return read, err
}

// selectMasked runs a read, and masks its result. It starts again if a table turns out to have changed.
func (s *Service) selectMasked(
	ctx context.Context, in scope, r checkedRead, paging mariadb.Paging,
) (mariadb.Result, error) {
	const unknownIndex, syntaxError = 1176, 1064
	for fresh := false; ; fresh = true {
		names := s.db.Names(ctx, in.policy.Limits.QueryTimeout)
		read, err := r.checkMasks(ctx,
			masking.Checker{Policy: in.policy, Database: in.database, Catalog: names, Fresh: fresh})
		if err != nil {
			return mariadb.Result{}, err
		}
		var confirming sync.WaitGroup
		changed := false
		if assumed := names.Remembered(); read.Unconfirmed {
			if slices.ContainsFunc(assumed, func(d domain.Description) bool { return d.Definition == "" }) {
				continue // the account may not read what would confirm it
			}
			confirming.Go(func() { changed = !s.db.Unchanged(ctx, in.policy.Limits.QueryTimeout, assumed) })
		}
		r.SQL, r.Hints, paging.Hide = read.SQL, read.Hints, read.Hiders
		r.RunsNoCode = read.OnlyTables && len(r.Functions) == 0
		result, err := s.db.Select(ctx, r.Query, paging)
		confirming.Wait()
		number := dbpool.Number(err)
		if fresh || !changed && number != unknownIndex && number != syntaxError && !errors.Is(err, masking.ErrStale) {
			return result, readError(read, err)
		}
		if changed {
			s.db.CloseIdle() // the query may have run a new view's code
		}
	}
}

// readError keeps masked values out of the error of a read.
func readError(read masking.Read, err error) error {
	if read.Computes {
		return mariadb.Reword(err, masking.WithoutValues)
	}
	return err
}

// CheckMasks counts the columns that are masked by their names, and fails if a pattern that should hide something
// matches nothing.
func (s *Service) CheckMasks(ctx context.Context) (string, error) {
	in, err := s.serverScope(ctx)
	if err != nil {
		return "", err
	}
	masked, slips := map[domain.Mask]int{}, []string(nil)
	for _, database := range in.policy.Databases() {
		tables, _, err := s.db.Names(ctx, doctorCall.Timeout).Outline(database)
		if err != nil {
			return "", err
		}
		for _, table := range tables {
			for _, c := range table.Columns {
				masked[in.policy.MaskIn(table, c)]++
			}
		}
		for _, pattern := range in.policy.Unmatched(database, tables) {
			slips = append(slips, fmt.Sprintf("%q for %s", pattern, database))
		}
	}
	if slips != nil {
		return "", fmt.Errorf("in denied_tables or masked_columns, %s matches nothing that the account can see; "+
			"check its spelling", strings.Join(slips, ", "))
	}
	return fmt.Sprintf("%d secret and %d personal columns", masked[domain.Secret], masked[domain.Personal]), nil
}

// forLog returns an argument of a call as the log may hold it.
func (s *Service) forLog(name, value string) string {
	switch name {
	case "query", "statement", "select", "expressions", "sql":
	default:
		return value
	}
	policy, err := s.policies.Latest()
	switch {
	case name == "expressions":
		return expressionsForLog(policy, err == nil, value)
	case err != nil, name == "sql": // a script holds rows, which the log never does
		return lexer.WithoutLiterals(value)
	}
	return masking.ForLog(policy, value)
}

func expressionsForLog(policy *config.Policy, known bool, object string) string {
	var expressions map[string]string
	if json.Unmarshal([]byte(object), &expressions) != nil {
		return "?"
	}
	for column, sql := range expressions {
		if !known || policy.MayMask(column) || config.IsBareName(column) {
			expressions[column] = lexer.WithoutLiterals(sql)
		} else {
			expressions[column] = masking.ForLog(policy, sql)
		}
	}
	text, _ := reply.Marshal(expressions) // texts always encode
	return string(text)
}
