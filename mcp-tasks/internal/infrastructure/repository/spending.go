package repository

import (
	"cmp"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const (
	// costOfResult is in millionths, so that its sum is exact in SQLite too.
	costOfResult = "CAST(ROUND(r.cost_usd * 1000000) AS INTEGER)"
	volumeSums   = `COUNT(*) AS results, COALESCE(SUM(r.tokens_input), 0) AS tokens_input,
		COALESCE(SUM(r.tokens_output), 0) AS tokens_output, `
	resultSums   = volumeSums + "COUNT(*) - COUNT(r.cost_usd) AS without_cost, SUM(" + costOfResult + ") AS cost_usd"
	spentColumns = "project, task_uuid, executor, executor_type, model_name, " +
		"tokens_input, tokens_output, cost_millionths, created_at"
)

// spendingSource sums some rows r. Its query lacks the start of the select list, and ends in a WHERE clause.
type spendingSource struct {
	query string
	args  []any
}

// spendingSources gives the results of the project's tasks, and what was kept of those that are gone.
func (tx *Tx) spendingSources() ([]spendingSource, error) {
	// Most stores hold one project, which saves a look at the task of each result.
	sources := []spendingSource{{query: resultSums + " FROM task_results r WHERE 1 = 1"}}
	const otherProject = "(SELECT 1 FROM tasks INDEXED BY mcp_newest WHERE project %s ? LIMIT 1)"
	shared, err := value[bool](tx, fmt.Sprintf("SELECT COALESCE("+otherProject+", "+otherProject+", 0)", "<", ">"),
		tx.project, tx.project)
	if err != nil {
		return nil, err
	}
	if shared {
		sources[0] = spendingSource{
			resultSums + " FROM task_results r CROSS JOIN tasks t ON t.id = r.task_id WHERE +t.project = ?",
			[]any{tx.project},
		}
	}
	deleted, err := tx.deletedWithSpending()
	if err != nil || len(deleted) == 0 {
		return sources, err
	}
	restored, err := tx.restoredSpending(deleted)
	return append(sources, spendingSource{
		volumeSums + `COUNT(*) - COUNT(r.cost_millionths) AS without_cost, SUM(r.cost_millionths) AS cost_usd
			FROM mcp_task_spent r WHERE r.project = ? AND r.id NOT IN (?)`,
		[]any{tx.project, append(restored, 0)},
	}), err
}

// restoredSpending gives the ids of those kept rows of some tasks whose result is back. A task may be back without all
// its results, if it came from an older backup. A join would use no index, as an adopted uuid may have any collation.
func (tx *Tx) restoredSpending(uuids []string) (ids []int64, _ error) {
	type charge struct {
		TaskUUID, Executor              text
		TokensInput, TokensOutput, Cost sql.NullInt64
	}
	results, err := selectIn[charge](tx, `SELECT t.uuid AS task_uuid, r.executor, r.tokens_input, r.tokens_output, `+
		costOfResult+` AS cost FROM tasks t CROSS JOIN task_results r INDEXED BY mcp_results_of_task ON r.task_id = t.id
		WHERE t.uuid IN (?) AND +t.project = ?`, uuids, tx.project)
	if err != nil || len(results) == 0 {
		return nil, err
	}
	present := map[charge]int{}
	for _, result := range results {
		present[result]++
	}
	kept, err := selectIn[struct {
		ID int64
		charge
	}](tx, `SELECT id, task_uuid, executor, tokens_input, tokens_output, cost_millionths AS cost
		FROM mcp_task_spent WHERE task_uuid IN (?) AND project = ? ORDER BY id`, uuids, tx.project)
	for _, row := range kept {
		if present[row.charge] > 0 {
			present[row.charge]--
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}

// SpendingOn sums a task's results.
func (tx *Tx) SpendingOn(taskID int64) (domain.Spending, error) {
	return value[domain.Spending](tx, "SELECT "+resultSums+" FROM task_results r WHERE r.task_id = ?", taskID)
}

// Usage sums the project's spending by model and executor, dearest first.
func (tx *Tx) Usage() ([]domain.Usage, error) {
	type spender struct{ ModelName, Executor, ExecutorType text }
	sums := map[spender]domain.Usage{}
	sources, err := tx.spendingSources()
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		rows, err := selectAll[struct {
			spender
			domain.Spending
		}](tx, "SELECT r.model_name COLLATE BINARY AS model_name, r.executor COLLATE BINARY AS executor, "+
			"r.executor_type, "+source.query+" GROUP BY 1, 2, 3", source.args...)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			usage := domain.Usage{
				ModelName: domain.Nullable(string(row.ModelName)), Executor: string(row.Executor),
				ExecutorType: contracts.ExecutorType(row.ExecutorType), Spending: sums[row.spender].Spending,
			}
			usage.Add(row.Spending)
			sums[row.spender] = usage
		}
	}
	usage := slices.AppendSeq([]domain.Usage{}, maps.Values(sums))
	slices.SortFunc(usage, func(a, b domain.Usage) int {
		return cmp.Or(cmp.Compare(b.KnownCost(), a.KnownCost()),
			cmp.Compare(domain.Text(a.ModelName), domain.Text(b.ModelName)),
			cmp.Compare(a.Executor, b.Executor), cmp.Compare(a.ExecutorType, b.ExecutorType))
	})
	return usage, nil
}

// TimedSpending is what results of one minute took.
type TimedSpending struct {
	Time time.Time
	domain.Spending
}

// SpendingSince sums the spending by the minute, newest first. Days would not do: the stored times may be
// in another zone than the reader's.
func (tx *Tx) SpendingSince(start time.Time) ([]TimedSpending, error) {
	var minutes []TimedSpending
	sources, err := tx.spendingSources()
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		rows, err := selectAll[struct {
			First dbTime
			domain.Spending
		}](tx, "SELECT MIN(r.created_at) AS first, "+source.query+
			" AND r.created_at >= ? GROUP BY SUBSTR(r.created_at, 1, 16)", append(source.args, tx.stamp(start))...)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			minutes = append(minutes, TimedSpending{tx.timeOf(row.First), row.Spending})
		}
	}
	slices.SortFunc(minutes, func(a, b TimedSpending) int { return b.Time.Compare(a.Time) })
	return minutes, nil
}

