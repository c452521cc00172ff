package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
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
	// Tables are all those that its undo changes.
	Tables []domain.Name `json:"tables"`
	Rows   int64         `json:"rows"`
	// Irreversible says why it cannot be undone, if that is so.
	Irreversible string `json:"irreversible,omitempty"`
	// Schema is what it takes to undo a schema change. The journal only keeps it.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// Summary is what the list of changes says of a record.
type Summary struct {
	Operation, Database, Table, By string
}

// NewRecord starts a record. Nothing is written before its first step.
func (j *Journal) NewRecord(summary Summary) *Record {
	r := &Record{journal: j, Version: 2, State: stateDone, Database: summary.Database, Table: summary.Table}
	r.Operation = changes.Operation(summary.Operation)
	return r
}

// AddStep writes a step at once, outside any transaction. It creates the journal's table if need be.
func (r *Record) AddStep(ctx context.Context, s *mariadb.Session, step *Step) error {
	if r.ID == 0 {
		err := r.insert(ctx, s)
		if errors.Is(err, ErrMissing) {
			if err = r.journal.Create(ctx, s); err == nil {
				err = r.insert(ctx, s)
			}
		}
		if err != nil {
			return err
		}
	}
	r.lastSeq++
	step.Seq, step.Format = r.lastSeq, r.Version
	r.Steps = append(r.Steps, step)
	return r.SaveStep(ctx, s, step)
}

// SaveStep writes a step again. Any session will do.
func (r *Record) SaveStep(ctx context.Context, s *mariadb.Session, step *Step) error {
	if step.Format == 1 {
		states := map[StepState]string{StepDone: stateDone, StepUndoing: stateRestoring, StepUndone: stateUndone}
		_, err := s.ExecContext(ctx, "UPDATE "+r.journal.table.Quoted()+" SET state=?,manifest=? WHERE id=? AND seq=0",
			states[step.State], string(step.Schema), r.ID)
		return err
	}
	manifest, err := json.Marshal(step)
	if err != nil {
		return err
	}
	_, err = s.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (id,seq,manifest) VALUES (%d,%d,%s) "+
		"ON DUPLICATE KEY UPDATE manifest=VALUES(manifest)",
		r.journal.table.Quoted(), r.ID, step.Seq, values.Quote(string(manifest))))
	return r.journal.explain(err)
}

// RemoveStep erases a step whose statement changed nothing.
func (r *Record) RemoveStep(ctx context.Context, s *mariadb.Session, step *Step) error {
	_, err := s.ExecContext(ctx, "DELETE FROM "+r.journal.table.Quoted()+" WHERE id=? AND seq=?", r.ID, step.Seq)
	if err == nil {
		r.Steps = slices.DeleteFunc(r.Steps, func(other *Step) bool { return other == step })
	}
	return err
}

// CopyName names the nth table, from 1, that a step keeps. Such tables go when the record does.
func (r *Record) CopyName(step *Step, n int) domain.Name {
	name := r.journal.table
	name.Name += "_" + strconv.FormatInt(r.ID, 10)
	if step.Format > 1 {
		name.Name += "_" + strconv.Itoa(step.Seq)
	}
	if step.Format > 1 || n > 1 {
		name.Name += "_" + strconv.Itoa(n)
	}
	return name
}

// Database is where the journal and its copies are.
func (j *Journal) Database() string { return j.table.Database }

func (r *Record) loadSteps(ctx context.Context, s *mariadb.Session) error {
	if r.Version == 1 {
		if len(r.Copies) > 0 {
			states := map[string]StepState{stateDone: StepDone, stateRestoring: StepUndoing, stateUndone: StepUndone}
			r.Steps = []*Step{{
				Format: 1, State: states[r.State], Operation: string(r.Operation), Tables: r.Tables(), Rows: r.Rows,
				Table: domain.Name{Database: r.Database, Name: r.Table}, Schema: r.Manifest,
			}}
		}
		return nil
	}
	var rows []struct {
		Seq      int
		Manifest []byte
	}
	err := s.SelectContext(ctx, &rows, "SELECT seq,manifest FROM "+r.journal.table.Quoted()+
		" WHERE id=? AND seq>0 AND manifest IS NOT NULL ORDER BY seq", r.ID)
	for _, row := range rows {
		step := &Step{Seq: row.Seq, Format: r.Version}
		r.Steps, err = append(r.Steps, step), errors.Join(err, json.Unmarshal(row.Manifest, step))
	}
	return err
}
