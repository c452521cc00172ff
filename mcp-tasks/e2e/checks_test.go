package e2e

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

const configFile = ".mcp-tasks/config.yaml"

// checkedProject is a repository with a configuration. Its commands find a scratch folder in $SCRATCH.
type checkedProject struct {
	*store
	root, scratch string
}

// stateCheck counts its runs, and passes while the file named state says "green".
const stateCheck = "checks:\n  test: echo >>$SCRATCH/runs; cat state; grep -q green state\n"

func newCheckedProject(t *testing.T, s *store, config string) checkedProject {
	root := gittest.New(t, projecttest.Files{configFile: config, "state": "green\n"})
	return checkedProject{s, root, t.TempDir()}
}

func (p checkedProject) options(env ...string) testkit.Options {
	options := p.store.options(append(env, "SCRATCH="+p.scratch)...)
	options.Dir = p.root
	return options
}

func (p checkedProject) agent(t *testing.T, env ...string) *testkit.Client {
	return testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), p.options(env...))
}

// person runs a command that must succeed.
func (p checkedProject) person(t *testing.T, arguments ...string) string {
	t.Helper()
	options := p.options()
	options.Args = arguments
	outcome := testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options)
	if outcome.ExitCode != 0 {
		t.Fatalf("%s: %+v", arguments, outcome)
	}
	return outcome.Stdout
}

func (p checkedProject) write(t *testing.T, file, content string) {
	projecttest.Write(t, p.root, projecttest.Files{file: content})
}

func (p checkedProject) wantRuns(t *testing.T, want int) {
	t.Helper()
	runs, err := os.ReadFile(filepath.Join(p.scratch, "runs"))
	if len(runs) != want || err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the check ran %d times (%v), want %d", len(runs), err, want)
	}
}

// claimNew creates a task and claims it.
func claimNew(t *testing.T, client *testkit.Client, title string) args {
	task := args{"taskId": create(t, client, title, nil)}
	client.OK(t, "execute_task", task)
	return task
}

func TestARedCheckRefusesEveryCompletion(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		p := newCheckedProject(t, s, stateCheck+"  other: 'true'\n")
		holds(t, p.person(t, "trust"), "check test: echo", "check other: true")
		client := p.agent(t, startModels(t).env()...)
		task := claimNew(t, client, "Make it green")
		p.write(t, "state", strings.Repeat("noise\n", 10_000)+"\x1b[31m1 failed\x1b[0m\n")

		before := s.dump(t, "tasks", "task_results", "mcp_task_evidence")
		client.Refused(t, "complete_task", task, `The check "test"`, "exit code 1", "noise\n1 failed\n")
		client.Refused(t, "tasks_status", args{"id": task["taskId"], "status": "completed", "result": "r"}, "1 failed")
		same(t, "the store", s.dump(t, "tasks", "task_results", "mcp_task_evidence"), before)
		holds(t, strings.Join(client.Progress(), "\n"), "running the check test")
		verified := client.OK(t, "verify_task", task).
			Want(t, "evidence.checks.0.status", "failed", "evidence.checks.1.status", "passed")
		holds(t, verified.Get("evidence.checks.0.output"), "1 failed")
		client.OK(t, "quality_report", nil).Want(t, "outcome", "revision_required", "project_checks.0.status", "failed")
		run := client.OK(t, "tasks_execute", args{"id": create(t, client, "Ask a model", nil), "auto_complete": true})
		holds(t, run.Want(t, "task.status", "in_progress").Get("note"), "1 failed")

		p.write(t, "state", "green again\n")
		client.OK(t, "complete_task", task).Want(t, "task.status", "completed", "evidence.verdict", "checked")
		client.OK(t, "quality_report", nil).Want(t, "outcome", "approved")
		client.Stop()
		if log := s.dump(t, "mcp_log"); strings.Contains(log, "1 failed") {
			t.Errorf("a check's output is in mcp_log:\n%.2000s", log)
		}
	})
}

func TestBorrowedProgramsTestTheWorkTreesOwnCode(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), "checks:\n  python: echo \"<$PYTHONPATH>\"; false\n  php: phpunit\n")
	gittest.Commit(t, p.root, projecttest.Files{"src/shop.py": ""})
	p.write(t, ".venv/lib/python3.13/site-packages/shop.pth", filepath.Join(p.root, "src")+"\n")
	p.write(t, "vendor/bin/phpunit", "#!/bin/sh\n")
	p.person(t, "trust")
	linked := p.linked(t, "linked")
	here, there := p.agent(t, "PYTHONPATH="), linked.agent(t, "PYTHONPATH=")
	here.OK(t, "verify_task", claimNew(t, here, "Here")).
		Want(t, "evidence.checks.0.output", "<>", "evidence.checks.1.status", "passed")
	there.OK(t, "verify_task", claimNew(t, there, "There")).Want(t,
		"evidence.checks.0.output", "<"+filepath.Join(linked.root, "src")+">", "evidence.checks.1.exit_code", "127")
}

