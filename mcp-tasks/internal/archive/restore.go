package archive

import (
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// Merge says what happens to a task or a document that differs between the project and the file.
type Merge int

// The ways to merge.
const (
	KeepOurs Merge = iota
	TakeNewer
	TakeTheirs
)

// Options say how a file is restored.
type Options struct {
	Merge Merge
	// DryRun only reports, and does not count other programs' rows.
	DryRun bool
	Editor Editor
}

// Editor overwrites what the project has, with the care that any edit gets.
type Editor interface {
	// BackUp comes before the first change.
	BackUp(Selection) error
	// ReplaceTask gives the task of that id the other's fields, apart from its links and its identity.
	ReplaceTask(id int64, with *contracts.Task) error
	ReplaceDocument(with *domain.Document) error
}

// Report says what a file added to a project.
type Report struct {
	// Tasks were added, under these ids.
	Tasks []domain.Brief
	// Present counts the file's tasks that the project had already, and Deleted those that stay deleted.
	Present, Deleted int
	// Renumbered counts added tasks whose id is not the file's.
	Renumbered int
	// Differences are those of the present tasks that are not as in the file.
	Differences []Difference

	Parents, Dependencies, Assignments, Results, Documents, LogEntries, OtherRows int
	// Records counts the added rows of each kind of record, by its noun.
	Records map[string]int

	// Warnings name what could not be put back, and why.
	Warnings []string
}

// Replaced gives the tasks that the file's versions replaced.
func (r *Report) Replaced() (tasks []domain.Brief) {
	for _, difference := range r.Differences {
		if difference.Taken {
			difference.Status = difference.FileStatus
			tasks = append(tasks, difference.Brief)
		}
	}
	return tasks
}

// restoration puts a file into a project. It plans first, by reading only,
// because MariaDB would not take back the ids that a rolled-back trial used.
type restoration struct {
	Options
	tx   *repository.Tx
	file *File
	// home is set if the file's ids are this store's.
	home bool
	// ids maps the file's task ids to the store's. A task to be added has its own id, negated, until it is stored.
	ids map[int64]int64
	// added are the file's tasks that the project lacks, in the order of their ids.
	added []*taskOutline
	// derivedUUIDs maps the file's UUIDs that another project has to those that stand in for them.
	derivedUUIDs map[string]string
	// differences holds the present tasks that differ, by their id in the store.
	differences map[int64]*Difference
	// deferrals holds those of the present tasks.
	deferrals map[int64]*contracts.Deferral
	// present holds the rows that the project has already.
	present fingerprints
	// takenDocuments are replaced by the file's.
	takenDocuments []string

	addedLinks, removedLinks []domain.Link
	// keepsIDs tells for each shared table whether its rows go in under the file's ids.
	keepsIDs map[foreign.Table]bool
	// highestTask is the highest id that a task had before.
	highestTask int64

	report Report
	warned map[string]bool
}

// Restore adds to the project what it lacks of a file. Tasks are recognised by UUID, and keep their ids if those were
// theirs in this store, or were never used in it. A link that would dangle or close a cycle is left out and reported.
// A task that differs gets nothing from the file, not even history, unless the merge takes the file's side.
func Restore(tx *repository.Tx, file *File, options Options) (*Report, error) {
	origin, err := tx.Origin()
	if err != nil {
		return nil, err
	}
	r := &restoration{
		Options: options, tx: tx, file: file, home: file.Origin == origin,
		ids: make(map[int64]int64, len(file.tasks)), derivedUUIDs: map[string]string{},
		differences: map[int64]*Difference{}, present: newFingerprints(tx),
		keepsIDs: map[foreign.Table]bool{}, warned: map[string]bool{},
		deferrals: map[int64]*contracts.Deferral{}, report: Report{Records: map[string]int{}},
	}
	for _, step := range []func() error{
		r.matchByUUID, r.matchEarlierImports, r.matchLinkedTasks,
		r.compareTasks, r.compareDocuments, r.planLinks, r.planIDs, r.store,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.report.Tasks = make([]domain.Brief, len(r.added))
	for i, task := range r.added {
		id := max(r.ids[task.ID], -r.ids[task.ID])
		r.report.Tasks[i] = domain.Brief{ID: id, Title: task.Title, Status: task.Status}
		if id != task.ID || !r.keepsIDs[foreign.Tasks] && r.DryRun {
			r.report.Renumbered++
		}
	}
	return &r.report, nil
}

func (r *restoration) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !r.warned[warning] {
		r.warned[warning], r.report.Warnings = true, append(r.report.Warnings, warning)
	}
}

// addedTask gives the file's task if it is to be added, and otherwise nil.
func (r *restoration) addedTask(id int64) *taskOutline {
	i, found := slices.BinarySearchFunc(r.added, id, func(task *taskOutline, id int64) int { return int(task.ID - id) })
	if !found {
		return nil
	}
	return r.added[i]
}

// isTaken tells whether the file's task replaces one of the project.
func (r *restoration) isTaken(id int64) bool {
	difference := r.differences[r.ids[id]]
	return difference != nil && difference.Taken
}

// planIDs lets a table keep all the file's ids or none, since their order tells which row is the latest.
func (r *restoration) planIDs() (err error) {
	wanted := map[foreign.Table][]int64{foreign.Tasks: nil}
	for _, task := range r.added {
		wanted[foreign.Tasks] = append(wanted[foreign.Tasks], task.ID)
	}
	for table, all := range map[foreign.Table][]rowOutline{
		foreign.Assignments: r.file.assignments, foreign.Results: r.file.results,
	} {
		for _, row := range all {
			if r.addedTask(row.task) != nil || r.isTaken(row.task) {
				wanted[table] = append(wanted[table], row.id)
			}
		}
	}
	for table, ids := range wanted {
		highest, err := r.tx.HighestID(table)
		if err != nil {
			return err
		}
		if table == foreign.Tasks {
			r.highestTask = highest
		}
		used := slices.DeleteFunc(ids, func(id int64) bool { return id > highest })
		if r.home && !slices.Contains(used, 0) {
			if used, err = r.tx.TakenIDs(table, used); err != nil {
				return err
			}
		}
		r.keepsIDs[table] = len(used) == 0
	}
	return nil
}
