package repository

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// addColumns puts into a record those of the values that the table has a column for, and warns of the rest.
func (r *restoration) addColumns(table tableName, row *record, values domain.Row) error {
	if len(values) == 0 {
		return nil
	}
	columns, err := r.columnsOf(table)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		exists := slices.ContainsFunc(columns, func(c column) bool { return c.name == name })
		switch {
		case exists && !slices.Contains(row.columns, name):
			row.set(dbpool.QuoteName(name), values[name].Value)
		case values[name].Value != nil:
			r.warn("left out the column %s.%s, which this store lacks", table, name)
		}
	}
	return err
}

// storeRow adds a row to a shared table, under the archive's id if the plan allows. With needID it gives the row's id.
func (r *restoration) storeRow(table tableName, id int64, row record, extra domain.Row, needID bool) (int64, error) {
	if r.keepsIDs[table] {
		row.set("id", id)
	}
	if err := r.addColumns(table, &row, extra); err != nil {
		return 0, err
	}
	if r.keepsIDs[table] || !needID {
		return id, r.tx.send(row.insertInto(table.name), row.values...)
	}
	return r.tx.insert(table.name, row)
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
		if _, err := r.storeRow(tasksTable, task.ID, r.tx.taskRecord(&task.Task), task.Extra, false); err != nil {
			return err
		}
	}
	owners, err := r.owners(r.tasks)
	if err != nil {
		return err
	}
	for _, task := range r.tasks {
		id := owners[strings.ToLower(task.UUID)].id
		if id == 0 && !r.keepsIDs[tasksTable] {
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
	if !r.keepsIDs[tasksTable] || highest == r.highestTask {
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
		if err := r.tx.sendIn("UPDATE tasks NOT INDEXED SET parent_task_id = ?, "+keepUpdatedAt+" WHERE id IN (?)", subtasks[parent], parent); err != nil {
			return err
		}
	}
	return r.tx.AddDependencies(dependencies)
}

// storeAttached stores the assignments, results, claims and other programs' rows of the added tasks.
func (r *restoration) storeAttached() error {
	foreign := foreignRestoration{restoration: r, added: map[string]domain.Cell{}}
	added := map[int64]bool{}
	for _, task := range r.tasks {
		added[task.ID] = true
		foreign.note(tasksTable, task.Extra, "id", task.ID, r.ids[task.ID])
	}
	for _, task := range r.archive.Tasks {
		if added[task.ID] {
			foreign.note(tasksTable, domain.Row{"uuid": {Value: task.UUID}}, "", 0, 0)
		}
	}
	assignmentIDs := map[int64]*int64{}
	for _, assignment := range r.assignments {
		assignment.TaskID = r.ids[assignment.TaskID]
		id, err := r.storeRow(assignmentsTable, assignment.ID, r.tx.assignmentRecord(&assignment.TaskAssignment), assignment.Extra, true)
		if err != nil {
			return err
		}
		assignmentIDs[assignment.ID] = &id
		foreign.note(assignmentsTable, assignment.Extra, "id", assignment.ID, id)
	}
	for _, result := range r.results {
		result.TaskID = r.ids[result.TaskID]
		if result.AssignmentID != nil {
			result.AssignmentID = assignmentIDs[*result.AssignmentID]
		}
		id, err := r.storeRow(resultsTable, result.ID, r.tx.resultRecord(&result.TaskResult), result.Extra, len(r.archive.Tables) > 0)
		if err != nil {
			return err
		}
		foreign.note(resultsTable, result.Extra, "id", result.ID, id)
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
	return foreign.store()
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
			case !r.home && (id <= r.highestTask || !r.keepsIDs[tasksTable]):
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
