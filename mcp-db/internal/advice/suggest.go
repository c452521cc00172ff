package advice

import (
	"cmp"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
)

const (
	// An index is worth its upkeep if it leaves at most this share of a join's cost, and saves at least leastGain.
	worthwhile = 0.7
	leastGain  = 50
	// luck is the share of the expected rows after which a plan that stops early may well have its result.
	luck = 0.2
)

// helpfulIndexes returns the index that would lower the cost of a join most, then the best one to add to that,
// and so on while they are worth it. If there is none, it may return a finding.
func (j join) helpfulIndexes(m *sampler, optimizers prices) (chosen []index, finding string) {
	lacksIndex := func(s *step) bool { return len(s.candidates())+len(s.indexesNeededTogether()) > 0 }
	if !slices.ContainsFunc(j, (*step).readsMany) || !slices.ContainsFunc(j, lacksIndex) {
		return nil, ""
	}
	measured := m.measure(j)
	var candidates []index
	for _, s := range j {
		candidates = append(candidates, s.candidates()...)
	}
	for current := j.currentCost(); len(chosen) < len(j) && len(candidates) > 0; {
		for n := range candidates {
			candidates[n].before = current
			candidates[n].after = j.costWith(slices.Concat(chosen, candidates[n:n+1]), optimizers)
		}
		best := slices.MinFunc(candidates, func(a, b index) int { return cmp.Compare(a.after.effort, b.after.effort) })
		if !best.after.improvesOn(current) {
			break
		}
		if current = best.after; !measured {
			best.before, best.after = cost{}, cost{}
		}
		chosen = append(chosen, best)
	}
	if len(chosen) == 0 && (j[0].scansTable() || j[0].scansIndex()) {
		chosen = j[0].indexesNeededTogether()
	}
	if len(chosen) == 0 && measured {
		finding = j.helpfulPair(candidates, optimizers)
	}
	return chosen, finding
}

// helpfulPair looks for two indexes that let the server start at the other end of a join. They are no suggestions,
// since whoever applies just the first may gain nothing.
func (j join) helpfulPair(candidates []index, optimizers prices) (finding string) {
	const maxCandidates = 20
	best := j.currentCost()
	before := best.rows
	candidates = candidates[:min(len(candidates), maxCandidates)]
	for n, a := range candidates {
		for _, b := range candidates[:n] {
			if after := j.costWith([]index{a, b}, optimizers); a.table != b.table && after.improvesOn(best) {
				best, finding = after, fmt.Sprintf("indexes on %s and %s would help together, though perhaps neither "+
					"alone: about %.0f rows would be read in place of %.0f", a, b, max(after.rows, 1), before)
			}
		}
	}
	return finding
}

// improvesOn holds even if the other plan is lucky.
func (c cost) improvesOn(other cost) bool {
	effort := other.effort - other.byChance*(1-luck)
	return c.effort <= min(worthwhile*effort, effort-leastGain)
}

// readsMany is false for a step that the plan shows to find a few rows through an index, and to keep them as they are.
func (s *step) readsMany() bool {
	const few = 10
	return s.scansTable() || s.Access == "index" || s.rows() > few || s.notes("Using filesort")
}

// suggest turns indexes into statements, the most helpful first, leaving out any that another makes needless.
func (a *Advice) suggest(indexes []index, policy *config.Policy) {
	slices.SortStableFunc(indexes, func(a, b index) int { return cmp.Compare(b.before.effort, a.before.effort) })
	suggested := map[domain.Name][]domain.Index{}
	for _, i := range indexes {
		table := i.table.ID()
		if slices.ContainsFunc(suggested[table], func(other domain.Index) bool { return i.servedBy(other.Parts) }) ||
			slices.ContainsFunc(indexes, func(other index) bool {
				return other.table.ID() == table && len(other.parts) > len(i.parts) && i.servedBy(other.parts)
			}) {
			continue
		}
		definition := i.definition(slices.Concat(i.table.Indexes, suggested[table]))
		suggested[table] = append(suggested[table], definition)
		finding := fmt.Sprintf("an index on %s would help", i)
		if i.after.rows < worthwhile*i.before.rows {
			finding += fmt.Sprintf(": about %.0f rows would be read in place of %.0f", max(i.after.rows, 1),
				i.before.rows)
		}
		if policy.CanWrite(table.Database, table.Name) {
			a.Suggestions = append(a.Suggestions, i.table.CreateIndex(definition))
		} else {
			finding += ", but the policy lets no tool change that table"
		}
		a.Findings = append(a.Findings, finding)
	}
}
