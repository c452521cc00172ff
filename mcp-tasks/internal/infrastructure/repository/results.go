package repository

import (
	"database/sql"
	"math"
	"strconv"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

const resultColumns = "task_id, assignment_id, executor, executor_type, model_name, request, response, " +
	"tokens_input, tokens_output, cost_usd, status, error_message, duration_ms, created_at"

func (tx *Tx) resultFields(r *contracts.TaskResult) []any {
	r.Status = contracts.ResultSuccess
	return []any{
		&r.ID, &r.TaskID, &r.AssignmentID, orEmpty(&r.Executor), orEmpty(&r.ExecutorType), &r.ModelName, &r.Request, &r.Response,
		&r.TokensInput, &r.TokensOutput, costIn(&r.CostUSD), orEmpty(&r.Status), &r.ErrorMessage, durationIn(&r.DurationMS), tx.timeOrNilIn(&r.CreatedAt),
	}
}

// durationIn rounds, since an adopted table may have its own duration_ms, with fractions.
func durationIn(into **int64) sql.Scanner {
	return scanner(func(text string) error {
		millis, err := strconv.ParseFloat(text, 64)
		*into = new(int64(math.Round(millis)))
		return err
	})
}

func (tx *Tx) resultRecord(r *contracts.TaskResult) record {
	return newRecord(resultColumns, r.TaskID, r.AssignmentID, r.Executor, string(r.ExecutorType), r.ModelName, r.Request, r.Response,
		r.TokensInput, r.TokensOutput, costValue(r.CostUSD), string(r.Status), r.ErrorMessage, r.DurationMS, tx.stampOrNull(r.CreatedAt))
}

// InsertResult stores a result and sets its id.
func (tx *Tx) InsertResult(result *contracts.TaskResult) (err error) {
	result.ID, err = tx.insert("task_results", tx.resultRecord(result))
	return err
}

// Results gives a page of a task's results, newest first.
func (tx *Tx) Results(taskID int64, page Page) ([]contracts.TaskResult, error) {
	return collect(tx, tx.resultFields, "SELECT id, "+resultColumns+" FROM task_results INDEXED BY mcp_results_of_task"+
		" WHERE task_id = ? ORDER BY id DESC LIMIT ? OFFSET ?",
		taskID, page.Limit, page.Offset)
}

// Result gives one result of a task, or its latest if id is 0.
func (tx *Tx) Result(taskID, id int64) (*contracts.TaskResult, error) {
	result, err := first(tx, tx.resultFields,
		"SELECT id, "+resultColumns+" FROM task_results WHERE task_id = ? AND (id = ? OR ? = 0) ORDER BY id DESC LIMIT 1", taskID, id, id)
	if err == nil && result == nil {
		err = contracts.Errorf(contracts.NotFound, "task %d has no such result; %w", taskID, domain.NextStep{
			ForAgent:  "tasks_get lists its results",
			ForPerson: "the task's page lists its results",
		})
	}
	return result, err
}

const usableResult = "COALESCE(r.status, '') <> 'error'"

// HasUsableResult tells whether a task has a result that is not an error.
func (tx *Tx) HasUsableResult(taskID int64) (bool, error) {
	return value[bool](tx, "SELECT 1 FROM task_results r WHERE r.task_id = ? AND "+usableResult+" LIMIT 1", taskID)
}

// Outcome is a task with what came of it.
type Outcome struct {
	domain.Brief
	// Summary is the start of its latest result that is not an error.
	Summary *string `json:"summary"`
	// Cut is set if the result goes on.
	Cut bool `json:"-"`
}

// Outcomes gives these tasks with at most chars characters of each summary.
func (tx *Tx) Outcomes(tasks []domain.Brief, chars int) ([]Outcome, error) {
	outcomes := make([]Outcome, len(tasks))
	for i, task := range tasks {
		summary, err := value[*string](tx,
			"SELECT SUBSTR(r.response, 1, ?) FROM task_results r INDEXED BY mcp_results_of_task"+
				" WHERE r.task_id = ? AND "+usableResult+" ORDER BY r.id DESC LIMIT 1", chars+1, task.ID)
		if err != nil {
			return nil, err
		}
		kept := reply.CutChars(domain.Text(summary), chars)
		outcomes[i] = Outcome{task, domain.Nullable(kept), len(kept) < len(domain.Text(summary))}
	}
	return outcomes, nil
}
