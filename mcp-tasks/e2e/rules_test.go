package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestBadInputIsRefusedAndStoresNothing(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"`+strings.Repeat("題", 255)+`"}`),
		refused("tasks_create", `{"title":"`+strings.Repeat("題", 256)+`"}`, "title", "255"),
		refused("tasks_update", `{"id":1,"title":"`+strings.Repeat("x", 256)+`"}`, "title is too long", "256", "255"),
		refused("tasks_create", `{"title":"   "}`, "title is empty"),
		refused("tasks_create", `{"title":"a","description":"`+strings.Repeat("x", 50_001)+`"}`, "description",
			"50000"),
		refused("tasks_create", `{"title":"a","due_date":"03/04/2027"}`, "03/04/2027", "ambiguous"),
		refused("tasks_create", `{"title":"a","due_date":"2027-02-30"}`, "2027-02-30", "not a valid date"),
		refused("tasks_create", `{"title":"a","parent_task_id":99}`, "parent_task_id", "task 99 not found"),
		refused("tasks_create", `{"title":"a","depends_on":[1,99]}`, "depends_on", "task 99 not found"),
		refused("tasks_create", `{"title":"a","priority":5}`, "priority", "0 to 4"),
		refused("tasks_get", `{"id":"first"}`, `"first"`, "number or UUID"),
		refused("tasks_get", `{"id":"00000000-0000-4000-8000-000000000000"}`,
			"00000000-0000-4000-8000-000000000000 not found"),
		refused("tasks_get", `{"id":1,"part":"colour"}`, "colour", "description"),
		refused("tasks_update", `{"id":1}`, "nothing to change"),
		refused("update_task", `{"taskId":1}`, "at least one field"),
		refused("tasks_update", `{"id":1,"description":"new","due_date":"soon"}`, "soon"),
		refused("tasks_update", `{"id":1,"description":"new","clear":["description"]}`,
			"both given and named in clear"),
		refused("tasks_assign", `{"id":1,"assignee":"`+strings.Repeat("x", 101)+`","assignee_type":"human"}`,
			"assignee", "100"),
		refused("tasks_result", `{"id":1,"response":"r","executor":"e","executor_type":"human","tokens_input":-1}`,
			"token count is -1"),
		refused("tasks_result", `{"id":1,"response":"r","executor":"e","executor_type":"human","cost_usd":10000}`,
			"cost_usd", "9999.999999"),
		refused("tasks_list", `{"search":"`+strings.Repeat("x", 1001)+`"}`, "search is too long", "1000"),
		refused("tasks_next", `{"label":"`+strings.Repeat("x", 101)+`"}`, "label is too long"),
		refused("reflect_task", `{"summary":"s","analysis":"a","doc_id":"`+strings.Repeat("x", 256)+`"}`,
			"doc_id is too long"),
		refused("tasks_restore", `{"backup":5}`, "backup 5 not found"),
		refused("clear_all_tasks", `{"confirm":false}`, "confirm"),
		refused("clear_conversation_log", `{"confirm":false}`, "confirm"),
		refused("list_conversation_log", `{"taskId":99}`, "task 99 not found"),
		refused("list_conversation_log", `{"startDate":"2027-02-01","endDate":"2027-01-01"}`, "before startDate"),
	)
}

func TestStatusMoves(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"a"}`),
		ok("tasks_status", `{"id":1,"status":"pending"}`, "task.status", "pending"),
		refused("tasks_status", `{"id":1,"status":"completed"}`, "without a result", "tasks_status"),
		ok("tasks_status", `{"id":1,"status":"failed","result":"No access"}`),
		refused("tasks_status", `{"id":1,"status":"completed","result":"r"}`, "is failed",
			"pending, in_progress, cancelled"),
		ok("tasks_status", `{"id":"#1","status":"In Progress"}`),
		refused("tasks_status", `{"id":1,"status":"completed"}`, "without a result that isn't an error"),
		ok("tasks_status", `{"id":1,"status":"completed","result":"Got in"}`, "task.completed_at", "~T"),
		ok("tasks_status", `{"id":1,"status":"completed","result":"Got in"}`, "note", "~not stored"),
		ok("tasks_get", `{"id":1}`, "results.*.status", "success,error", "claim", "null"),
		refused("tasks_status", `{"id":1,"status":"cancelled"}`, "is completed", "to: pending"),
		refused("tasks_update", `{"id":1,"title":"b"}`, "completed", "reopen"),
		refused("update_task_files", `{"taskId":1,"relatedFiles":[{"path":"a","type":"OTHER"}]}`, "completed"),
		refused("tasks_assign", `{"id":1,"assignee":"a","assignee_type":"human"}`, "completed"),
		refused("delete_task", `{"taskId":1}`, "completed"),
		refused("execute_task", `{"taskId":1}`, "is completed"),
		ok("tasks_status", `{"id":1,"status":"pending"}`, "task.completed_at", "null"),
		refused("verify_task", `{"taskId":1}`, "in_progress", "execute_task"),
		refused("complete_task", `{"taskId":1}`, "in_progress", "execute_task"),

		ok("tasks_create", `{"title":"sign","type":"human_task"}`),
		ok("tasks_status", `{"id":2,"status":"in_progress"}`),
		ok("tasks_get", `{"id":2}`, "claim", "null"),
		refused("tasks_status", `{"id":2,"status":"completed"}`, "human_task", "without a result"),
		ok("tasks_status", `{"id":2,"status":"completed","result":"Closed by the user"}`),
		ok("tasks_get", `{"id":2}`, "results.0.response", "Closed by the user"),
	)
}