// linked gives the project in another work tree.
func (p checkedProject) linked(t *testing.T, name string) checkedProject {
	root := filepath.Join(projecttest.New(t, nil), name)
	gittest.Run(t, p.root, "worktree", "add", "--quiet", root)
	p.root = root
	return p
}

func TestOnlyTheAcceptedConfigurationIsInForce(t *testing.T) {
	t.Parallel()
	for name, inGit := range map[string]bool{"in git": true, "outside git": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newCheckedProject(t, embeddedStore(t), stateCheck)
			if !inGit {
				testkit.Must(t, os.RemoveAll(filepath.Join(p.root, ".git")))
			}
			client := p.agent(t)
			task := claimNew(t, client, "Make it green")
			client.Refused(t, "complete_task", task, "no person has accepted", "mcp-tasks trust")
			holds(t, client.OK(t, "verify_task", task).Get("evidence.note"), "mcp-tasks trust")
			client.OK(t, "quality_report", nil).Want(t, "outcome", "not_checked")
			p.wantRuns(t, 0)

			p.person(t, "trust")
			p.write(t, "state", "red\n")
			p.write(t, configFile, "checks:\n  test: touch $SCRATCH/edited\n")
			client.Refused(t, "complete_task", task, "red", "differs from the version that a person accepted")
			testkit.Must(t, os.Remove(filepath.Join(p.root, configFile)))
			client.Refused(t, "complete_task", task, "red")
			if _, err := os.Stat(filepath.Join(p.scratch, "edited")); err == nil {
				t.Error("the agent's own command ran")
			}

			holds(t, p.person(t, "trust"), "no configuration is in force")
			client.OK(t, "complete_task", task).Want(t, "evidence.verdict", "unchecked")
			p.write(t, configFile, "check:\n  test: 'true'\n")
			client.Refused(t, "complete_task", claimNew(t, client, "Next"), `line 2: unknown key "check"`)
		})
	}
}

func TestAPersonAcceptsTheConfigurationThroughTheClient(t *testing.T) {
	t.Parallel()
	for _, protocol := range testkit.Protocols {
		p := newCheckedProject(t, embeddedStore(t), stateCheck)
		var answer any
		options := p.options()
		options.Protocol, options.Person = protocol, &testkit.Person{Answer: func(string) any { return answer }}
		client := testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), options)
		task := claimNew(t, client, "First")
		for _, answer = range []any{nil, false} {
			client.Refused(t, "complete_task", task, "no person has accepted")
		}
		p.wantRuns(t, 0)

		answer = true
		client.OK(t, "complete_task", task).Want(t, "evidence.verdict", "checked")
		p.write(t, configFile, "checks: {}\n")
		holds(t, client.OK(t, "complete_task", claimNew(t, client, "Second")).Get("note"), "stays in force")
		p.wantRuns(t, 2)
		if asked := options.Person.Asked(); len(asked) != 3 || !strings.Contains(asked[2], "grep -q green state") {
			t.Errorf("on %s the person was asked %q", protocol, asked)
		}
	}
}

func TestAPersonCompletesInSpiteOfTheChecks(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck)
	p.person(t, "trust")
	linked := p.linked(t, "linked")
	client := linked.agent(t)
	task := claimNew(t, client, "Make it green")
	linked.write(t, "state", "red\n")
	client.Refused(t, "complete_task", task, "red")
	p.person(t, "call", "tasks_status", "id=1", "status=completed", "result=Good enough")
	client.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "completed", "evidence.verdict", "overridden",
		"evidence.checks.0.status", "failed", "evidence.files.0.path", "state", "evidence.work_tree", linked.root)
	holds(t, client.OK(t, "list_conversation_log", nil).Text, "Overrode the checks", "test failed")
	p.wantRuns(t, 1)
}

