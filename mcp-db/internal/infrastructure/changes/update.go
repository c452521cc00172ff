package changes

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
)

// Default is the value that gives a column its default.
const Default values.Literal = "DEFAULT"

// Assignment gives a column a Value, or else the result of an Expression.
type Assignment struct {
	Column     *domain.Column
	Value      values.Literal
	Expression string // in brackets, and passed by the guard
	Source     Source // the expression's type
	Subquery   bool
}

// ProbeExpressions learns the types of expressions on a table's rows, as Probe does. They stand in a
// WHERE too, where the server refuses an aggregate or a window function as it would in an UPDATE.
func ProbeExpressions(ctx context.Context, db *mariadb.DB, query mariadb.Query, table domain.Name, assignments []*Assignment) error {
	if len(assignments) == 0 {
		return nil
	}
	var columns, tests []string
	for i, a := range assignments {
		columns = append(columns, a.Expression+" AS `mcp "+strconv.Itoa(i)+"`")
		tests = append(tests, a.Expression+" IS NULL")
	}
	query.SQL = "SELECT " + strings.Join(columns, ",") + " FROM " + table.Quoted() + " WHERE " + strings.Join(tests, " AND ")
	sources, err := Probe(ctx, db, query)
	for i, source := range sources {
		assignments[i].Source = source
	}
	return err
}

// Assign says what an update sets in the matched rows, and checks that each computed value will be
// stored unchanged. Every expression sees the row as it was before.
func (p *Plan) Assign(ctx context.Context, tx *Tx, assignments []Assignment) (err error) {
	target := p.Target()
	constants := map[string]values.Literal{}
	for i := range assignments {
		a := &assignments[i]
		if a.Value == Default && target.Indexed([]string{a.Column.Name}) { // the row must be found by it
			a.Value, a.Expression, a.Source.kind = "", "DEFAULT("+domain.QuoteName(a.Column.Name)+")", a.Column.Type.Kind
		}
		if target.change(a.Column.Name); a.Expression == "" {
			constants[a.Column.Name] = a.Value
		}
	}
	for _, row := range p.named() {
		row.set = constants
	}
	// The server assigns from left to right, so expressions go before constants.
	slices.SortStableFunc(assignments, func(a, b Assignment) int { return min(len(a.Value), 1) - min(len(b.Value), 1) })
	p.assignments = assignments
	computed := assignments[:len(assignments)-len(constants)]
	if p.pinned, err = p.mustPin(ctx, tx, computed); err != nil {
		return err
	}
	return p.compute(ctx, tx, computed)
}

func (p *Plan) assigns(column string) bool {
	return slices.ContainsFunc(p.assignments, func(a Assignment) bool { return a.Column.Name == column })
}

// mustPin reports whether the new values must be computed before any is written: because rows are
// found by them afterwards, or because an expression could see the result of another.
func (p *Plan) mustPin(ctx context.Context, tx *Tx, computed []Assignment) (bool, error) {
	target := p.Target()
	var columns []string
	for _, a := range computed {
		chained := slices.ContainsFunc(columns, func(earlier string) bool { return mentions(a.Expression, earlier) }) ||
			len(columns) > 0 && slices.ContainsFunc(target.Columns, func(c domain.Column) bool { return c.Generated() && mentions(a.Expression, c.Name) })
		if chained && len(target.Key) == 0 {
			return false, contracts.Errorf(contracts.Invalid, "the expression for %q may use a column that another expression sets, "+
				"which needs a table with a key; set them in separate calls", a.Column.Name)
		}
		if len(target.Key) > 0 && (chained || a.Subquery || domain.HasName(target.Key.Names(), a.Column.Name)) {
			return true, nil
		}
		columns = append(columns, a.Column.Name)
	}
	if len(target.Key) == 0 || !target.Indexed(columns) {
		return false, nil
	}
	references, err := p.referencesTo(ctx, tx, target.ID())
	return slices.ContainsFunc(references, func(r Reference) bool { return r.Touches(columns) }), err
}

// mentions errs towards yes.
func mentions(expression, column string) bool {
	return strings.Contains(strings.ToLower(expression), strings.ToLower(strings.ReplaceAll(column, "`", "``")))
}

// compute evaluates expressions for the rows. Unless they are pinned, the server will evaluate them
// again, so only those that it might round or cut are fetched, and none is kept.
func (p *Plan) compute(ctx context.Context, tx *Tx, computed []Assignment) error {
	var reads []string
	var fetched []Assignment
	for _, a := range computed {
		if p.pinned || mayRound(a.Column.Type) {
			a.Source.instant = a.Source.instant && (p.pinned || !tx.MariaDB) // MariaDB itself copies an instant exactly
			fetched, reads = append(fetched, a), append(reads, a.Source.read(a.Expression, a.Column))
		} else if room, _ := a.Column.Type.Room(); room > 0 {
			fetched, reads = append(fetched, a), append(reads, "IF("+a.Column.Type.Overfills(a.Expression)+","+a.Expression+",NULL)")
		}
	}
	if len(fetched) == 0 || p.Taken == 0 {
		return nil
	}
	var held allowance
	visit := func(row *Row, raw []sql.RawBytes) error {
		if p.pinned {
			row.set = maps.Clone(row.set)
		}
		for i, a := range fetched {
			value, err := a.Source.literal(raw[i], a.Column)
			if err == nil && p.pinned {
				row.set[a.Column.Name], err = value, held.spend(value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if !p.pinned {
		return tx.Each(ctx, p.first(strings.Join(reads, ","), p.Taken)+tx.ForUpdate(), func(raw []sql.RawBytes) error { return visit(nil, raw) })
	}
	for rows := range slices.Chunk(p.named(), BatchSize) {
		if err := Lookup(ctx, tx, p.Target().ID(), rows, p.Target().Before, strings.Join(reads, ","), visit); err != nil {
			return err
		}
		if err := checkWarnings(ctx, tx.Session); err != nil {
			return err
		}
	}
	return nil
}

// mayRound reports whether the server could store a value that fits in another form, without an error.
func mayRound(t domain.Type) bool {
	return t.Kind != domain.Binary && t.Kind != domain.JSON && !strings.HasSuffix(t.Name, "text")
}

// maxStatementBytes is the size at which a batch of statements is sent.
const maxStatementBytes = 512 << 10

func (p *Plan) update(ctx context.Context, tx *Tx) (changed int64, err error) {
	if !p.pinned {
		return p.onNamed(ctx, tx, p.updateStatement(nil))
	}
	var statements []byte
	p.sent += len(p.named())
	for i, row := range p.named() {
		statements = append(statements, p.updateStatement(row)+" WHERE "+p.Target().Before(row)+";"...)
		if len(statements) >= maxStatementBytes || (i+1)%BatchSize == 0 || i == len(p.named())-1 {
			n, _, err := tx.Exec(ctx, string(statements))
			if err != nil {
				return 0, err
			}
			changed, statements = changed+n, statements[:0]
		}
	}
	return changed, nil
}

// updateStatement has no WHERE. Given a row, it uses that row's pinned values.
func (p *Plan) updateStatement(row *Row) string {
	terms := make([]string, len(p.assignments))
	for i, a := range p.assignments {
		value := a.Expression + string(a.Value)
		if row != nil {
			value = string(row.set[a.Column.Name])
		}
		terms[i] = domain.QuoteName(a.Column.Name) + "=" + value
	}
	return "UPDATE " + p.Target().Quoted() + " SET " + strings.Join(terms, ",")
}
