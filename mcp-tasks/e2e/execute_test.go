package e2e

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/ollama/ollamatest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

// models is a stand-in for Ollama that goes by a task's title: "crash" fails half way, "slow" waits
// half way until release is closed, and any other title is answered with "Answer to" and the title.
type models struct {
	*ollamatest.Server
	waiting chan struct{} // receives when a slow task has begun to wait
	release chan struct{}
}

func startModels(t *testing.T) *models {
	m := &models{waiting: make(chan struct{}, 100), release: make(chan struct{})}
	m.Server = ollamatest.Start(t, ollamatest.Options{Script: func(_ context.Context, prompt string) ollamatest.Reply {
		_, title, _ := strings.Cut(prompt, "# Task\n\n")
		title, _, _ = strings.Cut(title, "\n")
		return ollamatest.Reply{Text: "Answer to " + title, After: func(ctx context.Context) error {
			switch title {
			case "crash":
				return errors.New("the runner crashed")
			case "slow":
				m.waiting <- struct{}{}
				select {
				case <-m.release:
				case <-ctx.Done():
				}
			}
			return nil
		}}
	}})
	return m
}

func (m *models) env(more ...string) []string {
	return append([]string{"OLLAMA_HOST=" + m.URL, "OLLAMA_MODEL=" + ollamatest.Brief}, more...)
}

// executeSlowly starts tasks_execute on a slow task, and returns once the model is at work.
func (m *models) executeSlowly(ctx context.Context, client *testkit.Client, id string) <-chan testkit.Reply {
	replies := make(chan testkit.Reply, 1)
	go func() {
		reply, _ := client.Call(ctx, "tasks_execute", args{"id": id, "auto_complete": true})
		replies <- reply
	}()
	<-m.waiting
	return replies
}

func TestExecuteStoresTheAnswer(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		m := startModels(t)
		client := s.connect(t, m.env()...)
		first, long := create(t, client, "first", nil), strings.Repeat("ü", 3_000)+" the end"
		client.OK(t, "tasks_status", args{"id": first, "status": "completed", "result": long})
		id := create(t, client, "second", args{"description": "Sum it up", "depends_on": first})
		client.OK(t, "update_task", args{"taskId": id, "notes": "Be brief"})
		last := create(t, client, "third", args{"depends_on": id})

		reply := client.OK(t, "tasks_execute", args{"id": id}).Want(t, "task.status", "in_progress",
			"result.status", "success", "result.response", "Answer to second", "result.executor_type", "ollama",
			"result.model_name", "brief", "result.tokens_output", "3", "result.request", m.Prompts()[0])
		holds(t, reply.Get("result.request"), "Sum it up", "Be brief", long)
		holds(t, strings.Join(client.Progress(), "\n"), "brief: 0 tokens")
		client.OK(t, "tasks_execute", args{"id": id, "auto_complete": true}).Want(t, "task.status", "completed",
			"unblocked.0.id", last)
		stored := client.OK(t, "tasks_get", args{"id": id}).Want(t, "results.#", "2", "results.1.tokens_input",
			reply.Get("result.tokens_input"))
		if stored.Get("results.0.duration_ms") == "null" || stored.Get("results.0.tokens_input") == "null" {
			t.Errorf("the measures are missing from %s", stored.Text)
		}
	})
}

func TestExecuteRefusals(t *testing.T) {
	t.Parallel()
	s, m := embeddedStore(t), startModels(t)
	client := s.connect(t, m.env()...)
	human, done := create(t, client, "sign", args{"type": "human_task"}), create(t, client, "done", nil)
	blocked := create(t, client, "blocked", args{"depends_on": human})
	complete(t, client, done)
	before := s.dump(t)
	for range 2 { // A refusal leaves nothing behind that would change the next one.
		for id, reason := range map[string]string{
			human: "human_task", done: "is completed", blocked: "is blocked", "99": "99",
		} {
			client.Refused(t, "tasks_execute", args{"id": id}, reason)
		}
	}
	same(t, "the store", s.dump(t), before)
	same(t, "the prompts", strings.Join(m.Prompts(), ""), "")
}

func TestExecuteFailures(t *testing.T) {
	t.Parallel()
	s, m, stopped := embeddedStore(t), startModels(t), ollamatest.FreeAddress(t)
	for _, c := range []struct {
		title, description, model string
		env                       []string
		status, response          string
		reasons                   []string
	}{
		{"crash", "", "brief", nil, "failed", "Answer to crash", []string{m.URL, "the runner crashed"}},
		{"slow", "", "brief", []string{"MCP_TASKS_EXECUTE_TIMEOUT=100ms"}, "failed", "", []string{m.URL, "timed out"}},
		{"long", strings.Repeat("x", 20_000), "brief", nil, "failed", "null", []string{m.URL, "16384 tokens"}},
		{"no model", "", "absent", nil, "pending", "null", []string{m.URL, "ollama pull absent"}},
		{
			"a wrong address", "", "brief", []string{"OLLAMA_HOST=" + m.URL + "/v1"}, "pending", "null",
			[]string{m.URL, "404"},
		},
		{
			"no server", "", "brief", []string{"OLLAMA_HOST=" + stopped}, "pending", "null",
			[]string{stopped, "ollama serve"},
		},
	} {
		client := s.connect(t, m.env(c.env...)...)
		id := create(t, client, c.title, args{"description": c.description})
		client.Refused(t, "tasks_execute", args{"id": id, "model": c.model, "auto_complete": true},
			append(c.reasons, `"`+c.model+`"`, "is now "+c.status)...)
		stored := client.OK(t, "tasks_get", args{"id": id}).Want(t, "task.status", c.status, "results.#", "1",
			"results.0.status", "error")
		holds(t, stored.Get("results.0.error_message"), c.reasons...)
		holds(t, stored.Get("results.0.response"), c.response)
	}
}

