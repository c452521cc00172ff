package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// step is one call of a scenario. It checks the reply's paths against their values or, if refused is set, the error.
type step struct {
	tool, args string
	want       []string
	refused    []string
}

func ok(tool, args string, pathsAndValues ...string) step {
	return step{tool: tool, args: args, want: pathsAndValues}
}

func refused(tool, args string, texts ...string) step {
	return step{tool: tool, args: args, refused: texts}
}

// play runs a scenario. A path with * stands for that field of every item, joined by commas.
// After each refusal it checks that nothing changed.
func (s *store) play(t *testing.T, client *testkit.Client, steps ...step) {
	t.Helper()
	for i, step := range steps {
		if step.refused != nil {
			before := s.dump(t)
			client.Refused(t, step.tool, step.args, step.refused...).Want(t, "success", "false")
			same(t, "the store after the refusal of "+step.args, s.dump(t), before)
			continue
		}
		reply := client.OK(t, step.tool, step.args).Want(t, "success", "true")
		for j := 0; j < len(step.want); j += 2 {
			path, want := step.want[j], step.want[j+1]
			got := reply.Get(path)
			if list, field, all := strings.Cut(path, ".*."); all {
				got = each(reply, list, field)
			}
			if part, partial := strings.CutPrefix(want, "~"); partial && !strings.Contains(got, part) || !partial &&
				got != want {
				t.Errorf("step %d, %s %.300s: %s is %.500q, want %.500q, in %.2000s", i+1, step.tool, step.args, path,
					got, want, reply.Text)
			}
		}
	}
}

// scenario plays steps on both stores. A wanted value that starts with ~ need only be a part of the real one.
func scenario(t *testing.T, steps ...step) {
	t.Helper()
	onBothStores(t, func(t *testing.T, s *store) { s.play(t, s.connect(t), steps...) })
}

