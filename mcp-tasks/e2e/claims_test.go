package e2e

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// endLeases makes every claim run out, as if its holder had been frozen for longer than the lease.
func (s *store) endLeases(t *testing.T) { s.exec(t, "UPDATE mcp_task_claims SET expires_ms = 1") }

func TestEightProcessesDrainAQueue(t *testing.T) {
	const workers, tasks, abandoned = 8, 200, 11
	dependenciesOf := func(id int) (ids []int) {
		for _, other := range []int{id - 13, id / 3} {
			if other > 10 {
				ids = append(ids, other)
			}
		}
		return ids
	}
	onBothStores(t, func(t *testing.T, s *store) {
		var batch []args
		for id := 1; id <= tasks; id++ {
			var names []string
			for _, other := range dependenciesOf(id) {
				names = append(names, fmt.Sprint("task ", other))
			}
			batch = append(batch, args{"name": fmt.Sprint("task ", id), "description": "d", "dependencies": names})
		}
		victim := s.connect(t, "MCP_TASKS_LEASE=1s")
		victim.OK(t, "split_tasks", args{"isOverwrite": false, "tasks": batch})
		victim.OK(t, "execute_task", args{"taskId": abandoned})
		victim.Kill()

		var mu sync.Mutex
		claims := map[int]int{}
		take := func(offer testkit.Reply) (id int, drained bool) {
			mu.Lock()
			defer mu.Unlock()
			if id, _ = strconv.Atoi(offer.Get("task.id")); id == 0 {
				return 0, len(claims) == tasks
			}
			if resumed := offer.Get("resumed") == "true"; resumed != (id == abandoned) {
				t.Errorf("task %d has resumed %t", id, resumed)
			}
			claims[id]++
			return id, false
		}
		var working sync.WaitGroup
		for range workers {
			worker := s.connect(t)
			working.Go(func() {
				for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline) && !t.Failed(); {
					id, drained := take(worker.OK(t, "tasks_next", `{}`))
					switch {
					case drained:
						return
					case id == 0:
						// Nothing tells a worker that a task has become ready.
						time.Sleep(20 * time.Millisecond)
					default:
						worker.OK(t, "complete_task", args{"taskId": id})
					}
				}
			})
		}
		working.Wait()

		// The log's ids give the order in which the store saw the starts and the completions.
		moves := func(to string) map[int]int {
			var rows []struct{ ID, Task int }
			testkit.Must(t, s.sql(t).Select(&rows, "SELECT id, task_id AS task FROM mcp_task_log WHERE summary LIKE ?",
				"Moved % to "+to+"%"))
			at := map[int]int{}
			for _, row := range rows {
				at[row.Task] = row.ID
			}
			return at
		}
		started, completed := moves("in_progress"), moves("completed")
		for id := 1; id <= tasks; id++ {
			if claims[id] != 1 || completed[id] == 0 {
				t.Errorf("task %d was claimed %d times, and completed at %d", id, claims[id], completed[id])
			}
			for _, other := range dependenciesOf(id) {
				if started[id] < completed[other] {
					t.Errorf("task %d was claimed before its dependency %d was completed", id, other)
				}
			}
		}
	})
}

func TestAQuietHolderKeepsItsTaskAndAKilledOneLosesIt(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		quiet, killed, rival := s.connect(t, "MCP_TASKS_LEASE=6s"), s.connect(t, "MCP_TASKS_LEASE=6s"), s.connect(t)
		create(t, rival, "a", nil)
		create(t, rival, "b", nil)
		quiet.OK(t, "tasks_next", `{}`).Want(t, "task.id", "1")
		until, err := time.Parse(time.RFC3339, killed.OK(t, "tasks_next", `{}`).Get("claim.expires_at"))
		testkit.Must(t, err)
		killed.Kill()

		// The quiet claim is the older, so without renewals it would run out first.
		var offer testkit.Reply
		testkit.Eventually(t, "a task is offered again", func() bool {
			time.Sleep(time.Until(until) / 2)
			offer = rival.OK(t, "tasks_next", `{}`)
			return offer.Get("task") != "null"
		})
		offer.Want(t, "task.id", "2", "resumed", "true")
		if early := time.Until(until); early > time.Second {
			t.Errorf("the task was offered %s before its lease ended", early)
		}
		rival.Refused(t, "execute_task", `{"taskId":1}`, fmt.Sprint("pid ", quiet.PID()))
		quiet.OK(t, "complete_task", `{"taskId":1}`)
	})
}

