package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// batchOfFive has the given fourth item.
func batchOfFive(fourth string) string {
	return `{"isOverwrite":false,"tasks":[{"name":"one","description":"d"},{"name":"two","description":"d",
		"dependencies":["five"]},
		{"name":"three","description":"d"},` + fourth + `,{"name":"five","description":"d","dependencies":["one"]}]}`
}

func TestABadItemIsNamedAndNothingIsStored(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"twice"}`),
		ok("tasks_create", `{"title":"twice"}`),
		refused("split_tasks", batchOfFive(`{"name":"four","description":"d","dependencies":["six"]}`),
			`item 4 of 5, "four"`, `"six"`, "Nothing was stored"),
		refused("split_tasks", batchOfFive(`{"name":"four","description":"d","dependencies":[99]}`), "item 4", `"99"`),
		refused("split_tasks", batchOfFive(`{"name":"four","description":"d","dependencies":["twice"]}`), "item 4",
			"several tasks", "#1", "#2"),
		refused("split_tasks", batchOfFive(`{"name":"four","description":"d","dependencies":["four"]}`), "cycle",
			`item 4 "four" depends on item 4 "four"`),
		refused("split_tasks", batchOfFive(`{"name":"`+strings.Repeat("x", 256)+`","description":"d"}`), "item 4",
			"name is too long"),
		refused("split_tasks", batchOfFive(`{"name":"two","description":"other"}`), "item 4", "item 2 has that name"),
		refused("split_tasks", batchOfFive(`{"name":"four","description":" "}`), "item 4", "description is empty"),
		refused("split_tasks", batchOfFive(`{"name":"four"}`), "tasks[3].description"),
		refused("split_tasks", batchOfFive(`{"name":"four","description":"d","relatedFiles":[{"path":"a",
			"type":"NEW"}]}`), "tasks[3]", "NEW", "TO_MODIFY"),
		refused("split_tasks", batchOfFive(`{"name":"four","description":"d","relatedFiles":[{"path":"a",
			"type":"OTHER","lineStart":9,"lineEnd":2}]}`), "item 4", "lineEnd"),
		refused("split_tasks", `{"isOverwrite":true,"tasks":[]}`, "tasks", "empty"),
		refused("split_tasks", `{"isOverwrite":false,"doc_id":"nope","tasks":[{"name":"a","description":"d"}]}`,
			`"nope" not found`),
	)
}

func TestABatchSentTwiceIsStoredOnce(t *testing.T) {
	batch := batchOfFive(`{"name":"four","description":"d"}`)
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		first := client.OK(t, "split_tasks", batch).Want(t, "parallel", "[[1,3,4],[5],[2]]")
		before := s.dump(t)
		for _, sender := range []*testkit.Client{client, s.connect(t)} {
			s.play(t, sender,
				ok("split_tasks", batch, "tasks.*.uuid", each(first, "tasks", "uuid"), "tasks.0.existing", "true",
					"doc_id", first.Get("doc_id"), "parallel", first.Get("parallel")))
			same(t, "the store after the same batch", s.dump(t), before)
		}
		s.play(t, client,
			ok("tasks_status", `{"id":3,"status":"cancelled"}`),
			ok("split_tasks", batchOfFive(`{"name":"four","description":"changed"}`), "tasks.*.id", "1,2,6,7,5"),
			ok("plan_task", `{"description":"Another plan"}`),
			ok("split_tasks", batch, "tasks.*.id", "8,9,10,11,12"),
		)
	})
}

func TestPlanStepsLandInThePlanThatIsMeant(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		planner, stranger := s.connect(t), s.connect(t)
		plan := planner.OK(t, "plan_task", `{"description":"Gift cards"}`).Get("doc_id")
		planner.OK(t, "analyze_task", `{"summary":"s1","initialConcept":"concept one",
			"previousAnalysis":"from elsewhere"}`).Want(t, "doc_id", plan)
		planner.OK(t, "analyze_task",
			`{"summary":"s2","initialConcept":"concept two","previousAnalysis":"concept one"}`)
		own := stranger.OK(t, "reflect_task", `{"summary":"Unrelated","analysis":"a"}`).Get("doc_id")
		stranger.OK(t, "reflect_task", args{"summary": "s3", "analysis": "a3", "doc_id": plan}).Want(t, "doc_id", plan)
		stranger.OK(t, "analyze_task", `{"summary":"s","initialConcept":"c"}`).Want(t, "doc_id", own)
		planner.OK(t, "split_tasks", `{"isOverwrite":false,"tasks":[{"name":"Card table","description":"d"}]}`)
		stranger.OK(t, "tasks_next", `{}`).Want(t, "task.doc_id", plan, "plan.content", strings.Join([]string{
			"# Plan: Gift cards", "## Goal", "Gift cards", "## Analysis", "s1", "### Concept", "concept one",
			"### Earlier analysis", "from elsewhere",
			"## Analysis", "s2", "### Concept", "concept two", "## Review", "s3", "### Findings", "a3", "## Tasks",
			"- #1 Card table\n",
		}, "\n\n"))
	})
}

func TestAPlanRecallsRelatedWork(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"Print an invoice"}`),
		ok("tasks_create", `{"title":"Tidy the office","description":"and the invoice drawer"}`),
		ok("tasks_create", `{"title":"Add the new logo"}`),
		ok("tasks_create", `{"title":"修復登入頁面"}`),
		ok("tasks_create", `{"title":"Invoice numbers"}`),
		ok("tasks_status", `{"id":5,"status":"completed","result":"They must have no gaps"}`),
		ok("plan_task", `{"description":"Add the new INVOICES by mail"}`, "related_tasks.*.id", "1,2",
			"learned.*.summary", "They must have no gaps"),
		ok("plan_task", `{"description":"改善登入速度"}`, "related_tasks.*.id", "4", "learned", "[]"),
	)
}

