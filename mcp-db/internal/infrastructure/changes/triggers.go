package changes

import (
	"database/sql"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// Trigger is a trigger of a table, on one event.
type Trigger struct {
	Table  domain.Name
	Name   string
	Event  Operation
	Body   string
	Hidden bool // the account lacks the TRIGGER privilege, so Body is empty
}

// triggersQuery has three columns, by which Open tells its rows from those of SHOW CREATE TABLE.
// It is the slowest step of a small write, as MariaDB builds a table on disk for it, but nothing cheaper is exact:
// status counters take as long to read, and a prepared statement can outlive the creation of a trigger.
func triggersQuery(table domain.Name) string {
	return "SELECT TRIGGER_NAME,LOWER(EVENT_MANIPULATION),ACTION_STATEMENT FROM information_schema.TRIGGERS" +
		" WHERE EVENT_OBJECT_SCHEMA=" + string(values.Quote(table.Database)) +
		" AND EVENT_OBJECT_TABLE=" + string(values.Quote(table.Name))
}

// scanTriggers gives a Trigger for each event of a row. MariaDB 12 lets one trigger have several.
func scanTriggers(table domain.Name, row []sql.RawBytes) (triggers []Trigger) {
	for event := range strings.SplitSeq(string(row[1]), ",") {
		triggers = append(triggers, Trigger{
			Table: table, Name: string(row[0]), Event: Operation(event), Body: string(row[2]), Hidden: len(row[2]) == 0,
		})
	}
	return triggers
}

// TriggersOn returns the triggers that any of the operations fires.
func (t *Table) TriggersOn(operations ...Operation) []Trigger {
	return slices.DeleteFunc(slices.Clone(t.Triggers), func(trigger Trigger) bool {
		return !slices.Contains(operations, trigger.Event)
	})
}
