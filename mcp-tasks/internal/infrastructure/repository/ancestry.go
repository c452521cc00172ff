package repository

import (
	"maps"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
)

// relative is a task as its descendants see it.
type relative struct {
	ID     int64
	Parent int64
	// Waiting is set if it has an unfinished dependency of its own, and Parked if it is cancelled or deferred.
	Waiting bool
	Parked  bool
}

func (r relative) holdsBack() bool { return r.Waiting || r.Parked }

// family holds tasks and all their ancestors, by id.
type family map[int64]relative

// relativeColumns takes the present time.
const relativeColumns = candidateColumns + ", " +
	unfinishedDependency + " IS NOT NULL AS waiting, " + parksSubtasks + " AS parked"

// selectRelatives reads the tasks t that a FROM clause gives for a list of ids and the project.
func (tx *Tx) selectRelatives(from string, ids []int64) ([]relative, error) {
	var relatives []relative
	for chunk := range slices.Chunk(ids, foreign.ListChunk) {
		part, err := selectAll[relative](tx, "SELECT "+relativeColumns+from, tx.stamp(tx.Now()), chunk, tx.project)
		if err != nil {
			return nil, err
		}
		relatives = append(relatives, part...)
	}
	return relatives, nil
}

func (tx *Tx) relatives(ids []int64) ([]relative, error) {
	return tx.selectRelatives(" FROM tasks t NOT INDEXED WHERE t.id IN (?) AND t.project = ?", ids)
}

// ancestry gives at least these tasks and their ancestors.
func (tx *Tx) ancestry(ids []int64) (family, error) {
	found := family{}
	for level := 0; len(ids) > 0 && level <= walkLevels; level++ {
		read := tx.relatives
		if level == walkLevels {
			read = func([]int64) ([]relative, error) { return tx.allParents() }
		}
		relatives, err := read(ids)
		if err != nil {
			return nil, err
		}
		for _, relative := range relatives {
			found[relative.ID] = relative
		}
		// Another program may have tied parents into a ring.
		ids = slices.DeleteFunc(parentIDs(relatives), func(id int64) bool { return found[id].ID != 0 })
	}
	return found, nil
}

func parentIDs(tasks []relative) []int64 {
	parents := map[int64]bool{}
	for _, task := range tasks {
		parents[task.Parent] = true
	}
	delete(parents, 0)
	return slices.Sorted(maps.Keys(parents))
}

// allParents gives every task of the project that has subtasks.
func (tx *Tx) allParents() ([]relative, error) {
	return selectAll[relative](tx, "SELECT "+relativeColumns+`
		FROM (SELECT DISTINCT parent_task_id FROM tasks INDEXED BY mcp_subtasks WHERE parent_task_id > 0) parents
		CROSS JOIN tasks t WHERE t.id = parents.parent_task_id AND +t.project = ?`,
		tx.stamp(tx.Now()), tx.project)
}

// holdingBack gives the members whose subtasks are not ready: they or an ancestor wait, or are cancelled or deferred.
func (f family) holdingBack() map[int64]bool {
	children, found := map[int64][]int64{}, map[int64]bool{}
	var next []int64
	for id, relative := range f {
		children[relative.Parent] = append(children[relative.Parent], id)
		if relative.holdsBack() {
			next = append(next, id)
		}
	}
	for i := 0; i < len(next); i++ {
		if id := next[i]; !found[id] {
			found[id], next = true, append(next, children[id]...)
		}
	}
	return found
}

// withoutHeldBack drops the tasks that an ancestor holds back, and keeps the order.
func (tx *Tx) withoutHeldBack(tasks []relative) ([]relative, error) {
	ancestors, err := tx.ancestry(parentIDs(tasks))
	holdingBack := ancestors.holdingBack()
	return slices.DeleteFunc(tasks, func(task relative) bool { return holdingBack[task.Parent] }), err
}

// Blockers gives the first unfinished dependencies of a task: its own, then those of its ancestors.
func (tx *Tx) Blockers(task *ClaimedTask, limit int) ([]domain.Blocker, error) {
	if !task.Has.DependsOn && task.ParentTaskID == nil {
		return []domain.Blocker{}, nil
	}
	blockers, err := tx.BlockersOfEach([]int64{task.ID}, limit)
	return blockers[task.ID], err
}

// BlockersOfEach is Blockers for many tasks, whose common ancestors it reads once.
func (tx *Tx) BlockersOfEach(ids []int64, limit int) (map[int64][]domain.Blocker, error) {
	relatives, err := tx.ancestry(ids)
	if err != nil {
		return nil, err
	}
	unfinished, found := map[int64][]domain.Brief{}, map[int64][]domain.Blocker{}
	for _, id := range ids {
		blockers, seen := []domain.Blocker{}, map[int64]bool{0: true}
		at, via := relatives[id], int64(0)
		for ; !seen[at.ID] && len(blockers) < limit; at, via = relatives[at.Parent], at.Parent {
			seen[at.ID] = true
			if at.Waiting && unfinished[at.ID] == nil {
				if unfinished[at.ID], err = tx.unfinishedDependencies(at.ID, limit); err != nil {
					return nil, err
				}
			}
			for _, dependency := range unfinished[at.ID] {
				blockers = append(blockers, domain.Blocker{Brief: dependency, Via: via})
			}
		}
		found[id] = blockers[:min(limit, len(blockers))]
	}
	return found, nil
}

func (tx *Tx) unfinishedDependencies(id int64, limit int) ([]domain.Brief, error) {
	return selectAll[domain.Brief](tx, "SELECT "+briefColumns+`
		FROM mcp_task_dependencies d CROSS JOIN tasks t ON t.id = d.depends_on_id
		WHERE d.task_id = ? AND COALESCE(t.status, '') <> 'completed' ORDER BY d.depends_on_id LIMIT ?`, id, limit)
}
