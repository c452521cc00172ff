package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/worker/worktrees"
	"mcp-servers/shared/contracts"
)

// AgentOptions say which agent does the tasks, and within which limits.
type AgentOptions struct {
	// Name is "claude", "codex", or an agent of the project's configuration.
	Name, Model, Label string
	// Attempts is how often a task may fail its checks, or its agent, before the task fails.
	Attempts int
	// Budget is nil for no limit.
	Budget *contracts.Cost
	// Timeout ends one run of the agent, or of a setup command.
	Timeout time.Duration
	// Watch sits out a rate limit, which otherwise ends the work.
	Watch bool
	// Activity is told what is being done for a task. It is called concurrently.
	Activity func(Activity)
	// Notify is given what the user should know besides.
	Notify func(message string)
}

// Activity is what a slot is doing.
type Activity struct {
	Task domain.Brief
	// Step changes a few times in an attempt. Detail is the agent's latest line of output.
	Step, Detail string
}

// Agent has a coding agent do each task in a work tree of its own, and merges the work that passes the checks.
type Agent struct {
	AgentOptions
	service    *service.Service
	project    checks.Project
	command    agentCommand
	repository *worktrees.Repository
	roster     roster
	alive      *process.Lock
	settings   settingsSocket
	// self is this program.
	self string

	mu       sync.Mutex
	spending domain.Spending
	// killedRuns counts those that were ended before they could report a cost.
	killedRuns int
	dearestRun contracts.Cost
	// After a passing fault no agent starts before pausedUntil. Each further one doubles the pause.
	pausedUntil time.Time
	pause       time.Duration
	pauseReason string
}

// NewAgent checks all that it can before a task is claimed, and starts the work branch. The agent must be closed.
func NewAgent(ctx context.Context, s *service.Service, settings config.Settings, options AgentOptions) (*Agent, error) {
	a := &Agent{AgentOptions: options, service: s, project: s.Quality().Project()}
	state, err := a.project.Require(ctx)
	if err != nil {
		return nil, err
	}
	if note := state.Note(); note != "" {
		options.Notify(note)
	}
	if a.command, err = findAgent(options.Name, options.Model, state.Config); err != nil {
		return nil, err
	}
	if options.Budget != nil && !a.command.reportsCost {
		return nil, a.noCost()
	}
	userDir, err := config.UserDir()
	if err != nil {
		return nil, contracts.Errorf(contracts.Unavailable, "there is no folder for the work trees: %w", err)
	}
	if a.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if err := a.command.checkInstalled(); err != nil {
		return nil, err
	}
	if a.repository, err = worktrees.Open(ctx, settings.Root, userDir, options.Notify); err != nil {
		return nil, err
	}
	list := fmt.Sprintf("%.6x", sha256.Sum256([]byte(s.StoreName()+"\x00"+s.Project())))
	a.roster = roster(filepath.Join(a.repository.StateDir, list))
	if a.alive, err = a.roster.join(ctx, s); err != nil {
		return nil, err
	}
	if a.settings, err = serveSettings(settings, options.Name); err != nil {
		a.alive.Unlock()
		return nil, err
	}
	return a, nil
}

// Close removes the work trees that hold nothing any more.
func (a *Agent) Close(ctx context.Context) error {
	defer a.alive.Unlock()
	a.settings.remove()
	ctx = context.WithoutCancel(ctx)
	return a.repository.RemoveLeftovers(ctx, func(id int64, branch string) bool {
		detail, err := a.service.Detail(ctx, domain.RefTo(id), 1)
		return err == nil && !detail.Task.Status.Open() && worktrees.BranchOf(&detail.Task) == branch
	})
}

const firstPause, longestPause = 15 * time.Second, 15 * time.Minute

func (a *Agent) pauseFor(fault error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().After(a.pausedUntil) {
		a.pause = min(max(2*a.pause, firstPause), longestPause)
		a.pausedUntil = time.Now().Add(a.pause)
		a.pauseReason = fmt.Sprintf("Waiting until %s, since %v.", a.pausedUntil.Format(time.TimeOnly), fault)
	}
}

// paused says why no agent may start now, or is "".
func (a *Agent) paused() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().Before(a.pausedUntil) {
		return a.pauseReason
	}
	return ""
}

func (a *Agent) endPauses() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pause = 0
}

// Next takes approved work first, which costs nothing and lets its dependents start.
func (a *Agent) Next(ctx context.Context) (*service.Run, string, error) {
	if err := a.roster.releaseTheDead(ctx, a.service); err != nil {
		return nil, "", err
	}
	approved, err := a.service.ApprovedAttempts(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, attempt := range approved {
		if !a.repository.HasBranch(ctx, attempt.Branch) {
			continue // It was done in another clone.
		}
		worker := service.Actor{Face: service.Agent, Name: "work"}
		run, err := a.service.BeginRun(ctx, worker, domain.RefTo(attempt.TaskID))
		if !contracts.CodeOf(err).IsRefusal() { // Otherwise another worker was first.
			return run, "", err
		}
	}
	if err := a.checkBudget(); err != nil {
		return nil, "", err
	}
	if reason := a.paused(); reason != "" {
		return nil, reason, nil
	}
	return a.service.BeginNextRun(ctx, domain.QueueFilter{Label: a.Label})
}

// Execute implements Executor.
func (a *Agent) Execute(ctx context.Context, run *service.Run) Report {
	started := time.Now()
	j := &job{Agent: a, run: run, task: domain.BriefOf(run.Task)}
	report := j.execute(ctx)
	report.Task, report.Took = j.task, time.Since(started)
	if _, passing := errors.AsType[passingFault](report.Fault); passing && a.Watch {
		a.pauseFor(report.Fault)
		report.Fault = nil
	}
	return report
}
