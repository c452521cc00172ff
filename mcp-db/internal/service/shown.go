package service

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// show names a table for a reply, unless the policy hides it.
func (in scope) show(table domain.Name) string {
	switch {
	case !in.policy.CanRead(table.Database, table.Name):
		return "a table that the policy hides"
	case table.Database == in.database:
		return table.Name
	}
	return table.String()
}

// showValue is the one way by which a stored value reaches a sample or a conflict.
func (in scope) showValue(_ domain.Name, value changes.Value) json.RawMessage {
	return value.JSON
}

func (in scope) showRow(table domain.Name, row []changes.Value) []byte {
	object := []byte("{")
	for i, value := range row {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(reply.AppendString(object, value.Column), ':'), in.showValue(table, value)...)
	}
	return append(object, '}')
}

// showSample keeps each side of a sample within a third of the reply.
func (in scope) showSample(ctx context.Context, sample changes.Sample) *contracts.Sample {
	const mostBytes = 6000
	var shown contracts.Sample
	list := func(rows [][]changes.Value) json.RawMessage {
		var objects []string
		room := min(reply.Budget(ctx)/3, mostBytes)
		for _, row := range rows {
			object := in.showRow(sample.Table, row)
			if room -= len(object); room < 0 {
				shown.Truncated = true
				break
			}
			for _, value := range row {
				shown.Truncated = shown.Truncated || value.Cut
			}
			objects = append(objects, string(object))
		}
		return json.RawMessage("[" + strings.Join(objects, ",") + "]")
	}
	shown.Before, shown.After = list(sample.Before), list(sample.After)
	return &shown
}

// showTerms gives values as "a=1, b=2".
func (in scope) showTerms(table domain.Name, values []changes.Value) string {
	return strings.Join(changes.BatchOf(values, func(value changes.Value) string {
		return value.Column + "=" + string(in.showValue(table, value))
	}), ", ")
}

// showConflict names no table that the policy hides. Its reason may hold values.
func (in scope) showConflict(c journal.Conflict) contracts.RowConflict {
	const mostColumns = 5
	shown := contracts.RowConflict{Table: in.show(c.Table), Key: in.showRow(c.Table, c.Key), Reason: c.Reason}
	switch {
	case c.Child.Name != "" && in.policy.CanRead(c.Child.Database, c.Child.Name):
		shown.Reason = fmt.Sprintf("cannot go back: rows of table %q have come to refer to it (%s)",
			in.show(c.Child), in.showTerms(c.Child, c.Values))
	case c.Child.Name == "" && len(c.Values) > 0:
		shown.Reason += " (" + in.showTerms(c.Table, c.Values) + ")"
	case c.Cause != nil:
		shown.Reason += " (" + changes.WithoutValues(c.Cause) + ")"
	}
	for _, column := range c.Columns[:min(len(c.Columns), mostColumns)] {
		values := contracts.ColumnConflict{
			Column: column.Written.Column, Written: in.showValue(c.Table, column.Written),
			Present: in.showValue(c.Table, column.Present),
		}
		if column.Old.JSON != nil {
			values.Old = in.showValue(c.Table, column.Old)
		}
		shown.Columns = append(shown.Columns, values)
	}
	return shown
}

// conflictError refuses an undo, and names the first rows in its way.
func (in scope) conflictError(outcome journal.Outcome) error {
	clauses := changes.BatchOf(outcome.Conflicts, func(c journal.Conflict) string {
		shown := in.showConflict(c)
		clause := fmt.Sprintf("row %s of table %q %s", in.showTerms(c.Table, c.Key), shown.Table, shown.Reason)
		for _, column := range shown.Columns {
			old := ""
			if column.Old != nil {
				old = "old " + string(column.Old) + ", "
			}
			clause += fmt.Sprintf(" [%s: %swritten %s, present %s]", column.Column, old, column.Written, column.Present)
		}
		return clause
	})
	if more := outcome.Skipped - int64(len(clauses)); more > 0 {
		clauses = append(clauses, fmt.Sprintf("and %d more", more))
	}
	return contracts.Errorf(contracts.Conflict, "%d of its rows cannot be restored: %s. Undo the later change first, "+
		"or pass skip_conflicts: true to restore the others", outcome.Skipped, contracts.Private(strings.Join(clauses, "; ")))
}
