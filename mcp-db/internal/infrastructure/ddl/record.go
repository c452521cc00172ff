package ddl

import (
	"context"
	"encoding/json"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
)

// effects is what a step of the journal holds of a schema change. Format 1 had only Copies.
type effects struct {
	Copies  []keptTable       `json:"copies,omitempty"`
	Views   []keptView        `json:"views,omitempty"`
	Altered *alteration       `json:"altered,omitempty"`
	Renames []domain.Renaming `json:"renames,omitempty"` // after Altered
	Created *creation         `json:"created,omitempty"` // after Copies
	// Waiting are the triggers that the undo of this step could not create yet.
	Waiting []waitingTrigger `json:"waiting,omitempty"`
	// Rooms, in a script's last schema change, are the fingerprints that NoteRooms took.
	Rooms map[string]string `json:"rooms,omitempty"`
	// ChecksKeys says that FOREIGN_KEY_CHECKS was on.
	ChecksKeys bool `json:"checks_keys,omitempty"`
	// Zone is the session's time zone, in which TIMESTAMP values were printed and converted.
	Zone string `json:"zone,omitempty"`
}

// effectsOf reads those of a record's schema changes, oldest first.
func effectsOf(record *journal.Record) (all []effects) {
	for _, step := range record.Steps {
		var recorded effects
		if json.Unmarshal(step.Schema, &recorded) == nil {
			all = append(all, recorded)
		}
	}
	return all
}

// touched lists all that an undo changes.
func (e *effects) touched() (names []domain.Name) {
	for _, k := range e.Copies {
		names = append(names, k.Name)
	}
	for _, v := range e.Views {
		names = append(names, v.Name)
	}
	if e.Altered != nil {
		names = append(names, e.Altered.Table)
	}
	for _, r := range e.Renames {
		names = append(names, r.From, r.To)
	}
	if e.Created != nil {
		names = append(names, e.Created.Table)
	}
	return names
}

// change is one recorded statement, while it runs or is undone.
type change struct {
	*session
	effects
	record *journal.Record
	step   *journal.Step
}

// save writes the step, which it adds to the record the first time. No table may be locked.
func (c *change) save(ctx context.Context, state journal.StepState) (err error) {
	if c.step.Schema, err = json.Marshal(c.effects); err != nil {
		return err
	}
	if c.step.State = state; slices.Contains(c.record.Steps, c.step) {
		return c.record.SaveStep(ctx, c.Session, c.step)
	}
	c.step.Tables = c.touched()
	return c.record.AddStep(ctx, c.Session, c.step)
}

func (c *change) copyName(n int) domain.Name { return c.record.CopyName(c.step, n) }

// dropCopies removes the step's kept tables.
func (c *change) dropCopies(ctx context.Context) error {
	var names []domain.Name
	for _, k := range c.Copies {
		names = append(names, c.copyName(k.Copy))
	}
	if c.Altered != nil && c.Altered.Values != nil {
		names = append(names, c.copyName(1))
	}
	return c.dropTables(ctx, names...)
}
