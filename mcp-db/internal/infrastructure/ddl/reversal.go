package ddl

import (
	"encoding/json"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
)

// RenamesBack returns the names that the undo of a step changes. For a damaged step, which Undo refuses, there are
// none.
func RenamesBack(step *journal.Step) (renames domain.Renames) {
	var done effects
	if json.Unmarshal(step.Schema, &done) != nil {
		return renames
	}
	for _, r := range slices.Backward(done.Renames) {
		renames.Tables = append(renames.Tables, domain.Renaming{From: r.To, To: r.From})
	}
	if done.Altered != nil {
		renames.Altered = done.Altered.Table
		for old, now := range done.Altered.Sources {
			renames.Columns = append(renames.Columns, domain.ColumnChange{Name: now, NewName: old})
		}
	}
	return renames
}
