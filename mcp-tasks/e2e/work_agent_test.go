package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

func TestWorkMergesCheckedWork(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		w := newWorkshop(t, s, workConfig)
		projecttest.Write(t, w.root, projecttest.Files{"a.txt": "the user's edit\n", "staged": "x"})
		w.git(t, "add", "staged")
		users := w.git(t, "status", "--porcelain", "--branch") + w.git(t, "rev-parse", "HEAD")
		base := w.add(t, "Base", `test -e local.env -a -z "$DB_NAME" && echo base >base.txt; echo Wrote the base.`)
		second := w.add(t, "Second try", `if told ./b.txt; then cp base.txt b.txt; else echo BROKEN >b.txt; fi`, base)
		hopeless := w.add(t, "Hopeless", `echo BROKEN >>c.txt`)
		idle := w.add(t, "Idle", `echo I cannot access your files.`)
		crashed := w.add(t, "Crashed", `echo half >d.txt; echo it broke >&2; exit 3`)
		w.add(t, "Own ways", `git checkout -qb mine; echo e >e.txt; git add e.txt; git commit -qm Mine; rm a.txt`,
			second)

		holds(t, w.work(t, 1, "--attempts", "2"), "3 completed: #1 Base, #2 Second try, #6 Own ways.",
			"2 failed: #3 Hopeless, #5 Crashed.", "1 waiting for a person: #4 Idle.", "Cost: unknown",
			"git diff HEAD...mcp-tasks/work")
		same(t, "the work branch", w.merged(t), "Base,Second try,Own ways")
		same(t, "its changes", w.git(t, "diff", "--name-status", "HEAD...mcp-tasks/work"),
			"D\ta.txt\nA\tb.txt\nA\tbase.txt\nA\te.txt")
		same(t, "the user's tree", w.git(t, "status", "--porcelain", "--branch")+w.git(t, "rev-parse", "HEAD"), users)
		holds(t, w.await(t, "briefing-2"), "Wrote the base.", `The check "test"`)
		same(t, "a briefing's start", w.await(t, "briefing-1")[:len("Base\n")], "Base\n")
		w.get(t, second).Want(t, "task.status", "completed", "results.#", "2", "results.0.status", "success",
			"results.1.status", "error", "evidence.verdict", "checked", "evidence.files.#", "1")
		w.get(t, idle).Want(t, "task.awaiting_review", "true", "results.0.response", "I cannot access your files.")
		holds(t, w.get(t, crashed).Want(t, "task.status", "failed").Get("results.0.error_message"), "code 3",
			"it broke")
		holds(t, w.command(t, 0, "transcript", crashed, "--attempt", "1"), "it broke")

		kept := strings.Fields(w.git(t, "branch", "--list", "--format=%(refname:short)", "mcp-tasks/task-*"))
		if len(kept) != 2 || strings.Count(w.git(t, "worktree", "list"), "\n") != 2 {
			t.Fatalf("the branches are %v, and the work trees\n%s", kept, w.git(t, "worktree", "list"))
		}
		same(t, "the failed work", w.git(t, "show", kept[0]+":c.txt"), "BROKEN\nBROKEN")

		w.command(t, 0, "call", "tasks_status", "id="+idle, "status=completed")
		w.get(t, idle).Want(t, "task.status", "completed")
		before := s.dump(t, "mcp_task_evidence", "mcp_task_attempts")
		w.client.OK(t, "tasks_delete", args{"id": hopeless})
		w.client.OK(t, "tasks_restore", args{"backup": 1})
		original, file := exported(t, s)
		copied := embeddedStore(t)
		copied.succeed(t, "import", file)
		again, _ := exported(t, copied)
		sameContent(t, original, again)
		same(t, "the rows after a restore", fmt.Sprint(len(original.Attempts)+len(original.Evidence)),
			fmt.Sprint(strings.Count("\n"+before, "\nmcp_task_")))
	})
}

func TestWorkSettlesClashesBetweenTasks(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	first := w.add(t, "First", `await 2; await 3; echo first >a.txt; touch left.txt; echo more >>local.env`)
	w.add(t, "Conflict", `if told 'yours in: a.txt'; then grep -q '^<<<' a.txt && echo both >a.txt; `+
		`else sign 2; await merged; echo second >a.txt; fi`)
	w.add(t, "Red together", `if told 'passed alone'; then mv right.txt middle.txt; `+
		`else sign 3; await merged; touch right.txt; fi`)
	worker := w.start(t, "--parallel", "3", "--attempts", "2")
	testkit.Eventually(t, "the first is merged", func() bool {
		return w.get(t, first).Get("task.status") == "completed"
	})
	w.sign(t, "merged")
	holds(t, finish(worker), "3 completed")
	same(t, "the file", w.git(t, "show", "mcp-tasks/work:a.txt"), "both")
	same(t, "the files ever added", w.git(t, "log", "--first-parent", "--format=", "--name-only", "--diff-filter=A",
		"HEAD..mcp-tasks/work"), "middle.txt\nleft.txt\nlocal.env")
}

