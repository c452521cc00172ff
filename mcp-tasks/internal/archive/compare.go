package archive

import (
	"maps"
	"slices"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// Difference is a task of the project that is not as in the file.
type Difference struct {
	// Brief is the project's side, as it was before.
	domain.Brief
	FileStatus contracts.TaskStatus
	// FileIsNewer is also set if the file only adds results, assignments or records to the task.
	FileIsNewer bool
	// Holder works on the task, which is therefore left alone.
	Holder string
	Taken  bool
}

// comparison is a task that both sides have.
type comparison struct {
	Difference
	ours             fingerprint
	created, updated time.Time
	// edited is set if fields or links differ, and extended if the file has rows that the project lacks.
	edited, extended bool
}

// compareTasks finds the present tasks that differ, and decides which of them the file replaces.
func (r *restoration) compareTasks() error {
	compared, err := r.readPresentTasks()
	if err != nil || len(compared) == 0 {
		return err
	}
	steps := []step{{tasksSection, rowsLike(newTask(), func(theirs *domain.ArchivedTask) error {
		if c := compared[r.ids[theirs.ID]]; c != nil {
			r.compareTask(c, &theirs.Task)
		}
		return nil
	})}}
	// The rows of another tool's file are made from its tasks, and say nothing more.
	if r.file.Origin != "" {
		steps = append(steps, r.rowComparisons(compared)...)
	}
	if err := r.file.readInOrder(steps...); err != nil {
		return err
	}
	onlyOurs, onlyTheirs, err := r.compareLinks(func(id int64) bool { return compared[id] != nil })
	if err != nil {
		return err
	}
	for _, link := range slices.Concat(onlyOurs, onlyTheirs) {
		compared[link.Task].edited = true
	}
	if err := r.decide(compared); err != nil {
		return err
	}
	kept := func(link domain.Link) bool { return !compared[link.Task].Taken }
	r.removedLinks, r.addedLinks = slices.DeleteFunc(onlyOurs, kept), slices.DeleteFunc(onlyTheirs, kept)
	return nil
}

// readPresentTasks notes the project's side of the tasks that both have, and their rows.
func (r *restoration) readPresentTasks() (map[int64]*comparison, error) {
	compared := map[int64]*comparison{}
	for _, task := range r.file.tasks {
		if id := r.ids[task.ID]; id > 0 {
			compared[id] = &comparison{}
		}
	}
	tasks := slices.Sorted(maps.Keys(compared))
	err := r.tx.EachTask(tasks, func(ours *domain.ArchivedTask) error {
		c := compared[ours.ID]
		c.Brief, c.ours = domain.BriefOf(&ours.Task), r.present.ofTask(&ours.Task)
		if ours.DeferUntil != nil {
			r.deferrals[ours.ID] = ours.DeferUntil
		}
		if ours.CreatedAt != nil && ours.UpdatedAt != nil {
			c.created, c.updated = *ours.CreatedAt, *ours.UpdatedAt
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return compared, r.readPresentRows(tasks)
}

func (r *restoration) readPresentRows(tasks []int64) error {
	ids, err := r.tx.RowsOf(tasks)
	if err != nil {
		return err
	}
	if err := r.tx.EachAssignment(ids[foreign.Assignments], func(a *domain.ArchivedAssignment) error {
		return r.present.add(r.present.ofAssignment(a.TaskID, a), a.ID)
	}); err != nil {
		return err
	}
	if err := r.tx.EachResult(ids[foreign.Results], func(result *domain.ArchivedResult) error {
		return r.present.add(r.present.ofResult(result.TaskID, result), result.ID)
	}); err != nil {
		return err
	}
	for _, kind := range repository.Records() {
		if !slices.Contains(r.file.sections, kind.Name) {
			continue
		}
		if err := r.tx.EachRecord(kind, tasks, func(row *domain.Row) error {
			return r.present.add(r.present.ofRecord(kind, taskOf(*row), *row), 0)
		}); err != nil {
			return err
		}
	}
	if !slices.Contains(r.file.sections, logSection) {
		return nil
	}
	return r.tx.EachLogEntry(func(entry *domain.LogEntry) error {
		return r.present.add(r.present.ofLogEntry(entry), 0)
	})
}

func (r *restoration) compareTask(c *comparison, theirs *contracts.Task) {
	r.adapt(theirs, func(string, ...any) {})
	c.FileStatus, c.edited = theirs.Status, r.present.ofTask(theirs) != c.ours
	if theirs.UpdatedAt != nil {
		c.FileIsNewer = !theirs.UpdatedAt.Truncate(time.Microsecond).Before(c.updated.Truncate(time.Microsecond))
	} else {
		// The file tells no time, so it is known to be newer only if the task was never changed here.
		c.FileIsNewer = c.updated.Equal(c.created)
	}
}

func (r *restoration) rowComparisons(compared map[int64]*comparison) []step {
	check := func(task int64, row func(task int64) fingerprint) {
		if c := compared[r.ids[task]]; c != nil && !r.present.has(row(c.ID)) {
			c.extended = true
		}
	}
	steps := []step{
		{assignmentsSection, rows(func(a *domain.ArchivedAssignment) error {
			check(a.TaskID, func(task int64) fingerprint { return r.present.ofAssignment(task, a) })
			return nil
		})},
		{resultsSection, rows(func(result *domain.ArchivedResult) error {
			check(result.TaskID, func(task int64) fingerprint { return r.present.ofResult(task, result) })
			return nil
		})},
	}
	for _, kind := range repository.Records() {
		steps = append(steps, step{kind.Name, rows(func(row *domain.Row) error {
			check(taskOf(*row), func(task int64) fingerprint { return r.present.ofRecord(kind, task, *row) })
			return nil
		})})
	}
	return steps
}

func (r *restoration) decide(compared map[int64]*comparison) error {
	claims, err := r.tx.Claims()
	for _, claim := range claims {
		if c := compared[claim.TaskID]; c != nil && claim.Live(r.tx.Now()) {
			c.Holder = claim.Holder
		}
	}
	for _, id := range slices.Sorted(maps.Keys(compared)) {
		if c := compared[id]; c.edited || c.extended {
			c.FileIsNewer = c.FileIsNewer || !c.edited
			c.Taken = r.takes(c.FileIsNewer) && c.Holder == ""
			r.differences[id], r.report.Differences = &c.Difference, append(r.report.Differences, c.Difference)
		}
	}
	return err
}

func (r *restoration) takes(fileIsNewer bool) bool {
	return r.Merge == TakeTheirs || r.Merge == TakeNewer && fileIsNewer
}

// compareDocuments decides which of the project's documents the file replaces.
func (r *restoration) compareDocuments() error {
	type version struct {
		content fingerprint
		updated time.Time
	}
	present := map[string]version{}
	err := r.tx.EachDocument(r.file.documents, func(ours *domain.Document) error {
		present[ours.ID] = version{r.present.of(ours.Content), ours.UpdatedAt}
		return r.present.add(r.present.of(documentsSection, ours.ID), 0)
	})
	if err != nil || len(present) == 0 {
		return err
	}
	return r.file.readInOrder(step{documentsSection, rows(func(theirs *domain.Document) error {
		switch ours, found := present[theirs.ID]; {
		case !found || ours.content == r.present.of(theirs.Content):
		case r.takes(theirs.UpdatedAt.After(ours.updated)):
			r.takenDocuments = append(r.takenDocuments, theirs.ID)
		default:
			r.warn("kept the project's document %q, which differs from the file's", theirs.ID)
		}
		return nil
	})})
}
