package repository

import (
	"strconv"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
)

const claimColumns = "COALESCE(c.task_id, 0), c.process, c.holder, c.expires_ms, COALESCE(c.released, 0)"

func (tx *Tx) claimFields(c *domain.Claim) []any {
	expiry := scanner(func(text string) error {
		millis, err := strconv.ParseInt(text, 10, 64)
		c.ExpiresAt = tx.Local(time.UnixMilli(millis))
		return err
	})
	return []any{&c.TaskID, orEmpty(&c.Process), orEmpty(&c.Holder), expiry, &c.Released}
}

// A claim counts only while its task is in progress: another program may have moved the task and left the claim.
const standingClaims = ` FROM mcp_task_claims c INDEXED BY mcp_claims_by_expiry CROSS JOIN tasks t ON t.id = c.task_id
	WHERE c.project = ? AND t.status = 'in_progress'`

// Claims gives the claims on the project's tasks in progress, also those that have run out.
func (tx *Tx) Claims() ([]domain.Claim, error) {
	return collect(tx, tx.claimFields, "SELECT "+claimColumns+standingClaims+" ORDER BY c.task_id", tx.project)
}

// HeldBy gives the first tasks that a process holds.
func (tx *Tx) HeldBy(process string, limit int) ([]domain.Brief, error) {
	return collect(tx, briefFields, "SELECT "+briefColumns+standingClaims+" AND c.process = ? LIMIT ?", tx.project, process, limit)
}

// PutClaim stores a task's claim in place of any other.
func (tx *Tx) PutClaim(claim domain.Claim) error {
	return tx.send("REPLACE INTO mcp_task_claims (task_id, project, process, holder, expires_ms, released) VALUES (?, ?, ?, ?, ?, ?)",
		claim.TaskID, tx.project, claim.Process, claim.Holder, claim.ExpiresAt.UnixMilli(), claim.Released)
}

// DropClaim removes a task's claim, if it has one.
func (tx *Tx) DropClaim(id int64) error {
	return tx.send("DELETE FROM mcp_task_claims WHERE task_id = ?", id)
}

// RenewClaims moves the end of a process's claims, and marks them as released if it is leaving.
// It also drops the claims on tasks that another program has moved on.
func (tx *Tx) RenewClaims(process string, until time.Time, released bool) error {
	if err := tx.send(`DELETE FROM mcp_task_claims WHERE project = ?
		AND (SELECT t.status FROM tasks t WHERE t.id = mcp_task_claims.task_id) <> 'in_progress'`, tx.project); err != nil {
		return err
	}
	return tx.send("UPDATE mcp_task_claims SET expires_ms = ?, released = ? WHERE project = ? AND process = ?",
		until.UnixMilli(), released, tx.project, process)
}