func TestAssignmentsFollowTheirTask(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"a"}`),
		ok("tasks_assign", `{"id":1,"assignee":"Änne","assignee_type":"human"}`),
		ok("tasks_next", `{}`, "task", "null", "reason", "~Left to a human or to ollama: #1"),
		ok("tasks_next", `{"assignee":"änne","claim":false}`, "task.id", "1", "task.status", "pending"),
		ok("tasks_assign", `{"id":1,"assignee":"local","assignee_type":"ollama","model_name":"mistral"}`),
		ok("tasks_list", `{"assignee":"Änne"}`, "total", "0"),
		ok("tasks_next", `{}`, "task", "null"),
		ok("tasks_next", `{"assignee":"ollama"}`, "task.id", "1"),
		ok("tasks_get", `{"id":1}`, "assignments.*.status", "in_progress,rejected", "assignments.0.accepted_at", "~T"),
		ok("tasks_status", `{"id":1,"status":"failed"}`),
		ok("tasks_list", `{"assignee":"local"}`, "total", "1"),
		ok("tasks_status", `{"id":1,"status":"pending"}`),
		ok("tasks_get", `{"id":1}`, "assignments.*.status", "pending,rejected"),
		ok("tasks_status", `{"id":1,"status":"completed","result":"r"}`),
		ok("tasks_get", `{"id":1}`, "assignments.*.status", "completed,rejected", "assignments.0.completed_at", "~T",
			"results.0.assignment_id", "2"),
	)
}

func TestDependenciesAndSubtasksBlock(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"design"}`),
		ok("tasks_create", `{"title":"build","depends_on":1}`),
		ok("tasks_create", `{"title":"part","parent_task_id":2}`),
		ok("tasks_create", `{"title":"screw","parent_task_id":3,"priority":0}`),
		ok("tasks_list", `{"ready":true}`, "tasks.*.id", "1"),
		ok("tasks_list", `{"ready":false}`, "tasks.*.id", "4,3,2"),
		ok("tasks_statistics", `{}`, "ready", "1", "blocked", "3"),
		refused("execute_task", `{"taskId":4}`, "blocked", "#1 (pending) through its ancestor #2"),
		refused("tasks_status", `{"id":4,"status":"completed","result":"r"}`, "blocked", "#1"),
		refused("tasks_delete", `{"id":1}`, "#2", "force"),

		ok("tasks_status", `{"id":1,"status":"cancelled"}`, "unblocked", "[]"),
		ok("tasks_next", `{}`, "task", "null", "reason", "~#1 (cancelled)", "reason", "~remove_depends_on"),
		refused("tasks_status", `{"id":2,"status":"in_progress"}`, "#1 (cancelled)", "keeps blocking",
			"remove_depends_on"),
		ok("tasks_get", `{"id":4}`, "blocked_by.*.via_ancestor", "2", "remedy", "~keeps blocking"),
		ok("list_tasks", `{"status":"pending"}`, "tasks.pending.*.stuck_on", "[1],[1],[1]", "remedy",
			"~keeps blocking"),

		ok("tasks_status", `{"id":1,"status":"pending"}`),
		ok("tasks_status", `{"id":1,"status":"completed","result":"r"}`, "unblocked.*.id", "2,3,4"),
		ok("tasks_list", `{"ready":true}`, "tasks.*.id", "4"),
		refused("tasks_status", `{"id":3,"status":"completed","result":"r"}`, "open subtasks #4"),
		ok("tasks_status", `{"id":4,"status":"cancelled"}`),
		ok("tasks_next", `{"claim":false}`, "task.id", "3"),
		ok("tasks_get", `{"id":2}`, "subtasks.*.id", "3", "depends_on.*.status", "completed", "blocked_by", "[]"),
		ok("tasks_list", `{"parent_task_id":2}`, "tasks.*.id", "3"),
	)
}

