package changes

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// Value is a cell as a reply shows it.
type Value struct {
	Column string
	JSON   json.RawMessage
	Cut    bool
}

// Sample is the first rows of a change to a table: their key, and the columns that change.
type Sample struct {
	Table         domain.Name
	Before, After [][]Value
}

// Show has the server turn cells into the forms that db_select gives, and cuts long ones.
func Show(ctx context.Context, tx *Tx, fields Fields, cells []Cell) ([]Value, error) {
	shown := make([]Value, len(fields))
	literals := make([]string, len(fields))
	for i, f := range fields {
		if f.Form == formJSON { // the start of a document is none
			f.Form, f.Charset = formText, "utf8mb4"
		}
		literals[i] = f.Literal(Cell{Null: cells[i].Null, Bytes: cells[i].Bytes})
	}
	err := tx.Each(ctx, "SELECT "+strings.Join(literals, ","), func(row []sql.RawBytes) error {
		for i, f := range fields {
			shown[i] = showValue(f, cells[i], row[i])
		}
		return nil
	})
	return shown, err
}

func showValue(f Field, cell Cell, raw []byte) Value {
	kind := domain.ParseType(f.Type).Kind
	if kind == domain.Bit {
		kind = domain.Integer
	}
	start, length := raw[:min(len(raw), shownChars/2)], len(raw)
	if kind != domain.Binary {
		runes := []rune(string(raw))
		start, length = []byte(string(runes[:min(len(runes), shownChars)])), len(runes)
	}
	if !cell.Whole() {
		length = cell.Length
	} else if len(start) >= len(raw) {
		return Value{Column: f.Name, JSON: values.AppendJSON(kind, nil, raw)}
	}
	cut := fmt.Appendf(nil, `{"_truncated":%s,"length":%d}`, values.AppendJSON(kind, nil, start), length)
	return Value{Column: f.Name, JSON: cut, Cut: true}
}

// ShowRow shows a row's key, and those of its other cells that are wanted.
func ShowRow(ctx context.Context, tx *Tx, keyFields Fields, key Image, fields Fields, others []Cell,
	wanted func(field int) bool,
) ([]Value, error) {
	cells, err := keyFields.Cells(key)
	if err != nil {
		return nil, err
	}
	shown := slices.Clone(keyFields)
	for i, f := range fields {
		if wanted(i) && !domain.HasName(keyFields.Names(), f.Name) {
			shown, cells = append(shown, f), append(cells, others[i])
		}
	}
	return Show(ctx, tx, shown, cells)
}

// ApplyAndSample is Apply for a dry run that will be rolled back. It shows the first rows as they really become.
func (p *Plan) ApplyAndSample(ctx context.Context, tx *Tx, count int) (changed int64, sample Sample, err error) {
	sample.Table = p.Target().ID()
	firstGroups := func(operations ...Operation) []*Group {
		groups := slices.DeleteFunc(p.Groups(operations...), func(g *Group) bool {
			return g.Part != p.Target() || !g.Rows[0].Named
		})
		for _, g := range groups {
			g.Rows, g.Others = g.Rows[:min(count, len(g.Rows))], nil
		}
		return groups
	}
	show := func(groups []*Group, read func(*Group, context.Context, *Tx, []*Row) ([]State, error)) (rows [][]Value) {
		for _, g := range groups {
			var states []State
			if err == nil {
				states, err = read(g, ctx, tx, g.Rows)
			}
			for _, state := range states {
				if cells, gone := g.Fields.Cells(state.Image); gone == nil && err == nil {
					var row []Value
					row, err = ShowRow(ctx, tx, g.Key, state.Key, g.Fields, cells, func(i int) bool {
						return g.Operation != Update || domain.HasName(g.Changed, g.Fields[i].Name)
					})
					rows = append(rows, row)
				}
			}
		}
		return rows
	}
	old := firstGroups(Update, Delete)
	if sample.Before = show(old, (*Group).Before); err == nil {
		changed, err = p.Apply(ctx, tx)
	}
	sample.After = show(append(old, firstGroups(Insert)...), (*Group).After)
	return changed, sample, err
}

