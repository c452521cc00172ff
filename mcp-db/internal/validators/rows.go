package validators

import (
	"cmp"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// rowWalker fills in a RowStatement as it walks.
type rowWalker struct {
	*walker
	*domain.RowStatement
}

// rowStatement walks an INSERT, REPLACE, UPDATE or DELETE.
func (w *walker) rowStatement() *domain.RowStatement {
	r := rowWalker{w, &domain.RowStatement{Verb: domain.RowVerb(w.Next().Key)}}
	r.modifiers()
	switch r.Verb {
	case domain.Update:
		r.tables("SET")
		r.expect("SET")
		r.Set = r.assignments("WHERE", "ORDER", "LIMIT")
		r.conditions()
	case domain.Delete:
		r.delete()
	default:
		r.insert()
	}
	r.refuseReturning()
	return r.RowStatement
}

func (r rowWalker) modifiers() {
	for {
		switch {
		case r.Accept("IGNORE"):
			r.Ignore = true
		case r.At("DELAYED"):
			r.refuse(r.Peek(0), "DELAYED is not allowed, as the rows would be written after the call; remove it")
		case r.AcceptAny("LOW_PRIORITY", "HIGH_PRIORITY"), r.Verb == domain.Delete && r.Accept("QUICK"):
		default:
			return
		}
	}
}

// tables walks the table references of an UPDATE or DELETE, up to one of the words.
func (r rowWalker) tables(ends ...string) {
	r.sources = &r.Sources
	r.From = r.fragment(func() {
		r.tableReference()
		for l := (level{inTables: true}); !r.atClose(); r.step(&l) {
			t, hinted := r.Peek(0), r.Peek(-1).Key == "FOR" // USE INDEX FOR ORDER BY
			if slices.Contains(ends, t.Key) && !hinted {
				return
			}
			r.refuseReturning()
			if r.At("FOR", "PORTION") || r.At("FOR", "SYSTEM_TIME") {
				r.refuse(t, "FOR %s is not allowed in a write; choose the rows with WHERE", r.Peek(1).Key)
			} else if r.endsTables() || t.Key == "SELECT" || t.Key == "FROM" {
				r.refuse(t, "%s is not expected here", t.Key)
			}
		}
	})
	r.sources = nil
}

// noteSource records what a write joins, with the alias that comes next.
func (w *walker) noteSource(table domain.Name) {
	if w.sources == nil {
		return
	}
	ahead, source := w.Cursor, domain.RowSource{Table: table}
	if ahead.Accept("PARTITION") {
		ahead.Skip()
		source.Partition = w.Render(w.Pos, ahead.Pos)
	}
	if ahead.AcceptAny("AS", "="); ahead.Peek(0).IsName() && !lexer.IsReserved(ahead.Peek(0).Key) {
		source.Alias = ahead.Name(ahead.Peek(0))
	}
	*w.sources = append(*w.sources, source)
}

func (r rowWalker) conditions() {
	if r.Accept("WHERE") {
		r.Where = r.terms()
	}
	if r.Accept("ORDER", "BY") {
		first := r.Peek(0)
		if r.OrderBy = r.expression("LIMIT"); first.Kind == lexer.Number && r.OrderBy.Constant {
			r.refuse(first, "a write has no result columns to order by; name the column")
		}
	}
	if r.Accept("LIMIT") {
		if t := r.Next(); t.Kind != lexer.Number && t.Kind != lexer.Placeholder {
			r.refuse(t, "expected a number of rows")
		}
		r.Limit = r.Render(r.Pos-1, r.Pos)
	}
}

// reference is a table as a write names it again: by its alias, or by its name with or without its database.
type reference struct {
	at    lexer.Token
	parts []string
}

// dotted reads up to most names with dots between them. A .* after them is left.
func (r rowWalker) dotted(most int) reference {
	ref := reference{r.Peek(0), []string{r.identifier()}}
	for len(ref.parts) < most && !r.At(".", "*") && r.Accept(".") {
		ref.parts = append(ref.parts, r.identifier())
	}
	return ref
}

// target returns the index of the source that a reference means, which the policy must let be changed.
func (r rowWalker) target(ref reference) int {
	name, qualified := ref.parts[len(ref.parts)-1], len(ref.parts) > 1
	var found []int
	for i, source := range r.Sources {
		if r.policy.SameName(cmp.Or(source.Alias, source.Table.Name), name) &&
			(!qualified || r.policy.SameName(source.Table.Database, ref.parts[0])) {
			found = append(found, i)
		}
	}
	if len(found) != 1 {
		r.refuse(ref.at, "%.70q must name exactly one of the statement's tables; if the table has an alias, use that",
			name)
		return -1
	}
	r.checkTarget(ref.at, found[0])
	return found[0]
}

func (r rowWalker) checkTarget(at lexer.Token, source int) {
	if table := r.Sources[source].Table; table.Name == "" {
		r.refuse(at, "only a stored table can be changed, and this is a subquery, a CTE or a function")
	} else {
		r.fail(r.policy.CheckWrite(table.Database, table.Name))
	}
}

func (r rowWalker) delete() {
	if r.At("HISTORY", "FROM") {
		r.refuse(r.Peek(0),
			"DELETE HISTORY is not allowed, as no undo can bring it back; ask the database's administrator")
	}
	var targets []reference
	first := r.Peek(0)
	if fromFirst := r.Accept("FROM"); !fromFirst {
		targets = r.deleteTargets()
		r.expect("FROM")
	} else if r.usingFollows() {
		targets = r.deleteTargets()
		r.expect("USING")
	}
	r.tables("WHERE", "ORDER", "LIMIT")
	if targets == nil && len(r.Sources) != 1 {
		r.refuse(first, "a DELETE that joins tables must say which lose rows, as in DELETE a FROM a JOIN b")
	} else if targets == nil {
		r.Targets = []int{0}
		r.checkTarget(first, 0)
	}
	for _, ref := range targets {
		r.Targets = append(r.Targets, r.target(ref))
	}
	r.conditions()
}

// usingFollows tells DELETE FROM a, b USING ... from the DELETE of one table.
func (r rowWalker) usingFollows() bool {
	ahead := r.Cursor
	for ahead.Names(".") != nil {
		if ahead.Accept(".", "*"); !ahead.Accept(",") {
			break
		}
	}
	return ahead.At("USING")
}

func (r rowWalker) deleteTargets() (targets []reference) {
	for more := true; more; more = r.Accept(",") {
		targets = append(targets, r.dotted(2))
		r.Accept(".", "*")
	}
	return targets
}

// assignments walks column = value, ... up to one of the words.
func (r rowWalker) assignments(ends ...string) (list []domain.Assignment) {
	ends = append(ends, ",")
	for more := true; more; more = r.Accept(",") {
		ref := r.dotted(3)
		last := len(ref.parts) - 1
		a := domain.Assignment{Column: ref.parts[last]}
		if ref.parts = ref.parts[:last]; last > 0 {
			a.Qualifier = ref.parts[last-1]
		}
		if r.Verb == domain.Update {
			a.Source = r.assignedSource(ref)
		}
		if !r.AcceptAny("=", ":=") {
			r.refuse(r.Peek(0), "expected = and the column's new value")
		}
		a.Value = r.expression(ends...)
		list = append(list, a)
	}
	return list
}

// assignedSource returns the index of the source that holds an assigned column, or -1 if the text doesn't tell.
func (r rowWalker) assignedSource(table reference) int {
	if len(table.parts) > 0 {
		return r.target(table)
	}
	var stored []int
	for i, source := range r.Sources {
		if source.Table.Name != "" {
			stored = append(stored, i)
		}
	}
	switch len(stored) {
	case 0:
		r.refuse(table.at, "only a stored table can be changed, and this statement names none")
	case 1:
		r.checkTarget(table.at, stored[0])
		return stored[0]
	}
	return -1
}
