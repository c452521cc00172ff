package repository

import (
	"fmt"
	"math"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
)

const (
	queued = " FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND t.status = 'pending' AND t.waits_on IS NULL"
	// candidateColumns fill the part of a relative that says whose subtask it is.
	candidateColumns = "t.id, COALESCE(t.parent_task_id, 0) AS parent"
	// notForAgents is a condition on an assignment a.
	notForAgents = "a.assignee_type = 'human' OR a.assignee_type = 'ollama'"
)

// forOtherAgent gives the condition that an assignment a names an agent other than the one that asks, and than the one
// asked for. An assignee that is just its type's name means any agent, and an agent without a name may be any.
func (tx *Tx) forOtherAgent(filter domain.QueueFilter) (string, []any) {
	if filter.Agent == "" {
		return "0", nil
	}
	named := fmt.Sprintf(tx.dialect.equals, "a.assignee")
	return fmt.Sprintf("NOT (%s OR %s OR %s OR %s)", notForAgents, named, named, tx.dialect.namesItsType),
		[]any{foldName(filter.Agent), foldName(filter.Assignee)}
}

// offerable gives the conditions on a task t, apart from its status and its ancestors, for the queue to offer it.
func (tx *Tx) offerable(filter domain.QueueFilter) *conditions {
	where := &conditions{}
	reserved, names := tx.forOtherAgent(filter)
	if filter.Assignee == "" {
		reserved += " OR " + notForAgents
	}
	where.add("t.type <> 'human_task' AND NOT "+fmt.Sprintf(currentAssignment, reserved), names...)
	tx.addLabelAndAssignee(where, filter.Label, filter.Assignee)
	where.add(hasNoObstacle, tx.stamp(tx.Now()))
	return where
}

// FirstInQueue gives the id of the task that comes first among the ready ones and those in progress whose claim by
// another process has run out. It gives 0 if there is none.
func (tx *Tx) FirstInQueue(filter domain.QueueFilter, process string, except ...int64) (int64, error) {
	if err := tx.catchUp(); err != nil {
		return 0, err
	}
	where := tx.offerable(filter)
	if len(except) > 0 {
		where.add("t.id NOT IN (?)", except)
	}
	abandoned, err := tx.firstAbandoned(where, process)
	if err != nil {
		return 0, err
	}
	ready, err := tx.firstReady(where)
	switch {
	case err != nil:
		return 0, err
	case abandoned != 0 && ready != 0:
		return value[int64](tx, "SELECT t.id FROM tasks t WHERE t.id IN (?, ?) ORDER BY "+queueOrder, abandoned, ready)
	case abandoned != 0 || ready != 0:
		return max(abandoned, ready), nil
	}
	if freed, err := tx.freeStranded(); err != nil || !freed {
		return 0, err
	}
	return tx.firstReady(where)
}

// firstReady follows queueOrder along the index, so that it sorts nothing. The index puts tasks without a due date
// first, so each priority is read in three ranges.
func (tx *Tx) firstReady(where *conditions) (int64, error) {
	ranges := []string{
		hasDueDate + " ORDER BY t.due_date, t.id",
		"t.due_date IS NULL ORDER BY t.id",
		"t.due_date <= '1000-01-01' ORDER BY t.due_date, t.id",
	}
	for priority := int64(math.MinInt32); ; {
		next, err := selectOne[int64](tx, "SELECT t.priority"+queued+" AND t.priority > ? ORDER BY t.priority LIMIT 1",
			tx.project, priority)
		if err != nil || next == nil {
			return 0, err
		}
		priority = *next
		for _, due := range ranges {
			id, err := tx.firstNotHeldBack(
				"SELECT "+candidateColumns+queued+" AND t.priority = ? AND "+where.String()+" AND "+due,
				append([]any{tx.project, priority}, where.args...))
			if err != nil || id != 0 {
				return id, err
			}
		}
	}
}

func (tx *Tx) firstAbandoned(where *conditions, process string) (int64, error) {
	now := tx.Now().UnixMilli()
	// Nearly always there is none, and planning the query below costs several times this look.
	expired, err := value[bool](tx,
		"SELECT 1 FROM mcp_task_claims INDEXED BY mcp_claims_by_expiry WHERE project = ? AND expires_ms <= ? LIMIT 1",
		tx.project, now)
	if err != nil || !expired {
		return 0, err
	}
	return tx.firstNotHeldBack("SELECT "+candidateColumns+standingClaims+
		" AND c.expires_ms <= ? AND c.process <> ? AND "+where.String()+" ORDER BY "+queueOrder,
		append([]any{tx.project, now, process}, where.args...))
}

