package repository

import (
	"cmp"
	"math"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

const (
	resultColumns = "task_id, assignment_id, executor, executor_type, model_name, request, response, " +
		"tokens_input, tokens_output, cost_usd, status, error_message, duration_ms, created_at, mcp_superseded"
	resultsOfTask = " FROM task_results INDEXED BY mcp_results_of_task WHERE task_id = ?"
	// usableResult is the condition that a result can stand for its task's completion.
	usableResult = "COALESCE(status, '') <> 'error' AND mcp_superseded = 0"
)

type resultRow struct {
	contracts.TaskResult
	Executor, ExecutorType, Status text
	// An adopted table may have its own duration_ms, with fractions.
	CostUSD, DurationMS *float64
	CreatedAt           dbTime
	Superseded          bool `db:"mcp_superseded"`
}

func (tx *Tx) resultOf(r *resultRow) contracts.TaskResult {
	result := r.TaskResult
	result.Executor, result.ExecutorType = string(r.Executor), contracts.ExecutorType(r.ExecutorType)
	result.Status = cmp.Or(contracts.ResultStatus(r.Status), contracts.ResultSuccess)
	result.CreatedAt, result.Superseded = tx.timeOrNil(r.CreatedAt), r.Superseded
	if r.CostUSD != nil {
		result.CostUSD = new(contracts.CostOf(*r.CostUSD))
	}
	if r.DurationMS != nil {
		result.DurationMS = new(int64(math.Round(*r.DurationMS)))
	}
	return result
}

func (tx *Tx) resultRecord(r *contracts.TaskResult) record {
	var cost *string
	if r.CostUSD != nil {
		cost = new(r.CostUSD.String())
	}
	return newRecord(resultColumns,
		r.TaskID, r.AssignmentID, r.Executor, string(r.ExecutorType), r.ModelName, r.Request, r.Response,
		r.TokensInput, r.TokensOutput, cost, string(r.Status), r.ErrorMessage, r.DurationMS,
		tx.stampOrNull(r.CreatedAt), r.Superseded)
}

// InsertResult stores a result and sets its id.
func (tx *Tx) InsertResult(result *contracts.TaskResult) (err error) {
	result.ID, err = tx.insert("task_results", tx.resultRecord(result))
	return err
}

// SupersedeResults keeps a task's results so far from counting for its next completion.
func (tx *Tx) SupersedeResults(taskID int64) error {
	return tx.send("UPDATE task_results SET mcp_superseded = 1 WHERE task_id = ?", taskID)
}

// Results gives a page of a task's results, newest first.
func (tx *Tx) Results(task *ClaimedTask, page domain.Page) ([]contracts.TaskResult, error) {
	if !task.Has.Results {
		return []contracts.TaskResult{}, nil
	}
	return rowsOfTask(tx, "SELECT id, "+resultColumns+resultsOfTask, " ORDER BY id DESC", task.ID, page, tx.resultOf)
}

// HasUsableResult tells whether a task has a result that is neither an error nor superseded.
func (tx *Tx) HasUsableResult(taskID int64) (bool, error) {
	return value[bool](tx, "SELECT 1"+resultsOfTask+" AND "+usableResult+" LIMIT 1", taskID)
}

// Outcomes gives these tasks with at most chars characters of each summary.
func (tx *Tx) Outcomes(tasks []domain.Brief, chars int) ([]domain.Outcome, error) {
	outcomes := make([]domain.Outcome, len(tasks))
	for i, task := range tasks {
		summary, err := value[text](tx,
			"SELECT SUBSTR(response, 1, ?)"+resultsOfTask+" AND "+usableResult+" ORDER BY id DESC LIMIT 1",
			chars+1, task.ID)
		if err != nil {
			return nil, err
		}
		kept := reply.CutChars(string(summary), chars)
		outcomes[i] = domain.Outcome{Brief: task, Summary: domain.Nullable(kept), Cut: len(kept) < len(summary)}
	}
	return outcomes, nil
}
