package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
)

// StepState says how far a step, or its undo, has come.
type StepState string

// A step that changes rows commits with its record, so it is only ever done or undone.
const (
	StepStarted StepState = "started" // its statement may or may not have run
	StepDone    StepState = "done"
	StepUndoing StepState = "undoing" // its undo has begun, and can be resumed
	StepUndone  StepState = "undone"
)

// Step is one statement of a record.
type Step struct {
	Seq    int `json:"-"` // its row in the journal; AddStep sets it
	Format int `json:"-"` // of its record
	// Statement is its number in the script. AddStep sets it.
	Statement int         `json:"statement"`
	State     StepState   `json:"state"`
	Operation string      `json:"operation"`
	Table     domain.Name `json:"table"`
	Columns   []string    `json:"columns,omitempty"` // those of Table that it updates
	// Tables are all those that its undo changes.
	Tables []domain.Name `json:"tables"`
	Rows   int64         `json:"rows"`
	// Sources are the tables that the values which it wrote may have come from.
	Sources []domain.Name `json:"sources,omitempty"`
	// Irreversible says why it cannot be undone, if that is so.
	Irreversible string `json:"irreversible,omitempty"`
	// Schema is what it takes to undo a schema change. The journal only keeps it.
	Schema json.RawMessage `json:"schema,omitempty"`

	// Sets are the rows that it changed.
	Sets []*rowSet `json:"sets,omitempty"`
	// Restored marks those that an undo with skipped rows has put back.
	Restored rowMarks `json:"restored,omitempty"`
}

// AddStep writes a step at once, outside any transaction. It starts the record if need be.
func (r *Record) AddStep(ctx context.Context, s *mariadb.Session, step *Step) error {
	if r.ID == 0 {
		if err := r.Start(ctx, s); err != nil {
			return err
		}
	}
	r.lastSeq++
	step.Seq, step.Format, step.Statement = r.lastSeq, r.Version, r.Statement
	r.Steps = append(r.Steps, step)
	return r.SaveStep(ctx, s, step)
}

// SaveStep writes a step again. Any session will do.
func (r *Record) SaveStep(ctx context.Context, s *mariadb.Session, step *Step) error {
	if step.Format == 1 {
		return r.saveFormat1(ctx, s, step)
	}
	if step.State == StepUndoing { // so that it does not expire half way
		_, err := s.ExecContext(ctx, "UPDATE "+r.table.Quoted()+" SET state=? WHERE id=? AND seq=0", string(Restoring),
			r.ID)
		if err != nil {
			return r.explain(err)
		}
	}
	_, err := s.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (id,seq,manifest) VALUES (%d,%d,%s) "+
		"ON DUPLICATE KEY UPDATE manifest=VALUES(manifest)", r.table.Quoted(), r.ID, step.Seq, quoteJSON(step)))
	return r.explain(err)
}

// RemoveStep erases a step whose statement changed nothing.
func (r *Record) RemoveStep(ctx context.Context, s *mariadb.Session, step *Step) error {
	_, err := s.ExecContext(ctx, "DELETE FROM "+r.table.Quoted()+" WHERE id=? AND seq=?", r.ID, step.Seq)
	if err == nil {
		r.Steps = slices.DeleteFunc(r.Steps, func(other *Step) bool { return other == step })
	}
	return err
}

// CopyName names the nth table, from 1, that a step keeps. Such tables go when the record does.
func (r *Record) CopyName(step *Step, n int) domain.Name {
	name := r.table
	name.Name += "_" + strconv.FormatInt(r.ID, 10)
	if step.Format > 1 {
		name.Name += "_" + strconv.Itoa(step.Seq)
	}
	if step.Format > 1 || n > 1 {
		name.Name += "_" + strconv.Itoa(n)
	}
	return name
}

func (r *Record) loadSteps(ctx context.Context, s *mariadb.Session, lock string) error {
	if r.Version == 1 {
		return r.loadFormat1()
	}
	var rows []struct {
		Seq      int
		Manifest []byte
	}
	err := s.SelectContext(ctx, &rows, "SELECT seq,manifest FROM "+r.table.Quoted()+
		" WHERE id=? AND seq>0 AND manifest IS NOT NULL ORDER BY seq"+lock, r.ID)
	if err != nil {
		return err
	}
	for _, row := range rows {
		step := &Step{Seq: row.Seq, Format: r.Version}
		if err := json.Unmarshal(row.Manifest, step); err != nil {
			return r.damaged()
		}
		r.Steps = append(r.Steps, step)
	}
	if len(r.Steps) < r.StepCount {
		return r.damaged()
	}
	return nil
}
