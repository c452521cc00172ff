package validators

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
)

// insert walks what follows INSERT or REPLACE and their modifiers.
func (r rowWalker) insert() {
	r.Accept("INTO")
	r.Table = r.writableTable()
	r.reads = append(r.reads, tableRead{Name: r.Table})
	if first := r.Pos; r.Accept("PARTITION") {
		r.list(func() { r.identifier() })
		r.Partition = r.Render(first, r.Pos)
	}
	if r.At("(") && !r.atQuery() {
		r.list(func() { r.Columns = append(r.Columns, r.insertedColumn()) })
	}
	switch {
	case r.AcceptAny("VALUES", "VALUE"):
		r.values()
	case r.Columns == nil && r.Accept("SET"):
		r.Values = make([][]domain.Fragment, 1)
		for _, a := range r.assignments("AS", "ON") {
			r.Columns, r.Values[0] = append(r.Columns, a.Column), append(r.Values[0], a.Value)
		}
	case r.atQuery():
		r.Select = r.fragment(r.insertedQuery)
	default:
		r.refuse(r.Peek(0), "expected VALUES, SET or a query")
	}
	if first := r.Pos; r.Accept("AS") {
		if r.identifier(); r.At("(") {
			r.list(func() { r.identifier() })
		}
		r.RowAlias = r.Render(first, r.Pos)
	}
	if r.Verb == domain.Insert && r.Accept("ON", "DUPLICATE", "KEY", "UPDATE") {
		r.OnDuplicate = r.assignments()
	}
}

// values walks the rows after VALUES.
func (r rowWalker) values() {
	r.Values = make([][]domain.Fragment, 0, r.Size.Rows)
	var row []domain.Fragment
	for more := true; more; more = r.Accept(",") {
		r.Accept("ROW")
		r.list(func() { row = append(row, r.expression(",")) })
		r.Values, row = append(r.Values, slices.Clone(row)), row[:0]
	}
}

func (r rowWalker) insertedColumn() string {
	parts := r.dotted(3).parts
	return parts[len(parts)-1]
}

func (r rowWalker) insertedQuery() {
	outer := r.ctes
	if r.At("WITH") {
		r.with()
	}
	for l := (level{}); !r.atClose() && !r.At("ON", "DUPLICATE", "KEY"); r.step(&l) {
		r.refuseReturning()
	}
	r.ctes = outer
}

// list walks items with commas between them, in brackets that may be empty.
func (w *walker) list(item func()) {
	w.expect("(")
	for more := !w.At(")"); more; more = w.Accept(",") {
		item()
	}
	w.expect(")")
}
