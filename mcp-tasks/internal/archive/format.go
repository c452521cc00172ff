// Package archive writes and reads backups and exports, and puts them, or other tools' files, into a project.
//
// Backups and exports have one format, the same on every store: a JSON object with the keys of a header, and then a
// list of rows under the name of each section. They are streamed, so only an outline of the tasks is ever in memory.
package archive

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/reply"
)

// Format marks our own files. Version 2 added the record sections, and the fields of review and deferral.
const (
	Format  = "mcp-tasks"
	Version = 2
)

// header starts every file. The ids in a file refer to its own rows and, in a backup, to tasks that stayed in the
// store of origin.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Origin identifies the store that the ids belong to. It is empty for another tool's file.
	Origin    string    `json:"origin"`
	Project   string    `json:"project"`
	CreatedAt time.Time `json:"created_at"`
	// Replaced marks the backup of tasks that were about to be overwritten, and not deleted.
	Replaced bool `json:"replaced,omitempty"`
}

// The sections. The kinds of repository.Records each have one more, which follows the results.
const (
	tasksSection        = "tasks"
	dependenciesSection = "dependencies"
	// Orphans are the subtasks that stayed behind when their parent went.
	orphansSection = "orphans"
	claimsSection  = "claims"
	// Tables are the rows of other programs' tables that go with the tasks.
	tablesSection      = "tables"
	assignmentsSection = "assignments"
	resultsSection     = "results"
	documentsSection   = "documents"
	logSection         = "log"
)

// writer writes a file with one row to a line. The first failure ends its output, and close reports it.
type writer struct {
	out *bufio.Writer

	section string
	err     error
}

func newWriter(out io.Writer, h header) *writer {
	h.Format, h.Version = Format, Version
	w := &writer{out: bufio.NewWriterSize(out, 128<<10), section: tasksSection}

	start, err := json.Marshal(h)
	if w.err = err; err == nil {
		w.text(string(start[:len(start)-len("}")]) + `,"` + tasksSection + `":[`)
	}
	return w
}

func (w *writer) text(text string) {
	_, err := w.out.WriteString(text)
	w.err = cmp.Or(w.err, err)
}

// rowsTo gives the function that adds a row to a section. The rows of a section must come together, tasks first.
func rowsTo[Row any](w *writer, section string) func(*Row) error {
	separator := "\n"
	return func(row *Row) error {
		if w.section != section {
			w.section = section
			w.text("\n],\"" + section + "\":[")
		}
		line, err := reply.Append(append(w.out.AvailableBuffer(), separator...), row)
		if separator = ",\n"; err == nil {
			_, err = w.out.Write(line)
		}
		w.err = cmp.Or(w.err, err)
		return w.err
	}
}

func writeAll[Row any](w *writer, section string, rows []Row) {
	add := rowsTo[Row](w, section)
	for i := range rows {
		_ = add(&rows[i]) // close reports it.
	}
}

func (w *writer) close() error {
	w.text("\n]}\n")
	return cmp.Or(w.err, w.out.Flush())
}

// newTask gives a task without a priority the default one, where 0 would be the highest.
func newTask() (task domain.ArchivedTask) {
	task.Priority = domain.DefaultPriority
	return task
}
