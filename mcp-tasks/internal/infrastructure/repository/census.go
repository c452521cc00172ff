package repository

import (
	"maps"
	"slices"

	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
)

// Applying the rule of ready.go to every task of a large project is slow. For nearly all pending tasks the hint
// waits_on tells the truth: those that watch a dependency are blocked, and the others are ready. A census applies the
// rule only to those for which the hint may be wrong, each kind of which an index finds.

// mayBeParked is the condition of the index mcp_parked, word for word, as SQLite needs it.
// Its shape lets MariaDB read three ranges.
const mayBeParked = `(t.mcp_awaiting_review = 1 OR t.mcp_awaiting_review = 0 AND (
	t.mcp_awaiting_answer = 1 OR t.mcp_awaiting_answer = 0 AND t.mcp_defer_until IS NOT NULL))`

// census corrects what waits_on says of a project's pending tasks.
type census struct {
	// heldBack tasks watch nothing, and yet are not ready. Freed ones watch something, and yet are ready.
	heldBack, freed map[int64]bool
	// extraBlocked is how many more tasks are blocked than watch a dependency. It may be negative.
	extraBlocked int
}

// examined is a task to which the rule was applied, but for its ancestors.
type examined struct {
	relative
	Pending  bool `db:"pending"`
	Watching bool `db:"watching"`
	Free     bool `db:"free"`
}

const hintColumns = "COALESCE(t.status, '') = 'pending' AS pending, t.waits_on IS NOT NULL AS watching"

// examine applies the rule to the project's tasks t that a FROM and WHERE clause gives.
func (tx *Tx) examine(into map[int64]examined, source string, args ...any) error {
	now := tx.stamp(tx.Now())
	tasks, err := selectAll[examined](tx,
		"SELECT "+relativeColumns+", "+hintColumns+", "+hasNoObstacle+" AS free"+source+" AND +t.project = ?",
		slices.Concat([]any{now, now}, args, []any{tx.project})...)
	for _, task := range tasks {
		into[task.ID] = task
	}
	return err
}

func (tx *Tx) takeCensus() (*census, error) {
	tasks := map[int64]examined{}
	if err := tx.examine(tasks, parentTasks); err != nil {
		return nil, err
	}
	parents := make(family, len(tasks))
	for id, task := range tasks {
		parents[id] = task.relative
	}
	holdingBack, blocking := parents.holdingBack(), parents.blocked()
	suspects, err := tx.suspects()
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(suspects, foreign.ListChunk) {
		if err := tx.examine(tasks, " FROM tasks t NOT INDEXED WHERE t.id IN (?)", chunk); err != nil {
			return nil, err
		}
	}
	// Any other subtask of these is not ready for that reason alone, so it needs no examination.
	subtasks, err := selectIn[examined](tx, "SELECT "+candidateColumns+`, 1 AS pending
		FROM tasks t INDEXED BY mcp_subtasks
		WHERE t.parent_task_id IN (?) AND +t.project = ? AND +t.status = 'pending' AND +t.waits_on IS NULL`,
		slices.Sorted(maps.Keys(holdingBack)), tx.project)
	for _, task := range subtasks {
		if _, known := tasks[task.ID]; !known {
			tasks[task.ID] = task
		}
	}
	found := &census{heldBack: map[int64]bool{}, freed: map[int64]bool{}}
	for _, task := range tasks {
		if task.Pending {
			found.count(task, task.Free && !holdingBack[task.Parent], task.Waiting || blocking[task.Parent])
		}
	}
	return found, err
}

func (c *census) count(task examined, ready, blocked bool) {
	if task.Watching && ready {
		c.freed[task.ID] = true
	} else if !task.Watching && !ready {
		c.heldBack[task.ID] = true
	}
	if task.Watching && !blocked {
		c.extraBlocked--
	} else if !task.Watching && blocked {
		c.extraBlocked++
	}
}

// suspects gives the tasks that may be parked, or whose hint another program has made wrong.
func (tx *Tx) suspects() ([]int64, error) {
	suspects, err := selectAll[int64](tx, "SELECT t.id FROM tasks t INDEXED BY mcp_parked WHERE "+mayBeParked+
		" AND +t.project = ? AND +t.status = 'pending'", tx.project)
	if err != nil {
		return nil, err
	}
	for _, find := range []func() ([]int64, error){tx.watchingCompleted, tx.stranded, tx.waitingUnnoticed} {
		more, err := find()
		if err != nil {
			return nil, err
		}
		suspects = append(suspects, more...)
	}
	return suspects, nil
}

func (tx *Tx) watchingCompleted() ([]int64, error) {
	completed, err := tx.completedUnnoticed()
	if err != nil {
		return nil, err
	}
	return tx.watchers(completed)
}

// waitingUnnoticed gives the pending tasks that watch nothing and have an unfinished dependency, as after another
// program reopened one. The search starts from the links or from the tasks, whichever is less work.
func (tx *Tx) waitingUnnoticed() ([]int64, error) {
	links, err := value[int](tx, "SELECT COUNT(*) FROM mcp_task_dependencies")
	if err != nil || links == 0 {
		return nil, err
	}
	manyTasks, err := value[bool](tx, "SELECT 1"+queued+" LIMIT 1 OFFSET ?", tx.project, 2*links)
	if err != nil {
		return nil, err
	}
	source := "tasks t INDEXED BY mcp_queue CROSS JOIN mcp_task_dependencies d NOT INDEXED ON d.task_id = t.id"
	if manyTasks {
		source = "mcp_task_dependencies d CROSS JOIN tasks t NOT INDEXED ON t.id = d.task_id"
	}
	return selectAll[int64](tx, "SELECT t.id FROM "+source+` CROSS JOIN tasks p NOT INDEXED ON p.id = d.depends_on_id
		WHERE t.project = ? AND t.status = 'pending' AND t.waits_on IS NULL AND COALESCE(p.status, '') <> 'completed'`,
		tx.project)
}

// readiness gives the condition that a task t of the project is ready. It is never NULL.
func (tx *Tx) readiness() (*conditions, error) {
	c, err := tx.takeCensus()
	if err != nil {
		return nil, err
	}
	ready := &conditions{}
	ready.add("t.status IS NOT NULL AND t.status = 'pending'")
	// A condition that is not needed would cost a look-up for each task, or the use of the index.
	if len(c.freed) > 0 {
		ready.add("(t.waits_on IS NULL OR +t.id IN (?))", slices.Collect(maps.Keys(c.freed)))
	} else {
		ready.add("t.waits_on IS NULL")
	}
	if len(c.heldBack) > 0 {
		ready.add("+t.id NOT IN (?)", slices.Collect(maps.Keys(c.heldBack)))
	}
	return ready, nil
}
