package terminal

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// The service's messages name tools and their parameters. This file puts them into the words of the command line.

// commandsForTools gives the command that does a tool's job.
var commandsForTools = map[string]string{
	"tasks_list": "`mcp-tasks list`", "list_tasks": "`mcp-tasks list`", "tasks_get": "`mcp-tasks show`",
	"tasks_next": "`mcp-tasks next`", "tasks_comment": "`mcp-tasks comment`",
	"tasks_assign": "`mcp-tasks call tasks_assign`", "tasks_result": "`mcp-tasks call tasks_result`",
	"tasks_update": "`mcp-tasks call tasks_update`", "verify_task": "`mcp-tasks call verify_task`",
}

// flagsForFields gives the flags that are not just their field's name, with dashes.
var flagsForFields = map[string]string{
	"parent_task_id": "parent", "due_date": "due", "verificationCriteria": "criteria", "labels": "label",
	"a label": "label", "startDate": "since",
}

// leadingField is how a message about one value starts.
var leadingField = regexp.MustCompile(`^(?:a label|the result|\w+)`)

// InCommands names commands in place of the tools in a message.
func InCommands(message string) string {
	message = strings.Replace(message, domain.StuckRemedy.ForAgent, domain.StuckRemedy.ForPerson, 1)
	return domain.Reword(message, commandsForTools)
}

// asTyped names the flag or the argument of a command in place of the field that a message starts with.
func asTyped(command *cobra.Command, message string) string {
	return leadingField.ReplaceAllStringFunc(message, func(field string) string {
		flag := cmp.Or(flagsForFields[field], strings.ReplaceAll(field, "_", "-"))
		switch usage := strings.Fields(command.Use); {
		case command.Flags().Changed(flag):
			return "--" + flag
		case field == "title" || field == "text" || field == "the result":
			return strings.Trim(usage[len(usage)-1], "[]")
		}
		return field
	})
}

// RewordErrors makes the commands' errors speak of commands and flags, and keeps them from steering the terminal.
func RewordErrors(commands []*cobra.Command) []*cobra.Command {
	for _, command := range commands {
		run := command.RunE
		command.RunE = func(_ *cobra.Command, args []string) error {
			err := run(command, args)
			if err == nil {
				return nil
			}
			message := asTyped(command, InCommands(domain.ForPerson(err)))
			return contracts.Errorf(contracts.CodeOf(err), "%s", visible(message))
		}
	}
	return commands
}