// firstNotHeldBack gives the first row that no ancestor holds back. That is nearly always the very first, so it reads
// ever larger pages.
func (tx *Tx) firstNotHeldBack(query string, args []any) (int64, error) {
	const growth = 16
	for limit, offset := 1, 0; ; limit, offset = limit*growth, offset+limit {
		candidates, err := selectAll[relative](tx, query+" LIMIT ? OFFSET ?",
			append(slices.Clip(args), limit, offset)...)
		if err != nil {
			return 0, err
		}
		last := len(candidates) < limit
		if candidates, err = tx.withoutHeldBack(candidates); err != nil {
			return 0, err
		}
		if len(candidates) > 0 {
			return candidates[0].ID, nil
		}
		if last {
			return 0, nil
		}
	}
}

// EmptyQueue holds samples of what keeps the queue empty.
type EmptyQueue struct {
	// Stuck tasks are failed or cancelled, and an open task depends on them or is their parent.
	Stuck []domain.Brief
	// InProgress tasks have a worker, and AwaitingPerson ones wait for a review or an answer.
	InProgress, AwaitingPerson []domain.Brief
	// NotForAgents and ForOtherAgents wait for no dependency, and are meant for someone else.
	NotForAgents, ForOtherAgents []domain.Brief
	Deferred                     []domain.DeferredTask
	// CancelledParents have open subtasks.
	CancelledParents []domain.Brief
	AnyPending       bool
}

// EmptyQueue takes at most limit tasks of each kind.
func (tx *Tx) EmptyQueue(filter domain.QueueFilter, limit int) (*EmptyQueue, error) {
	const (
		tasks           = " FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND "
		open            = "t.status IN ('pending', 'in_progress', 'failed') AND "
		waitsForNothing = "t.status = 'pending' AND t.waits_on IS NULL AND "
		isStuck         = `t.status IN ('failed', 'cancelled') AND (
			(SELECT 1 FROM mcp_task_dependencies d CROSS JOIN tasks w ON w.id = d.task_id
				WHERE d.depends_on_id = t.id AND w.status <> 'completed' AND w.status <> 'cancelled'
					LIMIT 1) IS NOT NULL
			OR t.status = 'failed'
				AND (SELECT 1 FROM tasks w WHERE w.id = t.parent_task_id AND w.status = 'pending') IS NOT NULL)`
	)
	found := &EmptyQueue{}
	forOthers, names := tx.forOtherAgent(filter)
	forOthers, notForAgent := fmt.Sprintf(currentAssignment, forOthers), fmt.Sprintf(currentAssignment, notForAgents)
	for _, sample := range []struct {
		into  *[]domain.Brief
		where string
		args  []any
	}{
		{&found.Stuck, isStuck, nil},
		{&found.InProgress, "t.status = 'in_progress' AND NOT " + awaitsPerson, nil},
		{&found.AwaitingPerson, open + awaitsPerson, nil},
		{&found.NotForAgents, waitsForNothing + "(t.type = 'human_task' OR " + notForAgent + ")", nil},
		{&found.ForOtherAgents, waitsForNothing + forOthers, names},
		{&found.CancelledParents, "t.status = 'cancelled' AND " + hasOpenSubtask, nil},
	} {
		var err error
		*sample.into, err = selectAll[domain.Brief](tx, "SELECT "+briefColumns+tasks+sample.where+" LIMIT ?",
			slices.Concat([]any{tx.project}, sample.args, []any{limit})...)
		if err != nil {
			return nil, err
		}
	}
	deferred, err := selectAll[taskRow](tx, "SELECT t.id, t.mcp_defer_until AS defer_until"+tasks+open+isDeferred+
		" ORDER BY t.mcp_defer_until, t.id LIMIT ?", tx.project, tx.stamp(tx.Now()), limit)
	if err != nil {
		return nil, err
	}
	found.Deferred = convert(deferred, func(r *taskRow) domain.DeferredTask {
		return domain.DeferredTask{ID: r.ID, Deferral: tx.deferralOf(r.DeferUntil)}
	})
	found.AnyPending, err = value[bool](tx, "SELECT 1"+tasks+"t.status = 'pending' LIMIT 1", tx.project)
	return found, err
}
