package archive

import (
	"cmp"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// storer carries out a restoration's plan in one more reading of the file. In a dry run it only counts.
type storer struct {
	*restoration
	rows *repository.Restorer
	// assignmentIDs and resultIDs map the file's ids to the store's.
	assignmentIDs, resultIDs map[int64]int64
}

func (r *restoration) store() error {
	s := &storer{restoration: r, assignmentIDs: map[int64]int64{}, resultIDs: map[int64]int64{}}
	if !r.DryRun {
		if err := s.prepare(); err != nil {
			return err
		}
	}
	steps := []step{
		{tasksSection, s.storeTasks},
		{assignmentsSection, rows(s.storeAssignment)},
		{resultsSection, rows(s.storeResult)},
	}
	for _, kind := range repository.Records() {
		steps = append(steps, step{kind.Name, rows(func(row *domain.Row) error { return s.storeRecord(kind, *row) })})
	}
	steps = append(steps, step{documentsSection, rows(s.storeDocument)}, step{logSection, rows(s.storeLogEntry)})
	if err := r.file.readInOrder(steps...); err != nil || r.DryRun {
		return err
	}
	for _, claim := range r.file.claims {
		// It comes back as one whose holder has left, so the task is offered again. An imported task has none.
		if r.home && r.addedTask(claim.TaskID) != nil {
			claim.TaskID, claim.Released = r.ids[claim.TaskID], true
			if err := r.tx.PutClaim(claim); err != nil {
				return err
			}
		}
	}
	return s.finish()
}

func (s *storer) finish() (err error) {
	added := make([]int64, len(s.added))
	for i, task := range s.added {
		added[i] = task.ID
	}
	if s.report.OtherRows, err = s.rows.Finish(added, s.file.tables); err != nil || s.file.Version > 1 {
		return err
	}
	for i, id := range added {
		added[i] = s.ids[id]
	}
	return s.tx.UpgradeTasks(added)
}

func (s *storer) prepare() (err error) {
	replaced := Selection{Documents: s.takenDocuments, Replaced: true}
	for _, task := range s.report.Replaced() {
		replaced.Tasks = append(replaced.Tasks, task.ID)
	}
	if len(replaced.Tasks)+len(replaced.Documents) > 0 {
		if err := s.Editor.BackUp(replaced); err != nil {
			return err
		}
	}
	if s.rows, err = s.tx.NewRestorer(s.home, s.ids, s.keepsIDs, s.warn); err != nil {
		return err
	}
	// No later task, and none of another project, may get the id of a deleted task that the log speaks of.
	highest := s.file.highestLogged
	if len(s.added) > 0 {
		highest = max(highest, s.added[len(s.added)-1].ID)
	}
	if s.keepsIDs[foreign.Tasks] && highest > s.highestTask {
		return s.rows.ReserveTaskIDs(highest)
	}
	return nil
}

// adapt makes a task of the file into one that this store can hold.
func (r *restoration) adapt(task *contracts.Task, warn func(string, ...any)) {
	if !r.home {
		fitter{task.ID, warn}.task(task)
	}
	if string(task.Metadata) == "null" {
		task.Metadata = nil
	}
	if r.file.Version == 1 {
		task.DeferUntil = r.deferrals[r.ids[task.ID]] // The file knows nothing of them.
	}
}

func (s *storer) storeTasks(d *decoder) error {
	if err := rowsLike(newTask(), s.storeTask)(d); err != nil || s.DryRun {
		return err
	}
	if s.keepsIDs[foreign.Tasks] {
		for _, task := range s.added {
			s.ids[task.ID] = task.ID
		}
		return s.storeLinks()
	}
	lost := false
	err := s.eachOwner(s.added, func(task *taskOutline, owner repository.UUIDOwner) {
		s.ids[task.ID], lost = owner.ID, lost || owner.ID == 0
	})
	if err != nil {
		return err
	} else if lost {
		return contracts.Errorf(contracts.Unavailable, "a trigger on tasks replaces the uuid of each new row, "+
			"so nothing was stored; make it keep one that is given")
	}
	return s.storeLinks()
}

func (s *storer) storeTask(task *domain.ArchivedTask) error {
	added := s.addedTask(task.ID)
	if added == nil && !s.isTaken(task.ID) {
		return nil
	}
	if _, hadNoStatus := task.Extra["status"]; hadNoStatus && !s.home {
		task.Status = domain.UnknownStatus
	}
	s.adapt(&task.Task, s.warn)
	switch {
	case s.DryRun:
		return nil
	case added == nil:
		return s.Editor.ReplaceTask(s.ids[task.ID], &task.Task)
	case s.home && task.MetadataText != nil:
		task.Metadata = []byte(*task.MetadataText)
	}
	task.ParentTaskID, task.DiscoveredFrom = nil, nil
	if !s.home {
		task.CreatedAt = cmp.Or(task.CreatedAt, new(s.tx.Now()))
		task.UpdatedAt = cmp.Or(task.UpdatedAt, task.CreatedAt)
	}
	return s.rows.AddTask(task, added.uuid)
}

// takesRowsOf tells whether a task of the file brings its rows along.
func (s *storer) takesRowsOf(task int64) bool { return s.addedTask(task) != nil || s.isTaken(task) }

// match finds the project's copy of a row of one of the file's tasks. A task that was just added has none.
func (s *storer) match(task int64, row func(task int64) fingerprint) (id int64, found bool) {
	if s.addedTask(task) != nil {
		return 0, false
	}
	return s.present.match(row(s.ids[task]))
}

func (s *storer) storeAssignment(a *domain.ArchivedAssignment) (err error) {
	if !s.takesRowsOf(a.TaskID) {
		return nil
	}
	id, found := s.match(a.TaskID, func(task int64) fingerprint { return s.present.ofAssignment(task, a) })
	if !found {
		if s.report.Assignments++; !s.home {
			fitter{a.TaskID, s.warn}.assignment(&a.TaskAssignment)
		}
		if a.TaskID = s.ids[a.TaskID]; !s.DryRun {
			id, err = s.rows.AddAssignment(a)
		}
	}
	s.assignmentIDs[a.ID] = id
	return err
}

func (s *storer) storeResult(result *domain.ArchivedResult) (err error) {
	if !s.takesRowsOf(result.TaskID) {
		return nil
	}
	id, found := s.match(result.TaskID, func(task int64) fingerprint { return s.present.ofResult(task, result) })
	if !found {
		if s.report.Results++; !s.home {
			fitter{result.TaskID, s.warn}.result(&result.TaskResult)
		}
		assignment := s.assignmentIDs[idOrZero(result.AssignmentID)]
		if result.AssignmentID != nil {
			if result.AssignmentID = &assignment; assignment == 0 {
				result.AssignmentID = nil
			}
		}
		if result.TaskID = s.ids[result.TaskID]; !s.DryRun {
			id, err = s.rows.AddResult(result)
		}
	}
	s.resultIDs[result.ID] = id
	return err
}

func (s *storer) storeRecord(kind repository.RecordKind, row domain.Row) error {
	task := taskOf(row)
	if row == nil || kind.OfTask && !s.takesRowsOf(task) {
		return nil
	}
	for uuid, _ := row["task_uuid"].Value.(string); s.derivedUUIDs[uuid] != ""; {
		uuid = s.derivedUUIDs[uuid]
		row["task_uuid"] = domain.Cell{Value: uuid}
	}
	if _, found := s.match(task, func(task int64) fingerprint { return s.present.ofRecord(kind, task, row) }); found {
		return nil
	}
	if s.report.Records[kind.Noun]++; s.DryRun {
		return nil
	}
	if kind.OfTask {
		row["task_id"] = domain.Cell{Value: s.ids[task]}
	}
	if result, refers := row["result_id"].Value.(int64); refers {
		if delete(row, "result_id"); s.resultIDs[result] != 0 {
			row["result_id"] = domain.Cell{Value: s.resultIDs[result]}
		}
	}
	return s.rows.AddRecord(kind, row)
}

func (s *storer) storeDocument(document *domain.Document) error {
	taken, name := slices.Contains(s.takenDocuments, document.ID), s.present.of(documentsSection, document.ID)
	if s.present.has(name) && !taken {
		return nil
	}
	s.report.Documents++
	document.CreatedBy = domain.Clip(document.CreatedBy, validators.MaxName)
	switch {
	case s.DryRun:
		return nil
	case taken:
		return s.Editor.ReplaceDocument(document)
	}
	return cmp.Or(s.tx.InsertDocument(document), s.present.add(name, 0))
}

func (s *storer) storeLogEntry(entry *domain.LogEntry) error {
	entry.Who, entry.Summary = domain.Clip(entry.Who, domain.MaxWho), domain.Clip(entry.Summary, domain.MaxSummary)
	if _, found := s.present.match(s.present.ofLogEntry(entry)); found {
		return nil
	}
	switch id := idOrZero(entry.TaskID); {
	case s.differences[s.ids[id]] != nil && !s.isTaken(id):
		return nil // It tells of another course than the task took here.
	case s.ids[id] != 0:
		entry.TaskID = new(s.ids[id])
	case !s.home && (id <= s.highestTask || !s.keepsIDs[foreign.Tasks]):
		entry.TaskID = nil // Its task was deleted, and here that number is another task's.
	}
	if s.report.LogEntries++; s.DryRun {
		return nil
	}
	return s.tx.AppendLog(*entry)
}
