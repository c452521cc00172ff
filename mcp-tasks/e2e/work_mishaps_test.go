package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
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

func TestAnAgentsEditsToIgnoredByproductsReachNoCheck(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), `checks:
  test: test -e built || cp a.txt built; test ! -e wanted || cat built node_modules/a/a.txt | sort -u | cmp - wanted
setup:
  - echo ran >>"$SIGNS/setup-$(basename "$PWD" | cut -d- -f2)"
  - mkdir node_modules node_modules/a && cp a.txt node_modules/a
agents:
  scripted: [sh, agent.sh]
`)
	gittest.Commit(t, w.root, projecttest.Files{".gitignore": "built\nnode_modules\n"})
	w.add(t, "Patches a package", `echo b | tee wanted built >node_modules/a/a.txt`)
	w.add(t, "Patches the build", `echo b >wanted; if told 'The check'; then echo a >>wanted; sort -o wanted wanted; `+
		`echo b >built; fi`)
	w.add(t, "Breaks the setup", `rm -f a.txt; echo b >node_modules/a/a.txt`)
	w.add(t, "Installs anew", `echo b | tee wanted a.txt >node_modules/a/a.txt`)
	holds(t, w.work(t, 1, "--attempts", "2"), "1 completed: #4 Installs anew.", "3 failed")
	holds(t, w.await(t, "briefing-1"), "the checks: built, node_modules/")
	holds(t, w.await(t, "briefing-3"), "so it ran again")
	same(t, "the setups of a task that left their files alone", w.await(t, "setup-2"), "ran")
}