// Sample shows the first rows of the statement's first table without running it. What the server or a trigger
// would set is left out.
func (p *Plan) Sample(ctx context.Context, tx *Tx, count int) (sample Sample, err error) {
	t := p.targets[0]
	if sample.Table = t.ID(); p.inserts() {
		sample.After, err = p.sampleInserts(ctx, tx, count)
		return sample, err
	}
	terms := conditions(p.Where)
	if len(t.rows) > 0 {
		terms = append(p.stableConditions(), t.key.Any(keysOf(t.rows[:min(count, len(t.rows))])))
	}
	var before, after Fields
	for _, f := range t.Fields.Of(t.qualifier) {
		at := slices.IndexFunc(t.set, func(a *assignment) bool { return a.column.Name == f.Name })
		identifies := domain.HasName(t.Key.Names(), f.Name) || len(t.Key) == 0
		if p.Verb == domain.Delete || identifies || at >= 0 {
			before = append(before, f)
		}
		if at >= 0 && !isDefault(t.set[at].value) {
			after = append(after, f.holding(t.expression(t.set[at]), t.set[at].column))
		} else if p.Verb == domain.Update && identifies && at < 0 {
			after = append(after, f)
		}
	}
	end := clause("ORDER BY", p.OrderBy.SQL) + " LIMIT " + strconv.FormatInt(min(p.Matched, int64(count)), 10)
	if sample.Before, err = showAll(ctx, tx, before, p.query(before.Select(), terms)+end); err == nil {
		sample.After, err = showAll(ctx, tx, after, p.query(after.Select(), terms)+end)
	}
	return sample, err
}

func (p *Plan) sampleInserts(ctx context.Context, tx *Tx, count int) (rows [][]Value, err error) {
	holding := func(value func(i int) domain.Fragment) (fields Fields) {
		for i, column := range p.columns {
			if f := fieldOf(column); !isDefault(value(i)) {
				f.Long = f.mostBytes() > maxCellBytes
				fields = append(fields, f.holding("("+value(i).SQL+"\n)", column))
			}
		}
		return fields
	}
	if p.Select.SQL != "" {
		fields := holding(func(i int) domain.Fragment { return domain.Fragment{SQL: sourceColumn(i)} })
		return showAll(ctx, tx, fields, p.fromSource(fields.Select())+" LIMIT "+strconv.Itoa(count))
	}
	for _, row := range p.Values[:min(count, len(p.Values))] {
		fields := holding(func(i int) domain.Fragment {
			if slices.ContainsFunc(row[i].Names, func(name string) bool { return p.Target().Column(name) != nil }) {
				return Default // it may use another column of the row
			}
			return row[i]
		})
		shown, err := showAll(ctx, tx, fields, "SELECT "+fields.Select())
		if err != nil {
			return nil, err
		}
		rows = append(rows, shown...)
	}
	return rows, nil
}

// holding returns the field with a value in place of its column, in the form that the column would give it.
func (f Field) holding(value string, c *domain.Column) Field {
	var form string
	switch c.Type.Kind {
	case domain.Integer:
		if form = "SIGNED"; c.Type.Unsigned {
			form = "UNSIGNED"
		}
	case domain.Decimal:
		form = fmt.Sprintf("DECIMAL(65,%d)", c.Type.Scale)
	case domain.Date:
		form = "DATE"
	case domain.DateTime:
		form = fmt.Sprintf("DATETIME(%d)", c.Type.Scale)
	case domain.Time:
		form = fmt.Sprintf("TIME(%d)", c.Type.Scale)
	}
	if f.expression = value; form != "" {
		f.expression = "CAST(" + value + " AS " + form + ")"
	}
	if f.Form == formInstant {
		f.Form = formPrinted
	}
	return f
}

// showAll shows the rows of a query that selects the fields.
func showAll(ctx context.Context, tx *Tx, fields Fields, query string) (rows [][]Value, err error) {
	if len(fields) == 0 {
		return nil, nil
	}
	var images []Image
	err = tx.Each(ctx, query, func(row []sql.RawBytes) error {
		image, err := fields.Pack(row)
		images = append(images, image)
		return err
	})
	for _, image := range images {
		var cells []Cell
		var shown []Value
		if err == nil {
			cells, err = fields.Cells(image)
		}
		if err == nil {
			shown, err = Show(ctx, tx, fields, cells)
		}
		rows = append(rows, shown)
	}
	return rows, err
}
