package validators

import (
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Comment checks a new comment.
func Comment(task *contracts.Task, kind domain.CommentKind, text string) error {
	if kind == domain.Question && !task.Status.Open() {
		return denied("task %d is %s, so a question could not park it; "+
			"ask on the task that needs the answer, or leave a plain comment", task.ID, task.Status)
	}
	return Required("text", text, MaxText)
}

// NotAwaited keeps an agent from going round a person's review or answer. It may still give a parked task up.
func NotAwaited(task *contracts.Task, to contracts.TaskStatus) error {
	switch {
	case task.InReview():
		return denied("task %d is awaiting review, and only a person can approve or return it. Tell the user, and "+
			"take another task with tasks_next; tasks_comment adds a remark for the reviewer", task.ID)
	case task.AwaitingAnswer && (to == contracts.TaskInProgress || to == contracts.TaskCompleted):
		return denied("task %d is parked until a person answers its question. "+
			"Tell the user, and take another task with tasks_next", task.ID)
	}
	return nil
}

// Reviewable checks that a task can be approved or returned.
func Reviewable(task *contracts.Task, byPerson bool) error {
	switch {
	case !byPerson:
		return denied("only a person can approve or return task %d, and this call counts as an agent's", task.ID)
	case !task.InReview():
		return denied("task %d is %s and not awaiting review; the inbox lists those that are", task.ID, task.Status)
	}
	return nil
}

// KeepsReview refuses an agent's edit that would spare a task its review.
func KeepsReview(before, after *contracts.Task) error {
	if before.Review && !after.Review {
		return denied("task %d needs a person's review, and only a person can change that; leave review out", before.ID)
	}
	return nil
}

// HumanTaskResult refuses an agent that closes a person's task and says nothing about it.
func HumanTaskResult(task *contracts.Task) error {
	return denied("task %d is a human_task, and an agent can't complete one without a result. Leave it to the "+
		"person or, if they told you that it is done, give what they said as the result or summary", task.ID)
}