func TestCyclesAreRefusedWithTheirPath(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"parent"}`),
		ok("tasks_create", `{"title":"child","parent_task_id":1}`),
		ok("tasks_create", `{"title":"sibling","parent_task_id":1,"depends_on":[2]}`),
		ok("tasks_create", `{"title":"after","depends_on":[1]}`),
		refused("tasks_update", `{"id":1,"add_depends_on":[1]}`, "cycle", "#1 depends on #1"),
		refused("tasks_update", `{"id":1,"add_depends_on":[2]}`, "cycle", "#1 depends on #2 → #2 is a subtask of #1"),
		refused("tasks_update", `{"id":2,"add_depends_on":[1]}`, "#2 depends on #1 → #1 waits for its subtask #2"),
		refused("tasks_update", `{"id":2,"depends_on":[4]}`,
			"#2 depends on #4 → #4 depends on #1 → #1 waits for its subtask #2"),
		refused("tasks_update", `{"id":1,"parent_task_id":2}`, "cycle", "#1", "#2"),
		refused("tasks_update", `{"id":1,"parent_task_id":1}`, "cycle"),
		refused("tasks_update", `{"id":4,"parent_task_id":2}`, "cycle", "#4 depends on #1"),
		refused("tasks_create", `{"title":"x","parent_task_id":2,"depends_on":[4]}`, "cycle", "#4 depends on #1"),
		ok("tasks_update", `{"id":4,"parent_task_id":2,"clear":["depends_on"]}`, "task.parent_task_id", "2"),
	)
}

func TestTwoProcessesCannotEachAddHalfOfACycle(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		one, other := s.connect(t), s.connect(t)
		for range 10 {
			a, b := create(t, one, "a", nil), create(t, other, "b", nil)
			replies := together(t, call{one, "tasks_update", args{"id": a, "add_depends_on": b}},
				call{other, "tasks_update", args{"id": b, "add_depends_on": a}})
			if replies[0].IsError == replies[1].IsError {
				t.Fatalf("exactly one half should be refused: %v", replies)
			}
			holds(t, replies[0].Text+replies[1].Text, "cycle")
		}
	})
}

func TestConcurrentEditsOfDifferentFieldsBothPersist(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		one, other := s.connect(t), s.connect(t)
		id := create(t, one, "a", nil)
		for i := range 10 {
			text := fmt.Sprint("text ", i)
			together(t, call{one, "tasks_update", args{"id": id, "title": text}},
				call{other, "update_task", args{"taskId": id, "notes": text}})
			one.OK(t, "tasks_get", args{"id": id}).Want(t, "task.title", text, "task.notes", text)
		}
	})
}

func TestTheQueueGoesByPriorityDueDateAndID(t *testing.T) {
	scenario(t,
		ok("tasks_next", `{}`, "task", "null", "reason", "~No task is pending", "holding", "[]"),
		ok("tasks_create", `{"title":"undated"}`),
		ok("tasks_create", `{"title":"late","due_date":"2045-01-01"}`),
		ok("tasks_create", `{"title":"soon","due_date":"31.12.2027"}`, "task.due_date", "~2027-12-31T23:59:59"),
		ok("tasks_create", `{"title":"low","priority":4,"due_date":"2020-01-01","labels":["Größe"," größe ","x"]}`,
			"task.labels", `["Größe","x"]`),
		ok("tasks_create", `{"title":"urgent","priority":1,"type":"mixed"}`),
		ok("tasks_create", `{"title":"for a person","priority":0,"type":"human_task"}`),
		ok("tasks_create", `{"title":"undated too"}`),
		ok("tasks_next", `{"label":"GRÖßE","claim":false}`, "task.id", "4"),
		ok("tasks_next", `{"label":"größ"}`, "task", "null", "reason", "~label"),
		ok("tasks_next", `{}`, "task.id", "5"),
		ok("tasks_next", `{}`, "task.id", "3", "holding.*.id", "5"),
		ok("tasks_next", `{}`, "task.id", "2"),
		ok("tasks_next", `{}`, "task.id", "1"),
		ok("tasks_next", `{}`, "task.id", "7"),
		ok("tasks_next", `{}`, "task.id", "4"),
		ok("tasks_next", `{}`, "task", "null", "holding.#", "6"),
		ok("tasks_update", `{"id":4,"labels":[],"description":"","priority":3}`, "task.labels.#", "2"),
		ok("tasks_update", `{"id":4,"clear":["labels","due_date"]}`, "task.labels", "[]", "task.due_date", "null",
			"task.priority", "3"),
	)
}

func TestSearchTakesTextLiterallyInAnyCaseOrScript(t *testing.T) {
	steps := []step{}
	for _, title := range []string{"ÜBER uns", "uber", "Привет", "ΟΔΟΣ", "100% done", "a_b", `back\\slash's?`, "修復登入 😀",
		"😺"} {
		steps = append(steps, ok("tasks_create", `{"title":"`+title+`"}`))
	}
	steps = append(steps, ok("tasks_create", `{"title":"t","description":"Deep in the TEXT"}`))
	for search, want := range map[string]string{
		"über": "1", "UBER": "2", "пРИВ": "3", "οδος": "4", "%": "5", "_": "6", `\\slash's?`: "7", "登入": "8", "😀": "8",
		"the text": "10", "' OR 1=1 --": "",
	} {
		steps = append(steps, ok("tasks_list", `{"search":"`+search+`"}`, "tasks.*.id", want))
	}
	scenario(t, append(steps,
		ok("tasks_list", `{"limit":3,"offset":3}`, "tasks.*.id", "7,6,5", "total", "10", "next_offset", "6"))...)
}

