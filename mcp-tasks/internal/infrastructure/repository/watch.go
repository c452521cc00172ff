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
// was completed behind our back still has its mark, by which catchUp finds it.
// One deleted with foreign keys off leaves no trace; freeStranded searches for those.

// Rewatch gives each of these tasks an unfinished dependency to watch, and lists those that have none.
// It picks the newest, which is likely to finish last.
func (tx *Tx) Rewatch(ids []int64) (free []int64, err error) {
	watches, err := selectIn[struct {
		ID   int64
		Old  int64 `db:"watched"`
		Next int64 `db:"to_watch"`
	}](tx, "SELECT t.id, COALESCE(t.waits_on, 0) AS watched, COALESCE("+unfinishedDependency+`, 0) AS to_watch
		FROM tasks t NOT INDEXED WHERE t.id IN (?)`, ids)
	if err != nil {
		return nil, err
	}
	watchers := map[int64][]int64{}
	for _, watch := range watches {
		if watch.Next == 0 {
			free = append(free, watch.ID)
		}
		if watch.Next != watch.Old {
			watchers[watch.Next] = append(watchers[watch.Next], watch.ID)
		}
	}
	watched := slices.Sorted(maps.Keys(watchers))
	for _, id := range watched {
		if err := sendIn(tx, setWithoutEdit+"waits_on = NULLIF(?, 0) WHERE id IN (?)", watchers[id], id); err != nil {
			return nil, err
		}
	}
	watched = slices.DeleteFunc(watched, func(id int64) bool { return id == 0 })
	return free, sendIn(tx, setWithoutEdit+"awaited = 1 WHERE awaited = 0 AND id IN (?)", watched)
}

func (tx *Tx) watchers(ids []int64) ([]int64, error) {
	return selectIn[int64](tx,
		"SELECT id FROM tasks INDEXED BY mcp_waits_on WHERE waits_on IN (?) AND waits_on IS NOT NULL", ids)
}

// RewatchDependents follows a task's move to or from completed. It lists the dependents that now wait for nothing.
func (tx *Tx) RewatchDependents(ids ...int64) (free []int64, err error) {
	links, err := tx.dependentsOf(ids)
	if err != nil {
		return nil, err
	}
	if free, err = tx.Rewatch(convert(links, func(link *domain.Link) int64 { return link.Task })); err != nil {
		return nil, err
	}
	return free, sendIn(tx, setWithoutEdit+"awaited = 0 WHERE awaited = 1 AND status = 'completed' AND id IN (?)", ids)
}

// completedUnnoticed gives the awaited tasks that another program has completed.
func (tx *Tx) completedUnnoticed() ([]int64, error) {
	return selectAll[int64](tx,
		"SELECT id FROM tasks INDEXED BY mcp_awaited WHERE awaited = 1 AND project = ? AND status = 'completed'",
		tx.project)
}

// catchUp frees the tasks that watch one of those.
func (tx *Tx) catchUp() error {
	completed, err := tx.completedUnnoticed()
	if err == nil {
		_, err = tx.RewatchDependents(completed...)
	}
	return err
}

// Whatever is watched has the mark, so two small indexes tell what is gone, without a look at any row.
const (
	watchingTasks = " FROM tasks INDEXED BY mcp_waits_on WHERE waits_on > 0"
	awaitedIDs    = "SELECT id FROM tasks INDEXED BY mcp_awaited WHERE awaited = 1"
)

// stranded gives the tasks that watch one that is gone. It looks at every blocked task.
func (tx *Tx) stranded() ([]int64, error) {
	if tx.dialect.watchedButGone == "" {
		return nil, nil
	}
	gone, err := selectAll[int64](tx, tx.dialect.watchedButGone)
	if err != nil {
		return nil, err
	}
	return selectIn[int64](tx, "SELECT id FROM tasks INDEXED BY mcp_waits_on WHERE waits_on IN (?) AND +project = ?",
		gone, tx.project)
}

// hintsAreSound reports whether every task that watches another really waits for it.
func (tx *Tx) hintsAreSound() (bool, error) {
	completed, err := tx.completedUnnoticed()
	if err != nil || len(completed) > 0 {
		return false, err
	}
	stranded, err := tx.stranded()
	return len(stranded) == 0, err
}

// freeStranded frees the stranded tasks, and reports whether there were any. It is for a queue that seems empty.
func (tx *Tx) freeStranded() (bool, error) {
	ids, err := tx.stranded()
	if err == nil {
		_, err = tx.Rewatch(ids)
	}
	return len(ids) > 0, err
}

// Unblocked gives the pending tasks that can start now that the freed ones wait for nothing:
// those and their descendants, unless something else holds them back.
func (tx *Tx) Unblocked(freed []int64) ([]domain.Brief, error) {
	level, err := tx.relatives(freed)
	if err != nil {
		return nil, err
	}
	if level, err = tx.withoutHeldBack(level); err != nil {
		return nil, err
	}
	unblocked := map[int64]bool{}
	for len(level) > 0 {
		var ids []int64
		for _, task := range level {
			if !task.holdsBack() && !unblocked[task.ID] {
				unblocked[task.ID], ids = true, append(ids, task.ID)
			}
		}
		const subtasks = " FROM tasks t INDEXED BY mcp_subtasks WHERE t.parent_task_id IN (?) AND +t.project = ?"
		if level, err = tx.selectRelatives(subtasks, ids); err != nil {
			return nil, err
		}
	}
	return selectIn[domain.Brief](tx, "SELECT "+briefColumns+" FROM tasks t NOT INDEXED WHERE t.id IN (?)"+
		" AND +t.status = 'pending' AND NOT "+awaitsPerson+" ORDER BY t.id", slices.Sorted(maps.Keys(unblocked)))
}
