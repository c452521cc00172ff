package repository

import (
	"maps"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// relative is a task as its descendants see it.
type relative struct {
	id, parent int64
	// waiting is set if it has an unfinished dependency of its own.
	waiting bool
}

// family holds tasks and all their ancestors, by id.
type family map[int64]relative

const relativeColumns = "t.id, COALESCE(t.parent_task_id, 0), " + unfinishedDependency + " IS NOT NULL"

func relativeFields(r *relative) []any { return []any{&r.id, &r.parent, &r.waiting} }

func (tx *Tx) relatives(ids []int64) ([]relative, error) {
	return collectIn(tx, relativeFields, "SELECT "+relativeColumns+" FROM tasks t NOT INDEXED WHERE t.id IN (?) AND t.project = ?", ids, tx.project)
}

// ancestry gives these tasks and their ancestors.
func (tx *Tx) ancestry(ids []int64) (family, error) {
	found := family{}
	read := tx.relatives
	for level := 0; len(ids) > 0; level++ {
		if level == walkLevels {
			all, err := tx.allParents()
			if err != nil {
				return nil, err
			}
			read = all.pick
		}
		relatives, err := read(ids)
		if err != nil {
			return nil, err
		}
		parents := map[int64]bool{}
		for _, relative := range relatives {
			found[relative.id], parents[relative.parent] = relative, true
		}
		// Another program may have tied parents into a ring.
		ids = slices.DeleteFunc(slices.Sorted(maps.Keys(parents)), func(id int64) bool { return id == 0 || found[id].id != 0 })
	}
	return found, nil
}

func (f family) pick(ids []int64) ([]relative, error) {
	var picked []relative
	for _, id := range ids {
		if relative, ok := f[id]; ok {
			picked = append(picked, relative)
		}
	}
	return picked, nil
}

// allParents gives every task of the project that has subtasks.
func (tx *Tx) allParents() (family, error) {
	relatives, err := collect(tx, relativeFields, "SELECT "+relativeColumns+`
		FROM (SELECT DISTINCT parent_task_id FROM tasks INDEXED BY mcp_subtasks WHERE parent_task_id > 0) parents
		CROSS JOIN tasks t ON t.id = parents.parent_task_id WHERE +t.project = ?`, tx.project)
	all := make(family, len(relatives))
	for _, relative := range relatives {
		all[relative.id] = relative
	}
	return all, err
}

// blocked gives the members that wait for a dependency of their own or of an ancestor.
func (f family) blocked() map[int64]bool {
	children, blocked := map[int64][]int64{}, map[int64]bool{}
	var next []int64
	for id, relative := range f {
		children[relative.parent] = append(children[relative.parent], id)
		if relative.waiting {
			next = append(next, id)
		}
	}
	for i := 0; i < len(next); i++ {
		if id := next[i]; !blocked[id] {
			blocked[id], next = true, append(next, children[id]...)
		}
	}
	return blocked
}

// blockedParents lists the project's tasks whose subtasks are blocked through them.
// The list starts with 0, which is no task, because SQL has no empty list.
func (tx *Tx) blockedParents() ([]int64, error) {
	all, err := tx.allParents()
	return slices.AppendSeq([]int64{0}, maps.Keys(all.blocked())), err
}

// withoutBlockedAncestors drops the tasks that are blocked through an ancestor, and keeps the order.
func (tx *Tx) withoutBlockedAncestors(tasks []relative) ([]relative, error) {
	parents := map[int64]bool{}
	for _, task := range tasks {
		parents[task.parent] = true
	}
	delete(parents, 0)
	ancestors, err := tx.ancestry(slices.Sorted(maps.Keys(parents)))
	blocked := ancestors.blocked()
	return slices.DeleteFunc(tasks, func(task relative) bool { return blocked[task.parent] }), err
}

// Blockers gives the first unfinished dependencies of a task: its own, then those of its ancestors.
func (tx *Tx) Blockers(task *contracts.Task, limit int) ([]domain.Blocker, error) {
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
		for at, via := relatives[id], int64(0); !seen[at.id] && len(blockers) < limit; at, via = relatives[at.parent], at.parent {
			if seen[at.id] = true; at.waiting && unfinished[at.id] == nil {
				unfinished[at.id], err = collect(tx, briefFields, "SELECT "+briefColumns+` FROM mcp_task_dependencies d CROSS JOIN tasks t ON t.id = d.depends_on_id
					WHERE d.task_id = ? AND COALESCE(t.status, '') <> 'completed' ORDER BY d.depends_on_id LIMIT ?`, at.id, limit)
				if err != nil {
					return nil, err
				}
			}
			for _, dependency := range unfinished[at.id] {
				blockers = append(blockers, domain.Blocker{Brief: dependency, Via: via})
			}
		}
		found[id] = blockers[:min(limit, len(blockers))]
	}
	return found, nil
}
