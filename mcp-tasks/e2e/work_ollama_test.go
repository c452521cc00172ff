package e2e

import (
	"io"
	"os"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/ollama/ollamatest"
	"mcp-servers/shared/dev/testkit"
)

func assignToOllama(t *testing.T, client *testkit.Client, title, model string, fields args) string {
	t.Helper()
	id := create(t, client, title, fields)
	client.OK(t, "tasks_assign", args{"id": id, "assignee": "local", "assignee_type": "ollama", "model_name": model})
	return id
}

func workOptions(s *store, env []string, flags ...string) testkit.Options {
	options := s.options(env...)
	options.Args = append([]string{"work"}, flags...)
	return options
}

func TestWorkDrainsTheQueue(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		m, binary := startModels(t), testkit.Binary(t, "mcp-tasks")
		client := s.connect(t, m.env()...)
		left, right := assignToOllama(t, client, "left", "", nil), assignToOllama(t, client, "right", "", nil)
		joined := assignToOllama(t, client, "joined", "", args{"depends_on": []string{left, right}, "priority": 0})
		assignToOllama(t, client, "after the crash", "",
			args{"depends_on": assignToOllama(t, client, "crash", "", nil)})
		assignToOllama(t, client, "cut", ollamatest.Capped, nil)
		assignToOllama(t, client, "unknown model", "absent", args{"priority": 0})
		create(t, client, "not for ollama", nil)

		outcome := testkit.Run(t, binary, workOptions(s, m.env(), "--parallel", "3"))
		holds(t, outcome.Stdout, "started    #1 left, on brief", "completed  #3 joined", "the runner crashed",
			"cut short", "3 completed, 3 not")
		same(t, "the statuses, newest first", each(client.OK(t, "tasks_list", nil), "tasks", "status"),
			"pending,failed,failed,pending,failed,completed,completed,completed")
		holds(t, client.OK(t, "tasks_get", args{"id": joined}).Get("results.0.request"), "Answer to left",
			"Answer to right")

		again := testkit.Run(t, binary, workOptions(s, m.env()))
		if outcome.ExitCode != 1 || again.ExitCode != 0 || len(m.Prompts()) != 5 {
			t.Errorf("%d runs, ending in %+v and then %+v", len(m.Prompts()), outcome, again)
		}
	})
}

func TestAnswerLeftToAPersonIsNotRunAgain(t *testing.T) {
	t.Parallel()
	s, m := embeddedStore(t), startModels(t)
	client := s.connect(t, m.env()...)
	id := assignToOllama(t, client, "draft", "", nil)
	options := s.options(m.env()...)
	options.Args = []string{"call", "tasks_execute", "id=" + id}
	holds(t, testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options).Stdout, `"in_progress"`, "Answer to draft")
	same(t, "the claims that could run out", s.dump(t, "mcp_task_claims"), "")
}

func TestWorkStopsWithoutSpendingTheQueue(t *testing.T) {
	t.Parallel()
	s, m, binary := embeddedStore(t), startModels(t), testkit.Binary(t, "mcp-tasks")
	client := s.connect(t, m.env()...)
	for range 3 {
		assignToOllama(t, client, "slow", "", nil)
	}
	allPending := func() {
		t.Helper()
		same(t, "the statuses", each(client.OK(t, "tasks_list", nil), "tasks", "status"), "pending,pending,pending")
		same(t, "the claims", s.dump(t, "mcp_task_claims"), "")
	}
	for code, options := range map[int]testkit.Options{
		2: workOptions(s, m.env(), "--parallel", "0"),
		4: workOptions(s, m.env(), "--model", "absent"),
		5: workOptions(s, m.env("OLLAMA_HOST="+ollamatest.FreeAddress(t))),
	} {
		if outcome := testkit.Run(t, binary, options); outcome.ExitCode != code {
			t.Errorf("want exit code %d: %+v", code, outcome)
		}
		allPending()
	}

	worker := testkit.Start(t, binary, workOptions(s, m.env(), "--parallel", "2"))
	<-m.waiting
	<-m.waiting
	testkit.Must(t, worker.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, worker.Stdout)
	worker.Wait()
	holds(t, worker.Stderr(), "interrupted")
	allPending()
}
