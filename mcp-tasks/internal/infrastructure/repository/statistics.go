package repository

import (
	"cmp"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// CountByStatus counts the project's tasks, with an entry for every status, and the open ones that are overdue.
func (tx *Tx) CountByStatus() (counts map[contracts.TaskStatus]int, overdue int, _ error) {
	groups, err := selectAll[struct {
		Status         text
		Tasks, Overdue int
	}](tx, "SELECT t.status, COUNT(*) AS tasks, COUNT(CASE WHEN t.due_date < ? AND "+hasDueDate+` THEN 1 END) AS overdue
		FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? GROUP BY t.status`, tx.stamp(tx.Now()), tx.project)
	counts = map[contracts.TaskStatus]int{}
	for _, status := range domain.Statuses() {
		counts[status] = 0
	}
	for _, group := range groups {
		status := contracts.TaskStatus(group.Status)
		if counts[cmp.Or(status, domain.UnknownStatus)] += group.Tasks; status != "" && status.Open() {
			overdue += group.Overdue
		}
	}
	return counts, overdue, err
}

// Statistics counts the project's tasks and sums its spending, dearest first.
func (tx *Tx) Statistics() (*domain.Statistics, error) {
	pending, err := tx.takeCensus()
	if err != nil {
		return nil, err
	}
	stats := &domain.Statistics{Ready: len(pending.ready)}
	if stats.ByStatus, stats.Overdue, err = tx.CountByStatus(); err != nil {
		return nil, err
	}
	stats.Blocked = stats.ByStatus[contracts.TaskPending] - pending.unblocked
	for _, tasks := range stats.ByStatus {
		stats.Total += tasks
	}
	if stats.ByType, err = tx.countByType(stats.Total); err != nil {
		return nil, err
	}
	stats.Usage, err = tx.Usage()
	for _, usage := range stats.Usage {
		stats.Add(usage.Spending)
	}
	if stats.Results == 0 {
		stats.CostUSD = new(contracts.Cost)
	}
	return stats, err
}

// countByType reads only the tasks that are no ai_task, which are few. A task without a type counts as one.
func (tx *Tx) countByType(total int) (map[contracts.TaskType]int, error) {
	groups, err := selectAll[struct {
		Type  text
		Tasks int
	}](tx, `SELECT type, COUNT(*) AS tasks FROM tasks INDEXED BY mcp_types
		WHERE project = ? AND type IN ('human_task', 'mixed') GROUP BY type`, tx.project)
	counts := map[contracts.TaskType]int{contracts.AITask: total, contracts.HumanTask: 0, contracts.MixedTask: 0}
	for _, group := range groups {
		counts[contracts.TaskType(group.Type)] += group.Tasks
		counts[contracts.AITask] -= group.Tasks
	}
	return counts, err
}
