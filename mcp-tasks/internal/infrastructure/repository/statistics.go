package repository

import (
	"cmp"
	"database/sql"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Statistics sums up a project.
type Statistics struct {
	Total    int                          `json:"total"`
	ByStatus map[contracts.TaskStatus]int `json:"by_status"`
	ByType   map[contracts.TaskType]int   `json:"by_type"`
	Ready    int                          `json:"ready"`
	// Blocked counts pending tasks, and Overdue open ones.
	Blocked int `json:"blocked"`
	Overdue int `json:"overdue"`
	// Spending is the sum of Usage.
	Spending
	Usage []Usage `json:"usage"`
}

// Spending is what some results took.
type Spending struct {
	Results      int64          `json:"results"`
	TokensInput  int64          `json:"tokens_input"`
	TokensOutput int64          `json:"tokens_output"`
	CostUSD      contracts.Cost `json:"cost_usd"`
}

// Add counts more results in.
func (s *Spending) Add(more Spending) {
	s.Results += more.Results
	s.TokensInput += more.TokensInput
	s.TokensOutput += more.TokensOutput
	s.CostUSD += more.CostUSD
}

// Usage is the spending of one executor with one model.
type Usage struct {
	ModelName    *string                `json:"model_name"`
	Executor     string                 `json:"executor"`
	ExecutorType contracts.ExecutorType `json:"executor_type"`
	Spending
}

// spendingColumns sum results r. The cost is summed in millionths, so it is exact in SQLite too.
const spendingColumns = `COUNT(*), COALESCE(SUM(r.tokens_input), 0), COALESCE(SUM(r.tokens_output), 0),
	COALESCE(SUM(CAST(ROUND(r.cost_usd * 1000000) AS INTEGER)), 0) AS cost`

func spendingFields(s *Spending) []any {
	return []any{&s.Results, &s.TokensInput, &s.TokensOutput, &s.CostUSD}
}

// CountByStatus counts the project's tasks. Every status has an entry.
func (tx *Tx) CountByStatus() (map[contracts.TaskStatus]int, error) {
	return countBy[contracts.TaskStatus](tx, "SELECT status, COUNT(*) FROM tasks INDEXED BY mcp_queue WHERE project = ? GROUP BY status")
}

func countBy[Key interface {
	~string
	Enum() []string
}](tx *Tx, query string) (map[Key]int, error) {
	counts := map[Key]int{}
	for _, key := range Key("").Enum() {
		counts[Key(key)] = 0
	}
	return counts, tx.each(func(rows *sql.Rows) error {
		var key Key
		var count int
		err := rows.Scan(orEmpty(&key), &count)
		counts[cmp.Or(key, Key(domain.UnknownStatus))] += count
		return err
	}, query, tx.project)
}

// Statistics counts the project's tasks and sums its results, dearest first.
func (tx *Tx) Statistics() (*Statistics, error) {
	stats, err := tx.countTasks()
	if err != nil {
		return nil, err
	}
	stats.Usage, err = tx.Usage()
	for _, usage := range stats.Usage {
		stats.Add(usage.Spending)
	}
	return stats, err
}

// Usage sums the project's results by model and executor, dearest first.
func (tx *Tx) Usage() ([]Usage, error) {
	return collect(tx, func(u *Usage) []any {
		return append([]any{&u.ModelName, orEmpty(&u.Executor), orEmpty(&u.ExecutorType)}, spendingFields(&u.Spending)...)
	}, "SELECT r.model_name, r.executor, r.executor_type, "+spendingColumns+`
		FROM task_results r CROSS JOIN tasks t ON t.id = r.task_id WHERE +t.project = ?
		GROUP BY r.model_name, r.executor, r.executor_type ORDER BY cost DESC, r.model_name, r.executor`, tx.project)
}

func (tx *Tx) countTasks() (*Statistics, error) {
	parents, err := tx.blockedParents()
	if err != nil {
		return nil, err
	}
	stats, err := first(tx, func(s *Statistics) []any { return []any{&s.Ready, &s.Blocked, &s.Overdue} }, `SELECT
			COUNT(CASE WHEN t.status = 'pending' AND `+unhindered+` AND NOT `+underBlockedParent+` THEN 1 END),
			COUNT(CASE WHEN t.status = 'pending' AND (`+unfinishedDependency+` IS NOT NULL OR `+underBlockedParent+`) THEN 1 END),
			COUNT(CASE WHEN t.due_date < ? AND `+hasDueDate+` THEN 1 END)
		FROM tasks t WHERE t.project = ? AND t.status IN ('pending', 'in_progress', 'failed')`, parents, parents, tx.stamp(tx.Now()), tx.project)
	if err != nil {
		return nil, err
	}
	if stats.ByStatus, err = tx.CountByStatus(); err != nil {
		return nil, err
	}
	for _, count := range stats.ByStatus {
		stats.Total += count
	}
	stats.ByType, err = countBy[contracts.TaskType](tx, "SELECT type, COUNT(*) FROM tasks WHERE project = ? GROUP BY type")
	return stats, err
}
