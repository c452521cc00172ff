package repository

import (
	"maps"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
)

// Finding the next task must not mean looking at every blocked one. So a task
// watches one of its unfinished dependencies, in waits_on, and the queue's index
// passes over all that watch something. The watched task is marked as awaited.
//
// Both columns are only hints, since other programs change tasks without knowing
// of them. A task that watches nothing is still checked before it is offered.
// Deleting a watched task clears waits_on through its foreign key, and one that
// was completed behind our back still has its mark, by which CatchUp finds it.
// One deleted with foreign keys off leaves no trace; FreeStranded searches for those.

// Rewatch gives each of these tasks an unfinished dependency to watch, and lists those that have none.
// It picks the newest, which is likely to finish last.
func (tx *Tx) Rewatch(ids []int64) (free []int64, err error) {
	type watch struct{ id, old, next int64 }
	watches, err := collectIn(tx, func(w *watch) []any { return []any{&w.id, &w.old, &w.next} },
		"SELECT t.id, COALESCE(t.waits_on, 0), COALESCE("+unfinishedDependency+", 0) FROM tasks t NOT INDEXED WHERE t.id IN (?)", ids)
	if err != nil {
		return nil, err
	}
	watchers := map[int64][]int64{}
	for _, watch := range watches {
		if watch.next == 0 {
			free = append(free, watch.id)
		}
		if watch.next != watch.old {
			watchers[watch.next] = append(watchers[watch.next], watch.id)
		}
	}
	watched := slices.Sorted(maps.Keys(watchers))
	for _, id := range watched {
		if err := tx.sendIn("UPDATE tasks NOT INDEXED SET waits_on = NULLIF(?, 0), "+keepUpdatedAt+" WHERE id IN (?)", watchers[id], id); err != nil {
			return nil, err
		}
	}
	watched = slices.DeleteFunc(watched, func(id int64) bool { return id == 0 })
	return free, tx.sendIn("UPDATE tasks NOT INDEXED SET awaited = 1, "+keepUpdatedAt+" WHERE awaited = 0 AND id IN (?)", watched)
}

func (tx *Tx) watchers(ids []int64) ([]int64, error) {
	return collectIn(tx, single[int64], "SELECT id FROM tasks INDEXED BY mcp_waits_on WHERE waits_on IN (?) AND waits_on IS NOT NULL", ids)
}

// RewatchDependents follows a task's move to or from completed. It lists the dependents that now wait for nothing.
func (tx *Tx) RewatchDependents(ids ...int64) (free []int64, err error) {
	links, err := tx.dependentsOf(ids)
	if err != nil {
		return nil, err
	}
	dependents := make([]int64, len(links))
	for i, link := range links {
		dependents[i] = link.Task
	}
	if free, err = tx.Rewatch(dependents); err != nil {
		return nil, err
	}
	return free, tx.sendIn("UPDATE tasks NOT INDEXED SET awaited = 0, "+keepUpdatedAt+" WHERE awaited = 1 AND status = 'completed' AND id IN (?)", ids)
}

// CatchUp frees the tasks whose watched dependency another program completed.
func (tx *Tx) CatchUp() error {
	completed, err := collect(tx, single[int64],
		"SELECT id FROM tasks INDEXED BY mcp_awaited WHERE awaited = 1 AND project = ? AND status = 'completed'", tx.project)
	if err == nil {
		_, err = tx.RewatchDependents(completed...)
	}
	return err
}

// FreeStranded frees the tasks that watch one that is gone, and reports whether there were any.
// It looks at every blocked task, so it is only for a queue that seems empty.
func (tx *Tx) FreeStranded() (bool, error) {
	stranded, err := collect(tx, single[int64], `SELECT t.id FROM tasks t INDEXED BY mcp_queue LEFT JOIN tasks p ON p.id = t.waits_on
		WHERE t.project = ? AND t.status = 'pending' AND t.waits_on IS NOT NULL AND p.id IS NULL`, tx.project)
	if err == nil {
		_, err = tx.Rewatch(stranded)
	}
	return len(stranded) > 0, err
}

// Unblocked gives the pending tasks that can start now that the freed ones wait for nothing:
// those and their descendants, unless another dependency still holds them.
func (tx *Tx) Unblocked(freed []int64) ([]domain.Brief, error) {
	level, err := tx.relatives(freed)
	if err == nil {
		level, err = tx.withoutBlockedAncestors(level)
	}
	unblocked := map[int64]bool{}
	for err == nil && len(level) > 0 {
		var ids []int64
		for _, task := range level {
			if !task.waiting && !unblocked[task.id] {
				unblocked[task.id], ids = true, append(ids, task.id)
			}
		}
		level, err = collectIn(tx, relativeFields,
			"SELECT "+relativeColumns+" FROM tasks t INDEXED BY mcp_subtasks WHERE t.parent_task_id IN (?) AND +t.project = ?", ids, tx.project)
	}
	if err != nil {
		return nil, err
	}
	return collectIn(tx, briefFields, "SELECT "+briefColumns+" FROM tasks t NOT INDEXED WHERE t.id IN (?) AND +t.status = 'pending' ORDER BY t.id",
		slices.Sorted(maps.Keys(unblocked)))
}
