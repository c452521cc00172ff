package changes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// defaultOf returns the default of a column. An expression counts as volatile.
func (t *Table) defaultOf(column *domain.Column) domain.Fragment {
	switch value := column.Default; {
	case value == nil:
		return Constant(values.Null)
	case strings.Contains(column.Extra, "DEFAULT_GENERATED"): // MySQL, which escapes the text
		return domain.Fragment{SQL: strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(*value), Volatile: true}
	case strings.HasSuffix(*value, ")") && strings.Contains(t.definition, " DEFAULT "+*value):
		return domain.Fragment{SQL: *value, Volatile: true}
	case column.Type.Kind == domain.Bit:
		return Constant(values.Literal(*value))
	}
	return Constant(values.Quote(*column.Default))
}

// offeredValues returns what each offered row has in some columns. What is volatile it pins in the statement.
func (p *Plan) offeredValues(ctx context.Context, tx *Tx, needed []*domain.Column) ([][]domain.Fragment, error) {
	var given []*domain.Column
	var selected []string
	pins := false
	for _, column := range needed {
		if at := slices.Index(p.columns, column); at >= 0 {
			given, selected = append(given, column), append(selected, sourceColumn(at))
			pins = pins || p.Select.Volatile || p.PinSource
		} else {
			pins = pins || p.Target().defaultOf(column).Volatile
		}
	}
	if p.Select.SQL == "" || pins {
		return p.offeredInValues(ctx, tx, needed)
	}
	if len(given) == 0 && (!p.upserts() || p.Select.Volatile) {
		return p.withDefaults(needed, nil, [][]domain.Fragment{nil}), nil
	}
	if len(given) == 0 {
		given, selected = p.columns[:1], []string{"NULL"}
	}
	rows, err := tx.literals(ctx, p.fromSource(strings.Join(selected, ",")), given)
	p.offered = int64(len(rows))
	return p.withDefaults(needed, given, rows), err
}

// withDefaults turns rows of the given columns into rows of the needed ones.
func (p *Plan) withDefaults(needed, given []*domain.Column, rows [][]domain.Fragment) [][]domain.Fragment {
	whole := make([][]domain.Fragment, len(rows))
	for i, row := range rows {
		for _, column := range needed {
			if at := slices.Index(given, column); at >= 0 && !isDefault(row[at]) {
				whole[i] = append(whole[i], row[at])
			} else {
				whole[i] = append(whole[i], p.Target().defaultOf(column))
			}
		}
	}
	return whole
}

// materialize replaces the statement's SELECT by its rows.
func (p *Plan) materialize(ctx context.Context, tx *Tx) (err error) {
	source := p.Select
	if p.Select = (domain.Fragment{}); len(p.OnDuplicate) > 0 { // it may name the SELECT's columns
		defaults := slices.Repeat([]domain.Fragment{Default}, len(p.columns))
		if err := Try(ctx, tx.Session, p.insertStatement([][]domain.Fragment{defaults})); err != nil {
			p.Select = source
			return err
		}
	}
	p.materialized = true
	if p.Values, err = tx.literals(ctx, source.SQL, p.columns); err == nil && !p.Ignore {
		err = CheckWarnings(ctx, tx.Session)
	}
	return err
}

func (p *Plan) offeredInValues(ctx context.Context, tx *Tx, needed []*domain.Column) ([][]domain.Fragment, error) {
	if p.Select.SQL != "" {
		if err := p.materialize(ctx, tx); err != nil {
			return nil, err
		}
	}
	p.offered, p.Values = int64(len(p.Values)), slices.Clone(p.Values)
	// If a needed value uses a variable that the statement sets, all that use any are computed here, in their order.
	chained := slices.ContainsFunc(slices.Concat(p.Values...), setsVariable) && slices.ContainsFunc(
		slices.Concat(p.withDefaults(needed, p.columns, p.Values)...), domain.Fragment.UsesVariables)
	var computed []*domain.Column
	for _, column := range p.columns {
		if chained || slices.Contains(needed, column) {
			computed = append(computed, column)
		}
	}
	computed = domain.Union(computed, needed...)
	offered := p.withDefaults(computed, p.columns, p.Values)
	for i, row := range offered {
		for j, value := range row {
			if value.Constant || !value.UsesVariables() && !slices.Contains(needed, computed[j]) {
				continue
			}
			literals, err := tx.literals(ctx, "SELECT "+value.SQL, computed[j:j+1])
			if err != nil {
				return nil, err
			}
			row[j] = literals[0][0]
			p.pinValue(i, computed[j], row[j])
		}
	}
	return p.withDefaults(needed, computed, offered), nil
}

