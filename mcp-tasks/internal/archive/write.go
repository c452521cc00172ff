package archive

import (
	"bytes"
	"io"
	"slices"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

// Selection is the part of a project that a file holds.
type Selection struct {
	// Tasks come with everything that their deletion would remove or unlink.
	Tasks     []int64
	Documents []string
	Log       bool
	// Replaced says that the tasks and documents are about to be overwritten. Restoring the file undoes that.
	Replaced bool
	// projectRecords adds the records that belong to no task.
	projectRecords bool
}

// Exported counts what an export holds.
type Exported struct{ Tasks, Documents int }

// Export writes the whole project.
func Export(tx *repository.Tx, out io.Writer) (Exported, error) {
	tasks, err := tx.AllTaskIDs()
	if err != nil {
		return Exported{}, err
	}
	documents, err := tx.AllDocumentIDs()
	if err != nil {
		return Exported{}, err
	}
	err = Write(tx, out, Selection{Tasks: tasks, Documents: documents, Log: true, projectRecords: true})
	return Exported{len(tasks), len(documents)}, err
}

// Write writes a part of the project. In a write transaction it locks those rows, so that no other program adds to
// them before they go.
func Write(tx *repository.Tx, out io.Writer, selection Selection) error {
	origin, err := tx.Origin()
	if err != nil {
		return err
	}
	w := newWriter(out, header{
		Origin: origin, Project: tx.Project(), CreatedAt: tx.Now(), Replaced: selection.Replaced,
	})
	tasks := slices.Sorted(slices.Values(selection.Tasks))
	if len(tasks) > 0 {
		if err := writeTasks(tx, w, tasks); err != nil {
			return err
		}
	}
	for _, kind := range repository.Records() {
		if kind.OfTask || selection.projectRecords {
			if err := tx.EachRecord(kind, tasks, rowsTo[domain.Row](w, kind.Name)); err != nil {
				return err
			}
		}
	}
	if err := tx.EachDocument(selection.Documents, rowsTo[domain.Document](w, documentsSection)); err != nil {
		return err
	}
	if selection.Log {
		if err := tx.EachLogEntry(rowsTo[domain.LogEntry](w, logSection)); err != nil {
			return err
		}
	}
	return w.close()
}

func writeTasks(tx *repository.Tx, w *writer, tasks []int64) error {
	ids, err := tx.RowsOf(tasks)
	if err != nil {
		return err
	}
	attached, err := tx.ForeignRows(ids)
	if err != nil {
		return err
	}
	addTask := rowsTo[domain.ArchivedTask](w, tasksSection)
	err = tx.EachTask(tasks, func(t *domain.ArchivedTask) error {
		t.Extra, t.Metadata = attached.Columns[foreign.Tasks][t.ID], bytes.ToValidUTF8(t.Metadata, []byte("\uFFFD"))
		if len(t.Metadata) == 0 {
			t.Metadata = nil
		}
		makeWritable(t.DueDate, t.CreatedAt, t.UpdatedAt, t.CompletedAt)
		return addTask(t)
	})
	if err != nil {
		return err
	}
	if err := writeLinks(tx, w, tasks); err != nil {
		return err
	}
	writeAll(w, tablesSection, attached.Tables)

	addAssignment := rowsTo[domain.ArchivedAssignment](w, assignmentsSection)
	err = tx.EachAssignment(ids[foreign.Assignments], func(a *domain.ArchivedAssignment) error {
		a.Extra = attached.Columns[foreign.Assignments][a.ID]
		makeWritable(a.AssignedAt, a.AcceptedAt, a.CompletedAt)
		return addAssignment(a)
	})
	if err != nil {
		return err
	}
	addResult := rowsTo[domain.ArchivedResult](w, resultsSection)
	return tx.EachResult(ids[foreign.Results], func(r *domain.ArchivedResult) error {
		r.Extra = attached.Columns[foreign.Results][r.ID]
		makeWritable(r.CreatedAt)
		return addResult(r)
	})
}

func writeLinks(tx *repository.Tx, w *writer, tasks []int64) error {
	dependencies, orphans, err := tx.LinksOf(tasks)
	if err != nil {
		return err
	}
	writeAll(w, dependenciesSection, dependencies)
	writeAll(w, orphansSection, orphans)
	claims, err := tx.ClaimsOf(tasks)
	writeAll(w, claimsSection, claims)
	return err
}

// makeWritable moves to UTC the times that RFC 3339 cannot hold in their own zone: the last hours of the year 9999,
// and those from before the zones, whose offsets have seconds.
func makeWritable(times ...*time.Time) {
	for _, moment := range times {
		if moment == nil {
			continue
		}
		if _, offset := moment.Zone(); offset%60 != 0 || moment.Year() > 9999 || moment.Year() < 1 {
			*moment = moment.UTC()
		}
	}
}
