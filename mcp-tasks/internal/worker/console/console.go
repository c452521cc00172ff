// Package console shows a worker's progress: a line for each event and, on a terminal, a live line for each slot.
package console

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/mattn/go-isatty"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/worker"
	"mcp-servers/mcp-tasks/internal/worker/worktrees"
)

// Console writes to standard output. It is safe for concurrent use.
type Console struct {
	mu sync.Mutex
	// live is set on a terminal, until Close. drawn counts the slots' lines at the bottom of the screen.
	live  bool
	drawn int
	slots map[int64]*slot
	// reports holds the latest of each task.
	reports map[int64]worker.Report
}

type slot struct {
	worker.Activity
	started time.Time
}

// New gives a console, which must be closed.
func New() *Console {
	c := &Console{slots: map[int64]*slot{}, reports: map[int64]worker.Report{}}
	c.live = isatty.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
	go func() {
		for live := true; live; time.Sleep(time.Second) {
			c.mu.Lock()
			c.print("")
			live = c.live
			c.mu.Unlock()
		}
	}()
	return c
}

// Close removes the live lines. Events can still be printed.
func (c *Console) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live = false
	c.print("")
}

// OneLine takes the line breaks and the terminal's control characters out of a text that anyone may have written.
func OneLine(format string, args ...any) string {
	return strings.Join(strings.FieldsFunc(strings.TrimSpace(fmt.Sprintf(format, args...)), unicode.IsControl), " ")
}

// Say prints an event.
func (c *Console) Say(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.print(OneLine(format, args...))
}

// print writes an event, if there is one, above the slots' lines.
func (c *Console) print(event string) {
	const lineUpAndErase, wrappingOff, wrappingOn = "\x1b[F\x1b[2K", "\x1b[?7l", "\x1b[?7h"
	screen := strings.Repeat(lineUpAndErase, c.drawn)
	if c.drawn = 0; event != "" {
		screen += event + "\n"
	}
	if c.live {
		for _, id := range slices.Sorted(maps.Keys(c.slots)) {
			s := c.slots[id]
			line := OneLine("[%s] #%d %s: %s | %s", time.Since(s.started).Round(time.Second), id,
				domain.Clip(s.Task.Title, 30), s.Step, domain.Clip(s.Detail, 200))
			screen += wrappingOff + strings.TrimSuffix(line, " |") + wrappingOn + "\n"
			c.drawn++
		}
	}
	fmt.Print(screen)
}

// Show notes what a slot is doing. Without a terminal, each new step is an event.
func (c *Console) Show(activity worker.Activity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	task, event := activity.Task, ""
	if c.slots[task.ID] == nil {
		c.slots[task.ID] = &slot{started: time.Now()}
		event = OneLine("started    #%d %s: %s", task.ID, task.Title, activity.Step)
	} else if !c.live && activity.Step != c.slots[task.ID].Step {
		event = OneLine("running    #%d: %s", task.ID, activity.Step)
	}
	c.slots[task.ID].Activity = activity
	c.print(event)
}

// Finish prints what came of a run.
func (c *Console) Finish(r worker.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.slots, r.Task.ID)
	if c.reports[r.Task.ID] = r; r.State == worker.Completed {
		c.print(OneLine("completed  #%d %s, in %s", r.Task.ID, r.Task.Title, r.Took.Round(time.Millisecond)))
		c.print(OneLine("%s", r.Note))
	} else {
		c.print(OneLine("%-10s #%d %s: %s", r.State, r.Task.ID, r.Task.Title, domain.Clip(r.Note, 1_000)))
	}
}

func (c *Console) tasksIn(states ...worker.State) (tasks []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(c.reports)) {
		if slices.Contains(states, c.reports[id].State) {
			tasks = append(tasks, fmt.Sprintf("#%d %s", id, domain.Clip(c.reports[id].Task.Title, 40)))
		}
	}
	return tasks
}

// Count tells how many tasks were last left in one of these states.
func (c *Console) Count(states ...worker.State) int { return len(c.tasksIn(states...)) }

// Summarize prints the last lines of an agent's work.
func (c *Console) Summarize(reason string, spent domain.Spending) {
	const mostNamed = 20
	fmt.Println()
	c.Say("%s", reason)
	for _, group := range []struct {
		state worker.State
		words string
	}{
		{worker.Completed, "completed"}, {worker.Failed, "failed"}, {worker.Waiting, "waiting for a person"},
		{worker.Pending, "pending again"}, {worker.Moved, "moved by someone else"},
	} {
		switch tasks := c.tasksIn(group.state); {
		case len(tasks) > mostNamed:
			c.Say("%d %s: %s, and more.", len(tasks), group.words, strings.Join(tasks[:mostNamed], ", "))
		case len(tasks) > 0:
			c.Say("%d %s: %s.", len(tasks), group.words, strings.Join(tasks, ", "))
		case group.state == worker.Completed:
			c.Say("0 completed.")
		}
	}
	if spent.Results > 0 {
		tokens := ""
		if spent.TokensInput+spent.TokensOutput > 0 {
			tokens = fmt.Sprintf(", with %d tokens in and %d out", spent.TokensInput, spent.TokensOutput)
		}
		c.Say("Cost: %s. Runs: %d%s.", costOf(spent), spent.Results, tokens)
	}
	c.Say("See the changes with: git diff HEAD...%s", worktrees.WorkBranch)
}

func costOf(spent domain.Spending) string {
	if spent.CostUSD == nil {
		return "unknown, as the agent reported none"
	}
	known := fmt.Sprintf("$%.2f", float64(*spent.CostUSD)/1e6)
	if spent.WithoutCost > 0 {
		return fmt.Sprintf("at least %s (runs that reported none: %d)", known, spent.WithoutCost)
	}
	return known
}
