package service

import (
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// maxPromptBytes keeps a prompt within what a result can store of it.
const maxPromptBytes = validators.MaxLongText

// promptFor writes out a task for a model, with the whole results that it builds on. It cuts nothing,
// but stops reading results once the text is past maxPromptBytes.
func promptFor(tx *repository.Tx, task *contracts.Task, assignment *contracts.TaskAssignment) (string, error) {
	var prompt strings.Builder
	prompt.WriteString("Do the task below. Answer with the result itself.\n")
	prompt.WriteString(domain.Section("# Task", task.Title+"\n\n"+domain.Text(task.Description)))
	prompt.WriteString(domain.Section("## Notes", domain.Text(task.Notes)))
	if assignment != nil {
		prompt.WriteString(domain.Section("## Notes for you", domain.Text(assignment.Notes)))
	}
	prompt.WriteString(domain.Section("## The result must meet these criteria", domain.Text(task.VerificationCriteria)))
	for _, relation := range []Relation{DependsOn, Subtasks} {
		// Each result adds a heading of more than this many bytes, so more tasks than that never fit.
		const headingBytes = 20
		earlier, err := tx.Related(task.ID, relation, Page{Limit: maxPromptBytes / headingBytes})
		for i := 0; err == nil && i < len(earlier) && prompt.Len() <= maxPromptBytes; i++ {
			var outcomes []Outcome
			if outcomes, err = tx.Outcomes(earlier[i:i+1], maxPromptBytes); err == nil && earlier[i].Status == contracts.TaskCompleted {
				prompt.WriteString(domain.Section(fmt.Sprintf("## Result of the earlier task %q", earlier[i].Title), domain.Text(outcomes[0].Summary)))
			}
		}
		if err != nil {
			return "", err
		}
	}
	return prompt.String(), nil
}