func TestRelatedFilesAndTheirEvidence(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		root := t.TempDir()
		testkit.Must(t, os.WriteFile(filepath.Join(root, "there.go"), nil, 0o600))
		s.play(t, s.connect(t, "MCP_TASKS_ROOT="+root),
			ok("tasks_create", `{"title":"a","description":"`+strings.Repeat("字", 2001)+`"}`),
			ok("update_task_files",
				`{"taskId":1,"relatedFiles":[{"path":"there.go","type":"參考資料"},{"path":"../outside","type":"other"}]}`,
				"relatedFiles.*.type", "REFERENCE,OTHER"),
			ok("update_task_files", `{"taskId":1,"relatedFiles":[{"path":"new.go","type":"待修改","lineStart":3,
				"lineEnd":9},{"path":"there.go","type":"OUTPUT"}]}`,
				"relatedFiles.*.path", "there.go,../outside,new.go", "relatedFiles.0.type", "OUTPUT"),
			ok("execute_task", `{"taskId":1}`, "related_files.content",
				"- TO_MODIFY new.go, lines 3-9\n- OUTPUT there.go\n- OTHER ../outside\n",
				"complexity.level", "very_high", "complexity.advice.0", "~split_tasks"),
			ok("verify_task", `{"taskId":1}`, "evidence.files.*.path", "../outside,new.go,there.go",
				"evidence.files.*.exists", "null,false,true",
				"evidence.files.0.problem", "~outside the project's root"),
			ok("tasks_update", `{"id":1,"clear":"related_files"}`, "task.related_files", "[]"),
		)
	})
}

func TestTheConversationLogFiltersByTaskAndDate(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t, "TZ=UTC")
		create(t, client, "first", nil)
		same(t, "the command line's errors", s.run(t, "call", "tasks_create", "title=second").Stderr, "")
		client.OK(t, "delete_task", `{"taskId":1}`)
		for i, at := range []string{"2026-03-01 00:00:00.000000", "2026-03-02 23:59:59.500000",
			"2026-03-03 00:00:00.000000"} {
			s.exec(t, "UPDATE mcp_task_log SET created_at = ? WHERE id = ?", at, i+1)
		}
		s.play(t, client,
			ok("list_conversation_log", `{}`, "entries.*.task_id", "1,2,1", "entries.1.who", "~command line",
				"entries.0.summary", "~Deleted"),
			ok("list_conversation_log", `{"taskId":1,"limit":1,"offset":1}`, "total", "2", "entries.*.summary",
				`Created "first"`),
			ok("list_conversation_log", `{"startDate":"2026-03-01","endDate":"2026-03-02"}`, "entries.*.task_id",
				"2,1"),
			ok("list_conversation_log", `{"startDate":"3.3.2026"}`, "total", "1"),
		)
		before := client.OK(t, "list_conversation_log", `{}`).Text
		backup := client.OK(t, "clear_conversation_log", `{"confirm":true}`).Want(t, "deleted", "3").Get("backup")
		for _, entries := range []string{"3", ""} {
			s.play(t, client, ok("tasks_restore", fmt.Sprintf(`{"backup":%s}`, backup), "log_entries", entries))
			same(t, "the restored log", client.OK(t, "list_conversation_log", `{}`).Text, before)
		}
	})
}

func TestAnAgentWithoutContextFindsItsPlanAndItsTasks(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		plan := client.OK(t, "plan_task", `{"description":"Add a login"}`).Get("doc_id")
		s.play(t, client,
			ok("tasks_next", `{"claim":false}`, "task", "null", "own_plan", plan, "guidance", "~read_doc_contents"),
			ok("split_tasks", `{"isOverwrite":false,"tasks":[{"name":"Form","description":"With a password"}]}`),
			ok("tasks_create", `{"title":"Button","parent_task_id":1}`),
			ok("tasks_next", `{}`, "task.id", "2", "parent.title", "Form", "parent.description", "With a password",
				"plan.content", "~Add a login"),
			ok("tasks_next", `{"claim":false}`, "task", "null", "holding.*.id", "2", "guidance", "~execute_task"),
		)
	})
}
