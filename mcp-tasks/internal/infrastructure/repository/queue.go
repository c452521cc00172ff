package repository

import (
	"fmt"

	"mcp-servers/mcp-tasks/internal/domain"
)

// Wish narrows the tasks that the queue offers.
type Wish struct {
	Label string
	// Assignee is a name or a type. Without it, tasks assigned to a human or to ollama are left to them.
	Assignee string
}

const (
	reserved     = "a.assignee_type = 'human' OR a.assignee_type = 'ollama'"
	queued       = " FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND t.status = 'pending' AND t.waits_on IS NULL"
	queueColumns = "t.id, COALESCE(t.parent_task_id, 0), 0"
	// Other programs may write a zero date for none.
	hasDueDate, hasZeroDate = "t.due_date > '1000-01-01'", "t.due_date <= '1000-01-01'"
)

func (tx *Tx) wished(wish Wish) *conditions {
	where := &conditions{}
	where.add("t.type <> 'human_task'")
	tx.addLabelAndAssignee(where, wish.Label, wish.Assignee)
	if wish.Assignee == "" {
		where.add("NOT " + fmt.Sprintf(currentAssignment, reserved))
	}
	where.add(unhindered)
	return where
}

// FirstReady gives the id of the ready task that comes first by priority, due date and id, or 0.
// Call CatchUp before it.
func (tx *Tx) FirstReady(wish Wish) (int64, error) {
	where := tx.wished(wish)
	for priority := int64(-1 << 31); ; {
		next, err := first(tx, single[int64], "SELECT t.priority"+queued+" AND t.priority > ? ORDER BY t.priority LIMIT 1", tx.project, priority)
		if err != nil || next == nil {
			return 0, err
		}
		priority = *next
		// The index puts tasks without a due date first, and the queue puts them last.
		for _, due := range []string{hasDueDate + " ORDER BY t.due_date, t.id", "t.due_date IS NULL ORDER BY t.id", hasZeroDate + " ORDER BY t.due_date, t.id"} {
			id, err := tx.firstUnblocked("SELECT "+queueColumns+queued+" AND t.priority = ? AND "+where.String()+" AND "+due,
				append([]any{tx.project, priority}, where.args...))
			if err != nil || id != 0 {
				return id, err
			}
		}
	}
}

// FirstAbandoned is FirstReady for tasks in progress whose claim by another process has run out.
func (tx *Tx) FirstAbandoned(wish Wish, process string) (int64, error) {
	// Nearly always there is none, and planning the query below costs several times this look.
	expired, err := value[bool](tx, "SELECT 1 FROM mcp_task_claims INDEXED BY mcp_claims_by_expiry WHERE project = ? AND expires_ms <= ? LIMIT 1",
		tx.project, tx.Now().UnixMilli())
	if err != nil || !expired {
		return 0, err
	}
	where := tx.wished(wish)
	return tx.firstUnblocked("SELECT "+queueColumns+` FROM mcp_task_claims c INDEXED BY mcp_claims_by_expiry CROSS JOIN tasks t ON t.id = c.task_id
		WHERE c.project = ? AND c.expires_ms <= ? AND c.process <> ? AND t.status = 'in_progress' AND `+where.String()+
		" ORDER BY t.priority, t.due_date IS NULL, t.due_date, t.id", append([]any{tx.project, tx.Now().UnixMilli(), process}, where.args...))
}

// firstUnblocked gives the first row that no ancestor blocks. It reads ever larger parts, since the first row nearly always does.
func (tx *Tx) firstUnblocked(query string, args []any) (int64, error) {
	const growth = 16
	for page := (Page{Limit: 1}); ; page = (Page{page.Limit * growth, page.Offset + page.Limit}) {
		candidates, err := collect(tx, relativeFields, query+" LIMIT ? OFFSET ?", append(args[:len(args):len(args)], page.Limit, page.Offset)...)
		if err != nil {
			return 0, err
		}
		last := len(candidates) < page.Limit
		if candidates, err = tx.withoutBlockedAncestors(candidates); err != nil {
			return 0, err
		}
		if len(candidates) > 0 {
			return candidates[0].id, nil
		}
		if last {
			return 0, nil
		}
	}
}

// Standstill holds samples of what keeps the queue empty.
type Standstill struct {
	// Stuck tasks are failed or cancelled, and an open task depends on them or is their parent.
	Stuck      []domain.Brief
	InProgress []domain.Brief
	// Reserved tasks wait for no dependency, and are for a human or for ollama.
	Reserved   []domain.Brief
	AnyPending bool
}

// Standstill takes at most limit tasks of each kind.
func (tx *Tx) Standstill(limit int) (found Standstill, err error) {
	const sample = "SELECT " + briefColumns + " FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND "
	if found.Stuck, err = collect(tx, briefFields, sample+`t.status IN ('failed', 'cancelled') AND (
			(SELECT 1 FROM mcp_task_dependencies d CROSS JOIN tasks w ON w.id = d.task_id
				WHERE d.depends_on_id = t.id AND w.status <> 'completed' AND w.status <> 'cancelled' LIMIT 1) IS NOT NULL
			OR t.status = 'failed' AND (SELECT 1 FROM tasks w WHERE w.id = t.parent_task_id AND w.status = 'pending') IS NOT NULL) LIMIT ?`,
		tx.project, limit); err != nil {
		return found, err
	}
	if found.InProgress, err = collect(tx, briefFields, sample+"t.status = 'in_progress' LIMIT ?", tx.project, limit); err != nil {
		return found, err
	}
	if found.Reserved, err = collect(tx, briefFields, "SELECT "+briefColumns+queued+
		" AND (t.type = 'human_task' OR "+fmt.Sprintf(currentAssignment, reserved)+") LIMIT ?", tx.project, limit); err != nil {
		return found, err
	}
	found.AnyPending, err = value[bool](tx, "SELECT 1 FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND t.status = 'pending' LIMIT 1", tx.project)
	return found, err
}