func (p *Plan) pinValue(row int, column *domain.Column, value domain.Fragment) {
	if !slices.Contains(p.columns, column) {
		p.columns = append(p.columns, column)
		for i := range p.Values {
			p.Values[i] = append(slices.Clip(p.Values[i]), Default)
		}
	}
	p.Values[row] = slices.Clone(p.Values[row])
	p.Values[row][slices.Index(p.columns, column)] = value
}

// tuples lists the distinct values that the offered rows have in an index. NULL collides with nothing.
func (p *Plan) tuples(index Fields, needed []*domain.Column, offered [][]domain.Fragment) (tuples []string) {
	places := make([]int, len(index))
	for i, f := range index {
		places[i] = slices.Index(needed, p.Target().Column(f.Name))
	}
	seen := make(map[string]bool, len(offered))
	for _, row := range offered {
		literals := BatchOf(places, func(at int) string { return asOffered(needed[at], row[at].SQL) })
		tuple := strings.Join(literals, ",")
		switch {
		case slices.ContainsFunc(literals, func(l string) bool { return strings.EqualFold(l, string(values.Null)) }):
		case seen[tuple]:
			p.repeats++
		default:
			seen[tuple], tuples = true, append(tuples, tuple)
		}
	}
	return tuples
}

// asOffered is asStored for a new row. There 0, like NULL, mostly asks for the next AUTO_INCREMENT value.
func asOffered(column *domain.Column, literal string) string {
	stored := string(asStored(column, literal))
	number, _ := strconv.Atoi(stored) // anything else may be a 0
	if number != 0 || !column.AutoIncrement() || strings.EqualFold(stored, string(values.Null)) {
		return stored
	}
	return "NULLIF(" + stored + ",IF(FIND_IN_SET('NO_AUTO_VALUE_ON_ZERO',@@sql_mode),NULL,0))"
}

// asStored writes a literal so that it equals what it becomes in a column, which may pad, cut or round it.
func asStored(column *domain.Column, literal string) values.Literal {
	format, t := "%s", column.Type
	switch {
	case strings.EqualFold(literal, string(values.Null)):
	case t.Name == "binary":
		format = fmt.Sprintf("CAST(%%s AS BINARY(%d))", t.Size)
	case (t.Kind == domain.Text || t.Kind == domain.Binary) && t.Size > 0 && len(literal) > t.Size+len("''"):
		format = fmt.Sprintf("LEFT(%%s,%d)", t.Size)
	case (t.Kind == domain.Text || t.Kind == domain.Binary) && !strings.HasSuffix(literal, "'"):
		format = "CONCAT(%s)" // beside a number, text would be compared as one
	case t.Kind == domain.Decimal, t.Kind == domain.Integer && strings.Trim(literal, "-0123456789") != "":
		format = fmt.Sprintf("CAST(%%s AS DECIMAL(65,%d))", t.Scale)
	case t.Kind == domain.Float:
		format = "CAST(%s AS FLOAT)"
	case slices.Contains([]string{"date", "time", "datetime", "timestamp"}, t.Name):
		format = "CAST(%s AS " + strings.Replace(strings.Fields(t.Declared)[0], "timestamp", "datetime", 1) + ")"
	}
	return values.Literal(fmt.Sprintf(format, literal))
}
