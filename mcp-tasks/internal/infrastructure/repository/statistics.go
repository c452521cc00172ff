package repository

import (
	"cmp"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// CountByStatus counts the project's tasks. Every status has an entry.
func (tx *Tx) CountByStatus() (map[contracts.TaskStatus]int, error) {
	return countBy[contracts.TaskStatus](tx,
		"SELECT status AS name, COUNT(*) AS tasks FROM tasks INDEXED BY mcp_queue WHERE project = ? GROUP BY status")
}

type enum interface {
	~string
	Enum() []string
}

func countBy[Key enum](tx *Tx, query string) (map[Key]int, error) {
	counts := map[Key]int{}
	for _, key := range Key("").Enum() {
		counts[Key(key)] = 0
	}
	groups, err := selectAll[struct {
		Name  text `db:"name"`
		Tasks int  `db:"tasks"`
	}](tx, query, tx.project)
	for _, group := range groups {
		counts[cmp.Or(Key(group.Name), Key(domain.UnknownStatus))] += group.Tasks
	}
	return counts, err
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
	parents, err := tx.allParents()
	if err != nil {
		return nil, err
	}
	ready, err := tx.readiness()
	if err != nil {
		return nil, err
	}
	open, err := value[struct{ Ready, Blocked, Overdue int }](tx, `SELECT
			COUNT(CASE WHEN `+ready.String()+` THEN 1 END) AS ready,
			COUNT(CASE WHEN t.status = 'pending' AND (`+unfinishedDependency+` IS NOT NULL OR `+isUnder+`)
				THEN 1 END) AS blocked,
			COUNT(CASE WHEN t.due_date < ? AND `+hasDueDate+` THEN 1 END) AS overdue
		FROM tasks t WHERE t.project = ? AND t.status IN ('pending', 'in_progress', 'failed')`,
		ready.with(idList(parents.blocked()), tx.stamp(tx.Now()), tx.project)...)
	if err != nil {
		return nil, err
	}
	stats := &domain.Statistics{Ready: open.Ready, Blocked: open.Blocked, Overdue: open.Overdue}
	if stats.ByStatus, err = tx.CountByStatus(); err != nil {
		return nil, err
	}
	for _, count := range stats.ByStatus {
		stats.Total += count
	}
	stats.ByType, err = countBy[contracts.TaskType](tx,
		"SELECT type AS name, COUNT(*) AS tasks FROM tasks WHERE project = ? GROUP BY type")
	return stats, err
}
