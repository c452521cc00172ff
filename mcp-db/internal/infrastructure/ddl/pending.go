package ddl

import (
	"encoding/json"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
)

// Pending has the steps that the rehearsal of an undo has left in effect, and tells which earlier ones they hide.
type Pending struct {
	// altered has the tables that still hold their rows. With each go the columns whose names have stopped leading to
	// the same values, or whose values compare differently.
	altered map[domain.Name][]string
	// unknown has the tables of which nothing is known.
	unknown []domain.Name
}

// Add notes steps that stay in effect.
func (p *Pending) Add(steps ...*journal.Step) {
	for _, step := range steps {
		var e effects
		if json.Unmarshal(step.Schema, &e) != nil || e.Altered == nil || len(e.Renames) > 0 {
			p.unknown = domain.Union(p.unknown, step.Tables...)
			continue
		}
		change, replaced := e.Altered.change(), p.altered[e.Altered.Table]
		for _, old := range change.Before.Columns {
			now, _ := change.Successor(old)
			if now.Name != old.Name || now.Collation != old.Collation || now.Generated != old.Generated {
				replaced = append(replaced, old.Name)
			}
		}
		if p.altered == nil {
			p.altered = map[domain.Name][]string{}
		}
		p.altered[e.Altered.Table] = replaced
	}
}

// Visible returns those of the steps, given oldest first, that can be judged already. It adds the others.
func (p *Pending) Visible(steps []*journal.Step) (visible []*journal.Step) {
	for _, step := range slices.Backward(steps) {
		if step.Irreversible != "" || p.hides(step) {
			p.Add(step)
		} else {
			visible = append(visible, step)
		}
	}
	slices.Reverse(visible)
	return visible
}

func (p *Pending) hides(step *journal.Step) bool {
	for _, set := range step.Sets {
		if changes.Overlap(p.altered[set.Name], slices.Concat(set.Key, set.Fields).Names()) {
			return true
		}
	}
	return slices.ContainsFunc(step.Tables, func(table domain.Name) bool {
		_, altered := p.altered[table]
		return altered && step.Schema != nil || slices.Contains(p.unknown, table)
	})
}