// keepSpending copies what the results of these tasks took, in place of the copy that an earlier deletion made.
func (tx *Tx) keepSpending(ids []int64) error {
	uuids, err := selectIn[string](tx, "SELECT uuid FROM tasks WHERE id IN (?) AND uuid IS NOT NULL", ids)
	if err != nil {
		return err
	}
	restored, err := tx.restoredSpending(uuids)
	if err == nil {
		err = sendIn(tx, "DELETE FROM mcp_task_spent WHERE id IN (?)", restored)
	}
	if err != nil {
		return err
	}
	return sendIn(tx, "INSERT INTO mcp_task_spent ("+spentColumns+`)
		SELECT t.project, COALESCE(t.uuid, ''), COALESCE(r.executor, ''), COALESCE(r.executor_type, ''), r.model_name,
			r.tokens_input, r.tokens_output, `+costOfResult+`, r.created_at
		FROM task_results r INDEXED BY mcp_results_of_task CROSS JOIN tasks t ON t.id = r.task_id
		WHERE r.task_id IN (?)`, ids)
}

// KeepSpendingOf counts what a run took whose task was deleted meanwhile.
func (tx *Tx) KeepSpendingOf(taskUUID string, r *contracts.TaskResult) error {
	return tx.keepSpent(taskUUID, r, new(tx.Now()))
}

func (tx *Tx) keepSpent(taskUUID string, r *contracts.TaskResult, at *time.Time) error {
	row := newRecord(spentColumns, tx.project, taskUUID, r.Executor, string(r.ExecutorType), r.ModelName,
		r.TokensInput, r.TokensOutput, (*int64)(r.CostUSD), tx.stampOrNull(at))
	return tx.send(row.insertInto("mcp_task_spent"), row.values...)
}

// deletedWithSpending gives the UUIDs of the tasks whose spending was kept.
func (tx *Tx) deletedWithSpending() ([]string, error) {
	return selectAll[string](tx, "SELECT DISTINCT task_uuid FROM mcp_task_spent WHERE project = ?", tx.project)
}
