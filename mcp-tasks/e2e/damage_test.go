package e2e

import (
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestDamagedArgumentsAreRefused(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		options := s.options(append(startModels(t).env(), "MCP_TASKS_ROOT="+t.TempDir())...)
		wire, err := testkit.NewWire(testkit.Start(t, testkit.Binary(t, "mcp-tasks"), options))
		testkit.Must(t, err)
		must := func(tool, arguments string) testkit.Reply {
			answer, err := wire.Call(tool, arguments)
			testkit.Must(t, err)
			return answer.Want(t, "success", "true")
		}
		must("plan_task", `{"description":"A plan"}`)
		prepare := func(tool string) map[string]string {
			id := must("tasks_create", `{"title":"Sample"}`).Get("task.id")
			docID := `"sample-` + id + `"`
			switch tool {
			case "verify_task", "complete_task":
				must("execute_task", `{"taskId":`+id+`}`)
			case "read_doc_contents", "edit_document":
				must("create_document", `{"content":"a sample text","doc_id":`+docID+`}`)
			}
			return map[string]string{"id": id, "taskId": id, "doc_id": docID, "new_string": `"another text"`}
		}
		testkit.Damage{
			Prepare:    prepare,
			Companions: map[string][]string{"tasks_update": {"title"}, "update_task": {"name"}},
			State:      func() string { return s.dump(t) },
		}.Check(t, wire)
	})
}
