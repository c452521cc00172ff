package masking

import (
	"cmp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// stored returns the columns of a table or view, with their masks.
func (t *trace) stored(name domain.Name) *relation {
	r, known := t.relations[name]
	if !known {
		if t.relations == nil {
			t.relations = map[domain.Name]*relation{}
		}
		t.relations[name] = opaque(column{}) // for a view that leads back to itself, which the server won't read
		r = t.describe(name)
		t.relations[name] = r
	}
	t.note(r.columns...)
	return r
}

func (t *trace) describe(name domain.Name) *relation {
	if strings.EqualFold(name.Database, "information_schema") || t.err != nil {
		return opaque(column{})
	}
	d, err := t.Catalog.Describe(name, t.Fresh)
	t.err, t.remembered = err, t.remembered || d.Remembered
	switch {
	case d.Missing || err != nil:
		return opaque(column{family: anyFamily})
	case d.Table == nil: // it lies under a view, which shows what the account can't see by itself
		return &relation{unordered: true, unknown: func(field string) column { return t.byName(name, field) }}
	}
	r := &relation{columns: make([]column, len(d.Table.Columns))}
	for i, c := range d.Table.Columns {
		r.columns[i] = column{name: c.Name, family: familyOf(c.Type.Kind), invisible: c.Invisible()}
		if d.Table.Engine == "SEQUENCE" { // it counts through all the numbers that one asks for
			r.columns[i].family = computed
		}
		if mask := t.Policy.MaskIn(d.Table, c); mask != domain.Unmasked {
			r.columns[i].mask, r.columns[i].origin = mask, name.Name+"."+c.Name
		}
	}
	if d.Table.View {
		t.doubtful = true
		t.inheritFromQuery(name, r, d.Definition)
		return r
	}
	r.base, r.indexes = true, d.Table.Indexes
	for _, c := range d.Table.Key() {
		r.key = append(r.key, c.Name)
	}
	for i := range r.columns {
		c, p := &r.columns[i], place{d, &d.Table.Columns[i]}
		// A foreign key holds its parent's values.
		if t.inherit(name, c, column{mask: t.parentMask(&p), origin: "its foreign key"}); c.mask != domain.Unmasked {
			c.place = new(p)
		}
	}
	if r.strongest().mask != domain.Unmasked && slices.ContainsFunc(d.Table.Columns, isGenerated) {
		t.inheritFromColumns(d, r)
	}
	return r
}

func isGenerated(c domain.Column) bool { return c.Generated() }

// byName returns a column of which only the name is known.
func (t *trace) byName(table domain.Name, name string) column {
	return column{name: name, mask: t.Policy.MaskOf(table, name, true), origin: table.Name + "." + name, family: text}
}

// inherit masks a column that takes its values from a masked one, unless the policy opens it by name.
func (t *trace) inherit(table domain.Name, c *column, from column) {
	if from.mask > c.mask && !t.Policy.Unmasks(table, c.name) {
		c.mask, c.origin = from.mask, table.Name+"."+c.name+" (from "+from.origin+")"
	}
}

// readDefinition starts on text that the server has printed, in a trace of its own: what a definition does with a
// masked column is no fault of the caller's. The function that it returns ends that trace.
func (t *trace) readDefinition(database, definition string) (tr *tracer, all span, end func()) {
	if t.relations == nil {
		t.relations = map[domain.Name]*relation{}
	}
	inner := &trace{Checker: t.Checker, relations: t.relations, routines: t.routines}
	inner.Database = database
	tr, all = inner.read(definition)
	tr.printed = true
	return tr, all, func() {
		t.err, t.remembered = cmp.Or(t.err, inner.err), t.remembered || inner.remembered
		t.doubtful = t.doubtful || inner.doubtful
		t.used, t.computes = stronger(t.used, inner.used), t.computes || inner.computes || len(inner.misuses) > 0
	}
}

// inheritFromColumns masks the generated columns that are computed from masked ones.
func (t *trace) inheritFromColumns(d domain.Description, r *relation) {
	tr, all, end := t.readDefinition(d.Table.Database, d.Definition)
	defer end()
	var lines []span
	if open := tr.find(all, func(i int) bool { return tr.key(i) == "(" }); open < all.last {
		lines = tr.split(tr.inside(open))
	}
	sc := &scope{sources: []*source{{alias: d.Table.Name, relation: r}}}
	for i, c := range d.Table.Columns {
		if !c.Generated() {
			continue
		}
		from := column{mask: domain.Secret, origin: r.strongest().origin} // unless its definition shows otherwise
		for _, line := range lines {
			as := tr.find(line, func(i int) bool { return tr.key(i) == "AS" && tr.key(i+1) == "(" })
			if as < line.last && tr.name(line.first) == c.Name {
				from = tr.flow(tr.inside(as+1), sc)
			}
		}
		t.inherit(d.Table.ID(), &r.columns[i], from)
	}
}

// flow returns the masked column whose values an expression has, or the secret that it computes from one.
func (t *tracer) flow(s span, sc *scope) column {
	var passed column
	worked := t.computing(func() { passed = t.value(s, sc) })
	return stronger(worked, passed)
}

// inheritFromQuery masks the columns of a view that show masked ones, or are computed from them.
func (t *trace) inheritFromQuery(view domain.Name, r *relation, definition string) {
	if definition == "" {
		if slices.ContainsFunc(r.columns, func(c column) bool { return !t.Policy.Unmasks(view, c.name) }) {
			t.checkUnseen("view", view, "SHOW VIEW on it")
		}
		return
	}
	tr, all, end := t.readDefinition(view.Database, definition)
	defer end()
	all.first = tr.find(all, func(i int) bool { return tr.key(i) == "AS" }) + 1
	result := tr.query(all, nil)
	for i := range r.columns {
		from := result.strongest()
		if !result.unordered && len(result.columns) == len(r.columns) {
			from = result.columns[i]
		}
		if tr.lost.mask != domain.Unmasked {
			from = tr.lost
		}
		t.inherit(view, &r.columns[i], from)
	}
}