func TestCostsAddUpExactly(t *testing.T) {
	result := func(model, cost string) step {
		return ok("tasks_result",
			`{"id":1,"response":"r","executor":"e","executor_type":"anthropic_api","model_name":"`+model+
				`","tokens_input":2000000000,"tokens_output":0,"cost_usd":`+cost+`}`, "result.tokens_output", "0")
	}
	scenario(t, ok("tasks_create", `{"title":"a"}`), result("a", "0.1"), result("a", `"0.2"`),
		result("b", "9999.999999"), result("b", "0.000002"),
		ok("tasks_statistics", `{}`, "cost_usd", "10000.300001", "usage.*.model_name", "b,a", "usage.*.cost_usd",
			"10000.000001,0.3", "tokens_input", "8000000000"))
}

func TestTextComesBackByteForByte(t *testing.T) {
	const text = "  # 標題 😀👩\u200d👧\r\n\n> \"double\" 'single' `code` \\n \\ <b>&amp;</b> ? %s ;--\n\t- é e\u0301 " +
		"\u2028 trailing  \n"
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		made := client.OK(t, "split_tasks", args{"isOverwrite": false,
			"tasks": []args{{"name": "n", "description": text, "notes": text, "verificationCriteria": text}}})
		uuid := strings.ToUpper(made.Get("tasks.0.uuid"))
		client.OK(t, "tasks_assign", args{"id": uuid, "assignee": "a", "assignee_type": "claude", "notes": text})
		client.OK(t, "tasks_status", args{"id": uuid, "status": "completed", "result": text})
		client.OK(t, "tasks_restore",
			args{"backup": client.OK(t, "tasks_delete", args{"id": uuid, "force": true}).Get("backup")})
		client.OK(t, "tasks_get", args{"id": uuid}).Want(t,
			"task.description", text, "task.notes", text, "task.verification_criteria", text,
			"assignments.0.notes", text, "results.0.response", text)
	})
}

