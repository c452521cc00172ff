package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// modelTask and model restate the rules as plainly as possible, with no thought of speed.
type modelTask struct {
	status                     string
	parent, priority           int
	dueDay                     int // 0 for none
	dependencies               map[int]bool
	human, hasResult, deferred bool
	holder                     *testkit.Client
}

type model map[int]*modelTask

func (m model) ids(keep func(id int) bool) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(id int) bool { return !keep(id) })
}

// inherited gives the dependencies of a task and of its ancestors.
func (m model) inherited(id int) (all []int) {
	for steps := 0; id != 0 && steps <= len(m); id, steps = m[id].parent, steps+1 {
		all = slices.AppendSeq(all, maps.Keys(m[id].dependencies))
	}
	return all
}

func (m model) blocked(id int) bool {
	return slices.ContainsFunc(m.inherited(id), func(other int) bool { return m[other].status != "completed" })
}

func (m model) hasOpenSubtask(id int) bool {
	return len(m.ids(func(other int) bool {
		return m[other].parent == id && m[other].status != "completed" && m[other].status != "cancelled"
	})) > 0
}

// parked tells whether a task or one of its ancestors is cancelled or deferred.
func (m model) parked(id int) bool {
	return id != 0 && (m[id].status == "cancelled" || m[id].deferred || m.parked(m[id].parent))
}

func (m model) ready(id int) bool {
	return m[id].status == "pending" && !m.blocked(id) && !m.parked(id) && !m.hasOpenSubtask(id)
}

// solvable tells whether, starting afresh, every task could be completed in some order.
func (m model) solvable() bool {
	done := map[int]bool{}
	for range m {
		for id := range m {
			waitsFor := append(m.inherited(id), m.ids(func(other int) bool { return m[other].parent == id })...)
			done[id] = !slices.ContainsFunc(waitsFor, func(other int) bool { return !done[other] })
		}
	}
	return len(m.ids(func(id int) bool { return !done[id] })) == 0
}

func (m model) next() int {
	due := func(id int) int { return cmp.Or(m[id].dueDay, 99) }
	queue := m.ids(func(id int) bool { return m.ready(id) && !m[id].human })
	slices.SortStableFunc(queue, func(a, b int) int { return cmp.Or(m[a].priority-m[b].priority, due(a)-due(b)) })
	return append(queue, 0)[0]
}

func (m model) remove(id int) {
	delete(m, id)
	for _, task := range m {
		if delete(task.dependencies, id); task.parent == id {
			task.parent = 0
		}
	}
}

// refusal gives a word of the reason why a client may not move a task, or "".
func (m model) refusal(by *testkit.Client, id int, to string, withResult bool) string {
	task := m[id]
	allowed := map[string]string{"failed": "pending in_progress cancelled", "completed": "pending",
		"cancelled": "pending"}[task.status]
	switch {
	case task.holder != nil && task.holder != by:
		return "held by"
	case to == task.status:
		return ""
	case allowed != "" && !strings.Contains(allowed, to):
		return "allowed moves"
	case (to == "in_progress" || to == "completed") && m.blocked(id):
		return "blocked"
	case to == "completed" && m.hasOpenSubtask(id) && (withResult || task.hasResult || !task.human):
		return "open subtasks"
	case to == "completed" && !withResult && !task.hasResult:
		return "without a result"
	}
	return ""
}

// trial plays random operations on a store and on the model.
type trial struct {
	*testing.T
	*rand.Rand
	model
	store *store
	by    *testkit.Client
}

func joined(ids []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",")
}

func (x *trial) any() int { return slices.Sorted(maps.Keys(x.model))[x.IntN(len(x.model))] }

// call expects a refusal with the given reason, or success if it is "".
func (x *trial) call(reason, tool string, arguments args) (testkit.Reply, bool) {
	x.Helper()
	if reason != "" {
		return x.by.Refused(x.T, tool, arguments, reason), false
	}
	return x.by.OK(x.T, tool, arguments), true
}

func (x *trial) cycleReason() string { return map[bool]string{false: "cycle"}[x.solvable()] }

func (x *trial) create() {
	task := &modelTask{
		status: "pending", priority: x.IntN(3), dueDay: x.IntN(3), human: x.IntN(6) == 0, dependencies: map[int]bool{},
	}
	arguments := args{
		"title": "t", "priority": task.priority,
		"type": map[bool]string{true: "human_task", false: "ai_task"}[task.human],
	}
	if task.dueDay > 0 {
		arguments["due_date"] = fmt.Sprint("2030-01-0", task.dueDay)
	}
	if len(x.model) > 0 && x.IntN(2) == 0 {
		task.parent = x.any()
	}
	for len(x.model) > 0 && x.IntN(2) == 0 {
		task.dependencies[x.any()] = true
	}
	arguments["parent_task_id"], arguments["depends_on"] = task.parent, slices.Collect(maps.Keys(task.dependencies))
	x.model[-1] = task
	reason := x.cycleReason()
	delete(x.model, -1)
	if made, ok := x.call(reason, "tasks_create", arguments); ok {
		id, _ := strconv.Atoi(made.Get("task.id"))
		x.model[id] = task
	}
}

func (x *trial) relink() {
	id, other := x.any(), x.any()
	task, arguments := x.model[id], args{"id": id}
	before := *task
	task.dependencies = maps.Clone(task.dependencies)
	switch {
	case task.dependencies[other]:
		arguments["remove_depends_on"] = other
		delete(task.dependencies, other)
	case x.IntN(4) == 0:
		// A deferral that has passed counts for nothing.
		until := []string{"later", "2999-01-01", "2001-01-01", "2001-01-01"}[x.IntN(4)]
		arguments["defer_until"], task.deferred = until, until != "2001-01-01"
	case x.IntN(3) == 0:
		arguments["parent_task_id"], task.parent = other, other
	default:
		arguments["add_depends_on"], task.dependencies[other] = other, true
	}
	if _, ok := x.call(cmp.Or(map[string]string{"completed": "is completed"}[task.status], x.cycleReason()),
		"tasks_update", arguments); !ok {
		*task = before
	}
}

