package changes

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// A statement is split into a search and a write. This file keeps that from showing where the order of rows
// matters: under a LIMIT, or through variables and volatile functions.

func setsVariable(f domain.Fragment) bool { return len(f.Sets) > 0 }

// setsVariables reports whether a variable may have another value for each row of an update.
func (p *Plan) setsVariables() bool {
	return setsVariable(p.From) ||
		slices.ContainsFunc(p.Set, func(a domain.Assignment) bool { return setsVariable(a.Value) })
}

// variableObstacle says why only the statement itself can tell what its variables will do, if that is so.
func (p *Plan) variableObstacle() Obstacle {
	switch {
	case p.passesVariables():
		return Obstaclef("a variable passes between its WHERE and its SET, so its rows cannot be foreseen")
	case carriesVariable(p.Where):
		return Obstaclef("its WHERE carries a variable from row to row, so its rows cannot be foreseen; " +
			"choose them with ROW_NUMBER() in a subquery")
	case p.joins() && len(p.From.Tables) > 1 && p.OrderBy.SQL == "" && carriesVariable(p.written()):
		return Obstaclef("it carries a variable through a join, in an order that cannot be foreseen; " +
			"number the rows with ROW_NUMBER() in a joined subquery")
	}
	return ""
}

// carriesVariable reports whether some expressions read a variable that they also set.
func carriesVariable(expressions []domain.Fragment) bool {
	var reads, sets []string
	for _, f := range expressions {
		reads, sets = append(reads, f.Reads...), append(sets, f.Sets...)
	}
	return Overlap(reads, sets)
}

// passesVariables reports whether a variable goes, row by row, from an update's WHERE to its SET or back.
// One that both set does not: WHERE 0 = (@n := 0) only gives it its first value.
func (p *Plan) passesVariables() bool {
	var setByValues []string
	for _, a := range p.Set {
		setByValues = append(setByValues, a.Value.Sets...)
	}
	return slices.ContainsFunc(p.Where, func(term domain.Fragment) bool {
		return Overlap(term.Reads, setByValues) || !Overlap(term.Sets, setByValues) &&
			slices.ContainsFunc(p.Set, func(a domain.Assignment) bool { return Overlap(term.Sets, a.Value.Reads) })
	})
}

// searchOrder is the key's, where the order matters and the statement gives none. The server would then mostly
// write in that order, but a search that reads only keys may take any index.
func (p *Plan) searchOrder() string {
	t := p.targets[0]
	isVolatile := func(a domain.Assignment) bool { return a.Value.Volatile }
	if p.OrderBy.SQL != "" || p.joins() || p.Limit == "" && !t.Indexed(t.Changed) &&
		!slices.ContainsFunc(p.Set, isVolatile) {
		return p.OrderBy.SQL
	}
	return strings.Join(BatchOf(t.key, Field.Quoted), ",")
}

// picksByOrder reports whether the order in which a statement meets its rows decides which it takes, or their values.
func (p *Plan) picksByOrder() bool {
	isVolatile := func(f domain.Fragment) bool { return f.Volatile }
	return !p.Exact && p.Limit != "" || p.From.Volatile || p.OrderBy.Volatile ||
		slices.ContainsFunc(p.Where, isVolatile)
}

// inWritingOrder adds a condition that always holds, but names every column. Like the write itself, the query then
// cannot take its rows from an index alone, and so meets them in the same order.
func (p *Plan) inWritingOrder(terms []string) []string {
	if !p.picksByOrder() {
		return terms
	}
	tests := []string{"TRUE"}
	for _, t := range p.targets {
		for _, f := range t.Fields.Of(t.qualifier) {
			tests = append(tests, f.Quoted()+" IS NULL")
		}
	}
	always := "COALESCE(" + strings.Join(tests, ",") + ")" // the optimizer would drop what follows an OR
	terms = slices.Clone(terms)
	for i, term := range p.Where {
		if term.Volatile { // the engine would try it on index entries beyond the LIMIT
			terms[i] = "IF(" + always + "," + terms[i] + ",FALSE)"
		}
	}
	return append(terms, always)
}
