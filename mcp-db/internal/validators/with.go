package validators

import (
	"slices"

	"mcp-servers/mcp-db/internal/lexer"
)

// withList is the CTEs of one WITH, by name, with the place of each in the list.
type withList map[string]int

// cteScope is the CTEs that a name can mean at some place. Where it errs, it must
// leave a CTE out: the name is then checked as a table, which is the safe side.
type cteScope struct {
	list    withList
	visible int // how many of the list
	outer   *cteScope
}

func (s *cteScope) defines(key string) bool {
	for ; s != nil; s = s.outer {
		if place, found := s.list[key]; found && place < s.visible {
			return true
		}
	}
	return false
}

// cteKey folds a name as the server does when it looks for a CTE.
func (w *walker) cteKey(name string) string {
	if w.policy.Server.MySQL && !w.policy.Server.FoldsCase {
		return name
	}
	return lexer.Upper(name)
}

// with walks a WITH list and leaves its CTEs in scope for the query that follows.
func (w *walker) with() {
	start := w.Pos
	w.Next()
	recursive := w.Accept("RECURSIVE")
	list, outer := withList{}, w.ctes
	inherited := outer
	if !w.inCTE && !w.policy.Server.MySQL {
		// From the definitions of a subquery's WITH, MariaDB looks past the outer CTEs to the stored tables.
		inherited = nil
	}
	for place := 0; place == 0 || w.Accept(","); place++ {
		t, enclosing := w.Peek(0), w.recursing
		key := w.cteKey(w.identifier())
		if slices.Contains(enclosing, key) && !w.policy.Server.MySQL {
			w.refuse(t, "a CTE can't have the name of the WITH RECURSIVE member that it is part of, "+
				"as that can crash MariaDB; rename one")
		}
		if recursive {
			w.recursing = append(enclosing, key)
		}
		list[key] = place
		w.ctes = &cteScope{list: list, visible: w.visibleCTEs(place, recursive), outer: inherited}
		w.cteDefinition()
		w.recursing = enclosing
	}
	w.ctes = &cteScope{list: list, visible: len(w.Tokens), outer: outer}
	writes := w.script && start == 0 && (w.At("UPDATE") || w.At("DELETE"))
	if w.At("WITH") || !w.atQuery() && !writes {
		w.refuse(w.Peek(0), "only a query may follow WITH here; db_apply takes WITH before UPDATE and DELETE, "+
			"and after INSERT INTO a table")
	}
}

// visibleCTEs is how many CTEs of a list the definition at a place can use.
func (w *walker) visibleCTEs(place int, recursive bool) int {
	switch {
	case !recursive:
		return place
	case w.policy.Server.MySQL:
		return place + 1
	}
	return len(w.Tokens)
}

func (w *walker) cteDefinition() {
	if w.At("(") {
		w.brackets(w.body) // the names of its columns
	}
	w.expect("AS")
	if !w.At("(") {
		w.refuse(w.Peek(0), "expected a query in brackets")
	}
	wasInCTE := w.inCTE
	w.inCTE = true
	w.brackets(w.body)
	w.inCTE = wasInCTE
	if w.Accept("CYCLE") {
		for w.identifier(); w.Accept(","); {
			w.identifier()
		}
		w.expect("RESTRICT")
	}
}
