package repository

import "mcp-servers/mcp-tasks/internal/domain"

// This file decides which tasks are ready, and in which order they come. The queue, the lists, the statistics and the
// board all ask here. A task is ready if it is pending, has no obstacle of its own, and no ancestor holds it back.

// Conditions on a task t. They are scalar subqueries because MariaDB turns EXISTS
// into a scan of the whole inner table, even when the outer query needs one row.
const (
	// unfinishedDependency gives the newest one, or NULL.
	unfinishedDependency = `(SELECT d.depends_on_id
		FROM mcp_task_dependencies d NOT INDEXED CROSS JOIN tasks p NOT INDEXED ON p.id = d.depends_on_id
		WHERE d.task_id = t.id AND COALESCE(p.status, '') <> 'completed' ORDER BY d.depends_on_id DESC LIMIT 1)`
	isOpenSubtask = `s.parent_task_id = t.id AND +s.project = t.project
		AND +s.status <> 'completed' AND +s.status <> 'cancelled'`
	hasOpenSubtask = "(SELECT 1 FROM tasks s INDEXED BY mcp_subtasks WHERE " + isOpenSubtask + " LIMIT 1) IS NOT NULL"
	// isDeferred takes the present time.
	isDeferred   = "(t.mcp_defer_until IS NOT NULL AND t.mcp_defer_until > ?)"
	awaitsPerson = "(t.mcp_awaiting_review OR t.mcp_awaiting_answer)"
	// parksSubtasks takes the present time. Nobody means to do the parts of a task that is put off or given up.
	parksSubtasks = "(COALESCE(t.status, '') = 'cancelled' OR " + isDeferred + ")"

	// hasNoObstacle takes the present time. It says nothing of the status or the ancestors.
	hasNoObstacle = "NOT " + isDeferred + " AND NOT " + awaitsPerson +
		" AND NOT " + hasOpenSubtask + " AND " + unfinishedDependency + " IS NULL"

	// Other programs may write a zero date for none.
	hasDueDate = "t.due_date > '1000-01-01'"
	// queueOrder is by priority, then due date, with none last, then id.
	queueOrder = "t.priority, COALESCE(" + hasDueDate + ", 0) DESC, t.due_date, t.id"
)

// ReadyAmong tells which of a few tasks are ready. For a whole project, take a census.
func (tx *Tx) ReadyAmong(ids []int64) (map[int64]bool, error) {
	candidates, err := selectIn[relative](tx, "SELECT "+candidateColumns+
		" FROM tasks t NOT INDEXED WHERE t.id IN (?) AND +t.status = 'pending' AND "+hasNoObstacle,
		ids, tx.stamp(tx.Now()))
	if err != nil {
		return nil, err
	}
	candidates, err = tx.withoutHeldBack(candidates)
	return domain.SetOf(convert(candidates, func(r *relative) int64 { return r.ID })), err
}
