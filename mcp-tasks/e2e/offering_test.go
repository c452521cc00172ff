package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

func TestAfterAReopeningOnlyANewerResultCounts(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent := s.connect(t)
		s.play(t, agent,
			ok("tasks_create", `{"title":"first"}`),
			ok("tasks_create", `{"title":"second","depends_on":[1]}`),
			ok("tasks_status", `{"id":1,"status":"in_progress","result":"starting now"}`),
			refused("tasks_status", `{"id":1,"status":"completed"}`, "without a result"),
			ok("tasks_status", `{"id":1,"status":"completed","result":"the first try"}`),
		)
		s.run(t, "call", "tasks_status", "id=1", "status=pending", "result=REJECTED: no test")
		holds(t, agent.OK(t, "tasks_next", `{}`).Text, "REJECTED: no test")
		s.play(t, agent,
			refused("tasks_status", `{"id":1,"status":"completed"}`, "without a result", "reopening"),
			ok("tasks_delete", `{"id":1,"force":true}`), ok("tasks_restore", `{"backup":1}`),
			refused("tasks_status", `{"id":1,"status":"completed"}`, "without a result"),
			ok("tasks_result", `{"id":1,"response":"with a test","executor":"a","executor_type":"agent"}`),
			ok("tasks_status", `{"id":1,"status":"completed"}`),
			ok("tasks_next", `{}`, "dependencies.0.summary", "with a test"),
		)
	})
}

func TestAHolderThatLostItsTaskMakesNoMove(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		sleeper, heir := s.connect(t, "MCP_TASKS_LEASE=1h"), s.connect(t)
		create(t, sleeper, "a", nil)
		sleeper.OK(t, "tasks_next", `{}`)
		s.endLeases(t)
		complete(t, heir, heir.OK(t, "tasks_next", `{}`).Get("task.id"))
		for _, status := range []string{"pending", "pending", "in_progress", "cancelled", "failed", "completed"} {
			s.play(t, sleeper,
				refused("tasks_status", `{"id":1,"status":"`+status+`"}`, "no longer yours", "now completed"))
		}
		s.play(t, sleeper, refused("tasks_delete", `{"id":1,"force":true}`, "no longer yours"))
		heir.OK(t, "tasks_status", `{"id":1,"status":"pending"}`)
		s.play(t, sleeper,
			refused("tasks_status", `{"id":1,"status":"completed","result":"stale"}`, "start it anew"),
			ok("tasks_next", `{}`, "task.id", "1"),
			ok("tasks_status", `{"id":1,"status":"completed","result":"fresh"}`),
		)
	})
}

func TestALiveHolderOutlastsAStalledStore(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		holder, rival := s.connect(t, "MCP_TASKS_LEASE=400ms"), s.connect(t)
		create(t, rival, "a", nil)
		holder.OK(t, "tasks_next", `{}`)
		for range 3 {
			stall, err := s.sql(t).Begin()
			testkit.Must(t, err)
			_, err = stall.Exec("UPDATE mcp_task_claims SET released = released")
			testkit.Must(t, err)
			time.AfterFunc(600*time.Millisecond, func() { _ = stall.Rollback() })
			rival.OK(t, "tasks_next", `{}`).Want(t, "task", "null")
		}
		complete(t, holder, "1")
	})
}

func TestANamedAgentIsNotOfferedAnothersTask(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		bob := s.connect(t, "MCP_TASKS_AGENT=bob")
		for _, to := range [][2]string{{"alice", "claude"}, {"Bob", "agent"}, {"Claude", "claude"},
			{"agent", "agent"}} {
			bob.OK(t, "tasks_assign", args{"id": create(t, bob, "a", nil), "assignee": to[0], "assignee_type": to[1]})
		}
		s.play(t, bob,
			ok("tasks_next", `{"assignee":"claude","claim":false}`, "task.id", "3"),
			ok("tasks_next", `{}`, "task.id", "2"), ok("tasks_next", `{}`, "task.id", "3"),
			ok("tasks_next", `{}`, "task.id", "4"),
			ok("tasks_next", `{}`, "task", "null", "reason", "~Assigned to another agent: #1"),
			ok("tasks_next", `{"assignee":"alice","claim":false}`, "task.id", "1"),
		)
		s.play(t, s.connect(t, "MCP_TASKS_AGENT=alice"), ok("tasks_next", `{}`, "task.id", "1"))
	})
}

