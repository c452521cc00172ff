package validators

import (
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

func denied(format string, args ...any) error {
	return contracts.Errorf(contracts.Denied, format, args...)
}

// Move checks that a task may go to another status at all.
func Move(task *contracts.Task, to contracts.TaskStatus) error {
	moves := domain.Moves(task.Status)
	if slices.Contains(moves, to) {
		return nil
	}
	names := make([]string, len(moves))
	for i, move := range moves {
		names[i] = string(move)
	}
	return denied("task %d is %s and can't go to %s; the allowed moves are to: %s", task.ID, task.Status, to,
		strings.Join(names, ", "))
}

// Unblocked checks that a task which is about to be started or completed waits for nothing.
func Unblocked(task *contracts.Task, to contracts.TaskStatus, blockers []domain.Blocker) error {
	if len(blockers) == 0 {
		return nil
	}
	verb := "start"
	if to == contracts.TaskCompleted {
		verb = "be completed"
	}
	remedy := domain.NextStep{
		ForAgent:  "Complete those first; tasks_next gives a task that is ready",
		ForPerson: "Complete those first",
	}
	if domain.Remedy(blockers) != "" {
		remedy = domain.StuckRemedy
	}
	return denied("task %d is blocked and can't %s: it depends on %s. %w",
		task.ID, verb, domain.Enumerate(blockers), remedy)
}

// Completion checks what a task needs, besides finished dependencies, to be completed.
func Completion(task *contracts.Task, openSubtasks []domain.Brief, hasResult bool) error {
	if len(openSubtasks) > 0 {
		return denied("task %d can't be completed: it has the open subtasks %s. Complete or cancel those first",
			task.ID, domain.Enumerate(openSubtasks))
	}
	if !hasResult {
		return denied("task %d can't be completed without a result that isn't an error, and that is newer than "+
			"its last reopening. %w", task.ID, domain.NextStep{
			ForAgent: "Call tasks_status again with result set to what was done, " +
				"which stores it and completes the task",
			ForPerson: "Say what was done, and complete it again",
		})
	}
	return nil
}

// InProgress checks that a task has been started. The tool is the one that needs it.
func InProgress(task *contracts.Task, tool string) error {
	switch task.Status {
	case contracts.TaskInProgress:
		return nil
	case contracts.TaskCompleted, contracts.TaskCancelled:
		return denied("task %d is already %s, and %s takes only a task that is in_progress; tasks_status can reopen "+
			"it, to pending", task.ID, task.Status, tool)
	default:
		return denied("task %d is %s, and %s takes only a task that is in_progress; start it with execute_task",
			task.ID, task.Status, tool)
	}
}

// Editable checks that a task may be changed.
func Editable(task *contracts.Task) error {
	if task.Status == contracts.TaskCompleted {
		return denied("task %d is completed and can't be edited; %w", task.ID, domain.NextStep{
			ForAgent:  "reopen it first, with tasks_status pending",
			ForPerson: "set it back to pending first",
		})
	}
	return nil
}

// Deletable checks a deletion that is not forced.
func Deletable(task *contracts.Task, dependents []domain.Brief) error {
	if task.Status == contracts.TaskCompleted {
		return denied("task %d is completed and can't be deleted; tasks_delete with force deletes it anyway", task.ID)
	}
	if len(dependents) > 0 {
		return denied("task %d can't be deleted: %s depend on it. Drop those links with tasks_update "+
			"remove_depends_on, or use tasks_delete with force",
			task.ID, domain.Enumerate(dependents))
	}
	return nil
}

// Held refuses a task that another process holds.
func Held(claim *domain.Claim) error {
	return contracts.Errorf(contracts.Conflict, "task %d is held by %s until %s, and longer while that process lives. "+
		"Take another task with tasks_next; a person can override from the board or the command line",
		claim.TaskID, claim.Holder, claim.ExpiresAt.Format(time.RFC3339))
}

// Lost refuses a move by a process that the task was taken from. A free task can be started again.
func Lost(task *contracts.Task, free bool) error {
	next := "Leave it to the others, and take another task with tasks_next"
	if free {
		next = "To work on it again, start it anew"
	}
	return contracts.Errorf(contracts.Conflict, "task %d is no longer yours: its lease ran out or a person took it "+
		"over, and it is now %s. Nothing was stored. See what happened with tasks_get; tasks_result can still record "+
		"your work. %s", task.ID, task.Status, next)
}

// Acyclic checks that none of the added links, which are among all, closes a cycle.
func Acyclic(all, added []domain.Link, name func(int64) string) error {
	isAdded := domain.SetOf(added)
	broken := domain.BreakCycles(all, func(link domain.Link) bool { return isAdded[link] }, name, 1)
	if len(broken) == 0 {
		return nil
	}
	return denied("that would make a cycle, in which no task could ever finish: %s. Leave out one of these links",
		contracts.Private(broken[0].Path))
}
