//go:build clients

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/shared/dev/clientkit"
	"mcp-servers/shared/dev/testkit"
)

// Headless, both clients offer elicitation and turn every form down, so the model's confirm must not be enough.
func TestClientsCannotApproveWithoutAPerson(t *testing.T) {
	model := clientkit.StartModel(t, func(turn clientkit.Turn) clientkit.Reply {
		drop := testkit.Args{"statement": "ALTER TABLE member DROP nickname", "confirm": true}
		return clientkit.Steps(turn,
			clientkit.Reply{Call: &clientkit.Call{Server: "mcp-db", Tool: "db_execute", Args: drop}},
			clientkit.Reply{Text: "Seen: " + strings.Join(turn.Results, " ")})
	})
	for approval, want := range map[string]struct{ said, columns string }{
		"ask": {"did not approve", "1"}, "model": {"undo_id", "0"},
	} {
		server, settings := testkit.Binary(t, "mcp-db"), filepath.Join(t.TempDir(), "db.env")
		claude := fmt.Sprintf(`{"mcpServers":{"mcp-db":{"command":%q,"args":["--env-file",%q]}}}`, server, settings)
		codex := fmt.Sprintf(
			`mcp_servers.mcp-db={command=%q,args=["--env-file",%q],default_tools_approval_mode="approve"}`,
			server, settings)
		for _, command := range [][]string{
			{"claude", "-p", "Go", "--allowedTools", "mcp__mcp-db", "--mcp-config", claude},
			{"codex", "exec", "--skip-git-repo-check", "Go", "-c", codex},
			{"codex", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "Go", "-c", codex},
		} {
			db := newDatabase(t, members)
			variables := db.Env(policyVariable(t, `{"approval":"`+approval+`"}`))
			testkit.Must(t, os.WriteFile(settings, []byte(strings.Join(variables, "\n")), 0o600))
			if outcome := model.Run(
				t,
				command[0],
				testkit.Options{Args: command[1:]},
			); !strings.Contains(
				outcome.Stdout,
				want.said,
			) {
				t.Errorf("%s with approval %s: %+v", command[:4], approval, outcome)
			}
			wantValue(t, db, countNickname, want.columns)
		}
	}
}