func (x *trial) move() {
	id, to := x.any(), []string{"pending", "pending", "in_progress", "completed", "completed", "completed", "failed",
		"cancelled"}[x.IntN(8)]
	task, withResult := x.model[id], to == "completed" && x.IntN(4) > 0
	wereBlocked := x.ids(x.blocked)
	moved, ok := x.call(x.refusal(x.by, id, to, withResult), "tasks_status",
		args{"id": id, "status": to, "result": map[bool]string{true: "r"}[withResult]})
	if !ok || task.status == to {
		return
	}
	reopened := task.status != "pending" && task.status != "in_progress" && (to == "pending" || to == "in_progress")
	task.status, task.holder, task.hasResult = to, nil, task.hasResult && !reopened || to == "completed"
	if to == "in_progress" && !task.human {
		task.holder = x.by
	}
	same(x.T, "unblocked", each(moved, "unblocked", "id"),
		joined(x.ids(func(id int) bool {
			return x.model[id].status == "pending" && slices.Contains(wereBlocked, id) &&
				!x.blocked(id) && !x.parked(id)
		})))
}

func (x *trial) claimNext() {
	if id := x.next(); id != 0 {
		x.by.OK(x.T, "tasks_next", `{}`).Want(x.T, "task.id", fmt.Sprint(id))
		x.model[id].status, x.model[id].holder = "in_progress", x.by
	}
}

func (x *trial) delete() {
	id, force, reason := x.any(), x.IntN(2) == 0, ""
	switch task := x.model[id]; {
	case task.holder != nil && task.holder != x.by:
		reason = "held by"
	case task.holder != nil:
		return
	case !force && task.status == "completed":
		reason = "is completed"
	case !force && len(x.ids(func(other int) bool { return x.model[other].dependencies[id] })) > 0:
		reason = "depend on it"
	}
	if deleted, ok := x.call(reason, "tasks_delete", args{"id": id, "force": force}); ok && x.IntN(2) == 0 {
		x.by.OK(x.T, "tasks_restore", args{"backup": deleted.Get("backup")}).Want(x.T, "warnings", "")
	} else if ok {
		x.remove(id)
	}
}

// meddle changes the table as another program would, with no regard for the rules.
func (x *trial) meddle() {
	id, status := x.any(), []string{"pending", "completed", "completed", "cancelled", ""}[x.IntN(5)]
	switch {
	case x.model[id].holder != nil:
	case status == "":
		x.store.exec(x.T, "DELETE FROM tasks WHERE id = ?", id)
		x.remove(id)
	default:
		x.store.exec(x.T, "UPDATE tasks SET status = ? WHERE id = ?", status, id)
		x.model[id].status = status
	}
}

func (x *trial) compare() {
	newestFirst := func(ids []int) string {
		slices.Reverse(ids)
		return joined(ids)
	}
	same(x.T, "the ready tasks", each(x.by.OK(x.T, "tasks_list", `{"ready":true,"limit":100}`), "tasks", "id"),
		newestFirst(x.ids(x.ready)))
	blocked := x.ids(func(id int) bool { return x.model[id].status == "pending" && x.blocked(id) })
	x.by.OK(x.T, "tasks_statistics", `{}`).
		Want(x.T, "ready", fmt.Sprint(len(x.ids(x.ready))), "blocked", fmt.Sprint(len(blocked)))
	x.by.OK(x.T, "tasks_list", `{"ready":false}`).Want(x.T, "total", fmt.Sprint(len(x.model)-len(x.ids(x.ready))))
	same(x.T, "the next task", cmp.Or(x.by.OK(x.T, "tasks_next", `{"claim":false}`).Get("task.id"), "0"),
		fmt.Sprint(x.next()))
	if len(x.model) > 0 {
		id := x.any()
		task := x.by.OK(x.T, "tasks_get", args{"id": id}).Want(x.T, "task.status", x.model[id].status)
		same(x.T, "the dependencies", each(task, "depends_on", "id"),
			joined(slices.Sorted(maps.Keys(x.model[id].dependencies))))
		same(x.T, "the subtasks", each(task, "subtasks", "id"), joined(x.ids(func(other int) bool {
			return x.model[other].parent == id
		})))
	}
}

func TestRandomOperationsAgreeWithAModelOfTheRules(t *testing.T) {
	const seeds, operations, mostTasks = 2, 200, 10
	onBothStores(t, func(t *testing.T, s *store) {
		for seed := range uint64(seeds) {
			project := fmt.Sprint("MCP_TASKS_PROJECT=seed", seed)
			agents := []*testkit.Client{s.connect(t, project), s.connect(t, project)}
			//nolint:gosec // A fixed seed makes the run repeatable.
			x := &trial{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), model: model{}, store: s}
			for i := range operations {
				x.by = agents[x.IntN(len(agents))]
				operation := []func(){x.relink, x.relink, x.move, x.move, x.move, x.move, x.claimNext, x.delete,
					x.meddle}[x.IntN(9)]
				if len(x.model) <= x.IntN(mostTasks) {
					operation = x.create
				}
				operation()
				if x.compare(); t.Failed() {
					t.Fatalf("seed %d went wrong at operation %d", seed, i)
				}
			}
		}
	})
}