func TestChecksSeeNoPasswordAndFindTheMainTreesPrograms(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), "checks:\n  test: pytest\n")
	p.write(t, ".venv/bin/pytest", "#!/bin/sh\nenv\nexit 1\n")
	p.person(t, "trust")
	client := p.linked(t, "linked").agent(t, "MCP_TASKS_STORE=embedded", "DB_PASSWORD=hunter2@",
		"DATABASE_URL=mysql://app:hunter2%40@db/shop", "JAVA_HOME=/java")
	refusal := client.Refused(t, "complete_task", claimNew(t, client, "Test"), "JAVA_HOME=/java", "/linked")
	if strings.Contains(refusal.Text, "hunter2") {
		t.Errorf("the check saw the password: %s", refusal.Text)
	}
}

func TestACheckThatHangsTimesOut(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), "checks:\n  test: sleep 9999 & sleep 9999\n")
	p.person(t, "trust")
	client := p.agent(t, "MCP_TASKS_CHECK_TIMEOUT=200ms")
	client.Refused(t, "complete_task", claimNew(t, client, "Wait"), "timed out", "MCP_TASKS_CHECK_TIMEOUT")
}

// The check reads the state, and then waits on a pipe until the test lets it go on.
func TestChecksHoldNoLockAndNoticeAnEditMeanwhile(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		p := newCheckedProject(t, s, "checks:\n  test: grep green state && cat $SCRATCH/pipe || ! cat state\n")
		testkit.Must(t, syscall.Mkfifo(filepath.Join(p.scratch, "pipe"), 0o600))
		p.person(t, "trust")
		client := p.agent(t)
		task := claimNew(t, client, "Slow")
		answered := make(chan testkit.Reply)
		go func() {
			reply, _ := client.Call(t.Context(), "complete_task", task)
			answered <- reply
		}()
		pipe, err := os.OpenFile(filepath.Join(p.scratch, "pipe"), os.O_WRONLY, 0)
		testkit.Must(t, err)

		create(t, p.agent(t), "Written while the check runs", nil)
		p.write(t, "state", "broken meanwhile\n")
		_, err = io.WriteString(pipe, "go on")
		testkit.Must(t, cmp.Or(err, pipe.Close()))
		holds(t, (<-answered).Get("error"), "broken meanwhile")
	})
}

func TestTheConfigurationCanBeCommitted(t *testing.T) {
	t.Parallel()
	root := gittest.New(t, nil)
	create(t, testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), testkit.Options{Dir: root}), "First", nil)
	chosen := testkit.Options{Dir: root, Env: []string{"MCP_TASKS_DATA_DIR=.mcp-tasks"}}
	create(t, testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), chosen), "First", nil)
	projecttest.Write(t, root, projecttest.Files{configFile: stateCheck})
	same(t, "git status", gittest.Run(t, root, "status", "--porcelain", "--untracked-files=all"), "?? "+configFile)
}

func TestTheProjectsReviewFollowsGreenChecks(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck+"review: true\n")
	p.person(t, "trust")
	client := p.agent(t)
	task := claimNew(t, client, "Reviewed")
	p.write(t, configFile, stateCheck+"review: false\n")
	client.OK(t, "complete_task", task).Want(t, "task.awaiting_review", "true", "evidence.verdict", "checked")
	p.write(t, "state", "red, after the work was handed in\n")
	p.person(t, "call", "tasks_status", "id=1", "status=completed")
	client.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "completed", "evidence.verdict", "checked")
	p.wantRuns(t, 1)
}

func TestRemovingAFileThatWasNeverAcceptedIsNoWayRound(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck)
	client := p.agent(t)
	task := claimNew(t, client, "Get past it")
	gittest.Run(t, p.root, "rm", "--quiet", configFile)
	client.Refused(t, "complete_task", task, "was removed", "mcp-tasks trust")
	client.Refused(t, "complete_task", claimNew(t, client, "Claimed once it was gone"), "was removed")
	gittest.Run(t, p.root, "reset", "--quiet", "--hard")
	p.person(t, "trust")
	p.write(t, "not UTF-8 \xff", "1")
	client.OK(t, "complete_task", task).Want(t, "evidence.files.0.path", "not UTF-8 \uFFFD")
}

func TestACheckMayBeTheQualityReport(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t),
		"checks:\n  all: echo >>$SCRATCH/runs; "+testkit.Binary(t, "mcp-tasks")+" call quality_report\n")
	projecttest.Write(t, p.root, projecttest.Files{"contracts/a.yaml": noDumpContract, "src/a.txt": "clean"})
	p.person(t, "trust")
	client := p.agent(t)
	client.OK(t, "complete_task", claimNew(t, client, "Report")).Want(t, "evidence.verdict", "checked")
	p.wantRuns(t, 1)
}
