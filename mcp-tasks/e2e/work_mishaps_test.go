package e2e

import (
	"os"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestWorkChecksOnlyWhatIsCommitted(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), `checks:
  test: test -e cache/setup && mkdir -p cache/check lib && (test ! -e main.sh || sh main.sh)
setup: mkdir cache; touch cache/setup; printf 'lib/\ncache/\n*.log\n' >>"$(git rev-parse --git-path info/exclude)"
agents:
  scripted: [sh, agent.sh]
`)
	w.add(t, "Library", `if told 'the checks: lib/'; then git add -f lib/x.sh; touch run.log; `+
		`else mkdir lib; echo true >lib/x.sh; echo '. lib/x.sh' >main.sh; fi`)
	w.add(t, "Report", `echo findings >report.log; sign folder "$PWD"`)
	holds(t, w.work(t, 0), "1 completed: #1 Library.", "the checks: run.log", "the checks: report.log")
	same(t, "the merged files", w.git(t, "diff", "--name-only", "HEAD...mcp-tasks/work"), "lib/x.sh\nmain.sh")
	report, err := os.ReadFile(w.await(t, "folder") + "/report.log")
	testkit.Must(t, err)
	same(t, "the file to review", string(report), "findings\n")
}

func TestWorkWithstandsAnAgentsGit(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	w.add(t, "Nested", `if told 'merged: sub/'; then rm -rf sub/.git; else git clone -q . sub; fi`)
	w.add(t, "On the work branch",
		`git switch -q mcp-tasks/work; echo BROKEN >b.txt; git add b.txt; git commit -qm Red`)
	w.add(t, "Add a rate limit", `echo FAILED test_rate_limit; exit 1`)
	holds(t, w.work(t, 1, "--attempts", "2"), "2 failed: #2 On the work branch, #3 Add a rate limit.")
	same(t, "the work branch", w.merged(t), "Nested")
	same(t, "the nested file", w.git(t, "show", "mcp-tasks/work:sub/a.txt"), "a")

	first := w.add(t, "First", `await started; echo first >a.txt`)
	w.add(t, "Gives up", `sign started; await merged; git merge --abort; echo second >a.txt`)
	worker := w.start(t, "--parallel", "2", "--attempts", "1")
	testkit.Eventually(t, "the first is merged", func() bool {
		return w.get(t, first).Get("task.status") == "completed"
	})
	w.sign(t, "merged")
	holds(t, finish(worker), "1 failed: #5 Gives up.", "Runs: 3.")
}

func TestWorkCountsKilledRunsAgainstItsBudget(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	w.add(t, "Quick", "touch x; result Done.")
	cancelled := w.add(t, "Cancelled", "sign started; sleep 600")
	next := w.add(t, "Next", "touch y; result Done.")
	worker := w.start(t, "--agent", "metered", "--budget", "1")
	w.await(t, "started")
	w.command(t, 0, "call", "tasks_status", "id="+cancelled, "status=cancelled")
	holds(t, finish(worker), "$0.6 of $1, and an estimated $0.6")
	w.get(t, next).Want(t, "task.status", "pending", "results.#", "0")
}

func TestApprovedWorkIsNotCompletedUnmerged(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		w := newWorkshop(t, s, workConfig+"review: true\n")
		id := w.add(t, "Task", "touch b.txt")
		w.work(t, 0)
		w.command(t, 0, "approve", id)
		holds(t, w.command(t, 3, "call", "tasks_status", "id="+id, "status=completed"), "not merged yet")
		w.get(t, id).Want(t, "task.status", "in_progress")

		// The person takes it over, so the worker leaves it alone.
		w.command(t, 0, "call", "tasks_status", "id="+id, "status=pending")
		w.command(t, 0, "call", "tasks_status", "id="+id, "status=in_progress")
		if output := w.work(t, 0); strings.Contains(output, "started") {
			t.Errorf("the worker took it: %s", output)
		}
		w.command(t, 0, "call", "tasks_status", "id="+id, "status=completed", "result=By hand")
	})
}

func TestWatchSitsOutARateLimit(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	id := w.add(t, "Limited", `test -e half.txt || { touch half.txt; echo API Error: 429; exit 1; }`)
	worker := w.start(t, "--watch", "--attempts", "1")
	testkit.Eventually(t, "it is done", func() bool { return w.get(t, id).Get("task.status") == "completed" })
	testkit.Must(t, worker.Signal(os.Interrupt))
	holds(t, finish(worker), "Waiting until", "1 completed: #1 Limited.", "Runs: 2.")
}
