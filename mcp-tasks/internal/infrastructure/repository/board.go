package repository

import (
	"fmt"
	"time"

	"mcp-servers/shared/contracts"
)

// Column gives a page of the ids that match a filter with a status, and how many match. Open tasks come
// in the order of the queue, with those that wait for a dependency last; finished ones, the latest first.
func (tx *Tx) Column(filter Filter, page Page) ([]int64, int, error) {
	where, err := tx.conditionsOf(filter)
	if err != nil {
		return nil, 0, err
	}
	order := "COALESCE(t.completed_at, t.updated_at) DESC, t.id DESC"
	if filter.Status.Open() {
		order = "t.waits_on IS NOT NULL, t.priority, t.due_date IS NULL, t.due_date, t.id"
	}
	// Reading every id costs less than a count, which would run a search a second time.
	ids, err := collect(tx, single[int64], "SELECT t.id FROM tasks t WHERE "+where.String()+" ORDER BY "+order, where.args...)
	rest := ids[min(page.Offset, len(ids)):]
	return rest[:min(page.Limit, len(rest))], len(ids), err
}

// CardTask is a compact task with what a glance at it should tell.
type CardTask struct {
	contracts.Task
	Assignee               string
	Subtasks, OpenSubtasks int
}

// CardTasks gives the tasks with these ids, in no order.
func (tx *Tx) CardTasks(ids []int64) ([]CardTask, error) {
	return collectIn(tx, func(c *CardTask) []any {
		return append(tx.taskFields(&c.Task), orEmpty(&c.Assignee), &c.Subtasks, &c.OpenSubtasks)
	}, "SELECT "+compactColumns+", CASE WHEN "+fmt.Sprintf(currentAssignment, "1 = 1")+`
			THEN (SELECT a.assignee FROM task_assignments a WHERE a.task_id = t.id ORDER BY a.id DESC LIMIT 1) END,
		(SELECT COUNT(*) FROM tasks s WHERE s.parent_task_id = t.id AND +s.project = t.project),
		(SELECT COUNT(*) FROM tasks s WHERE `+isOpenSubtask+`)
		FROM tasks t WHERE t.id IN (?) AND +t.project = ?`, ids, tx.project)
}

// OpenIDs lists the tasks in progress, then the failed and the pending ones.
func (tx *Tx) OpenIDs() ([]int64, error) {
	return collect(tx, single[int64], `SELECT t.id FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND t.status IN ('pending', 'in_progress', 'failed')
		ORDER BY t.status <> 'in_progress', t.status <> 'failed', t.id`, tx.project)
}

// SpendingOn sums a task's results.
func (tx *Tx) SpendingOn(taskID int64) (*Spending, error) {
	return first(tx, spendingFields, "SELECT "+spendingColumns+" FROM task_results r WHERE r.task_id = ?", taskID)
}

// TimedSpending is what the results of one minute took.
type TimedSpending struct {
	Time time.Time
	Spending
}

// SpendingSince sums results by the minute, newest first. Days would not do: the stored times may be
// in another zone than the reader's.
func (tx *Tx) SpendingSince(start time.Time) ([]TimedSpending, error) {
	return collect(tx, func(s *TimedSpending) []any { return append([]any{tx.timeIn(&s.Time)}, spendingFields(&s.Spending)...) },
		"SELECT MIN(r.created_at), "+spendingColumns+` FROM task_results r CROSS JOIN tasks t ON t.id = r.task_id
		WHERE +t.project = ? AND r.created_at >= ? GROUP BY SUBSTR(r.created_at, 1, 16) ORDER BY 1 DESC`, tx.project, tx.stamp(start))
}
