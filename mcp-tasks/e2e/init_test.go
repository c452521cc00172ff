package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

func contentOf(t *testing.T, dir, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, path)) //nolint:gosec // The test's own file.
	testkit.Must(t, err)
	return string(content)
}

func TestInitSetsUpAProjectOnce(t *testing.T) {
	t.Parallel()
	dir := gittest.New(t, projecttest.Files{
		"pyproject.toml": "[tool.mypy]\n", "tests/test_a.py": "", "pnpm-lock.yaml": "",
		"package.json": `{"scripts": {"test": "vitest run", "lint": "eslint ."}}`,
		".mcp.json": "{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"x\"} // " +
			"ours\r\n\t}\r\n}\r\n",
		".claude/settings.json": `{"model": "m", "hooks": {"SessionStart": [{"hooks": [{"command": "echo hi"}]}]}}`,
	})
	holds(t, typedIn(t, dir, "init", "--dry-run").Stdout, "Would write", "pytest -q")
	same(t, "the changes of a dry run", gittest.Run(t, dir, "status", "--porcelain"), "")

	holds(t, typedIn(t, dir, "init").Stdout, "Wrote", "mcp-tasks trust")
	holds(t, contentOf(t, dir, ".mcp-tasks/config.yaml"),
		"  test: pytest -q\n  types: mypy .\n  test2: pnpm test\n  lint: pnpm run lint\n")
	holds(t, contentOf(t, dir, ".mcp.json"), "\"x\"}, // ours\r\n\t\t\"mcp-tasks\": {\r\n\t\t\t\"command\"")
	holds(t, contentOf(t, dir, ".claude/settings.json"), `{"model": "m", `, "echo hi", " prime")
	agent := serverIn(t, dir)
	agent.Refused(t, "tasks_status", args{"id": create(t, agent, "a", nil), "status": "completed", "result": "r"},
		"trust")
	holds(t, typedIn(t, dir, "trust").Stdout, "check types: mypy .")

	gittest.Commit(t, dir, nil)
	typedIn(t, dir, "init")
	same(t, "the changes of a second run", gittest.Run(t, dir, "status", "--porcelain"), "")
}

func TestInitsHookReadsTheListOfTheExistingEntry(t *testing.T) {
	t.Parallel()
	entries := `{"mcpServers": {"todo": {"command": "` + testkit.Binary(t, "mcp-tasks") +
		`", "env": {"MCP_TASKS_PROJECT": "bo's list", "LOG_DB_PASSWORD": "secret"}}}}`
	dir := gittest.New(t, projecttest.Files{".mcp.json": entries})
	create(t, serverIn(t, dir, "MCP_TASKS_PROJECT=bo's list"), "Feed the cat", nil)
	holds(t, typedIn(t, dir, "init").Stdout, "No test command")
	same(t, "the entries", contentOf(t, dir, ".mcp.json"), entries)

	var command string
	quoted := regexp.MustCompile(`"command": (".*")`).FindStringSubmatch(contentOf(t, dir, ".claude/settings.json"))
	testkit.Must(t, json.Unmarshal([]byte(quoted[1]), &command))
	hook := exec.Command("sh", "-c", command) //nolint:gosec // The hook is what is tested.
	hook.Dir, hook.Env = dir, []string{}
	output, err := hook.CombinedOutput()
	testkit.Must(t, err)
	holds(t, string(output), "Feed the cat")
}

func TestInitWritesNothingIfAFileIsNotUnderstood(t *testing.T) {
	t.Parallel()
	for content, reason := range map[string]string{`{"hooks": `: "not valid JSON", `{"hooks": []}`: "unexpected kind"} {
		dir := gittest.New(t, projecttest.Files{"go.mod": "module a\n", ".claude/settings.json": content})
		holds(t, typedIn(t, dir, "init").Stderr, ".claude/settings.json", reason, "Nothing was written")
		same(t, "the changes", gittest.Run(t, dir, "status", "--porcelain"), "")
		for range 2 {
			typedIn(t, dir, "init", "--client", "codex")
		}
		same(t, "the tables", regexp.MustCompile(`(?m)^[a-z].*\n`).ReplaceAllString(
			contentOf(t, dir, ".codex/config.toml"), ""), "[mcp_servers.mcp-tasks]\n")
	}
}
