package masking

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// Trigger checks the code of a trigger that a write fires. It is an exposure if the code puts a masked value, or one
// that is computed from it, where it is masked less. The code is the application's own, so it may test what it likes.
func (c Checker) Trigger(table domain.Name, name, body string) (Change, error) {
	t := c.run(func(t *trace) { t.trigger(table, name, body) })
	if unseen, found := errors.AsType[unseenCode](t.err); found {
		return Change{Exposure: unseen.Error(), Moves: true}, nil
	}
	return t.change(func(misuse) bool { return true })
}

// triggerTracer reads the code of one trigger.
type triggerTracer struct {
	*tracer
	row     *scope // NEW and OLD
	written []domain.Name
	leaks   []misuse
}

func (t *trace) trigger(table domain.Name, name, body string) {
	if trigger := (domain.Name{Database: table.Database, Name: name}); body == "" && !t.Policy.Unmasks(trigger, "*") {
		t.checkUnseen("trigger", trigger, "TRIGGER on its table")
	}
	row := t.stored(table)
	tr, rest, end := t.readDefinition(table.Database, body)
	tr.printed = false
	code := triggerTracer{tracer: tr, row: &scope{sources: []*source{{"NEW", row}, {"OLD", row}}}}
	for rest.first < rest.last {
		semicolon := tr.find(rest, func(i int) bool { return tr.key(i) == ";" })
		code.statement(span{rest.first, semicolon})
		rest.first = semicolon + 1
	}
	end()
	for _, leak := range code.leaks {
		t.misuse(leak.column, "copied by the trigger "+name+" into "+leak.how+", which is not masked alike")
	}
	for _, next := range code.written {
		if slices.Contains(t.triggered, next) {
			continue
		}
		t.triggered = append(t.triggered, next)
		triggers, err := t.Catalog.Triggers(next)
		t.err = cmp.Or(t.err, err)
		for _, fired := range triggers {
			t.trigger(next, fired.Name, fired.Statement)
		}
	}
}

// statement reads the code between two semicolons, in which BEGIN or a condition may precede the statement.
func (t *triggerTracer) statement(s span) {
	s.first = t.find(s, func(i int) bool {
		return t.isAny(i, "SET", "UPDATE", "SELECT", "CALL", "DEFAULT") ||
			t.isAny(i, "INSERT", "REPLACE") && t.key(i+1) != "("
	})
	rest := span{s.first + 1, s.last}
	switch t.key(s.first) {
	case "SET":
		t.assignments(rest, t.row)
	case "UPDATE":
		t.update(rest)
	case "INSERT", "REPLACE":
		t.insert(rest)
	case "SELECT": // of a cursor, or with INTO
		t.put(column{}, t.carried(func() column { return t.query(t.withoutInto(s), t.row).strongest() }))
	case "CALL":
		t.put(column{}, t.carried(func() column {
			procedure, arguments := t.objectName(rest.first)
			t.routine(procedure, true)
			return t.value(span{arguments, rest.last}, t.row)
		}))
	case "DEFAULT": // a variable's first value
		t.putValue(column{}, rest, t.row)
	}
}

// withoutInto hides a query's INTO and its variables from the tracer, by turning them into further items.
func (t *triggerTracer) withoutInto(s span) span {
	if into := t.find(s, func(i int) bool { return t.key(i) == "INTO" }); into < s.last {
		t.Tokens[into].Key = ","
	}
	return s
}

func (t *triggerTracer) skipOptions(i int) int {
	for t.isAny(i, "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO") {
		i++
	}
	return i
}

func (t *triggerTracer) update(s span) {
	s.first = t.skipOptions(s.first)
	table, _ := t.objectName(s.first)
	t.written = append(t.written, table)
	set := t.find(s, func(i int) bool { return t.key(i) == "SET" })
	sc := &scope{outer: t.row, exact: true}
	t.tables(span{s.first, set}, sc)
	t.assignments(span{set + 1, t.find(s, t.startsClause)}, sc)
}

func (t *triggerTracer) insert(s span) {
	name, i := t.objectName(t.skipOptions(s.first))
	t.written = append(t.written, name)
	table := t.table(name)
	var names []string
	if t.key(i) == "(" && !t.isQuery(i) {
		names, i = t.names(i), t.after(i)
	}
	targets := table.targets(names)
	sc := &scope{outer: t.row, exact: true, sources: []*source{{name.Name, table.relation}}}
	upsert := t.find(s, func(i int) bool { return t.key(i) == "ON" && t.key(i+1) == "DUPLICATE" })
	switch rows := (span{i + 1, upsert}); t.key(i) {
	case "SET":
		t.assignments(rows, sc)
	case "VALUES", "VALUE":
		for _, row := range t.split(rows) {
			if t.key(row.first) == "ROW" { // MySQL's longer form
				row.first++
			}
			values := t.split(t.inside(row.first))
			for place, value := range values {
				t.putValue(targetAt(targets, place, len(values)), value, sc)
			}
		}
	default:
		result := t.query(span{i, upsert}, t.row)
		if result.unordered {
			t.put(column{name: name.Name}, result.strongest())
		}
		for place, value := range result.columns {
			t.put(targetAt(targets, place, len(result.columns)), value)
		}
	}
	t.upsert = true
	t.assignments(span{upsert + 4, s.last}, sc) // after ON DUPLICATE KEY UPDATE
	t.upsert = false
}

// assignments reads the list that follows SET.
func (t *triggerTracer) assignments(s span, sc *scope) {
	for _, assignment := range t.split(s) {
		var target column
		ref, equals := t.reference(assignment.first)
		if ref.table != "" || sc != t.row { // or else it is a variable
			target = t.resolve(sc, ref)
		}
		t.putValue(target, span{equals + 1, assignment.last}, sc)
	}
}

func (t *triggerTracer) putValue(target column, value span, sc *scope) {
	t.put(target, t.carried(func() column { return t.value(value, sc) }))
}

// carried returns the most strongly masked column that a value is made of. One that is only compared is not.
func (t *triggerTracer) carried(walk func() column) column {
	before := len(t.misuses)
	result := walk()
	for _, m := range t.misuses[before:] {
		if !strings.HasPrefix(m.how, "compared") {
			result = stronger(result, m.column)
		}
	}
	return result
}

// put notes a value that goes into a column with a weaker mask, or into a variable, which has no name here.
func (t *triggerTracer) put(target, value column) {
	if value.mask <= target.mask {
		return
	}
	place := "a variable"
	if target.name != "" {
		place = domain.QuoteName(target.name)
	}
	t.leaks = append(t.leaks, misuse{column: value, how: place})
}
