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
