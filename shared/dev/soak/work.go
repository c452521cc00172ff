//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mcp-servers/shared/dev/testkit"
	"mcp-servers/shared/dev/workshop"
)

// workCheck is red for a broken file, a conflict marker, and a count that is out of date. Two tasks that each raise
// the count merge without a conflict, so they are red only together.
const workCheck = `! grep -rqE '^(BROKEN|<<<<<<<|>>>>>>>)' done shared &&
	test "$(ls counted | wc -l)" -eq "$(cat count)"`

// workAgent can be killed and run again at any point. Every seventh task is broken at first, every tenth edits one
// shared file, and every ninth raises the count.
const workAgent = `id=$MCP_TASKS_TASK_ID
cat >/dev/null
if [ $((id % 7)) = 0 ] && [ ! -e done/$id ]; then echo BROKEN >done/$id; else echo $id >done/$id; fi
if [ $((id % 10)) = 0 ]; then
	lines=$(grep -x '[0-9]*' shared; echo $id); echo "$lines" | sort -nu >"$0.$id"; mv "$0.$id" shared
fi
if [ $((id % 9)) = 0 ]; then touch counted/$id; ls counted | wc -l >count; fi
`

// soakWork has two workers drain a plan while they are killed and started again, and checks the work branch.
func (s *soak) soakWork(dir string) (string, error) {
	w := workshop.New(dir, s.tasks, map[string]string{
		".mcp-tasks/config.yaml": "checks: {all: sh check.sh}\nagents: {scripted: [sh, agent.sh]}\n",
		"check.sh":               workCheck, "agent.sh": workAgent,
		"done/0": "0\n", "shared": "0\n", "counted/0": "", "count": "1\n",
	})
	var checklist strings.Builder
	for id := 1; id <= s.workTasks; id++ {
		if fmt.Fprintf(&checklist, "- [ ] T%03d", id); id%4 == 0 {
			fmt.Fprintf(&checklist, " (depends on T%03d)", id-3)
		}
		checklist.WriteString("\n")
	}
	w.Plan(checklist.String())
	users := w.Git("status", "--porcelain", "--branch") + w.Git("rev-parse", "HEAD")
	if w.Err != nil {
		return "", w.Err
	}

	var kills atomic.Int64
	var workers sync.WaitGroup
	failures := make([]error, 2)
	for i := range failures {
		workers.Go(func() { failures[i] = workAndDie(w, s.source(-1-i), &kills) })
	}
	workers.Wait()
	// One worker may have left while the other, which was then killed, held the last tasks.
	w.Tasks("work", "--agent", "scripted", "--attempts", "50")

	problems := s.verifyWorkBranch(w, filepath.Join(dir, "clone"))
	if now := w.Git("status", "--porcelain", "--branch") + w.Git("rev-parse", "HEAD"); now != users {
		problems = append(problems, fmt.Errorf("the user's work tree changed to %s", now))
	}
	left, trees := w.Git("branch", "--list", "mcp-tasks/task-*"), w.Git("worktree", "list")
	if left != "" || strings.Contains(trees, "\n") {
		problems = append(problems, fmt.Errorf("branches or work trees are left: %s %s", left, trees))
	}
	statistics := testkit.Reply{Text: w.Tasks("call", "tasks_statistics")}
	if statistics.Get("by_status.completed") != strconv.Itoa(s.workTasks) {
		problems = append(problems, fmt.Errorf("not every task is completed: %.500s", statistics.Text))
	}
	if err := errors.Join(append(append(failures, problems...), w.Err)...); err != nil {
		return "", err
	}
	return fmt.Sprintf("mcp-tasks work: %d tasks, two workers and %d kills; each merged once, every commit green\n",
		s.workTasks, kills.Load()), nil
}

// workAndDie starts a worker again and again, until one finds nothing to do. It ends each after a few of its lines.
func workAndDie(w *workshop.Workshop, random *rand.Rand, kills *atomic.Int64) error {
	for {
		worker, err := w.Start("work", "--agent", "scripted", "--parallel", "2", "--attempts", "50")
		if err != nil {
			return err
		}
		for lines := 1 + random.IntN(20); lines > 0 && err == nil; lines-- {
			_, err = worker.Stdout.ReadString('\n')
		}
		if err != nil {
			if code := workshop.Finish(worker); code != 0 {
				return fmt.Errorf("a worker ended with code %d: %s", code, worker.Stderr())
			}
			return nil
		}
		time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond))))
		switch kills.Add(1); random.IntN(8) {
		case 0, 1:
			_ = worker.Signal(os.Interrupt) // It may have ended.
		case 2:
			killWithChildren(worker)
		default:
			worker.Kill()
		}
		workshop.Finish(worker)
	}
}

// killWithChildren takes the worker's git with it, which then leaves its locks behind.
func killWithChildren(worker *testkit.Process) {
	_ = worker.Signal(syscall.SIGSTOP) // It then reaps none of them, so their ids stay theirs.
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", worker.PID()))
	for _, list := range lists {
		children, _ := os.ReadFile(list) //nolint:gosec // the kernel's own file
		for child := range strings.FieldsSeq(string(children)) {
			if pid, _ := strconv.Atoi(child); pid > 1 {
				_ = syscall.Kill(-pid, syscall.SIGKILL) // Each leads a group of its own.
			}
		}
	}
	worker.Kill()
}

func (s *soak) verifyWorkBranch(w *workshop.Workshop, clone string) (problems []error) {
	w.Git("clone", "--quiet", ".", clone)
	merges := map[string]int{}
	history := w.Git("log", "--first-parent", "--format=%H %(trailers:key=Task,valueonly,separator=)",
		"main..mcp-tasks/work")
	for line := range strings.Lines(history) {
		commit, task, _ := strings.Cut(strings.TrimSpace(line), " #")
		merges[task]++
		w.Run(clone, "sh", "-c", "git checkout --quiet "+commit+" && test -e done/"+task+" && sh check.sh")
	}
	shared := "0"
	for id := 1; id <= s.workTasks; id++ {
		if times := merges[strconv.Itoa(id)]; times != 1 {
			problems = append(problems, fmt.Errorf("task %d was merged %d times", id, times))
		}
		if id%10 == 0 {
			shared += fmt.Sprint("\n", id)
		}
	}
	if got := w.Git("show", "mcp-tasks/work:shared"); got != shared {
		problems = append(problems, fmt.Errorf("a conflict lost a line: %q", got))
	}
	return problems
}