func TestAResultRecordsWhichKindOfProgramGaveIt(t *testing.T) {
	t.Parallel()
	// The Python server's tables have an ENUM without the type agent.
	s := serverStore(t)
	s.loadPythonTables(t)
	for name, want := range map[string]string{"codex-mcp-client": "agent", "claude-code": "claude"} {
		options := s.options()
		options.ClientName = name
		client := testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), options)
		id := create(t, client, "a", nil)
		complete(t, client, id)
		client.OK(t, "tasks_get", args{"id": id}).Want(t, "results.0.executor_type", want)
	}
}

func TestParkedWorkIsNotOffered(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"epic","defer_until":"Later"}`, "task.defer_until", "later"),
		ok("tasks_create", `{"title":"part","parent_task_id":1}`),
		ok("tasks_create", `{"title":"step","parent_task_id":2}`),
		ok("tasks_next", `{}`, "task", "null", "reason", "~deferred, and their subtasks with them"),
		ok("tasks_list", `{"ready":true}`, "total", "0"),
		ok("tasks_delete", `{"id":1}`), ok("tasks_restore", `{"backup":1}`),
		ok("list_tasks", `{}`, "tasks.pending.0.defer_until", "later"),
		refused("tasks_update", `{"id":1,"defer_until":"soon"}`, "defer_until", "2027-12-31", "later"),
		ok("tasks_update", `{"id":1,"defer_until":"31.12.2999"}`, "task.defer_until", "~2999-12-31T00:00:00"),
		ok("tasks_next", `{}`, "reason", "~#1 (until 2999-12-31"),
		ok("tasks_update", `{"id":1,"defer_until":"2020-01-01"}`),
		ok("tasks_next", `{"claim":false}`, "task.id", "3"),
		ok("tasks_update", `{"id":1,"clear":["defer_until"]}`, "task.defer_until", ""),
		ok("tasks_status", `{"id":1,"status":"cancelled"}`),
		ok("tasks_next", `{}`, "task", "null", "reason", "~subtasks of a cancelled task are not offered: #1"),
		ok("tasks_status", `{"id":1,"status":"pending"}`),
		ok("tasks_next", `{}`, "task.id", "3"),
	)
}

// The counts take one way while no task has a parent and the hints are sound, and another otherwise.
func TestReadinessFollowsWhatOtherProgramsDo(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		for _, dependsOn := range [][]int{nil, {1}, {2}, nil, nil, nil} {
			create(t, client, "Task", args{"depends_on": dependsOn})
		}
		complete(t, client, "1")
		for _, c := range []struct{ change, ready, blocked string }{
			{"priority = 1", "6,5,4,2", "1"},
			{"status = 'pending' WHERE id = 1", "6,5,4,1", "2"},
			{"status = 'completed' WHERE id = 2", "6,5,4,3,1", "0"},
			{"parent_task_id = 2 WHERE id = 4", "6,5,3,1", "1"},
			{"parent_task_id = 6 WHERE id = 5", "5,3,1", "1"},
			{"parent_task_id = CASE id WHEN 2 THEN 6 ELSE 4 END WHERE id IN (2, 6)", "3,1", "3"},
		} {
			s.exec(t, "UPDATE tasks SET "+c.change)
			s.play(t, client,
				ok("tasks_list", `{"ready":true}`, "tasks.*.id", c.ready),
				ok("tasks_list", `{"ready":true,"status":"pending"}`, "tasks.*.id", c.ready),
				ok("tasks_list", `{"ready":true,"limit":1,"offset":1}`, "tasks.*.id", strings.Split(c.ready, ",")[1]),
				ok("tasks_list", `{"ready":false}`, "total", fmt.Sprint(5-strings.Count(c.ready, ","))),
				ok("tasks_statistics", `{}`, "blocked", c.blocked))
		}
	})
}
