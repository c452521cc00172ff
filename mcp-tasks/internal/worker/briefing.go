package worker

import (
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

// maxBackgroundChars bounds the parent's description and the plan, which the agent can read whole with its tools.
const maxBackgroundChars = 8_000

// agentBriefing writes out a task for an agent, with its title on the first line. Feedback says what was wrong with
// the attempt before, and may be empty.
func agentBriefing(b *service.Briefing, feedback string, resumed bool, projectChecks []checks.Check) string {
	task := b.Task
	if feedback == "" && len(b.Results) > 0 && b.Results[0].Status == contracts.ResultError {
		feedback = domain.Text(b.Results[0].ErrorMessage)
	}
	var files, dependencies strings.Builder
	for _, file := range task.RelatedFiles {
		fmt.Fprintln(&files, strings.TrimSpace(fmt.Sprintf("- %s (%s) %s", file.Path, file.Type, file.Description)))
	}
	for _, done := range b.Dependencies {
		fmt.Fprintf(&dependencies, "- #%d %s: %s\n", done.ID, done.Title, domain.Text(done.Summary))
		if done.Evidence != nil {
			fmt.Fprintf(&dependencies, "  %s\n", done.Evidence.Describe())
		}
	}
	text := domain.Excerpt(task.Title, len(task.Title)+1) + "\n" + returnNote(b) +
		domain.Section("## What went wrong last time", feedback) +
		domain.Section("## The task", domain.Text(task.Description)) + instructionsIn(b) +
		domain.Section("## Related files", files.String()) +
		domain.Section("## Finished tasks that this one builds on", dependencies.String())
	if b.Parent != nil {
		text += domain.Section(fmt.Sprintf("## It is part of task #%d", b.Parent.ID),
			b.Parent.Title+"\n\n"+domain.Clip(domain.Text(b.Parent.Description), maxBackgroundChars))
	}
	if b.Plan != nil {
		text += domain.Section(fmt.Sprintf("## The plan, in the document %q", b.Plan.ID),
			domain.Clip(b.Plan.Content, maxBackgroundChars))
	}
	return text + domain.Section("## How to work", howToWork(task.ID, resumed, projectChecks))
}

func returnNote(b *service.Briefing) string {
	if b.ReturnNote == nil {
		return ""
	}
	return domain.Section("## A person returned the last attempt", b.ReturnNote.Text)
}

// instructionsIn gives what people and agents have added to a task's description.
func instructionsIn(b *service.Briefing) string {
	text := domain.Section("## Notes", domain.Text(b.Task.Notes))
	if b.Assignment != nil {
		text += domain.Section("## Notes for you", domain.Text(b.Assignment.Notes))
	}
	var comments strings.Builder
	for _, comment := range slices.Backward(b.Comments) {
		fmt.Fprintf(&comments, "- %s, by %s (%s): %s\n", comment.Kind, comment.Author, comment.AuthorType, comment.Text)
	}
	return text + domain.Section("## The result must meet these criteria", domain.Text(b.Task.VerificationCriteria)) +
		domain.Section("## Comments, oldest first", comments.String())
}

func howToWork(id int64, resumed bool, projectChecks []checks.Check) string {
	text := fmt.Sprintf("This is task #%d. Do it in the current folder, a git work tree of its own. ", id)
	if resumed {
		text += "It holds the work of an earlier attempt; go on from there. "
	}
	text += "What you leave there is committed, checked and merged for you, so don't switch branches, push or " +
		"change the task's status. End with a short summary of what you did.\n"
	for _, check := range projectChecks {
		text += fmt.Sprintf("The check %q must pass: %s\n", check.Name, check.Command)
	}
	return text + fmt.Sprintf("Nobody is watching. If only a person can decide something, call the tool tasks_comment "+
		"with question true, and stop; you will be started again with the answer. File other work that you notice "+
		"with tasks_create. Without these tools, run `mcp-tasks call tasks_comment id=%d text=TEXT question=true` or "+
		"`mcp-tasks call tasks_create title=TITLE discovered_from=%[1]d`.\n", id)
}
