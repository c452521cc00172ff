package masking

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
)

// function refuses a stored function whose code names a masked column together with its table.
func (t *trace) function(name domain.Name) {
	if slices.Contains(t.functions, name) || t.err != nil {
		return
	}
	body, err := t.Catalog.FunctionBody(name)
	if t.err = err; body == "" {
		return
	}
	callers := t.functions
	t.functions = append(slices.Clone(callers), name)
	tr, all, end := t.readDefinition(name.Database, body)
	t.functions = callers
	defer end()
	tr.Fresh = true
	var names []string
	starred := false
	for i := range all.last {
		starred = starred || tr.key(i) == "*" && tr.isAny(i-1, "SELECT", "DISTINCT", ",", ".")
		if !tr.token(i).IsName() && tr.Raw(tr.token(i))[0] != '"' { // which under ANSI_QUOTES starts a name
			continue
		}
		names = append(names, tr.name(i))
		if object, next := tr.objectName(i); tr.key(next) == "(" && tr.isName(i) && tr.key(i-1) != "." {
			tr.function(object)
		} else if tr.isAny(i-1, "FROM", "JOIN", "STRAIGHT_JOIN", "UPDATE", ",", "(") && tr.isName(i) {
			tr.stored(object)
		}
	}
	for _, c := range tr.masked {
		if starred || answersToAny(c, names) {
			tr.misuse(c, "")
		}
	}
	if len(tr.misuses) > 0 {
		t.misuse(tr.misuses[0].column, "read by the stored function "+name.Name)
	}
}