func TestAnswersThatDoNotComplete(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{"contracts/a.yaml": noDumpContract, "src/a.php": "var_dump(1);"})
	client := embeddedStore(t).connect(t, startModels(t).env("MCP_TASKS_ROOT="+root, "MCP_TASKS_GATE=true")...)
	cut, parent, gated := create(t, client, "cut", nil), create(t, client, "parent", nil),
		create(t, client, "gated", nil)
	client.OK(t, "tasks_assign", args{"id": cut, "assignee": "local", "assignee_type": "ollama",
		"model_name": ollamatest.Capped})
	create(t, client, "child", args{"parent_task_id": parent})
	client.OK(t, "update_task_files", args{"taskId": gated, "relatedFiles": args{"path": "src", "type": "TO_MODIFY"}})
	for id, want := range map[string][2]string{
		cut: {"partial", "cut short"}, parent: {"success", "open subtasks"}, gated: {"success", "MCP_TASKS_GATE"},
	} {
		reply := client.OK(t, "tasks_execute", args{"id": id, "auto_complete": true}).Want(t, "task.status",
			"in_progress", "result.status", want[0])
		holds(t, reply.Get("note"), want[1])
	}
}

func TestOneTaskRunsOnceWhileOtherToolsAnswer(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		m := startModels(t)
		client, rival := s.connect(t, m.env()...), s.connect(t, m.env()...)
		id := create(t, client, "slow", nil)
		replies := m.executeSlowly(t.Context(), client, id)
		client.Refused(t, "tasks_execute", args{"id": id}, "being run by another call")
		rival.Refused(t, "tasks_execute", args{"id": id}, "is held by")
		options := s.options(m.env()...)
		options.Args = []string{"call", "tasks_execute", "id=" + id}
		holds(t, testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options).Stdout, "is held by")
		create(t, client, "meanwhile", nil)
		testkit.Eventually(t, "progress shows the tokens", func() bool {
			return strings.Contains(strings.Join(client.Progress(), ""), "3 tokens")
		})
		close(m.release)
		(<-replies).Want(t, "task.status", "completed")

		quick := create(t, client, "quick", nil)
		var calls sync.WaitGroup
		for range 8 {
			for _, caller := range []*testkit.Client{client, rival} {
				calls.Go(func() {
					_, _ = caller.Call(t.Context(), "tasks_execute", args{"id": quick, "auto_complete": true})
				})
			}
		}
		calls.Wait()
		if prompts := m.Prompts(); len(prompts) != 2 {
			t.Errorf("two tasks made %d runs", len(prompts))
		}
	})
}

func TestInterruptedRuns(t *testing.T) {
	t.Parallel()
	s, m := embeddedStore(t), startModels(t)
	client := s.connect(t, m.env()...)
	id := create(t, client, "slow", nil)
	get := func() testkit.Reply { return client.OK(t, "tasks_get", args{"id": id}) }

	ctx, cancel := context.WithCancel(t.Context())
	m.executeSlowly(ctx, client, id)
	cancel()
	testkit.Eventually(t, "the cancelled run is stored", func() bool { return get().Get("results.#") == "1" })
	holds(t, get().Want(t, "task.status", "pending", "results.0.status", "error").Get("results.0.error_message"),
		"didn't finish")

	leaving := s.connect(t, m.env()...)
	m.executeSlowly(t.Context(), leaving, id)
	leaving.Stop()
	get().Want(t, "task.status", "pending", "results.#", "2")

	replies := m.executeSlowly(t.Context(), client, id)
	s.run(t, "call", "tasks_status", "id="+id, "status=cancelled")
	close(m.release)
	holds(t, (<-replies).Want(t, "task.status", "cancelled", "result.response", "Answer to slow").Get("note"),
		"taken over")
}

func TestDoctorOnOllamaAndQuality(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{"contracts/a.yaml": "contract: 1", "a.php": "",
		"vendor/bin/phpstan": scriptedPHPStan})
	doctor := func(env ...string) string {
		options := embeddedStore(t).options(append(env, inProject(t, root)...)...)
		options.Args = []string{"doctor"}
		return testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options).Stdout
	}
	holds(t, doctor(startModels(t).env()...), "ok    ollama", "16384 tokens", "warn  contracts",
		"contracts/a.yaml: line 1", "ok    checkers: phpstan", "php-lint is skipped")
	holds(t, doctor("OLLAMA_HOST="+ollamatest.FreeAddress(t)), "warn  ollama", "ollama serve")
}
