package masking

import (
	"cmp"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
)

// routine refuses a stored function or procedure whose code names a masked column together with its table.
// Stored says that the name is known not to be a built-in function's.
func (t *trace) routine(name domain.Name, stored bool) {
	if slices.Contains(t.routines, name) || t.err != nil {
		return
	}
	code, listed, err := t.Catalog.Routine(name)
	if t.err = err; code != "" {
		t.readRoutine(name, code)
	} else if err == nil && (stored || listed) && !t.Policy.Unmasks(name, "*") {
		opens, err := t.Catalog.MayOpenTables(name)
		if t.err = err; opens {
			t.checkUnseen("stored routine", name, "SELECT on mysql.proc (on MySQL, SHOW_ROUTINE)")
		}
	}
}

func (t *trace) readRoutine(name domain.Name, code string) {
	tr, all, end := t.readDefinition(name.Database, code)
	defer end()
	tr.routines = append(slices.Clone(t.routines), name)
	tr.Fresh = true
	var names []string
	starred := false
	for i := range all.last {
		starred = starred || tr.key(i) == "*" && tr.isAny(i-1, "SELECT", "DISTINCT", ",", ".")
		if !tr.token(i).IsName() && tr.Raw(tr.token(i))[0] != '"' { // which under ANSI_QUOTES starts a name
			continue
		}
		names = append(names, tr.name(i))
		object, next := tr.objectName(i)
		if isCall := tr.key(i-1) == "CALL"; isCall || tr.key(next) == "(" && tr.isName(i) && tr.key(i-1) != "." {
			tr.routine(object, isCall)
		} else if tr.isAny(i-1, "FROM", "JOIN", "STRAIGHT_JOIN", "UPDATE", ",", "(") && tr.isName(i) {
			tr.stored(object)
		}
	}
	for _, c := range tr.masked {
		if starred || slices.ContainsFunc(names, c.answersTo) {
			tr.misuse(c, "")
		}
	}
	if len(tr.misuses) > 0 {
		t.misuse(tr.misuses[0].column, "read by the stored routine "+name.Name)
	}
}

// unseenCode says that the account may not read some code, which so can't be traced.
type unseenCode struct {
	kind, name, grant string
}

func (u unseenCode) Error() string {
	return fmt.Sprintf("%s %q could show a masked column, and the account may not read its code to find out; "+
		"grant %s, or ask the policy's owner to list %q in unmasked_columns", u.kind, u.name, u.grant, u.name+".*")
}

// checkUnseen refuses code that the account may not read, unless there is no masked column for it to show: the account
// sees every table of the code's database, and none there or in an allowed database has one.
func (t *trace) checkUnseen(kind string, name domain.Name, grant string) {
	hasMask := func(table *domain.Table) bool {
		return slices.ContainsFunc(table.Columns, func(c domain.Column) bool {
			return t.Policy.MaskIn(table, c) != domain.Unmasked
		})
	}
	for _, database := range slices.Compact(append([]string{name.Database}, t.Policy.Databases()...)) {
		tables, complete, err := t.Catalog.Outline(database)
		if err != nil || !complete && database == name.Database || slices.ContainsFunc(tables, hasMask) {
			t.err = cmp.Or(t.err, err, contracts.Errorf(contracts.Denied, "%w", unseenCode{kind, name.Name, grant}))
			return
		}
	}
}
