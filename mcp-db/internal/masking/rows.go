package masking

import (
	"cmp"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// Rows checks an INSERT, REPLACE, UPDATE or DELETE. Its conditions follow the rules of a read. It may copy a masked
// value as it is into a column that is masked as strongly; any other value that depends on one is an exposure.
func (c Checker) Rows(statement *domain.RowStatement) (Change, error) {
	t := c.run(func(t *trace) {
		t.ignoresErrors = statement.Ignore
		t.survivesDuplicates = statement.Ignore || statement.Verb == domain.Replace || len(statement.OnDuplicate) > 0
		if statement.With != "" {
			tr, all := t.read(statement.With)
			tr.with(all, nil)
		}
		if statement.Verb == domain.Update || statement.Verb == domain.Delete {
			t.updateOrDelete(statement)
		} else {
			t.insert(statement)
		}
	})
	return t.change(func(m misuse) bool { return m.inValue })
}

// Copy is Rows for the insertion of a query's rows into the columns that have the names of its own.
func (c Checker) Copy(target domain.Name, query domain.Fragment) (Change, error) {
	c.Fresh = true
	t := c.run(func(t *trace) {
		tr, all := t.readFragment(query)
		for _, value := range tr.query(all, nil).columns {
			t.store(t.table(target).column(value.name), value)
		}
	})
	return t.change(func(m misuse) bool { return m.inValue })
}

// Setting checks a SET of a script. A variable is masked nowhere.
func (c Checker) Setting(sql string) error {
	return c.run(func(t *trace) {
		t.refuseMarkers("", sql)
		tr, all := t.read(sql)
		tr.expression(all, &scope{})
	}).refusal()
}

func (t *trace) readFragment(f domain.Fragment) (*tracer, span) {
	t.expected = append(t.expected, f.Tables...)
	return t.read(f.SQL)
}

func (t *trace) updateOrDelete(statement *domain.RowStatement) {
	if len(statement.Sources) == 1 {
		t.target = statement.Sources[0].Table
	}
	sc := &scope{}
	from, all := t.readFragment(statement.From)
	for _, condition := range from.tables(all, sc) {
		from.expression(condition, sc)
	}
	sc.exact = true
	for _, term := range statement.Where {
		tr, all := t.readFragment(term)
		tr.expression(all, sc)
	}
	if statement.OrderBy.SQL != "" {
		tr, all := t.read("ORDER BY " + statement.OrderBy.SQL)
		tr.expression(all, sc)
	}
	for i := range t.misuses {
		t.misuses[i].inValue = false // any value so far, such as a subquery's, only chooses rows
	}
	for _, a := range statement.Set {
		t.assign(t.assigned(statement, a), a.Value, sc)
	}
}

// assigned returns the column that an UPDATE assigns. Where the text doesn't tell its table, any that has it will do,
// as the server refuses a name that two have.
func (t *trace) assigned(statement *domain.RowStatement, a domain.Assignment) (target column) {
	for i, s := range statement.Sources {
		if s.Table.Name == "" || a.Source >= 0 && a.Source != i {
			continue
		}
		table := t.table(s.Table)
		if target = table.column(a.Column); (&source{relation: table.relation}).find(a.Column, func(column) {}) {
			break
		}
	}
	return target
}

// assign checks the value that a column is given.
func (t *trace) assign(target column, value domain.Fragment, sc *scope) {
	if t.refuseMarkers(target.name, value.SQL); value.Constant {
		t.store(target, column{null: strings.EqualFold(value.SQL, "NULL")})
		return
	}
	tr, all := t.readFragment(value)
	t.store(target, tr.flow(all, sc))
}

// store notes what a value would give away on its way into a column.
func (t *trace) store(target, value column) {
	if t.checkGuess(target, value); value.mask == domain.Unmasked {
		return
	}
	t.verdict.Moves, t.doubtful = true, true
	if value.mask > target.mask {
		t.expose(value, "copied into "+domain.QuoteName(target.name)+", which is not masked alike")
	} else {
		t.checkCopy(target, value)
	}
}

// refuseMarkers refuses SQL that gives a value and has a marker among its strings.
func (t *trace) refuseMarkers(column, sql string) {
	if !strings.Contains(sql, "[masked") {
		return
	}
	source := lexer.Printed(sql)
	for _, token := range source.Tokens {
		if token.Kind == lexer.String && IsMarker(source.Name(token)) {
			t.err = cmp.Or(t.err, MarkerError(column))
		}
	}
}

func (t *trace) insert(statement *domain.RowStatement) {
	table := t.table(statement.Table)
	targets := table.targets(statement.Columns)
	sc := &scope{sources: []*source{{alias: statement.Table.Name, relation: table.relation}}}
	for _, row := range statement.Values {
		for i, value := range row {
			t.assign(targetAt(targets, i, len(row)), value, sc)
		}
	}
	if statement.Select.SQL != "" {
		t.insertQuery(statement, targets, sc)
	}
	if statement.RowAlias != "" {
		tr, _ := t.read(statement.RowAlias)
		inserted := &source{alias: tr.name(1), relation: table.relation}
		if tr.key(2) == "(" {
			inserted.relation = t.renamed(&relation{columns: targets}, tr.names(2))
		}
		sc.sources = append(sc.sources, inserted)
	}
	t.upsert = true
	for _, a := range statement.OnDuplicate {
		t.assign(table.column(a.Column), a.Value, sc)
	}
}

// targetAt returns the column for a value of a row. If the numbers of columns and values differ, the server
// will refuse the statement, or else an earlier step changes the table and this one is checked again.
func targetAt(targets []column, place, values int) column {
	if len(targets) != values {
		return column{mask: domain.Secret}
	}
	return targets[place]
}

// insertQuery checks the query of an INSERT, and adds its tables to the scope, as ON DUPLICATE KEY UPDATE can use them.
func (t *trace) insertQuery(statement *domain.RowStatement, targets []column, sc *scope) {
	t.refuseMarkers("", statement.Select.SQL)
	tr, all := t.readFragment(statement.Select)
	t.sources = &sc.sources
	result := tr.query(all, nil)
	if t.sources = nil; !t.byPlace(result) {
		return
	}
	for i, c := range result.columns {
		t.store(targetAt(targets, i, len(result.columns)), c)
	}
}
