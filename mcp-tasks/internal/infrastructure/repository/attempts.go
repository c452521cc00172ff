package repository

import (
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const attemptColumns = `a.id, a.task_id, COALESCE(a.result_id, 0) AS result_id, a.agent, a.branch, a.stage,
	a.started_at, a.updated_at, a.output, a.commit_id AS ` + "`commit`"

type attemptRow struct {
	domain.Attempt
	StartedAt, UpdatedAt dbTime
}

func (tx *Tx) attemptOf(r *attemptRow) domain.Attempt {
	r.Attempt.StartedAt, r.Attempt.UpdatedAt = tx.timeOf(r.StartedAt), tx.timeOf(r.UpdatedAt)
	return r.Attempt
}

const attemptsOfTask = " FROM mcp_task_attempts a INDEXED BY mcp_attempts_of_task WHERE a.task_id = ?"

// LatestAttempt gives a task's, or nil.
func (tx *Tx) LatestAttempt(taskID int64) (*domain.Attempt, error) {
	row, err := selectOne[attemptRow](tx, "SELECT "+attemptColumns+attemptsOfTask+" ORDER BY a.id DESC LIMIT 1", taskID)
	if row == nil {
		return nil, err
	}
	return new(tx.attemptOf(row)), err
}

// Transcript gives the output of a task's attempt, counting from 1, or of its latest if number is 0.
func (tx *Tx) Transcript(taskID int64, number int) (string, error) {
	ids, err := selectAll[int64](tx, "SELECT a.id"+attemptsOfTask+" ORDER BY a.id", taskID)
	if number == 0 {
		number = len(ids)
	}
	if err != nil {
		return "", err
	} else if number < 1 || number > len(ids) {
		return "", contracts.Errorf(contracts.NotFound,
			"task %d has no such attempt: `mcp-tasks work` has made %d", taskID, len(ids))
	}
	return value[string](tx,
		"SELECT COALESCE(NULLIF(transcript, ''), output) FROM mcp_task_attempts WHERE id = ?", ids[number-1])
}

// ApprovedAttempts gives the attempts that only wait to be merged, oldest first.
func (tx *Tx) ApprovedAttempts() ([]domain.Attempt, error) {
	rows, err := selectAll[attemptRow](tx, "SELECT "+attemptColumns+`
		FROM mcp_task_attempts a INDEXED BY mcp_attempts_by_stage CROSS JOIN tasks t ON t.id = a.task_id
			LEFT JOIN mcp_task_claims c ON c.task_id = t.id
		WHERE a.stage = ? AND +t.project = ? AND +t.status = 'in_progress' AND c.task_id IS NULL
			AND t.mcp_awaiting_review = 0 AND t.mcp_awaiting_answer = 0
		ORDER BY a.id`, string(domain.AttemptApproved), tx.project)
	return convert(rows, tx.attemptOf), err
}

// InsertAttempt stores a task's new attempt and sets its id. The earlier ones end.
func (tx *Tx) InsertAttempt(a *domain.Attempt) (err error) {
	ended := string(domain.AttemptEnded)
	err = tx.send(`UPDATE mcp_task_attempts INDEXED BY mcp_attempts_of_task SET stage = ?
		WHERE task_id = ? AND stage <> ?`, ended, a.TaskID, ended)
	if err != nil {
		return err
	}
	now := tx.stamp(tx.Now())
	a.ID, err = tx.insert("mcp_task_attempts", newRecord(
		"task_id, agent, branch, stage, commit_id, started_at, updated_at, output, transcript",
		a.TaskID, a.Agent, a.Branch, string(a.Stage), "", now, now, "", ""))
	return err
}

// UpdateAttempt stores an attempt's result, stage and commit.
func (tx *Tx) UpdateAttempt(a *domain.Attempt) error {
	return tx.send("UPDATE mcp_task_attempts SET result_id = NULLIF(?, 0), stage = ?, commit_id = ? WHERE id = ?",
		a.ResultID, string(a.Stage), a.Commit, a.ID)
}

// SetAttemptOutput stores what an agent has printed. The transcript is empty until it has ended.
func (tx *Tx) SetAttemptOutput(id int64, output, transcript string) error {
	return tx.send("UPDATE mcp_task_attempts SET output = ?, transcript = ?, updated_at = ? WHERE id = ?",
		output, transcript, tx.stamp(tx.Now()), id)
}

// JudgeResult gives an attempt's result the status that its work turned out to have. The reason may be nil.
func (tx *Tx) JudgeResult(id int64, status contracts.ResultStatus, reason *string) error {
	return tx.send("UPDATE task_results SET status = ?, error_message = ? WHERE id = ?", string(status), reason, id)
}
