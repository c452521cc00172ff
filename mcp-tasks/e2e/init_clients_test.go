//go:build clients

package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/clientkit"
	"mcp-servers/shared/dev/testkit"
)

func TestClientsStartWithThePrimerAfterInit(t *testing.T) {
	dir := emptyRepository(t, "shop")
	typedIn(t, dir, "add", "Feed the cat")
	typedIn(t, dir, "init")
	model := clientkit.StartModel(t, func(turn clientkit.Turn) clientkit.Reply {
		call := &clientkit.Call{Server: "mcp-tasks", Tool: "tasks_next", Args: args{}}
		return clientkit.Steps(turn, clientkit.Reply{Call: call}, clientkit.Reply{Text: "Done."})
	})
	events := model.Run(t, "claude", testkit.Options{
		Dir: dir, Args: strings.Fields("-p Hello --verbose --output-format stream-json --allowedTools mcp__mcp-tasks"),
	})
	holds(t, events.Stdout, "SessionStart", "- #1 Feed the cat")
	holds(t, typedIn(t, dir, "list").Stdout, "in progress")
}
