package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
)

// A record of format 1 is one statement. Its head's manifest lists either parts, or copies of dropped or emptied
// tables. Each changed row has a row in the journal, with its whole image from before and a digest from after,
// so its undo can only tell whether the whole row has changed since.
type format1Manifest struct {
	Parts    []*format1Part `json:"parts"`
	Copies   []domain.Name  `json:"copies,omitempty"`
	Restored rowMarks       `json:"restored,omitempty"`
}

type format1Part struct {
	domain.Name
	Key      changes.Fields `json:"key"`
	Fields   changes.Fields `json:"fields"`
	Changed  []string       `json:"changed,omitempty"`  // the columns that may differ in an updated row
	Dangling []string       `json:"dangling,omitempty"` // the foreign keys that some row broke already
	index    int
}

// loadFormat1 gives the record its one step.
func (r *Record) loadFormat1() error {
	var manifest format1Manifest
	if json.Unmarshal(r.Manifest, &manifest) != nil {
		return r.damaged()
	}
	step := &Step{
		Format: 1, Statement: 1, State: StepDone, Operation: r.Operation, Rows: r.Rows, Restored: manifest.Restored,
		Table: domain.Name{Database: r.Database, Name: r.Table}, Tables: manifest.Copies,
	}
	switch r.State {
	case Restoring:
		step.State = StepUndoing
	case Undone:
		step.State = StepUndone
	}
	if len(manifest.Copies) > 0 {
		step.Schema = r.Manifest
	}
	for i, part := range manifest.Parts {
		if part == nil {
			return r.damaged()
		}
		if part.index, step.Tables = i, append(step.Tables, part.Name); part.Name == step.Table {
			step.Columns = part.Changed
		}
		for _, operation := range []changes.Operation{changes.Update, changes.Delete, changes.Insert} {
			if (operation == changes.Insert) != (r.Operation == string(changes.Insert)) ||
				operation == changes.Update && len(part.Changed) == 0 ||
				operation == changes.Delete && r.Operation != string(changes.Delete) {
				continue
			}
			set := &rowSet{
				Name: part.Name, Operation: operation, Key: part.Key, Fields: part.Fields, Changed: part.Changed,
				format1: part,
			}
			for seq := 0; seq <= int(min(r.Rows, changes.MaxRows)); seq += changes.BatchSize {
				set.Batches = append(set.Batches, rowBatch{First: seq, Rows: changes.BatchSize})
			}
			step.Sets = append(step.Sets, set)
		}
	}
	r.Steps = []*Step{step}
	return nil
}

func (r *Record) saveFormat1(ctx context.Context, s *mariadb.Session, step *Step) error {
	manifest := []byte(step.Schema)
	if manifest == nil {
		var rows format1Manifest
		if json.Unmarshal(r.Manifest, &rows) != nil {
			return r.damaged()
		}
		rows.Restored = step.Restored
		manifest, _ = json.Marshal(rows) // it was just decoded
	}
	states := map[StepState]State{StepDone: Done, StepUndoing: Restoring, StepUndone: Undone}
	_, err := s.ExecContext(ctx, "UPDATE "+r.table.Quoted()+" SET state=?,manifest=? WHERE id=? AND seq=0",
		string(states[step.State]), string(manifest), r.ID)
	return err
}

// checkFormat1 fails if rows of the record are missing.
func (r *Record) checkFormat1(ctx context.Context, tx *changes.Tx) error {
	var rows int64
	err := tx.GetContext(ctx, &rows, "SELECT COUNT(part) FROM "+r.table.Quoted()+" WHERE id=?", r.ID)
	if err == nil && rows != r.Rows {
		return r.damaged()
	}
	return err
}

// loadFormat1 fetches only the start of each image. What lies beyond, the server takes from the journal itself.
func (u *setUndo) loadFormat1(ctx context.Context, batch rowBatch) (entries []*entry, err error) {
	const fetched = 2 << 10
	kinds := map[changes.Operation]string{
		changes.Insert: "before_key IS NULL", changes.Delete: "after_key IS NULL",
		changes.Update: "before_key IS NOT NULL AND after_key IS NOT NULL",
	}
	from := fmt.Sprintf("FROM %s WHERE id=%d AND seq", u.record.table.Quoted(), u.record.ID)
	query := fmt.Sprintf("SELECT seq,before_key,after_key,SHA2(before_image,256),after_digest,LEFT(before_image,%d) "+
		"%s BETWEEN %d AND %d AND part=%d AND %s ORDER BY seq", fetched+changes.MaxShortBytes*len(u.Fields),
		from, batch.First, batch.First+batch.Rows-1, u.format1.index, kinds[u.Operation])
	digest := func(raw []byte) []changes.Cell { return []changes.Cell{{Bytes: string(raw), Length: len(raw)}} }
	err = u.tx.Each(ctx, query, func(row []sql.RawBytes) (err error) {
		e := &entry{oldKey: changes.Image(row[1]), newKey: changes.Image(row[2])}
		e.number, _ = strconv.Atoi(string(row[0])) // an INT NOT NULL
		e.expected, e.written, entries = digest(row[3]), digest(row[4]), append(entries, e)
		if e.oldKey == "" {
			return nil
		}
		e.old, err = u.Fields.Cells(changes.Image(row[5]))
		for i, cell := range e.old {
			if !cell.Whole() {
				e.old[i].Stored = fmt.Sprintf("(SELECT SUBSTRING(before_image,%d,%d) %s=%d)",
					cell.Offset+1, cell.Length, from, e.number)
			}
		}
		return err
	})
	return entries, err
}
