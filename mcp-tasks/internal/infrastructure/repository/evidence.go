package repository

import (
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const (
	evidenceColumns = "task_id, work_tree, branch, base_commit, base_tree, end_commit, end_tree, verdict, " +
		"files_changed, lines_added, lines_removed, files, checks, completed_by, reopened"
	evidenceOfTask = " FROM mcp_task_evidence INDEXED BY mcp_evidence_of_task WHERE task_id = ?" +
		" ORDER BY created_at DESC, id DESC LIMIT 1"
)

type evidenceRow struct {
	domain.Evidence
	EndCommit, EndTree string
	Files, Checks      text
}

// Evidence gives the record of the latest work on a task, or nil.
func (tx *Tx) Evidence(task *ClaimedTask) (*domain.Evidence, error) {
	if !task.Has.Evidence {
		return nil, nil
	}
	return tx.EvidenceOf(task.ID)
}

// EvidenceOf is Evidence for a task that was not read.
func (tx *Tx) EvidenceOf(taskID int64) (*domain.Evidence, error) {
	r, err := selectOne[evidenceRow](tx, "SELECT id, "+evidenceColumns+evidenceOfTask, taskID)
	if err != nil || r == nil {
		return nil, err
	}
	e := &r.Evidence
	e.Commit, e.Tree, e.Uncommitted = r.EndCommit, r.EndTree, r.EndTree != r.EndCommit
	e.Files, e.Checks = fromJSON(r.Files, e.Files), fromJSON(r.Checks, e.Checks)
	return e, nil
}

// PutEvidence stores the latest record of a task. One that has an ID replaces that row.
func (tx *Tx) PutEvidence(task *ClaimedTask, e *domain.Evidence) error {
	workTree := strings.ToValidUTF8(e.WorkTree, "\uFFFD")
	row := newRecord(evidenceColumns, task.ID, workTree, e.Branch, e.BaseCommit, e.BaseTree, e.Commit, e.Tree,
		string(e.Verdict), e.FilesChanged, e.LinesAdded, e.LinesRemoved, toJSON(tx, e.Files), toJSON(tx, e.Checks),
		e.CompletedBy, e.Reopened)
	if e.ID != 0 {
		return tx.update("mcp_task_evidence", e.ID, row)
	}
	if err := tx.finishEvidence(task); err != nil {
		return err
	}
	row.set("created_at", tx.stamp(tx.Now()))
	row.set("unfinished", task.Status.Open())
	task.Has.Evidence = true
	return tx.send(row.insertInto("mcp_task_evidence"), row.values...)
}

func (tx *Tx) finishEvidence(task *ClaimedTask) error {
	if !task.Has.Evidence {
		return nil
	}
	return tx.send("UPDATE mcp_task_evidence INDEXED BY mcp_evidence_of_task SET unfinished = 0 WHERE task_id = ?",
		task.ID)
}

// MoveEvidence follows a task's move: a closed task has no half-done work, and a reopened one may have.
func (tx *Tx) MoveEvidence(task *ClaimedTask, from, to contracts.TaskStatus) error {
	if !task.Has.Evidence || from.Open() == to.Open() {
		return nil
	}
	if !to.Open() {
		return tx.finishEvidence(task)
	}
	latest, err := value[int64](tx, "SELECT id"+evidenceOfTask, task.ID)
	if err != nil {
		return err
	}
	return tx.send("UPDATE mcp_task_evidence SET unfinished = 1, reopened = 1 WHERE id = ?", latest)
}

// NextBaseTree gives the files with which the next work in a record's work tree began, or "" if none has.
func (tx *Tx) NextBaseTree(e *domain.Evidence) (string, error) {
	return value[string](tx,
		"SELECT base_tree FROM mcp_task_evidence WHERE id > ? AND work_tree = ? AND base_tree <> '' ORDER BY id "+
			"LIMIT 1",
		e.ID, e.WorkTree)
}

// Verdicts gives the verdict of the latest work on each of the tasks that have one.
func (tx *Tx) Verdicts(ids []int64) (map[int64]domain.Verdict, error) {
	rows, err := selectIn[evidenceRow](tx, `SELECT task_id, verdict FROM mcp_task_evidence
		INDEXED BY mcp_evidence_of_task WHERE task_id IN (?) ORDER BY task_id, created_at, id`, ids)
	verdicts := map[int64]domain.Verdict{}
	for _, row := range rows {
		if verdicts[row.TaskID] = row.Verdict; row.Verdict == "" {
			delete(verdicts, row.TaskID)
		}
	}
	return verdicts, err
}

// BegunTask is a task that is pending or in progress, with the work tree in which it was last worked on.
type BegunTask struct {
	domain.Brief
	WorkTree string
	// Held is set while a claim keeps other processes away.
	Held bool
}

// Begun gives the project's half-done tasks.
func (tx *Tx) Begun() ([]BegunTask, error) {
	return selectAll[BegunTask](tx, "SELECT "+briefColumns+`, e.work_tree,
			COALESCE(t.status = 'in_progress' AND c.released = 0 AND c.expires_ms > ?, 0) AS held
		FROM mcp_task_evidence e INDEXED BY mcp_evidence_unfinished CROSS JOIN tasks t ON t.id = e.task_id
			LEFT JOIN mcp_task_claims c ON c.task_id = t.id
		WHERE e.unfinished = 1 AND e.work_tree <> '' AND +t.project = ? AND +t.status IN ('pending', 'in_progress')
		ORDER BY t.id`, tx.Now().UnixMilli(), tx.project)
}

// FirstAmong gives the first of some tasks that the queue may offer, or 0. Unlike FirstInQueue, it offers a task
// whose holder has exited without waiting for the lease.
func (tx *Tx) FirstAmong(ids []int64, filter domain.QueueFilter, process string) (int64, error) {
	if len(ids) == 0 {
		return 0, nil
	}
	where := tx.offerable(filter)
	where.add("t.id IN (?)", ids)
	where.add("(+t.status = 'pending' OR +t.status = 'in_progress' AND c.process <> ? "+
		"AND (c.released = 1 OR c.expires_ms <= ?))", process, tx.Now().UnixMilli())
	return tx.firstNotHeldBack("SELECT "+candidateColumns+
		" FROM tasks t NOT INDEXED LEFT JOIN mcp_task_claims c ON c.task_id = t.id WHERE "+where.String()+
		" ORDER BY t.status = 'pending', "+queueOrder, where.args)
}