func TestAHeldTaskIsClosedToOtherProcesses(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		holder, rival := s.connect(t, "MCP_TASKS_AGENT=builder"), s.connect(t)
		create(t, holder, "a", nil)
		holder.OK(t, "tasks_status", `{"id":1,"status":"in_progress"}`)
		who := []string{"held by builder (testkit on", fmt.Sprint("pid ", holder.PID()), "until 20"}
		s.play(t, rival,
			refused("execute_task", `{"taskId":1}`, who...),
			refused("tasks_status", `{"id":1,"status":"in_progress"}`, who...),
			refused("tasks_status", `{"id":1,"status":"pending"}`, who...),
			refused("tasks_status", `{"id":1,"status":"completed","result":"r"}`, who...),
			refused("complete_task", `{"taskId":1}`, who...),
			refused("tasks_delete", `{"id":1,"force":true}`, who...),
			refused("tasks_update", `{"id":1,"type":"human_task"}`, who...),
			ok("tasks_next", `{}`, "task", "null", "reason", "~In progress: #1", "holding", "[]"),
			ok("list_tasks", `{}`, "tasks.in_progress.0.holder", "~builder"),
		)
		holder.OK(t, "execute_task", `{"taskId":1}`).Want(t, "resumed", "true")

		same(t, "the command line's errors", s.run(t, "call", "tasks_status", "id=1", "status=pending").Stderr, "")
		s.play(t, holder,
			ok("tasks_next", `{"claim":false}`, "holding", "[]"),
			refused("tasks_status", `{"id":1,"status":"completed","result":"late"}`, "no longer yours"),
		)
	})
}

func TestARestartedClientCarriesOnAtOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		before := s.connect(t)
		for _, title := range []string{"finish", "take up", "forget"} {
			create(t, before, title, nil)
			before.OK(t, "tasks_next", `{}`)
		}
		before.Stop()
		after := s.connect(t)
		s.play(t, after,
			ok("tasks_next", `{}`, "task", "null"),
			ok("complete_task", `{"taskId":1}`),
			ok("execute_task", `{"taskId":2}`, "resumed", "true", "claim.released", "false"),
		)
		s.endLeases(t)
		s.play(t, after, ok("tasks_next", `{}`, "task.id", "3", "resumed", "true", "holding.*.id", "2"))
	})
}

func TestALateFinishIsRefused(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		slow, heir := s.connect(t, "MCP_TASKS_LEASE=1h"), s.connect(t)
		for range 4 {
			create(t, slow, "a", nil)
			slow.OK(t, "tasks_next", `{}`)
		}
		s.endLeases(t)
		for _, id := range []string{"1", "2", "3"} {
			heir.OK(t, "tasks_next", `{}`).Want(t, "task.id", id, "resumed", "true")
		}
		s.play(t, slow, refused("complete_task", `{"taskId":1}`, "held by"))
		complete(t, heir, "2")
		heir.Stop()
		s.play(t, slow,
			refused("tasks_status", `{"id":2,"status":"completed","result":"late"}`, "no longer yours",
				"now completed"),
			refused("complete_task", `{"taskId":3}`, "no longer yours"),
			// Nobody took this one, so its holder may still finish it.
			ok("complete_task", `{"taskId":4}`),
		)
	})
}

func TestATaskThatAPersonStartedIsNeverOffered(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent := s.connect(t)
		create(t, agent, "a", nil)
		holds(t, s.run(t, "call", "tasks_next").Stdout, `"status":"in_progress"`)
		s.endLeases(t)
		s.play(t, agent, ok("tasks_next", `{}`, "task", "null"), ok("tasks_get", `{"id":1}`, "claim", "null"),
			ok("complete_task", `{"taskId":1}`))
	})
}