func TestProjectsAreSeparate(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		ours, theirs := s.connect(t, "MCP_TASKS_PROJECT=shop"), s.connect(t, "MCP_TASKS_PROJECT=Shop")
		made := theirs.OK(t, "split_tasks",
			`{"isOverwrite":false,"tasks":[{"name":"theirs","description":"d"},{"name":"gone","description":"d"}]}`)
		theirs.OK(t, "tasks_result", `{"id":1,"response":"r","executor":"e","executor_type":"human","cost_usd":1}`)
		theirs.OK(t, "delete_task", `{"taskId":2}`)
		view := func() string {
			return theirs.OK(t, "tasks_get", `{"id":1}`).Text + theirs.OK(t, "list_conversation_log", `{}`).Text +
				theirs.OK(t, "tasks_statistics", `{}`).Text
		}
		before := view()
		s.play(t, ours,
			ok("tasks_list", `{}`, "total", "0"),
			ok("tasks_next", `{}`, "task", "null"),
			ok("tasks_statistics", `{}`, "total", "0", "cost_usd", "0", "project", "shop"),
			ok("tasks_restore", `{}`, "backups", "[]"),
			ok("plan_task", `{"description":"theirs"}`, "related_tasks", "[]"),
			refused("tasks_get", `{"id":"`+made.Get("tasks.0.uuid")+`"}`, "not found"),
			refused("tasks_delete", `{"id":1,"force":true}`, "not found"),
			refused("tasks_create", `{"title":"a","depends_on":[1]}`, "not found"),
			refused("tasks_create", `{"title":"a","parent_task_id":1}`, "not found"),
			refused("tasks_restore", `{"backup":1}`, "not found"),
			refused("list_conversation_log", `{"taskId":2}`, "not found"),
			refused("reflect_task", `{"summary":"s","analysis":"a","doc_id":"`+made.Get("doc_id")+`"}`, "not found"),
			refused("split_tasks",
				`{"isOverwrite":true,"tasks":[{"name":"a","description":"d","dependencies":["theirs"]}]}`, "neither"),
			ok("split_tasks", `{"isOverwrite":true,"tasks":[{"name":"theirs","description":"d"}]}`, "deleted", "0",
				"tasks.0.id", "3"),
			ok("clear_all_tasks", `{"confirm":true}`, "deleted", "1"),
			ok("clear_conversation_log", `{"confirm":true}`),
		)
		same(t, "the other project", view(), before)
	})
}

func TestArgumentsThatModelsFillInChangeNothing(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	s.play(t, s.connect(t),
		ok("tasks_create", `{"title":"a","labels":["x"],"parent_task_id":"0"}`, "task.parent_task_id", "null"),
		ok("tasks_update", `{"id":1.0,"title":"b","labels":[""]}`, "task.labels", `["x"]`),
	)
}
