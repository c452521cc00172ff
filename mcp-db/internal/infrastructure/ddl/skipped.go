package ddl

import (
	"encoding/json"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
)

// Strands reports whether the undo of a step would leave the skipped rows of later steps with no way back.
// That does not count if they only filled columns that it drops: nothing is then left to restore.
func Strands(step *journal.Step, skipped []*journal.Step) bool {
	var e effects
	if json.Unmarshal(step.Schema, &e) != nil {
		return false
	}
	needed, onlyFilled := false, true
	for _, later := range skipped {
		for _, set := range later.Sets {
			if slices.ContainsFunc(e.Renames, func(r domain.Renaming) bool { return r.To == set.Name }) {
				return true
			}
			if e.Altered == nil || e.Altered.Table != set.Name {
				onlyFilled = false
				continue
			}
			change := e.Altered.change()
			existed := func(column string) bool {
				_, found := change.Predecessor(column)
				return found
			}
			differs := func(f changes.Field) bool {
				old, found := change.Predecessor(f.Name)
				return !found || change.Changed(old)
			}
			// The values that the ALTER kept go back by key, so they would miss a row that has left its key.
			leftKey := set.Operation == changes.Delete || changes.Overlap(set.Changed, set.Key.Names())
			needed = needed || slices.ContainsFunc(slices.Concat(set.Key, set.Fields), differs) ||
				leftKey && slices.ContainsFunc(change.Before.Columns, change.Changed)
			onlyFilled = onlyFilled && set.Operation == changes.Update && !slices.ContainsFunc(set.Changed, existed)
		}
	}
	return needed && !onlyFilled
}

// Altered has the tables that still hold their rows after some schema changes. With each go the columns whose names
// have stopped leading to the same values, or whose values compare differently.
type Altered map[domain.Name][]string

// Add notes a step, and reports whether all that it did was to alter a table in its place.
func (a Altered) Add(step *journal.Step) bool {
	var e effects
	if json.Unmarshal(step.Schema, &e) != nil || e.Altered == nil || len(e.Renames) > 0 {
		return false
	}
	change, replaced := e.Altered.change(), a[e.Altered.Table]
	for _, old := range change.Before.Columns {
		now, _ := change.Successor(old)
		if now.Name != old.Name || now.Collation != old.Collation || now.Generated != old.Generated {
			replaced = append(replaced, old.Name)
		}
	}
	a[e.Altered.Table] = replaced
	return true
}

// Hides reports whether a step can be judged only once the schema changes are undone.
func (a Altered) Hides(step *journal.Step) bool {
	for _, set := range step.Sets {
		if changes.Overlap(a[set.Name], slices.Concat(set.Key, set.Fields).Names()) {
			return true
		}
	}
	return step.Schema != nil && slices.ContainsFunc(step.Tables, func(table domain.Name) bool {
		_, found := a[table]
		return found
	})
}
