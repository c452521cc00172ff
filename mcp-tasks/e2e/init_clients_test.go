//go:build clients

package e2e

import (
	"sync/atomic"
	"testing"

	"mcp-servers/shared/dev/clientkit"
	"mcp-servers/shared/dev/testkit"
)

func TestClientsStartWithThePrimerAfterInit(t *testing.T) {
	dir := emptyRepository(t, "shop")
	typedIn(t, dir, "add", "Feed the cat")
	typedIn(t, dir, "init")
	var told atomic.Value
	model := clientkit.StartModel(t, func(turn clientkit.Turn) clientkit.Reply {
		told.Store(turn.Prompt)
		call := &clientkit.Call{Server: "mcp-tasks", Tool: "tasks_next", Args: args{}}
		return clientkit.Steps(turn, clientkit.Reply{Call: call}, clientkit.Reply{Text: "Done."})
	})
	model.Run(t, "claude", testkit.Options{
		Dir: dir, Args: []string{"-p", "Hello", "--allowedTools", "mcp__mcp-tasks"},
	})
	holds(t, told.Load().(string), "- #1 Feed the cat")
	holds(t, typedIn(t, dir, "list").Stdout, "in progress")
}
