//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// soakChecks passes while the file named state says so, and shows what it saw. It pauses, so that kills hit it.
const soakChecks = "checks:\n  state: sleep 0.02; cat state; grep -q green state\n"

// checkLoad has each agent work in a git work tree of its own, and try to complete tasks with a green or a red check.
type checkLoad struct {
	dir string

	mu sync.Mutex
	// attempts holds the outcome of each try, by the state that the files had.
	attempts map[string]outcome
	tasks    map[string]bool
}

// hireCheckers makes a repository whose checks a person has accepted, and gives each agent a work tree of it.
func (s *soak) hireCheckers(dir string, env []string) error {
	l := &checkLoad{dir: dir, attempts: map[string]outcome{}, tasks: map[string]bool{}}
	main := filepath.Join(dir, "main")
	err := errors.Join(
		os.MkdirAll(filepath.Join(main, ".mcp-tasks"), 0o700),
		os.WriteFile(filepath.Join(main, ".mcp-tasks", "config.yaml"), []byte(soakChecks), 0o600),
		testkit.CommitAll(main),
	)
	if err != nil {
		return err
	}
	trust, err := testkit.Spawn(s.tasks, testkit.Options{Dir: main, Args: []string{"trust"}})
	if err != nil {
		return err
	}
	defer trust.Close()
	if trust.Stop() != 0 {
		return fmt.Errorf("mcp-tasks trust: %s", trust.Stderr())
	}
	s.hire("mcp-tasks checks", s.tasks, l, env)
	for _, a := range s.agents[len(s.agents)-agentsPerLoad:] {
		a.env = append(slices.Clone(a.env), "MCP_TASKS_ROOT="+l.workTree(a))
		err = errors.Join(err, testkit.GitCommand(main, "worktree", "add", l.workTree(a)).Run())
	}
	return err
}

func (l *checkLoad) workTree(a *agent) string {
	return filepath.Join(l.dir, fmt.Sprint("tree", a.role))
}

func (l *checkLoad) step(a *agent) {
	defer time.Sleep(50 * time.Millisecond)
	a.call("tasks_create", `{"title":"A task with checks"}`)
	reply, _ := a.call("tasks_next", `{}`)
	id := reply.Raw("task.id")
	if id == "" {
		return
	}
	for _, colour := range []string{"red", "green"}[a.random.IntN(2):] {
		state := colour + " " + a.token()
		if err := os.WriteFile(filepath.Join(l.workTree(a), "state"), []byte(state+"\n"), 0o600); err != nil {
			a.violation("%s: %w", a.name, err)
		}
		_, result := a.call("complete_task", `{"taskId":%s,"summary":%q}`, id, state)
		l.mu.Lock()
		l.attempts[state], l.tasks[id] = result, true
		l.mu.Unlock()
	}
}

// verify holds every completed task to a green try, and every acknowledged try to a completed task.
func (l *checkLoad) verify(a *agent) string {
	stored := map[string]bool{}
	for id := range l.tasks {
		task := a.must("tasks_get", `{"id":%s}`, id)
		state := task.Get("results.0.response")
		if task.Get("task.status") != "completed" && state == "" && task.Get("evidence.verdict") == "" {
			continue
		}
		stored[state] = true
		if task.Get("task.status") != "completed" || task.Get("results.#") != "1" || l.attempts[state] == failed ||
			!strings.HasPrefix(state, "green") || task.Get("evidence.verdict") != "checked" {
			a.violation("%s: task %s was completed without a green check: %s", a.name, id, task.Text)
		}
	}
	for state, result := range l.attempts {
		if result == done && !stored[state] {
			a.violation("%s: the completion with %q was acknowledged, and is not stored", a.name, state)
		}
	}
	return fmt.Sprintf("of %d tries, %d completed a task, each with a green check", len(l.attempts), len(stored))
}