var tour = []step{
	ok("tasks_create", `{"title":"Price list","description":"Check it","labels":["shop"],"priority":0,
		"due_date":"2020-02-01T10:00:00Z"}`,
		"task.id", "1", "task.type", "ai_task", "task.status", "pending", "task.created_by", "mcp-tasks",
		"task.created_by_type", "ai",
		"task.priority", "0", "task.metadata", "{}", "task.parent_task_id", "null", "task.completed_at", "null"),
	ok("tasks_update", `{"id":1,"title":"Prices"}`, "task.title", "Prices", "task.description", "Check it"),
	ok("tasks_assign", `{"id":1,"assignee":"Claude","assignee_type":"claude","notes":"Mind the VAT"}`,
		"assignment.status", "pending"),
	ok("tasks_statistics", `{}`, "total", "1", "ready", "1", "overdue", "1", "by_type.ai_task", "1", "by_status.failed",
		"0", "project", "default"),
	ok("tasks_next", `{}`, "task.id", "1", "task.status", "in_progress", "resumed", "false", "assignment.notes",
		"Mind the VAT", "holding", "[]"),
	ok("tasks_result", `{"id":1,"response":"All right","executor":"Claude","executor_type":"claude","model_name":"m",
		"tokens_input":3,"cost_usd":0.1}`,
		"result.status", "success", "result.assignment_id", "1", "result.cost_usd", "0.1"),
	ok("tasks_status", `{"id":1,"status":"completed"}`, "task.status", "completed", "unblocked", "[]"),
	ok("tasks_get", `{"id":1}`, "results.*.response", "All right", "assignments.*.status", "completed", "subtasks",
		"[]", "depends_on", "[]", "blocks", "[]"),
	ok("tasks_list", `{}`, "tasks",
		`[{"id":1,"title":"Prices","description":"Check it","type":"ai_task","status":"completed"}]`,
		"total", "1", "limit", "10", "offset", "0", "compact", "true"),
	refused("tasks_delete", `{"id":1}`, "completed", "force"),
	ok("tasks_delete", `{"id":1,"force":true}`, "backup", "1"),
	ok("tasks_restore", `{}`, "backups.*.id", "1", "backups.0.reason", "~Prices"),
	ok("tasks_restore", `{"backup":1}`, "restored.*.id", "1"),

	ok("plan_task", `{"description":"Raise the prices","requirements":"By 5 percent"}`, "doc_id", "~plan-",
		"learned.*.summary", "All right", "guidance", "~analyze_task"),
	ok("analyze_task", `{"summary":"One column","initialConcept":"An UPDATE"}`, "guidance", "~reflect_task"),
	ok("reflect_task", `{"summary":"Fine","analysis":"Round to cents"}`, "guidance", "~split_tasks"),
	ok("split_tasks", `{"isOverwrite":false,"tasks":[
		{"name":"Tell","description":"Write to customers","dependencies":["Update"]},
		{"name":"Update","description":"Run it","dependencies":[1],"verificationCriteria":"Sum is 5% up"},
		{"name":"Print","description":"New lists","dependencies":["Update"]}]}`,
		"tasks.*.id", "2,3,4", "tasks.*.title", "Tell,Update,Print", "parallel", "[[3],[2,4]]"),
	ok("list_tasks", `{}`, "tasks.pending.*.blocked_by", "[3],[],[3]", "tasks.pending.*.depends_on", "[3],[1],[3]",
		"counts.completed", "1"),
	ok("update_task", `{"taskId":3,"notes":"Use a transaction"}`, "task.notes", "Use a transaction"),
	ok("update_task_files", `{"taskId":3,"relatedFiles":[{"path":"a.sql","type":"CREATE"}]}`, "relatedFiles.*.path",
		"a.sql"),
	ok("execute_task", `{"taskId":3}`, "task.status", "in_progress", "complexity.level", "low",
		"dependencies.*.summary", "All right",
		"related_files.content", "~a.sql", "plan.content", "~By 5 percent", "plan.content", "~An UPDATE",
		"plan.content", "~Round to cents",
		"plan.content", "~#3 Update", "recent_log.0.summary", "~related files"),
	ok("verify_task", `{"taskId":3}`, "criteria", "Sum is 5% up", "task.status", "in_progress", "checklist.0",
		"~criteria"),
	ok("complete_task", `{"taskId":3}`, "task.status", "completed", "unblocked.*.id", "2,4"),
	ok("delete_task", `{"taskId":4}`, "backup", "2"),
	ok("clear_all_tasks", `{"confirm":true}`, "deleted", "1", "backup", "3"),
	ok("list_conversation_log", `{"taskId":3}`, "total", "6", "entries.0.summary",
		`~to completed: Completed "Update": Run it`, "entries.0.who", "~testkit"),
	ok("clear_conversation_log", `{"confirm":true}`, "backup", "4"),
	ok("list_conversation_log", `{}`, "total", "0", "entries", "[]"),
	refused("tasks_get", `{"id":99}`, "task 99 not found"),
}

func TestEveryToolOnEveryProtocolLeavesOneLogRow(t *testing.T) {
	t.Parallel()
	for _, protocol := range testkit.Protocols {
		t.Run(protocol, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, s *store) {
				options := s.options()
				options.Protocol = protocol
				client := testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), options)
				holds(t, client.Instructions,
					map[bool]string{true: "embedded SQLite file", false: "MariaDB/MySQL database"}[s.database == nil])
				s.play(t, client, tour...)
				client.Stop()

				var rows []struct{ Request, Status string }
				testkit.Must(t, s.sql(t).Select(&rows,
					"SELECT request, status FROM mcp_log WHERE client_name = 'mcp-tasks' ORDER BY id"))
				if len(rows) != len(tour) {
					t.Fatalf("mcp_log has %d rows for %d calls", len(rows), len(tour))
				}
				for i, row := range rows {
					if tool, _, _ := strings.Cut(row.Request, " "); tool != tour[i].tool ||
						(row.Status == "success") != (tour[i].refused == nil) {
						t.Errorf("call %d, %s, was logged as %+v", i+1, tour[i].tool, row)
					}
				}
				if log := s.dump(t, "mcp_log"); strings.Contains(log, "Price") || strings.Contains(log, "All right") {
					t.Errorf("mcp_log holds the text of tasks:\n%s", log)
				}
			})
		})
	}
}
