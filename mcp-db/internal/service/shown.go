package service

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/masking"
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

// display puts stored values into samples and conflicts.
type display struct {
	scope
	masks  masking.Checker
	tables map[domain.Name]masking.Table
}

func (in scope) display(masks masking.Checker) display {
	return display{in, masks, map[domain.Name]masking.Table{}}
}

// showValue is the one way by which a stored value reaches a sample or a conflict.
func (d display) showValue(table domain.Name, value changes.Value) json.RawMessage {
	masks, known := d.tables[table]
	if !known {
		var err error
		if masks, err = d.masks.Table(table); err != nil {
			return reply.AppendString(nil, masking.Marker)
		}
		d.tables[table] = masks
	}
	if hide := masks.Hider(value.Column); hide != nil && value.JSON != nil && string(value.JSON) != "null" {
		return reply.AppendString(nil, hide(value.JSON))
	}
	return value.JSON
}

func (d display) showRow(table domain.Name, row []changes.Value) []byte {
	object := []byte("{")
	for i, value := range row {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(reply.AppendString(object, value.Column), ':'), d.showValue(table, value)...)
	}
	return append(object, '}')
}

// showSample keeps each side of a sample within a third of the reply.
func (d display) showSample(ctx context.Context, sample changes.Sample) *contracts.Sample {
	const mostBytes = 6000
	var shown contracts.Sample
	list := func(rows [][]changes.Value) json.RawMessage {
		var objects []string
		room := min(reply.Budget(ctx)/3, mostBytes)
		for _, row := range rows {
			object := d.showRow(sample.Table, row)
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
func (d display) showTerms(table domain.Name, values []changes.Value) string {
	return strings.Join(changes.BatchOf(values, func(value changes.Value) string {
		return value.Column + "=" + string(d.showValue(table, value))
	}), ", ")
}

// showConflict names no table that the policy hides. Its reason may hold values.
func (d display) showConflict(c journal.Conflict) contracts.RowConflict {
	const mostColumns = 5
	shown := contracts.RowConflict{Table: d.show(c.Table), Key: d.showRow(c.Table, c.Key), Reason: c.Reason}
	switch {
	case c.Child.Name != "" && d.policy.CanRead(c.Child.Database, c.Child.Name):
		shown.Reason = fmt.Sprintf("cannot go back: rows of table %q have come to refer to it (%s)",
			d.show(c.Child), d.showTerms(c.Child, c.Values))
	case c.Child.Name == "" && len(c.Values) > 0:
		shown.Reason += " (" + d.showTerms(c.Table, c.Values) + ")"
	case c.Cause != nil:
		redact := d.masks.Redactor([]domain.Name{c.Table}, false)
		shown.Reason += " (" + changes.WithoutValues(mariadb.Reword(c.Cause, redact)) + ")"
	}
	for _, column := range c.Columns[:min(len(c.Columns), mostColumns)] {
		values := contracts.ColumnConflict{
			Column: column.Written.Column, Written: d.showValue(c.Table, column.Written),
			Present: d.showValue(c.Table, column.Present),
		}
		if column.Old.JSON != nil {
			values.Old = d.showValue(c.Table, column.Old)
		}
		shown.Columns = append(shown.Columns, values)
	}
	return shown
}

// conflictError refuses an undo, and names the first rows in its way.
func (d display) conflictError(outcome journal.Outcome) error {
	clauses := changes.BatchOf(outcome.Conflicts, func(c journal.Conflict) string {
		shown := d.showConflict(c)
		clause := fmt.Sprintf("row %s of table %q %s", d.showTerms(c.Table, c.Key), shown.Table, shown.Reason)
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
		"or pass skip_conflicts: true to restore the others", outcome.Skipped,
		contracts.Private(strings.Join(clauses, "; ")))
}
