package e2e

import (
	"fmt"
	"testing"
)

// numbers is a table of the numbers n from 0 to 9,999.
const numbers = `(WITH digits AS (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION
	SELECT 4 UNION SELECT 5
	UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)
	SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS n FROM digits a, digits b, digits c, digits e) numbers`

func TestLongChainsAreFollowedToTheirEnd(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		client.OK(t, "tasks_list", `{}`)
		s.exec(t, "INSERT INTO tasks (id, uuid, title, created_by) SELECT n, n, 't', 'test' FROM "+numbers+" WHERE "+
			"n BETWEEN 1 AND 6200")
		s.exec(t, "INSERT INTO mcp_task_dependencies SELECT id, id - 1 FROM tasks WHERE id BETWEEN 2 AND 5001")
		s.exec(t, "UPDATE tasks SET parent_task_id = id - 1 WHERE id > 5001")

		client.Refused(t, "tasks_update", `{"id":1,"add_depends_on":5000}`,
			"cycle", "#1 depends on #5000 → #5000 depends on #4999", "4984 more links", "#2 depends on #1")
		client.OK(t, "tasks_get", `{"id":1}`).Want(t, "depends_on", "[]")
		// Task 6200 is 1,199 subtasks below 5001, which is deeper than MariaDB follows a recursive query.
		client.Refused(t, "execute_task", `{"taskId":6200}`, "#5000 (pending) through its ancestor #5001")
		client.Refused(t, "tasks_update", `{"id":1,"add_depends_on":6200}`, "cycle", "#6200 is a subtask of #6199")
		client.OK(t, "tasks_statistics", `{}`).Want(t, "ready", "1", "blocked", "6199")
	})
}

func TestSixteenProcessesShareAStore(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		var calls []call
		for i := range 16 {
			client := s.connect(t, fmt.Sprint("MCP_TASKS_PROJECT=p", i%2))
			for range 3 {
				calls = append(calls, call{client, "tasks_create", `{"title":"a"}`}, call{client, "tasks_next", `{}`},
					call{client, "tasks_list", `{}`})
			}
			calls = append(calls, call{client, "split_tasks", `{"isOverwrite":true,"tasks":[{"name":"a",
				"description":"d"},{"name":"b","description":"d","dependencies":["a"]}]}`})
		}
		for _, answer := range together(t, calls...) {
			answer.Want(t, "success", "true")
		}
	})
}
