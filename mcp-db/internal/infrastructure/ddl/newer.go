package ddl

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// room is a place for data that a step has made and that its undo takes away: a new table, a new column, or the
// values that a wider column admits.
//
// The step's own undo can look there only once the later steps on that table are undone, which is too late to ask.
// So what a script leaves in each room is noted at its end, and compared before an undo begins.
type room struct {
	table  domain.Name
	column string // "" for the whole table
	// holds gives the SQL condition for the rows that use the room, given the column as the script leaves it.
	holds func(definition.Column) string
	loss  string
}

func tableLoss(table domain.Name) string {
	return fmt.Sprintf("drops table %q, which has been written to since", table.Name)
}

func columnLoss(table domain.Name, c definition.Column) string {
	return fmt.Sprintf("drops the column %q of table %q, which has been written to since", c.Name, table.Name)
}

func conversionLoss(table domain.Name, c conversion) string {
	old := c.to.Type
	if c.to.NotNull {
		old += " NOT NULL"
	}
	return fmt.Sprintf("changes newer values of column %q of table %q that do not fit %.80s",
		c.from.Name, table.Name, old)
}

func (e *effects) rooms() (rooms []room) {
	if e.Created != nil {
		return []room{{table: e.Created.Table, loss: tableLoss(e.Created.Table)}}
	}
	if e.Altered == nil {
		return nil
	}
	table, change := e.Altered.Table, e.Altered.change()
	for _, added := range change.Added() {
		holds := func(now definition.Column) string {
			switch {
			case !added.ConstantDefault():
				return "TRUE"
			case added.Default != "": // a later step may have dropped it
				return "NOT " + quoted(now) + "<=>" + added.Default
			}
			now.Default, now.NotNull = "", added.NotNull
			return now.DiffersFromDefault()
		}
		if !added.Generated {
			rooms = append(rooms, room{table, added.Name, holds, columnLoss(table, added)})
		}
	}
	for _, back := range newReversal(table, change, change.After).conversions {
		holds := func(now definition.Column) string {
			c := conversion{from: now, to: back.to}
			condition, known := c.misfit(quoted(now))
			if !known {
				condition = "FALSE"
			}
			return c.orNull(condition)
		}
		rooms = append(rooms, room{table, back.from.Name, holds, conversionLoss(table, back)})
	}
	return rooms
}

// renamed follows a step's renamings.
func (r room) renamed(e effects) room {
	for _, renaming := range e.Renames {
		if r.table == renaming.From {
			r.table = renaming.To
		}
	}
	return r
}

// after returns where the room is after a later step, unless that drops it.
func (r room) after(step *journal.Step, e effects) (moved room, stays bool) {
	isKept := func(k keptTable) bool { return k.Name == r.table }
	if step.Operation != "truncate" && slices.ContainsFunc(e.Copies, isKept) {
		return r, false
	}
	if e.Altered != nil && e.Altered.Table == r.table && r.column != "" {
		if r.column = e.Altered.Sources[strings.ToLower(r.column)]; r.column == "" {
			return r, false
		}
	}
	return r.renamed(e), true
}

// hiddenRooms are those that a record's steps have made in tables which later steps change, as the last leaves them.
// It also returns what NoteRooms has noted.
func hiddenRooms(record *journal.Record) (hidden []room, noted map[string]string) {
	var open []room
	for _, step := range record.Steps {
		var untouched, staying []room
		for _, r := range open {
			if slices.Contains(step.Tables, r.table) {
				hidden = append(hidden, r)
			} else {
				untouched = append(untouched, r)
			}
		}
		var e effects
		if open = untouched; json.Unmarshal(step.Schema, &e) != nil { // it changed rows
			continue
		}
		for _, r := range hidden {
			if r, stays := r.after(step, e); stays {
				staying = append(staying, r)
			}
		}
		for _, r := range e.rooms() {
			open = append(open, r.renamed(e))
		}
		hidden, noted = staying, e.Rooms
	}
	return hidden, noted
}

// contents is a fingerprint of what is in a room. It is "0" if nothing is, or if the server cannot tell.
func (s *session) contents(ctx context.Context, r room) (sum string, err error) {
	t, err := s.printed(ctx, r.table)
	if err == nil && r.column == "" {
		sum, err = s.fingerprint(ctx, r.table, stored(t))
	} else if err == nil {
		c, found := t.Column(r.column)
		if !found {
			return "0", nil
		}
		err = s.GetContext(ctx, &sum, sumOf(r.table, []definition.Column{c})+" WHERE "+r.holds(c))
	}
	if dbpool.IsVerdict(err) {
		return "0", nil
	}
	return sum, err
}

func (r room) key() string { return r.table.String() + "." + r.column + ": " + r.loss }

// NoteRooms notes what a script, which has been committed, leaves in the tables and columns that it made.
func NoteRooms(ctx context.Context, lent *mariadb.Session, record *journal.Record) error {
	rooms, _ := hiddenRooms(record)
	for _, step := range slices.Backward(record.Steps) {
		last := &change{session: &session{Session: lent}, record: record, step: step}
		if len(rooms) == 0 || json.Unmarshal(step.Schema, &last.effects) != nil {
			continue
		}
		last.Rooms = map[string]string{}
		for _, r := range rooms {
			var err error
			if last.Rooms[r.key()], err = last.contents(ctx, r); err != nil {
				return err
			}
		}
		return last.save(ctx, step.State)
	}
	return nil
}

// ForeseeLosses says what the undo of a whole record would destroy of what others have written since NoteRooms.
// Each loss completes "the undo ...". It changes nothing, and so can run in a transaction.
func ForeseeLosses(ctx context.Context, lent *mariadb.Session, record *journal.Record) (losses []string, err error) {
	begun := func(step *journal.Step) bool { return step.State != journal.StepDone || len(step.Restored) > 0 }
	if slices.ContainsFunc(record.Steps, begun) {
		return nil, nil
	}
	rooms, noted := hiddenRooms(record)
	for _, r := range rooms {
		left, found := noted[r.key()]
		if !found {
			continue
		}
		sum, err := (&session{Session: lent}).contents(ctx, r)
		if err != nil {
			return nil, err
		}
		if sum != "0" && sum != left {
			losses = append(losses, r.loss)
		}
	}
	return losses, nil
}
