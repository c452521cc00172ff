package repository

import (
	"cmp"
	"maps"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
)

// Related gives a page of the tasks that are linked to one, by id.
func (tx *Tx) Related(task *ClaimedTask, relation domain.Relation, page domain.Page) ([]domain.Brief, error) {
	const dependencies = "mcp_task_dependencies d CROSS JOIN tasks t ON "
	var from, order string
	switch {
	case relation == domain.Subtasks && task.Has.Subtasks:
		from, order = "tasks t INDEXED BY mcp_subtasks WHERE t.parent_task_id = ?", "t.id"
	case relation == domain.DependsOn && task.Has.DependsOn:
		from, order = dependencies+"t.id = d.depends_on_id WHERE d.task_id = ?", "d.depends_on_id"
	case relation == domain.Blocks && task.Has.Blocks:
		from, order = dependencies+"t.id = d.task_id WHERE d.depends_on_id = ?", "d.task_id"
	default:
		return []domain.Brief{}, nil
	}
	return selectAll[domain.Brief](tx,
		"SELECT "+briefColumns+" FROM "+from+" AND +t.project = ? ORDER BY "+order+" LIMIT ? OFFSET ?",
		task.ID, tx.project, page.Limit, page.Offset)
}

// OpenSubtasks gives the first subtasks that are neither completed nor cancelled.
func (tx *Tx) OpenSubtasks(task *ClaimedTask, limit int) ([]domain.Brief, error) {
	if !task.Has.Subtasks {
		return nil, nil
	}
	return selectAll[domain.Brief](tx, `SELECT s.id, COALESCE(s.title, '') AS title, s.status
		FROM tasks t CROSS JOIN tasks s INDEXED BY mcp_subtasks ON `+isOpenSubtask+" WHERE t.id = ? LIMIT ?",
		task.ID, limit)
}

// CountDependencies tells how many tasks one depends on.
func (tx *Tx) CountDependencies(id int64) (int, error) {
	return value[int](tx, "SELECT COUNT(*) FROM mcp_task_dependencies WHERE task_id = ?", id)
}

// These start the queries that give a domain.Link.
const (
	dependencyLinks = "SELECT d.task_id, d.depends_on_id FROM mcp_task_dependencies d"
	parentLinks     = "SELECT id AS task_id, parent_task_id AS depends_on_id, 1 AS is_parent FROM tasks"
)

// DependenciesOf gives the links from these tasks to what they depend on.
func (tx *Tx) DependenciesOf(ids []int64) ([]domain.Link, error) {
	return selectIn[domain.Link](tx, dependencyLinks+" WHERE task_id IN (?) ORDER BY task_id, depends_on_id", ids)
}

func (tx *Tx) dependentsOf(ids []int64) ([]domain.Link, error) {
	return selectIn[domain.Link](tx, dependencyLinks+" WHERE depends_on_id IN (?) ORDER BY depends_on_id, task_id", ids)
}

func (tx *Tx) parentsOf(ids []int64) ([]domain.Link, error) {
	return selectIn[domain.Link](tx,
		parentLinks+" WHERE id IN (?) AND +project = ? AND +parent_task_id IS NOT NULL", ids, tx.project)
}

func (tx *Tx) subtasksOf(ids []int64) ([]domain.Link, error) {
	return selectIn[domain.Link](tx,
		parentLinks+" INDEXED BY mcp_subtasks WHERE parent_task_id IN (?) AND +project = ?", ids, tx.project)
}

// Links gives every dependency and parent link of the project, in order.
func (tx *Tx) Links() (links []domain.Link, _ error) {
	for _, kind := range []struct {
		source, on string
		parent     bool
	}{
		{"mcp_task_dependencies d CROSS JOIN tasks t ON t.id = d.task_id WHERE", "d.depends_on_id", false},
		{"tasks t INDEXED BY mcp_subtasks WHERE t.parent_task_id > 0 AND", "t.parent_task_id", true},
	} {
		found, err := tx.numbers(kind.source+" +t.project = ?", []string{"t.id", kind.on}, tx.project)
		if err != nil {
			return nil, err
		}
		for i, id := range found[0] {
			links = append(links, domain.Link{Task: id, On: found[1][i], Parent: kind.parent})
		}
	}
	slices.SortFunc(links, func(a, b domain.Link) int { return cmp.Or(int(a.Task-b.Task), int(a.On-b.On)) })
	return links, nil
}

// walkLevels is how far a walk goes a level at a time. Beyond that, reading
// every link at once is cheaper than a round trip for each level.
const walkLevels = 16

// LinksAround gives at least every link that could form a cycle with the given, stored ones.
// It follows what waits for them, which is little for the new end of a chain.
// A recursive query would not do: MariaDB ends one silently after 1,000 levels.
func (tx *Tx) LinksAround(links []domain.Link) ([]domain.Link, error) {
	seen, found := map[domain.Event]bool{}, map[domain.Link]bool{}
	var around []domain.Link
	var starts, finishes []int64
	reach := func(event domain.Event) {
		if finish := (domain.Event{Task: event.Task, Finish: true}); !seen[finish] {
			seen[finish], finishes = true, append(finishes, event.Task)
		}
		if !seen[event] {
			seen[event], starts = true, append(starts, event.Task)
		}
	}
	for level := 0; level <= walkLevels; level++ {
		for _, link := range links {
			if !found[link] {
				found[link], around = true, append(around, link)
			}
			for _, edge := range link.Edges() {
				if level == 0 || seen[edge.From] {
					reach(edge.To)
				}
			}
		}
		if len(starts)+len(finishes) == 0 {
			return around, nil
		}
		var err error
		if links, err = tx.linksWaitingFor(starts, finishes); err != nil {
			return nil, err
		}
		starts, finishes = nil, nil
	}
	return tx.Links()
}

func (tx *Tx) linksWaitingFor(starts, finishes []int64) ([]domain.Link, error) {
	subtasks, err := tx.subtasksOf(starts)
	if err != nil {
		return nil, err
	}
	dependents, err := tx.dependentsOf(finishes)
	if err != nil {
		return nil, err
	}
	parents, err := tx.parentsOf(finishes)
	return slices.Concat(subtasks, dependents, parents), err
}

// AddDependencies stores links that do not exist yet.
func (tx *Tx) AddDependencies(links []domain.Link) error {
	waiting := map[int64]bool{}
	for _, link := range links {
		waiting[link.Task] = true
		err := tx.send("INSERT INTO mcp_task_dependencies (task_id, depends_on_id) VALUES (?, ?)", link.Task, link.On)
		if err != nil {
			return err
		}
	}
	_, err := tx.Rewatch(slices.Sorted(maps.Keys(waiting)))
	return err
}

// RemoveDependencies drops a task's links to the given tasks.
func (tx *Tx) RemoveDependencies(id int64, on []int64) error {
	if len(on) == 0 {
		return nil
	}
	err := sendIn(tx, "DELETE FROM mcp_task_dependencies WHERE task_id = ? AND depends_on_id IN (?)", on, id)
	if err != nil {
		return err
	}
	_, err = tx.Rewatch([]int64{id})
	return err
}
