package repository

import (
	"cmp"
	"database/sql"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Applying the rule of ready.go to every task in SQL costs several look-ups for each. A census reads a few narrow
// indexes instead, and applies the rule in memory. It is right whatever other programs did.

// mayBeParked is the condition of the index mcp_parked, word for word, as SQLite needs it.
// Its shape lets MariaDB read three ranges.
const mayBeParked = `(t.mcp_awaiting_review = 1 OR t.mcp_awaiting_review = 0 AND (
	t.mcp_awaiting_answer = 1 OR t.mcp_awaiting_answer = 0 AND t.mcp_defer_until IS NOT NULL))`

// census tells how a project's pending tasks stand.
type census struct {
	// ready is sorted.
	ready []int64
	// unblocked counts those that wait for no dependency, ready or not.
	unblocked int
}

// filter gives those of the tasks that are ready, those that are not, or all if ready is nil.
func (c *census) filter(ids []int64, ready *bool) []int64 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool {
		_, isReady := slices.BinarySearch(c.ready, id)
		return ready != nil && isReady != *ready
	})
}

// trait is a set of facts about a task.
type trait uint8

const (
	unfinished trait = 1 << iota
	pending
	// open tasks keep their parent from being ready.
	open
	// waiting tasks have an unfinished dependency. Subtasks inherit this trait and the next.
	waiting
	// parking tasks are cancelled or deferred.
	parking
	// hindered tasks have an open subtask, or wait for a person.
	hindered
	// ancestor marks the ancestors of unfinished tasks.
	ancestor
)

// node is a task as a census sees it.
type node struct {
	traits trait
	parent int64
}

// nodes holds one for every id. Ids are mostly consecutive, so blocks of them are several times as quick as a map.
type nodes struct {
	blocks map[int64]*[blockSize]node
	// latest is the block that was used last, and start the first id in it.
	latest *[blockSize]node
	start  int64
	// partial is set if unfinished tasks that watch another, or are not pending, were not marked.
	partial bool
}

const blockSize = 64

func (all *nodes) at(id int64) *node {
	if start := id &^ (blockSize - 1); start != all.start || all.latest == nil {
		if all.start, all.latest = start, all.blocks[start]; all.latest == nil {
			all.latest = new([blockSize]node)
			all.blocks[start] = all.latest
		}
	}
	return &all.latest[id-all.start]
}

func (tx *Tx) takeCensus() (*census, error) {
	all := &nodes{blocks: map[int64]*[blockSize]node{}}
	ids, ancestors, err := tx.findTasks(all)
	if err != nil || len(ids) == 0 {
		return &census{}, err
	}
	// The ancestors come twice, for parents that another program has tied into a ring.
	topDown := slices.Concat(ancestors, ancestors, ids)
	err = cmp.Or(tx.findWaiting(all, topDown[len(ancestors):]), tx.findParked(all))
	for _, id := range topDown {
		if task := all.at(id); task.parent != 0 {
			task.traits |= all.at(task.parent).traits & (waiting | parking)
		}
	}
	found := &census{ready: make([]int64, 0, len(ids))}
	for _, id := range ids {
		if traits := all.at(id).traits; traits&(pending|waiting) == pending {
			if found.unblocked++; traits&(parking|hindered) == 0 {
				found.ready = append(found.ready, id)
			}
		}
	}
	slices.Sort(found.ready)
	return found, err
}

// findTasks gives the tasks that the census must look at, and their ancestors. Where no task has a parent, only the
// pending ones that watch nothing can be ready. Otherwise any unfinished task may hold another back.
func (tx *Tx) findTasks(all *nodes) (ids, ancestors []int64, _ error) {
	parents, err := tx.numbers("tasks INDEXED BY mcp_subtasks WHERE parent_task_id > 0",
		[]string{"id", "parent_task_id"})
	if err == nil && len(parents[0]) == 0 {
		all.partial, err = tx.hintsAreSound()
	}
	if err != nil {
		return nil, nil, err
	}
	if all.partial {
		ids, err = tx.mark(all, unfinished|pending, "status = 'pending' AND waits_on IS NULL")
		return ids, nil, err
	}
	ids, err = tx.findUnfinished(all)
	return ids, all.link(parents[0], parents[1], ids), err
}

