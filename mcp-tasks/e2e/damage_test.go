package e2e

import (
	"fmt"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestDamagedArgumentsAreRefused(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		closedPort, err := testkit.FreePort()
		testkit.Must(t, err)
		options := s.options(fmt.Sprint("OLLAMA_HOST=127.0.0.1:", closedPort), "MCP_TASKS_ROOT="+t.TempDir())
		wire, err := testkit.NewWire(testkit.Start(t, testkit.Binary(t, "mcp-tasks"), options))
		testkit.Must(t, err)
		client := s.connect(t)
		id := create(t, client, "Sample", nil)
		client.OK(t, "create_document", args{"doc_id": "sample", "content": "a sample text"})
		testkit.Damage{
			Samples:    map[string]string{"id": id, "taskId": id, "doc_id": `"sample"`},
			Companions: map[string][]string{"tasks_update": {"title"}, "update_task": {"name"}},
			State:      func() string { return s.dump(t) },
		}.Check(t, wire)
	})
}