func TestWorkWaitsForPeople(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		w := newWorkshop(t, s, workConfig+"review: true\n")
		asker := w.add(t, "Asker", `if told 'In French'; then echo bleu >b.txt; `+
			`elif told Blue; then echo blue >b.txt; else `+
			`touch draft.txt; mcp-tasks call tasks_comment id=$MCP_TASKS_TASK_ID text=Colour? question=true; fi`)
		next := w.add(t, "Next", `cp b.txt c.txt; mcp-tasks trust || sign refused; `+
			`mcp-tasks call tasks_create title=Filed type=human_task`, asker)
		holds(t, w.work(t, 0), "the agent has a question")
		w.get(t, asker).Want(t, "task.status", "pending", "task.awaiting_answer", "true", "comments.0.author_type",
			"ai")
		w.command(t, 0, "call", "tasks_comment", "id="+asker, "text=Blue")
		holds(t, w.work(t, 0), "it awaits review")
		w.command(t, 0, "call", "tasks_status", "id="+asker, "status=pending", "result=In French")
		w.work(t, 0)
		w.command(t, 0, "call", "tasks_status", "id="+asker, "status=completed")
		w.get(t, asker).Want(t, "task.status", "in_progress", "evidence.files.#", "2")
		w.client.OK(t, "tasks_next", nil).Want(t, "task.id", "")
		same(t, "the work branch before the merge", w.merged(t), "")

		holds(t, w.work(t, 0), "1 completed: #1 Asker.", "1 waiting for a person: #2 Next.")
		same(t, "the work branch", w.merged(t), "Asker")
		same(t, "the file", w.git(t, "show", "mcp-tasks/work:b.txt"), "bleu")
		w.get(t, next).Want(t, "evidence.files.0.path", "c.txt")
		w.get(t, "3").Want(t, "task.created_by", "scripted", "task.created_by_type", "ai")
		w.await(t, "refused")
	})
}

func TestWorkKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	for _, name := range []string{"x", "y", "z"} {
		w.add(t, name, "touch "+name+"; result Done.")
	}
	holds(t, w.work(t, 2, "--budget", "1"), "reports no cost")
	holds(t, w.work(t, 0, "--agent", "metered", "--budget", "1"), "the budget is spent: $1.2 of $1", "Cost: $1.20")
	w.get(t, "1").Want(t, "results.0.response", "Done.", "results.0.cost_usd", "0.6", "results.0.model_name", "m1",
		"results.0.tokens_input", "100", "results.0.executor", "metered")
	w.get(t, "3").Want(t, "task.status", "pending", "results.#", "0")
}

func TestWorkLeavesPendingWhatIsNotTheTasksFault(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	id := w.add(t, "Task", `touch half.txt; cat "$SIGNS/trouble"; test ! -s "$SIGNS/trouble"`)
	for trouble, want := range map[string]string{
		"Not logged in · Please run /login": "is not logged in", "API Error: 429 rate_limit_error": "is rate-limited",
	} {
		projecttest.Write(t, w.signs, projecttest.Files{"trouble": trouble})
		holds(t, w.work(t, 5), want, "1 pending again")
	}
	holds(t, w.work(t, 5, "--agent", "absent"), "not on PATH")
	holds(t, w.work(t, 5, "--agent", "unwritten"), "could not be started")
	holds(t, w.work(t, 2, "--agent", "nobody"), "use one of claude, codex, absent")
	w.git(t, "switch", "--quiet", "mcp-tasks/work")
	holds(t, w.work(t, 3), "is checked out in")
	w.git(t, "switch", "--quiet", "main")
	w.get(t, id).Want(t, "task.status", "pending")
	projecttest.Write(t, w.signs, projecttest.Files{"trouble": ""})
	holds(t, w.work(t, 0), "1 completed")
}

func TestWorkEndsARunWithItsChildren(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	id := w.add(t, "Slow", `setsid sleep 600 & sign child $!; echo Thinking; wait`)
	worker := w.start(t, "--watch")
	testkit.Eventually(t, "the output shows", func() bool {
		return strings.Contains(w.dump(t, "mcp_task_attempts"), "Thinking")
	})
	w.command(t, 0, "call", "tasks_status", "id="+id, "status=cancelled")
	w.awaitEnd(t, "child")
	later := w.add(t, "Later", `touch later.txt`)
	testkit.Eventually(t, "new work is done", func() bool { return w.get(t, later).Get("task.status") == "completed" })
	testkit.Must(t, worker.Signal(os.Interrupt))
	holds(t, finish(worker), "1 moved by someone else: #1 Slow.")
	w.get(t, id).Want(t, "task.status", "cancelled")

	id = w.add(t, "Endless", `sleep 600`)
	holds(t, w.work(t, 1, "--timeout", "2s", "--attempts", "1"), "timed out")
	w.get(t, id).Want(t, "task.status", "failed")
}

func TestWorkResumesAfterAnInterruptOrAKill(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig)
	id := w.add(t, "Long", `pwd >>log.txt; n=$(wc -l <log.txt); if [ $n -lt 3 ]; then sleep 600 & sign $n $!; wait; fi`)
	worker := w.start(t)
	w.await(t, "1")
	testkit.Must(t, worker.Signal(os.Interrupt))
	holds(t, finish(worker), "interrupted", "1 pending again")
	w.awaitEnd(t, "1")

	worker = w.start(t)
	w.await(t, "2")
	worker.Kill()
	w.awaitEnd(t, "2")

	// The store refuses the completion, which leaves things as a kill just after the merge would.
	w.exec(t, `CREATE TRIGGER stop BEFORE UPDATE ON tasks WHEN new.status = 'completed'
		BEGIN SELECT RAISE(ABORT, 'no room'); END`)
	holds(t, w.work(t, 1), "no room")
	w.exec(t, "DROP TRIGGER stop")
	holds(t, w.work(t, 0), "1 completed")
	same(t, "the work branch", w.merged(t), "Long")
	folders := strings.Split(w.git(t, "show", "mcp-tasks/work:log.txt"), "\n")
	if len(folders) != 3 || folders[0] != folders[2] || strings.HasPrefix(folders[0], w.root) {
		t.Errorf("the agent ran in %q", folders)
	}
	w.get(t, id).Want(t, "results.#", "3", "evidence.verdict", "checked", "evidence.files.0.path", "log.txt")
}