// mark gives traits to the project's tasks that meet a condition on the queue's index, and lists them.
func (tx *Tx) mark(all *nodes, traits trait, condition string, args ...any) ([]int64, error) {
	found, err := tx.numbers("tasks INDEXED BY mcp_queue WHERE "+condition+" AND project = ?", []string{"id"},
		append(args, tx.project)...)
	for _, id := range found[0] {
		all.at(id).traits = traits
	}
	return found[0], err
}

// findUnfinished marks the tasks that are not completed, and lists them.
func (tx *Tx) findUnfinished(all *nodes) (ids []int64, _ error) {
	statuses, err := selectAll[sql.NullString](tx, tx.dialect.statuses, tx.project)
	for _, status := range statuses {
		var found []int64
		switch name := contracts.TaskStatus(status.String); {
		case err != nil || name == contracts.TaskCompleted:
		case !status.Valid:
			found, err = tx.mark(all, unfinished, "status IS NULL")
		default:
			found, err = tx.mark(all, unfinished|cmp.Or(traitsOfStatus[name], open), "status = ?", status.String)
		}
		ids = append(ids, found...)
	}
	return ids, err
}

var traitsOfStatus = map[contracts.TaskStatus]trait{
	contracts.TaskPending: pending | open, contracts.TaskCancelled: parking,
}

// link gives subtasks their parents. It lists the ancestors of some tasks, each after its own parent.
func (all *nodes) link(subtasks, parents, tasks []int64) (ancestors []int64) {
	for i, id := range subtasks {
		subtask := all.at(id)
		if subtask.parent = parents[i]; subtask.traits&open != 0 {
			all.at(subtask.parent).traits |= hindered
		}
	}
	for _, id := range tasks {
		known := len(ancestors)
		for id = all.at(id).parent; id != 0 && all.at(id).traits&ancestor == 0; id = all.at(id).parent {
			all.at(id).traits |= ancestor
			ancestors = append(ancestors, id)
		}
		slices.Reverse(ancestors[known:])
	}
	return ancestors
}

// findWaiting marks those of the tasks that have an unfinished dependency.
func (tx *Tx) findWaiting(all *nodes, ids []int64) error {
	links, err := tx.linksFrom(all, ids)
	if err == nil && all.partial {
		var targets []int64
		targets, err = selectIn[int64](tx,
			"SELECT id FROM tasks NOT INDEXED WHERE id IN (?) AND COALESCE(status, '') <> 'completed'",
			convert(links, func(link *domain.Link) int64 { return link.On }))
		for _, id := range targets {
			all.at(id).traits |= unfinished
		}
	}
	for _, link := range links {
		if all.at(link.On).traits&unfinished != 0 {
			all.at(link.Task).traits |= waiting
		}
	}
	return err
}

// linksFrom gives the dependencies of the marked tasks that have these ids. It reads those of the whole range of
// ids, unless the tasks are so few of it that a look-up for each is quicker.
func (tx *Tx) linksFrom(all *nodes, ids []int64) (links []domain.Link, _ error) {
	const rowsPerLookUp = 8
	first, last := slices.Min(ids), slices.Max(ids)
	if last-first > rowsPerLookUp*int64(len(ids)) {
		return tx.DependenciesOf(ids)
	}
	found, err := tx.numbers("mcp_task_dependencies NOT INDEXED WHERE task_id BETWEEN ? AND ?",
		[]string{"task_id", "depends_on_id"}, first, last)
	for i := 0; err == nil && i < len(found[0]); i++ {
		if all.at(found[0][i]).traits != 0 {
			links = append(links, domain.Link{Task: found[0][i], On: found[1][i]})
		}
	}
	return links, err
}

// findParked marks the tasks that are deferred, or wait for a person.
func (tx *Tx) findParked(all *nodes) error {
	tasks, err := selectAll[struct {
		ID               int64
		Deferred, Awaits bool
	}](tx, "SELECT t.id, "+isDeferred+" AS deferred, "+awaitsPerson+` AS awaits
		FROM tasks t INDEXED BY mcp_parked WHERE `+mayBeParked+" AND +t.project = ?", tx.stamp(tx.Now()), tx.project)
	for _, task := range tasks {
		if task.Deferred {
			all.at(task.ID).traits |= parking
		} else if task.Awaits {
			all.at(task.ID).traits |= hindered
		}
	}
	return err
}
