package repository

import (
	"cmp"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// statusCount counts the tasks with one status, and those of them that are past their due date.
type statusCount struct {
	Status         text
	Tasks, Overdue int
}

const byStatus = " FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? GROUP BY t.status"

// CountByStatus counts the project's tasks. Every status has an entry.
func (tx *Tx) CountByStatus() (map[contracts.TaskStatus]int, error) {
	groups, err := selectAll[statusCount](tx, "SELECT t.status, COUNT(*) AS tasks"+byStatus, tx.project)
	return tasksByStatus(groups), err
}

func tasksByStatus(groups []statusCount) map[contracts.TaskStatus]int {
	counts := map[contracts.TaskStatus]int{}
	for _, status := range domain.Statuses() {
		counts[status] = 0
	}
	for _, group := range groups {
		counts[cmp.Or(contracts.TaskStatus(group.Status), domain.UnknownStatus)] += group.Tasks
	}
	return counts
}

// Statistics counts the project's tasks and sums its spending, dearest first.
func (tx *Tx) Statistics() (*domain.Statistics, error) {
	stats, err := tx.countTasks()
	if err != nil {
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

func (tx *Tx) countTasks() (*domain.Statistics, error) {
	pending, err := tx.takeCensus()
	if err != nil {
		return nil, err
	}
	groups, err := selectAll[statusCount](tx, `SELECT t.status, COUNT(*) AS tasks, 
		COUNT(CASE WHEN t.due_date < ? AND `+hasDueDate+" THEN 1 END) AS overdue"+byStatus,
		tx.stamp(tx.Now()), tx.project)
	if err != nil {
		return nil, err
	}
	stats := &domain.Statistics{ByStatus: tasksByStatus(groups), Ready: len(pending.ready)}
	stats.Blocked = stats.ByStatus[contracts.TaskPending] - pending.unblocked
	for _, group := range groups {
		stats.Total += group.Tasks
		if status := contracts.TaskStatus(group.Status); status != "" && status.Open() {
			stats.Overdue += group.Overdue
		}
	}
	stats.ByType, err = tx.countByType(stats.Total)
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
