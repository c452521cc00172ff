package repository

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
)

// storeRow adds a row to a shared table, under the archive's id if the plan allows. With needID it gives the row's id.
func (r *restoration) storeRow(table foreign.Table, id int64, row record, extra domain.Row, needID bool) (int64, error) {
	if r.keepsIDs[table] {
		row.set("id", id)
	}
	columns, values, err := r.others.Writable(table, extra)
	if err != nil {
		return 0, err
	}
	row.columns, row.values = append(row.columns, columns...), append(row.values, values...)
	r.others.NoteAdded(table, extra)
	if r.keepsIDs[table] || !needID {
		return id, r.tx.send(row.insertInto(table.Name), row.values...)
	}
	return r.tx.insert(table.Name, row)
}

func (r *restoration) storeTasks() error {
	if err := r.reserveTaskIDs(); err != nil {
		return err
	}
	for _, task := range r.tasks {
		task.ParentTaskID = nil
		if r.home && task.MetadataText != nil {
			task.Metadata = []byte(*task.MetadataText)
		} else if string(task.Metadata) == "null" {
			task.Metadata = nil
		}
		task.CreatedAt = cmp.Or(task.CreatedAt, new(r.tx.Now()))
		task.UpdatedAt = cmp.Or(task.UpdatedAt, task.CreatedAt)
		if _, err := r.storeRow(foreign.Tasks, task.ID, r.tx.taskRecord(&task.Task), task.Extra, false); err != nil {
			return err
		}
	}
	owners, err := r.owners(r.tasks)
	if err != nil {
		return err
	}
	for _, task := range r.tasks {
		id := owners[strings.ToLower(task.UUID)].ID
		if id == 0 && !r.keepsIDs[foreign.Tasks] {
			return contracts.Errorf(contracts.Unavailable, "a trigger on tasks replaces the uuid of each new row, so nothing was stored; make it keep one that is given")
		}
		r.ids[task.ID] = cmp.Or(id, task.ID)
	}
	return nil
}

// reserveTaskIDs moves the table's counter past every id that the archive brings, those of deleted tasks in its
// log included, so that no task of another project and no later one gets any of them. Only a row can move it.
func (r *restoration) reserveTaskIDs() error {
	highest := r.highestTask
	for _, task := range r.tasks {
		highest = max(highest, task.ID)
	}
	for _, entry := range r.log {
		if entry.TaskID != nil {
			highest = max(highest, *entry.TaskID)
		}
	}
	if !r.keepsIDs[foreign.Tasks] || highest == r.highestTask {
		return nil
	}
	row := r.tx.taskRecord(&contracts.Task{
		UUID: uuid.NewString(), Type: contracts.AITask, Status: contracts.TaskPending, CreatedByType: contracts.ByAI,
		CreatedAt: new(r.tx.Now()), UpdatedAt: new(r.tx.Now()),
	})
	row.set("id", highest)
	if err := r.tx.send(row.insertInto("tasks"), row.values...); err != nil {
		return err
	}
	return r.tx.send("DELETE FROM tasks WHERE id = ?", highest)
}

func (r *restoration) storeLinks() error {
	stored := func(planned int64) int64 {
		if planned < 0 {
			return r.ids[-planned]
		}
		return planned
	}
	var dependencies []domain.Link
	subtasks := map[int64][]int64{}
	for _, link := range r.links {
		task, on := stored(link.Task), stored(link.On)
		if link.Parent {
			subtasks[on] = append(subtasks[on], task)
		} else {
			dependencies = append(dependencies, domain.Link{Task: task, On: on})
		}
	}
	for _, parent := range slices.Sorted(maps.Keys(subtasks)) {
		if err := sendIn(r.tx, "UPDATE tasks NOT INDEXED SET parent_task_id = ?, "+keepUpdatedAt+" WHERE id IN (?)", subtasks[parent], parent); err != nil {
			return err
		}
	}
	return r.tx.AddDependencies(dependencies)
}

// storeAttached stores the assignments, results, claims and other programs' rows of the added tasks.
func (r *restoration) storeAttached() error {
	added := map[int64]bool{}
	for _, task := range r.tasks {
		added[task.ID] = true
		r.others.NoteID(foreign.Tasks, task.ID, r.ids[task.ID])
	}
	for _, task := range r.archive.Tasks {
		if added[task.ID] {
			r.others.NoteAdded(foreign.Tasks, domain.Row{"uuid": {Value: task.UUID}})
		}
	}
	assignmentIDs := map[int64]*int64{}
	for _, assignment := range r.assignments {
		assignment.TaskID = r.ids[assignment.TaskID]
		id, err := r.storeRow(foreign.Assignments, assignment.ID, r.tx.assignmentRecord(&assignment.TaskAssignment), assignment.Extra, true)
		if err != nil {
			return err
		}
		assignmentIDs[assignment.ID] = &id
		r.others.NoteID(foreign.Assignments, assignment.ID, id)
	}
	for _, result := range r.results {
		result.TaskID = r.ids[result.TaskID]
		if result.AssignmentID != nil {
			result.AssignmentID = assignmentIDs[*result.AssignmentID]
		}
		id, err := r.storeRow(foreign.Results, result.ID, r.tx.resultRecord(&result.TaskResult), result.Extra, len(r.archive.Tables) > 0)
		if err != nil {
			return err
		}
		r.others.NoteID(foreign.Results, result.ID, id)
	}
	for _, claim := range r.archive.Claims {
		// It comes back as one whose holder has left, so the task is offered again. An imported task has none.
		if r.home && added[claim.TaskID] {
			claim.TaskID, claim.Released = r.ids[claim.TaskID], true
			if err := r.tx.PutClaim(claim); err != nil {
				return err
			}
		}
	}
	err := r.tx.flush()
	if err == nil && len(r.tasks) > 0 {
		r.report.OtherRows, err = r.others.Store(r.archive.Tables)
	}
	return err
}

func (r *restoration) storeDocuments() error {
	for i := range r.documents {
		if err := r.tx.InsertDocument(&r.documents[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) storeLog() error {
	for _, entry := range r.log {
		if entry.TaskID != nil {
			switch id := *entry.TaskID; {
			case r.ids[id] != 0:
				entry.TaskID = new(r.ids[id])
			case !r.home && (id <= r.highestTask || !r.keepsIDs[foreign.Tasks]):
				// Its task was deleted, and here that number is another task's.
				entry.TaskID = nil
			}
		}
		if err := r.tx.AppendLog(entry); err != nil {
			return err
		}
	}
	return nil
}
