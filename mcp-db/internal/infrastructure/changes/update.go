package changes

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
)

// Default is the value that gives a column its default.
var Default = domain.Fragment{SQL: "DEFAULT"}

func isDefault(f domain.Fragment) bool { return strings.EqualFold(f.SQL, Default.SQL) }

// foreseeValues learns the new values by which rows will be found after an update: those of keys, and of the
// columns that foreign keys follow. Computed ones are pinned: worked out now, and written as literals.
func (p *Plan) foreseeValues(ctx context.Context, tx *Tx) error {
	tracked := map[*assignment]bool{}
	pins := p.From.Volatile || p.Exact && p.seesOwnWrites(p.targets[0])
	for _, t := range p.targets {
		constants := map[string]values.Literal{}
		for _, a := range t.set {
			var err error
			if tracked[a], err = p.tracks(ctx, tx, t, a.column.Name); err != nil {
				return err
			}
			if tracked[a] && a.value.Constant {
				constants[a.column.Name] = asStored(a.column, a.value.SQL)
			}
			// Only row by row can it be known which of them the statement passes over.
			pins = pins || tracked[a] && (!a.value.Constant || p.Ignore || p.readsOtherRows())
		}
		t.constants = constants
		for _, row := range t.rows {
			row.set = constants
		}
	}
	if !pins {
		return p.checkRounding(ctx, tx, p.targets[0])
	}
	for _, t := range p.targets {
		for i, a := range t.set {
			a.pinned = !a.value.Constant && (tracked[a] || a.value.UsesVariables() && p.setsVariables() ||
				!isDefault(a.value) && (p.Exact || p.readsOtherRows()))
			if a.pinned && !p.Exact && !p.joins() && t.usesEarlier(i) || len(p.targets) > len(p.Parts) {
				p.asWritten = true
				p.Obstruct(Obstaclef("the new value of column %q, by which the changed rows must be found again, "+
					"depends on another assignment; set it in a statement of its own", a.column.Name))
				return nil
			}
		}
	}
	for _, t := range p.targets {
		if err := p.pin(ctx, tx, t); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) tracks(ctx context.Context, tx *Tx, t *target, column string) (bool, error) {
	columns := []string{column}
	if Overlap(t.Key.Names(), columns) {
		return true, nil
	}
	if p.NoForeignKeys || !t.Indexed(columns) {
		return false, nil
	}
	references, err := tx.ReferencesTo(ctx, t.ID())
	return slices.ContainsFunc(references, func(r Reference) bool { return r.Touches(columns) }), err
}

// usesEarlier reports whether an assignment may see the result of one before it, as the server works left to right.
func (t *target) usesEarlier(i int) bool {
	names := t.set[i].value.Names
	isGenerated := func(name string) bool { return t.Column(name) != nil && t.Column(name).Generated() }
	return i > 0 && slices.ContainsFunc(names, isGenerated) ||
		slices.ContainsFunc(t.set[:i], func(earlier *assignment) bool {
			return domain.HasName(names, earlier.column.Name)
		})
}

// seesOwnWrites reports whether an expression could see what the same statement has written.
func (p *Plan) seesOwnWrites(t *target) bool {
	for i, a := range t.set {
		if t.usesEarlier(i) || slices.Contains(a.value.Tables, t.ID()) {
			return true
		}
	}
	return false
}

func (t *target) expression(a *assignment) string {
	if isDefault(a.value) {
		return "DEFAULT(" + t.qualifier + "." + domain.QuoteName(a.column.Name) + ")"
	}
	return "(" + a.value.SQL + "\n)"
}

// probe learns the types of assignments' values. They stand in a WHERE too, where the server refuses an aggregate
// or a window function as it would in an UPDATE.
func (p *Plan) probe(ctx context.Context, tx *Tx, t *target, set []*assignment) ([]source, error) {
	if len(set) == 0 {
		return nil, nil
	}
	expressions := BatchOf(set, t.expression)
	tests := BatchOf(expressions, func(expression string) string { return expression + " IS NULL" })
	return sourcesOf(ctx, tx.Session, p.query(strings.Join(expressions, ","), append(tests, "FALSE"))+" LIMIT 0")
}

// pin computes the values of a target's rows, and drops those that no longer match.
func (p *Plan) pin(ctx context.Context, tx *Tx, t *target) error {
	t.pins = true
	set := slices.DeleteFunc(slices.Clone(t.set), func(a *assignment) bool { return !a.pinned })
	sources, err := p.probe(ctx, tx, t, set)
	if err != nil {
		return err
	}
	columns := t.key.Select()
	for i, a := range set {
		columns += "," + sources[i].read(t.expression(a), a.column)
	}
	var held allowance
	computed := make(map[*Row]bool, len(t.rows))
	visit := func(cells []sql.RawBytes) (err error) {
		row := t.byKey[t.Key.PackKey(cells)]
		if row == nil && p.From.Volatile && cells[0] != nil {
			if row = t.row(t.Key.PackKey(cells)); len(t.rows) > MaxRows {
				return &TooManyError{Rows: MaxRows + 1, AtLeast: true}
			}
			t.rows = append(t.rows, row)
		}
		if row == nil || computed[row] { // a join gives a row its first partner's values
			return nil
		}
		computed[row], row.set = true, maps.Clone(t.constants)
		for i, a := range set {
			value, err := sources[i].literal(cells[len(t.Key)+i], a.column, p.Exact)
			if err == nil {
				row.set[a.column.Name], err = value, held.spend(value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	var queries []string
	for rows := range t.batches(t.rows, nil) {
		query := p.query(columns, append(p.stableConditions(), t.span.Any(t.key, keysOf(rows))))
		if !p.OrderBy.Volatile {
			query += clause("ORDER BY", p.searchOrder())
		}
		queries = append(queries, query)
	}
	if p.From.Volatile {
		queries = []string{p.query(columns, p.inWritingOrder(conditions(p.Where))) +
			clause("ORDER BY", p.OrderBy.SQL) + clause("LIMIT", p.Limit)}
	}
	for _, query := range queries {
		if err := tx.Each(ctx, query+tx.ForUpdate(), visit); err != nil {
			return err
		}
		if !p.Ignore {
			if err := CheckWarnings(ctx, tx.Session); err != nil {
				return err
			}
		}
	}
	t.keep(func(row *Row) bool { return computed[row] })
	return nil
}

// checkRounding, for an Exact update, refuses a computed value that the server would store in another form.
// It fetches only those for which that is possible, and keeps none.
func (p *Plan) checkRounding(ctx context.Context, tx *Tx, t *target) error {
	if !p.Exact {
		return nil
	}
	if len(t.Key) == 0 && p.seesOwnWrites(t) {
		return contracts.Errorf(contracts.Invalid, "an expression may use a column that another one sets, "+
			"which needs a table with a key; set them in separate calls")
	}
	set := slices.DeleteFunc(slices.Clone(t.set), func(a *assignment) bool {
		return a.value.Constant || isDefault(a.value)
	})
	sources, err := p.probe(ctx, tx, t, set)
	var reads []string
	var checks []func(sql.RawBytes) error
	for i, source := range sources {
		column, read := set[i].column, t.expression(set[i])
		source.instant = source.instant && !tx.MariaDB // which copies an instant exactly
		if room, _ := column.Type.Room(); room > 0 && source.kind == domain.Text && column.Type.Name != "char" {
			read = "IF(" + column.Type.Overfills(read) + "," + read + ",NULL)"
		} else if !source.mayRound(column.Type) {
			continue
		}
		reads = append(reads, source.read(read, column))
		checks = append(checks, func(raw sql.RawBytes) error {
			_, err := source.literal(raw, column, true)
			return err
		})
	}
	if len(reads) == 0 {
		return err
	}
	visit := func(cells []sql.RawBytes) (err error) {
		for i := 0; i < len(checks) && err == nil; i++ {
			err = checks[i](cells[i])
		}
		return err
	}
	columns := strings.Join(reads, ",")
	if p.asWritten {
		return tx.Each(ctx, p.query(columns, conditions(p.Where))+" LIMIT "+strconv.FormatInt(p.Matched, 10), visit)
	}
	for rows := range t.batches(t.rows, nil) {
		if err := tx.Each(ctx, "SELECT "+columns+" FROM "+t.By(t.Key)+where(t.Any(rows))+tx.ForUpdate(),
			visit); err != nil {
			return err
		}
	}
	return nil
}
