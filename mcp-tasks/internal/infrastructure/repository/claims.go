package repository

import (
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
)

// claimColumns allow for an outer join, which gives the task id 0 where there is no claim.
const claimColumns = `COALESCE(c.task_id, 0) AS claimed_task, c.process, c.holder,
	COALESCE(c.expires_ms, 0) AS expires_ms, COALESCE(c.released, 0) AS released`

type claimRow struct {
	ClaimedTask int64
	Process     text
	Holder      text
	ExpiresMS   int64
	Released    bool
}

func (tx *Tx) claimOf(r *claimRow) domain.Claim {
	return domain.Claim{
		TaskID: r.ClaimedTask, Process: string(r.Process), Holder: string(r.Holder),
		ExpiresAt: tx.Local(time.UnixMilli(r.ExpiresMS)), Released: r.Released,
	}
}

// A claim counts only while its task is in progress: another program may have moved the task and left the claim.
const standingClaims = ` FROM mcp_task_claims c INDEXED BY mcp_claims_by_expiry CROSS JOIN tasks t ON t.id = c.task_id
	WHERE c.project = ? AND t.status = 'in_progress'`

// Claims gives the claims on the project's tasks in progress, also those that have run out.
func (tx *Tx) Claims() ([]domain.Claim, error) {
	rows, err := selectAll[claimRow](tx, "SELECT "+claimColumns+standingClaims+" ORDER BY c.task_id", tx.project)
	return convert(rows, tx.claimOf), err
}

// HeldBy gives the first tasks that a process holds.
func (tx *Tx) HeldBy(process string, limit int) ([]domain.Brief, error) {
	return selectAll[domain.Brief](tx, "SELECT "+briefColumns+standingClaims+" AND c.process = ? LIMIT ?",
		tx.project, process, limit)
}

// PutClaim stores a task's claim in place of any other.
func (tx *Tx) PutClaim(claim domain.Claim) error {
	return tx.send(`REPLACE INTO mcp_task_claims (task_id, project, process, holder, expires_ms, released)
		VALUES (?, ?, ?, ?, ?, ?)`,
		claim.TaskID, tx.project, claim.Process, claim.Holder, claim.ExpiresAt.UnixMilli(), claim.Released)
}

// DropClaim removes a task's claim, if it has one.
func (tx *Tx) DropClaim(id int64) error {
	return tx.send("DELETE FROM mcp_task_claims WHERE task_id = ?", id)
}

// ClaimPlan records that a process works on a plan, until the end of a lease.
func (tx *Tx) ClaimPlan(docID, process, holder string, until time.Time) error {
	return tx.send(`REPLACE INTO mcp_task_planners (project, process, doc_id, holder, expires_ms)
		VALUES (?, ?, ?, ?, ?)`, tx.project, process, docID, holder, until.UnixMilli())
}

// PlanClaims gives, for each unfinished task of a plan that a process works on, that process's claim.
func (tx *Tx) PlanClaims() ([]domain.Claim, error) {
	rows, err := selectAll[claimRow](tx, `SELECT t.id AS claimed_task, p.process, p.holder, p.expires_ms
		FROM tasks t CROSS JOIN mcp_task_planners p ON p.project = t.project AND p.doc_id = t.doc_id
		WHERE t.project = ? AND t.status <> 'completed' ORDER BY t.id`, tx.project)
	return convert(rows, tx.claimOf), err
}

// RenewLeases moves the end of a process's claims on tasks and plans, or releases them if it is leaving.
// It also drops the claims on tasks that another program has moved on.
func (tx *Tx) RenewLeases(process string, until time.Time, leaving bool) error {
	const own = " WHERE project = ? AND process = ?"
	err := tx.send(`DELETE FROM mcp_task_claims WHERE project = ?
		AND (SELECT t.status FROM tasks t WHERE t.id = mcp_task_claims.task_id) <> 'in_progress'`, tx.project)
	if err != nil {
		return err
	}
	err = tx.send("UPDATE mcp_task_claims SET expires_ms = ?, released = ?"+own,
		until.UnixMilli(), leaving, tx.project, process)
	if err != nil {
		return err
	}
	if leaving {
		return tx.send("DELETE FROM mcp_task_planners"+own, tx.project, process)
	}
	return tx.send("UPDATE mcp_task_planners SET expires_ms = ?"+own, until.UnixMilli(), tx.project, process)
}

const overdue = " WHERE project = ? AND expires_ms <= ?"

// HasOverdueLeases tells whether a claim on a task or a plan had run out by a given time, and is not released.
func (tx *Tx) HasOverdueLeases(by time.Time) (bool, error) {
	return value[bool](tx,
		"SELECT 1 FROM mcp_task_claims"+overdue+" AND released = 0 UNION SELECT 1 FROM mcp_task_planners"+overdue,
		tx.project, by.UnixMilli(), tx.project, by.UnixMilli())
}

// ReleaseOverdueLeases releases the claims on tasks and plans that had run out by a given time.
func (tx *Tx) ReleaseOverdueLeases(by time.Time) error {
	if err := tx.send("UPDATE mcp_task_claims SET released = 1"+overdue, tx.project, by.UnixMilli()); err != nil {
		return err
	}
	return tx.send("DELETE FROM mcp_task_planners"+overdue, tx.project, by.UnixMilli())
}
