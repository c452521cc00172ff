package repository

import (
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const assignmentColumns = "task_id, assignee, assignee_type, model_name, assigned_by, assigned_by_type, status, assigned_at, accepted_at, completed_at, notes"

func (tx *Tx) assignmentFields(a *contracts.TaskAssignment) []any {
	return []any{
		&a.ID, &a.TaskID, orEmpty(&a.Assignee), orEmpty(&a.AssigneeType), &a.ModelName, orEmpty(&a.AssignedBy), orEmpty(&a.AssignedByType),
		orEmpty(&a.Status), tx.timeOrNilIn(&a.AssignedAt), tx.timeOrNilIn(&a.AcceptedAt), tx.timeOrNilIn(&a.CompletedAt), &a.Notes,
	}
}

func (tx *Tx) assignmentRecord(a *contracts.TaskAssignment) record {
	return newRecord(assignmentColumns, a.TaskID, a.Assignee, string(a.AssigneeType), a.ModelName, a.AssignedBy, string(a.AssignedByType),
		string(a.Status), tx.stampOrNull(a.AssignedAt), tx.stampOrNull(a.AcceptedAt), tx.stampOrNull(a.CompletedAt), a.Notes)
}

// Assignments gives a page of a task's assignments, newest first.
func (tx *Tx) Assignments(taskID int64, page Page) ([]contracts.TaskAssignment, error) {
	return collect(tx, tx.assignmentFields, "SELECT id, "+assignmentColumns+" FROM task_assignments INDEXED BY mcp_assignments_of_task"+
		" WHERE task_id = ? ORDER BY id DESC LIMIT ? OFFSET ?",
		taskID, page.Limit, page.Offset)
}

// Assignment gives one assignment of a task, or its latest if id is 0.
func (tx *Tx) Assignment(taskID, id int64) (*contracts.TaskAssignment, error) {
	assignment, err := first(tx, tx.assignmentFields,
		"SELECT id, "+assignmentColumns+" FROM task_assignments WHERE task_id = ? AND (id = ? OR ? = 0) ORDER BY id DESC LIMIT 1", taskID, id, id)
	if err == nil && assignment == nil {
		err = contracts.Errorf(contracts.NotFound, "task %d has no such assignment; tasks_get lists its assignments", taskID)
	}
	return assignment, err
}

// CurrentAssignment gives a task's latest assignment, or nil if it has none or the assignee turned it down.
func (tx *Tx) CurrentAssignment(task *ClaimedTask) (*contracts.TaskAssignment, error) {
	if !task.Has.Assignments {
		return nil, nil
	}
	latest, err := tx.Assignments(task.ID, Page{Limit: 1})
	if err != nil || len(latest) == 0 ||
		latest[0].Status == contracts.AssignmentRejected && domain.AssignmentStatusFor(task.Status) != contracts.AssignmentRejected {
		return nil, err
	}
	return &latest[0], nil
}

// Assign stores a task's new assignment and sets its id. Earlier ones that were not completed become rejected.
func (tx *Tx) Assign(assignment *contracts.TaskAssignment) error {
	err := tx.send("UPDATE task_assignments SET status = 'rejected' WHERE task_id = ? AND status <> 'completed'", assignment.TaskID)
	if err == nil {
		assignment.ID, err = tx.insert("task_assignments", tx.assignmentRecord(assignment))
	}
	return err
}

// MoveAssignment makes an assignment follow its task to a status.
func (tx *Tx) MoveAssignment(assignment *contracts.TaskAssignment, status contracts.TaskStatus) error {
	domain.FollowTask(assignment, status, tx.Now().Truncate(time.Second))
	return tx.send("UPDATE task_assignments SET status = ?, accepted_at = ?, completed_at = ? WHERE id = ?",
		string(assignment.Status), tx.stampOrNull(assignment.AcceptedAt), tx.stampOrNull(assignment.CompletedAt), assignment.ID)
}
