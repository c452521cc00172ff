package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestAnEditKeepsTheTextThatItReplaces(t *testing.T) {
	long := strings.Repeat("ü", 49_000) + " the end"
	onBothStores(t, func(t *testing.T, s *store) {
		first, second := s.connect(t), s.connect(t)
		create(t, first, "old title", args{"description": long, "labels": []string{"kept", "dropped"}})
		first.OK(t, "update_task", `{"taskId":1,"notes":"the first notes"}`)
		s.play(t, second,
			ok("update_task", `{"taskId":1,"notes":"the second notes"}`),
			ok("list_conversation_log", `{"taskId":1}`,
				"entries.0.replaced", `[{"field":"notes","text":"the first notes"}]`, "entries.1.replaced", ""),
			ok("tasks_update", `{"id":1,"title":"new title","labels":["kept"],"clear":["description"]}`),
			ok("list_conversation_log", `{"taskId":1,"limit":1}`, "entries.0.replaced.*.field",
				"title,description,labels",
				"entries.0.replaced.2.text", `["dropped"]`, "entries.0.truncated.0", "~part=replaced"),
			ok("tasks_get", `{"id":1,"part":"replaced","offset":48000}`, "content", "~ü the end"),
			ok("create_document", `{"doc_id":"spec","content":"Use the old way."}`),
			ok("edit_document", `{"doc_id":"spec","old_string":"the old way","new_string":"the new"}`),
			ok("list_conversation_log", `{"limit":1}`, "entries.0.replaced.0.text", "the old way"),
			ok("tasks_delete", `{"id":1}`),
		)
		holds(t, s.run(t, "export").Stdout, "the first notes", "old title", long, "the old way")
	})
}

func TestMoneySpentStaysCountedOnce(t *testing.T) {
	const result = `"response":"r","executor":"a","executor_type":"agent","tokens_input":10`
	spent := ok("tasks_statistics", `{}`, "cost_usd", "1.25", "results", "2", "results_without_cost", "1",
		"tokens_input", "20", "usage.*.model_name", "Big,big", "usage.1.cost_usd", "null")
	scenario(t,
		ok("tasks_statistics", `{}`, "cost_usd", "0"),
		ok("split_tasks", `{"isOverwrite":false,"tasks":[{"name":"a","description":"d"}]}`),
		ok("tasks_result", `{"id":1,"model_name":"big",`+result+`}`),
		ok("tasks_statistics", `{}`, "cost_usd", "null"),
		ok("tasks_result", `{"id":1,"model_name":"Big","cost_usd":1.25,`+result+`}`), spent,
		ok("tasks_delete", `{"id":1}`), spent,
		ok("tasks_restore", `{"backup":1}`), spent,
		ok("split_tasks", `{"isOverwrite":true,"tasks":[{"name":"b","description":"d"}]}`, "deleted", "1"), spent,
		ok("clear_all_tasks", `{"confirm":true}`), spent,
	)
}

func TestAnOlderBackupLeavesLaterCostsCounted(t *testing.T) {
	const result = `{"id":1,"response":"r","executor":"a","executor_type":"agent","cost_usd":1.25}`
	spent := func(dollars string) step { return ok("tasks_statistics", `{}`, "cost_usd", dollars) }
	scenario(t,
		ok("tasks_create", `{"title":"a"}`), ok("tasks_result", result),
		ok("tasks_delete", `{"id":1}`), ok("tasks_restore", `{"backup":1}`),
		ok("tasks_result", result), spent("2.5"),
		ok("tasks_delete", `{"id":1}`), spent("2.5"),
		ok("tasks_restore", `{"backup":1}`), spent("2.5"),
		ok("tasks_delete", `{"id":1}`), spent("2.5"),
		ok("tasks_restore", `{"backup":2}`), spent("2.5"),
	)
}

func TestAnOverwriteLeavesThePlanOfALiveAgent(t *testing.T) {
	split := func(overwrite, name string) string {
		return `{"isOverwrite":` + overwrite + `,"tasks":[{"name":"` + name + `","description":"d"}]}`
	}
	onBothStores(t, func(t *testing.T, s *store) {
		live, killed, replanner := s.connect(t, "MCP_TASKS_AGENT=alice"), s.connect(t), s.connect(t)
		live.OK(t, "split_tasks", split("false", "alive"))
		killed.OK(t, "split_tasks", split("false", "orphan"))
		killed.Kill()
		s.exec(t, "UPDATE mcp_task_planners SET expires_ms = 1 WHERE holder NOT LIKE 'alice%'")
		s.play(t, replanner,
			ok("split_tasks", split("false", "draft")),
			ok("split_tasks", split("true", "second"), "removed.*.title", "orphan,draft",
				"skipped.*.id", "1", "skipped.0.reason", "~planned by alice"),
		)
		live.Stop()
		s.play(t, replanner, ok("split_tasks", split("true", "third"), "removed.*.title", "alive,second"))
	})
}

func TestAnIdleAgentHoldsOneConnectionAtMost(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	agent := s.connect(t)
	create(t, agent, "a", nil)
	agent.OK(t, "tasks_next", `{}`)
	calls := make([]call, 8)
	for i := range calls {
		calls[i] = call{agent, "tasks_statistics", args{}}
	}
	together(t, calls...)
	testkit.Eventually(t, "the log is written", func() bool {
		var rows int
		return s.sql(t).Get(&rows, "SELECT COUNT(*) FROM mcp_log") == nil && rows == 2+len(calls)
	})
	s.sql(t).SetMaxIdleConns(0)
	testkit.Eventually(t, "one connection is left", func() bool {
		return testkit.Value[int](t, s.database.Server.Admin,
			"SELECT COUNT(*) FROM information_schema.processlist WHERE db = ?", s.database.Name) == 1
	})
}