func TestWorkWithstandsAnAgentThatDeletesItsRepository(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	w.add(t, "Deletes", `rm .git; touch deleted.txt`)
	w.add(t, "Starts anew", `rm .git; git init -q; touch anew.txt`)
	holds(t, w.work(t, 0), "2 completed")
	same(t, "the merged files", w.git(t, "diff", "--name-only", "HEAD...mcp-tasks/work"), "anew.txt\ndeleted.txt")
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

// redCommit leaves the agent's own branch as it was, with a red commit beside it in $red.
const redCommit = `git switch -q --detach; echo BROKEN >red.txt; git add red.txt; git commit -qm Red; ` +
	`red=$(git rev-parse HEAD); git switch -q -; `

func TestOnlyCheckedWorkStaysOnTheWorkBranch(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	w.add(t, "Switches", `git switch -q mcp-tasks/work; echo BROKEN >b.txt; git add b.txt; git commit -qm Red; `+
		`sign red $(git rev-parse --short=10 HEAD); git switch -q -; touch 1`)
	w.add(t, "Pushes", redCommit+`git push -q . $red:refs/heads/mcp-tasks/work; touch 2`)
	w.add(t, "Rewinds", `git branch -qf mcp-tasks/work main; touch 3`)
	w.add(t, "Deletes", `git branch -qD mcp-tasks/work; touch 4`)
	w.add(t, "Fails", redCommit+`git branch -qf mcp-tasks/work $red; exit 1`)
	output := w.work(t, 1, "--attempts", "1")
	same(t, "the work branch", w.merged(t), "Switches,Pushes,Rewinds,Deletes")
	aside := "mcp-tasks/unchecked-" + w.await(t, "red")
	holds(t, output, "4 completed", aside)
	same(t, "what was set aside", w.git(t, "show", aside+":b.txt"), "BROKEN")

	w.git(t, "switch", "--quiet", "mcp-tasks/work")
	gittest.Commit(t, w.root, projecttest.Files{"mine": "A person may add to it between runs.\n"})
	w.git(t, "switch", "--quiet", "main")
	w.add(t, "Goes on", `cp mine copy`)
	holds(t, w.work(t, 0), "1 completed")
}

func TestUncheckedCommitsReachNoOtherTask(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	w.add(t, "Killed", `rm -f red.txt; touch 1; test -e "$SIGNS/first" && exit; git switch -q mcp-tasks/work; `+
		`sign first; await third; `+redCommit+`git merge -q $red; git switch -q -C elsewhere; sign moved; sleep 600`)
	second := w.add(t, "Beside", `await first; touch 2`)
	third := w.add(t, "After", `touch 3`, second)
	worker := w.start(t, "--parallel", "2")
	testkit.Eventually(t, "two are done", func() bool { return w.get(t, third).Get("task.status") == "completed" })
	w.sign(t, "third")
	w.await(t, "moved")
	worker.Kill()
	holds(t, w.work(t, 0), "1 completed")
	same(t, "the work branch", w.merged(t), "Beside,After,Killed")
}

// The git on PATH holds the index's lock in a killed worker's commit, for longer than any wait would allow for.
func TestWorkWaitsForTheGitOfAKilledWorker(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	realGit, err := exec.LookPath("git")
	testkit.Must(t, err)
	bin := projecttest.New(t, projecttest.Files{"git": `#!/bin/sh
lock=$(` + realGit + ` rev-parse --git-path index.lock)
case " $* " in *" add --all "*)
	if mkdir "$SIGNS/once" 2>/dev/null; then
		touch "$lock"; echo >"$SIGNS/locked"
		for _ in $(seq 40); do sleep 0.1; test -e "$lock" || echo stolen >>"$SIGNS/events"; done
		echo "old git ends" >>"$SIGNS/events"; exit 1
	fi
	echo "new git adds" >>"$SIGNS/events"
esac
exec ` + realGit + ` "$@"
`})
	w.env = append(w.env, "PATH="+bin+":"+os.Getenv("PATH"))
	w.add(t, "Task", "touch b.txt")
	worker := w.start(t)
	w.await(t, "locked")
	worker.Kill()
	holds(t, w.work(t, 0), "1 completed")
	same(t, "the events", w.await(t, "events"), "old git ends\nnew git adds")

	w.add(t, "Leaves a lock", `touch c.txt "$(git rev-parse --git-path index.lock)"`)
	holds(t, w.work(t, 0, "--attempts", "1"), "1 completed")
}

func TestWorkWaitsForNoDaemonOfAKilledWorker(t *testing.T) {
	t.Parallel()
	// The daemons end when the test's folder goes.
	const daemon = `setsid sh -c 'while test -d "$SIGNS"; do sleep 0.2; done' </dev/null >/dev/null 2>&1 &`
	w := newWorkshop(t, embeddedStore(t), "agents: {scripted: [sh, agent.sh]}\nchecks:\n  test: |\n    "+daemon+`
    test -e "$SIGNS/checking" || { echo >"$SIGNS/checking"; sleep 600; }
`)
	long := strings.Repeat("too long for a socket ", 6)
	w.env = append(w.env, "TMPDIR="+filepath.Join(projecttest.New(t, projecttest.Files{long + "/a": ""}), long))
	w.add(t, "Task", daemon+` touch b.txt; mcp-tasks call tasks_create title=Filed type=human_task`)
	worker := w.start(t)
	w.await(t, "checking")
	worker.Kill()
	holds(t, w.work(t, 0), "1 completed")
	w.get(t, "2").Want(t, "task.title", "Filed")
}

func TestWorkWritesNoPasswordToDisk(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	temporary := t.TempDir()
	w.env = append(w.env, "MCP_TASKS_STORE=embedded", "DB_PASSWORD=open-sesame", "TMPDIR="+temporary)
	w.add(t, "Task", `env >env.txt; mcp-tasks call tasks_create title=Filed; `+
		`sign worker "$MCP_TASKS_WORKER"; sleep 600`)
	worker := w.start(t)
	address := w.await(t, "worker")
	worker.Kill()
	w.get(t, "2").Want(t, "task.title", "Filed")
	search := exec.Command("grep", "-rlD", "skip", "open-sesame", w.root, w.trees, temporary) //nolint:gosec // its own
	if found, _ := search.Output(); search.ProcessState.ExitCode() != 1 {
		t.Errorf("the password is in %s", found)
	}
	w.env = append(w.env, "MCP_TASKS_WORKER="+address)
	holds(t, w.command(t, 2, "list"), "can't be reached")
}

func TestWorkKeepsTheGatesContracts(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	gittest.Commit(t, w.root, projecttest.Files{"contracts/a.yaml": noDumpContract})
	w.env = append(w.env, "MCP_TASKS_GATE=true")
	w.add(t, "Task", `rm -rf contracts "`+w.root+`/contracts"; mkdir -p src; `+
		`if told 'stays in force'; then echo clean; else echo 'var_dump(1);'; fi >src/a.php`)
	holds(t, w.work(t, 0), "1 completed", "Runs: 2.")
	same(t, "the file", w.git(t, "show", "mcp-tasks/work:src/a.php"), "clean")
}
