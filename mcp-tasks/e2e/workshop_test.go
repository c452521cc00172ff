package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

// agentScript runs the part of its briefing that stands in "run{...}". It leaves the briefing in $SIGNS.
const agentScript = `briefing=$(cat)
echo "$briefing" >>"$SIGNS/briefing-$MCP_TASKS_TASK_ID"
told() { echo "$briefing" | grep -v '^run{' | grep -qF "$1"; }
await() { until [ -e "$SIGNS/$1" ]; do sleep 0.05; done; }
sign() { echo "${2:-}" >"$SIGNS/$1.new"; mv "$SIGNS/$1.new" "$SIGNS/$1"; }
result() { echo '{"type":"result","result":"'"$1"'","total_cost_usd":0.6,"modelUsage":{"m1":{"outputTokens":5}},'\
'"usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5}}'; }
eval "$(echo "$briefing" | sed -n 's/^run{\(.*\)}$/\1/p')"
`

const workConfig = `checks:
  test: "! grep -rl BROKEN --include='*.txt' . && ! test -e left.txt -a -e right.txt && date >report.out"
setup: echo secret >local.env
agents:
  scripted: [sh, agent.sh]
  metered: [sh, agent.sh, --output-format, json]
  absent: [no-such-program]
  unwritten: [sh, no-such-script.sh]
`

// workshop is a repository with a scripted agent, and a store for it.
type workshop struct {
	*store
	// trees is the folder for the work trees.
	root, signs, trees string
	env                []string
	client             *testkit.Client
}

func newWorkshop(t *testing.T, s *store, config string) *workshop {
	t.Helper()
	root := gittest.New(t, projecttest.Files{".mcp-tasks/config.yaml": config, "agent.sh": agentScript, "a.txt": "a\n"})
	w := &workshop{store: s, root: root, signs: t.TempDir(), trees: t.TempDir()}
	w.env = []string{"MCP_TASKS_ROOT=" + root, "SIGNS=" + w.signs, "XDG_DATA_HOME=" + w.trees}
	w.client = s.connect(t, w.env...)
	w.command(t, 0, "trust")
	return w
}

func (w *workshop) with(arguments ...string) testkit.Options {
	options := w.options(w.env...)
	options.Args, options.Dir = arguments, w.root
	return options
}

// command runs one that must end with the given code, and gives all that it printed.
func (w *workshop) command(t *testing.T, code int, arguments ...string) string {
	t.Helper()
	outcome := testkit.Run(t, testkit.Binary(t, "mcp-tasks"), w.with(arguments...))
	if outcome.ExitCode != code {
		t.Fatalf("%v should end with %d: %+v", arguments, code, outcome)
	}
	return outcome.Stdout + outcome.Stderr
}

func (w *workshop) work(t *testing.T, code int, flags ...string) string {
	t.Helper()
	return w.command(t, code, append([]string{"work", "--agent", "scripted"}, flags...)...)
}

func (w *workshop) start(t *testing.T, flags ...string) *testkit.Process {
	t.Helper()
	arguments := append([]string{"work", "--agent", "scripted"}, flags...)
	return testkit.Start(t, testkit.Binary(t, "mcp-tasks"), w.with(arguments...))
}

func finish(worker *testkit.Process) string {
	output, _ := io.ReadAll(worker.Stdout)
	worker.Wait()
	return string(output) + worker.Stderr()
}

func (w *workshop) add(t *testing.T, title, script string, dependsOn ...string) string {
	t.Helper()
	return create(t, w.client, title, args{"description": "run{" + script + "}", "depends_on": dependsOn})
}

func (w *workshop) get(t *testing.T, id string) testkit.Reply {
	t.Helper()
	return w.client.OK(t, "tasks_get", args{"id": id})
}

func (w *workshop) git(t *testing.T, arguments ...string) string {
	t.Helper()
	return gittest.Run(t, w.root, arguments...)
}

// merged gives the titles on the work branch, oldest first.
func (w *workshop) merged(t *testing.T) string {
	t.Helper()
	return strings.ReplaceAll(w.git(t, "log", "--first-parent", "--reverse", "--format=%s", "HEAD..mcp-tasks/work"),
		"\n", ",")
}

// await gives what an agent has signed.
func (w *workshop) await(t *testing.T, sign string) string {
	t.Helper()
	var content []byte
	testkit.Eventually(t, "the agent signs "+sign, func() bool {
		content, _ = os.ReadFile(filepath.Join(w.signs, sign)) //nolint:gosec // the test's own folder
		return len(content) > 0
	})
	return strings.TrimSpace(string(content))
}

func (w *workshop) sign(t *testing.T, sign string) {
	t.Helper()
	projecttest.Write(t, w.signs, projecttest.Files{sign: "\n"})
}

// awaitEnd waits for the end of the process whose id an agent has signed.
func (w *workshop) awaitEnd(t *testing.T, sign string) {
	t.Helper()
	pid, err := strconv.Atoi(w.await(t, sign))
	testkit.Must(t, err)
	testkit.Eventually(t, "the agent's child has ended", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		child, err := os.FindProcess(pid)
		return err != nil || child.Signal(syscall.Signal(0)) != nil || strings.Contains(string(stat), ") Z ")
	})
}
