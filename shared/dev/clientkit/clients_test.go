//go:build clients

package clientkit_test

import (
	"fmt"
	"strings"
	"testing"

	"mcp-servers/shared/dev/clientkit"
	"mcp-servers/shared/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestClientsFollowTheScript(t *testing.T) {
	server := testkit.Binary(t, "mcp-tasks")
	model := clientkit.StartModel(t, func(turn clientkit.Turn) clientkit.Reply {
		create := &clientkit.Call{Server: "mcp-tasks", Tool: "tasks_create", Args: testkit.Args{"title": "Filed"}}
		return clientkit.Steps(turn,
			clientkit.Reply{Shell: "echo from-the-shell > note && cat note"},
			clientkit.Reply{Call: create},
			clientkit.Reply{Text: "Seen: " + strings.Join(turn.Results, " ")})
	})
	for client, args := range map[string][]string{
		"claude": {
			"-p", "Go", "--permission-mode", "acceptEdits", "--allowedTools", "mcp__mcp-tasks",
			"--mcp-config", fmt.Sprintf(`{"mcpServers":{"mcp-tasks":{"command":%q}}}`, server),
		},
		"codex": {
			"exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "Go",
			"-c", fmt.Sprintf(`mcp_servers.mcp-tasks={command=%q,default_tools_approval_mode="approve"}`, server),
		},
	} {
		outcome := model.Run(t, client, testkit.Options{Args: args})
		if !strings.Contains(outcome.Stdout, "from-the-shell") || !strings.Contains(outcome.Stdout, `"title":"Filed"`) {
			t.Errorf("%s: %+v", client, outcome)
		}
	}
}
