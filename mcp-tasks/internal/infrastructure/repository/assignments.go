package repository

import (
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const (
	assignmentColumns = "task_id, assignee, assignee_type, model_name, assigned_by, assigned_by_type, status, " +
		"assigned_at, accepted_at, completed_at, notes"
	assignmentsOfTask = "SELECT id, " + assignmentColumns +
		" FROM task_assignments INDEXED BY mcp_assignments_of_task WHERE task_id = ?"

	// currentAssignment evaluates %s on the latest assignment a of a task t, or gives 0. One that its assignee
	// turned down counts for nothing; that of a failed or cancelled task is rejected too, but stands.
	currentAssignment = `COALESCE((
		SELECT (%s) AND (a.status <> 'rejected' OR t.status = 'failed' OR t.status = 'cancelled')
		FROM task_assignments a INDEXED BY mcp_assignments_of_task WHERE a.task_id = t.id
		ORDER BY a.id DESC LIMIT 1), 0)`
)

type assignmentRow struct {
	contracts.TaskAssignment
	Assignee, AssigneeType, AssignedBy, AssignedByType, Status text
	AssignedAt, AcceptedAt, CompletedAt                        dbTime
}

func (tx *Tx) assignmentOf(r *assignmentRow) contracts.TaskAssignment {
	a := r.TaskAssignment
	a.Assignee, a.AssigneeType = string(r.Assignee), contracts.ExecutorType(r.AssigneeType)
	a.AssignedBy, a.AssignedByType = string(r.AssignedBy), contracts.AuthorType(r.AssignedByType)
	a.Status, a.AssignedAt = contracts.AssignmentStatus(r.Status), tx.timeOrNil(r.AssignedAt)
	a.AcceptedAt, a.CompletedAt = tx.timeOrNil(r.AcceptedAt), tx.timeOrNil(r.CompletedAt)
	return a
}

func (tx *Tx) assignmentRecord(a *contracts.TaskAssignment) record {
	return newRecord(assignmentColumns,
		a.TaskID, a.Assignee, string(a.AssigneeType), a.ModelName, a.AssignedBy, string(a.AssignedByType),
		string(a.Status), tx.stampOrNull(a.AssignedAt), tx.stampOrNull(a.AcceptedAt), tx.stampOrNull(a.CompletedAt),
		a.Notes)
}

// Assignments gives a page of a task's assignments, newest first.
func (tx *Tx) Assignments(task *ClaimedTask, page domain.Page) ([]contracts.TaskAssignment, error) {
	if !task.Has.Assignments {
		return []contracts.TaskAssignment{}, nil
	}
	return rowsOfTask(tx, assignmentsOfTask, " ORDER BY id DESC", task.ID, page, tx.assignmentOf)
}

// CurrentAssignment gives a task's latest assignment, or nil if it has none or the assignee turned it down.
func (tx *Tx) CurrentAssignment(task *ClaimedTask) (*contracts.TaskAssignment, error) {
	latest, err := tx.Assignments(task, domain.Page{Limit: 1})
	if err != nil || len(latest) == 0 {
		return nil, err
	}
	if status := latest[0].Status; status == contracts.AssignmentRejected &&
		status != domain.AssignmentStatusFor(task.Status) {
		return nil, nil
	}
	return &latest[0], nil
}

// Assign stores a task's new assignment and sets its id. Earlier ones that were not completed become rejected.
func (tx *Tx) Assign(assignment *contracts.TaskAssignment) error {
	err := tx.send("UPDATE task_assignments SET status = 'rejected' WHERE task_id = ? AND status <> 'completed'",
		assignment.TaskID)
	if err == nil {
		assignment.ID, err = tx.insert("task_assignments", tx.assignmentRecord(assignment))
	}
	return err
}

// MoveAssignment makes an assignment follow its task to a status.
func (tx *Tx) MoveAssignment(a *contracts.TaskAssignment, status contracts.TaskStatus) error {
	domain.FollowTask(a, status, tx.Now().Truncate(time.Second))
	return tx.send("UPDATE task_assignments SET status = ?, accepted_at = ?, completed_at = ? WHERE id = ?",
		string(a.Status), tx.stampOrNull(a.AcceptedAt), tx.stampOrNull(a.CompletedAt), a.ID)
}
