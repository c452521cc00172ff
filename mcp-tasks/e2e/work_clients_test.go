//go:build clients

package e2e

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcp-servers/shared/dev/clientkit"
)

// planModel does each task of the plan by its title. Left and Right both wait until both have begun, so they conflict.
func planModel(refusal *atomic.Int32) func(clientkit.Turn) clientkit.Reply {
	var begun sync.WaitGroup
	begun.Add(2)
	return func(turn clientkit.Turn) clientkit.Reply {
		if status := refusal.Load(); status != 0 {
			return clientkit.Reply{Status: int(status), Text: http.StatusText(int(status))}
		}
		told := func(text string) bool { return strings.Contains(turn.Prompt, text) }
		var step clientkit.Reply
		switch {
		case told("conflict with yours in: a.txt"):
			step.Shell = "echo both > a.txt"
		case told("Do the side") && len(turn.Results) == 0:
			begun.Done()
			begun.Wait()
			step.Shell = map[bool]string{true: "echo left > a.txt", false: "echo right > a.txt"}[told("Left")]
		case told("Do the base") && told("./base.txt"):
			step.Shell = "echo base > base.txt"
		case told("Do the base"):
			step.Shell = "echo BROKEN > base.txt"
		case told("Do the colour") && told("Blue, please"):
			step.Shell = "cp base.txt blue.txt"
		case told("Do the colour"):
			step.Call = &clientkit.Call{
				Server: "mcp-tasks", Tool: "tasks_comment",
				Args: args{"id": 4, "text": "Which colour?", "question": true},
			}
		}
		return clientkit.Steps(turn, step, clientkit.Reply{Text: "Did it. " + strings.Join(turn.Results, "")})
	}
}

func TestClientsWorkThroughAPlan(t *testing.T) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			var refusal atomic.Int32
			w := newWorkshop(t, embeddedStore(t), workConfig)
			w.env = append(w.env, clientkit.StartModel(t, planModel(&refusal)).Env(t)...)
			create(t, w.client, "Left", args{"description": "Do the side"})
			create(t, w.client, "Right", args{"description": "Do the side"})
			base := create(t, w.client, "Base", args{"description": "Do the base"})
			colour := create(t, w.client, "Colour", args{"description": "Do the colour", "depends_on": base})

			for status, want := range map[int32]string{401: "is not logged in", 429: "is rate-limited"} {
				refusal.Store(status)
				holds(t, w.work(t, 5, "--agent", agent), want, "1 pending again")
			}
			refusal.Store(0)
			report := w.work(t, 0, "--agent", agent, "--parallel", "2")
			t.Log(report)
			holds(t, report, "3 completed", "conflict with yours", `The check "test"`, "the agent has a question")
			w.get(t, colour).Want(t, "comments.0.text", "Which colour?", "comments.0.author_type", "ai")
			w.command(t, 0, "call", "tasks_comment", "id="+colour, "text=Blue, please")
			holds(t, w.work(t, 0, "--agent", agent), "1 completed")

			same(t, "the conflicting file", w.git(t, "show", "mcp-tasks/work:a.txt"), "both")
			same(t, "the dependent's file", w.git(t, "show", "mcp-tasks/work:blue.txt"), "base")
			same(t, "the changed files", w.git(t, "diff", "--name-only", "HEAD...mcp-tasks/work"),
				"a.txt\nbase.txt\nblue.txt")
			done := w.get(t, colour).Want(t, "results.0.executor", agent,
				"results.0.tokens_input", "2000", "results.0.tokens_output", "200")
			holds(t, done.Get("results.0.response"), "Did it.")
			holds(t, w.command(t, 0, "transcript", colour), "cp base.txt blue.txt")
			if agent == "claude" {
				holds(t, done.Get("results.0.model_name")+done.Get("results.0.cost_usd"), "claude-", "0.0")
			} else {
				holds(t, w.work(t, 2, "--agent", agent, "--budget", "5"), "reports no cost")
			}
		})
	}
}
