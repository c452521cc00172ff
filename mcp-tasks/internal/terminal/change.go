package terminal

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

// changed is the report of a command that changed one task.
type changed struct {
	Task      *contracts.Task  `json:"task"`
	Comment   *domain.Comment  `json:"comment,omitempty"`
	Evidence  *domain.Evidence `json:"evidence,omitempty"`
	Unblocked []domain.Brief   `json:"unblocked,omitempty"`
	Notes     []string         `json:"notes,omitempty"`
	// verb says what happened to the task.
	verb string
}

func (c *changed) print(p *page) {
	p.write(cell{green, c.verb}, cell{plain, fmt.Sprintf(" #%d %s", c.Task.ID, c.Task.Title)})
	if c.Evidence != nil && c.Evidence.Describe() != "" {
		p.linef("%s", c.Evidence.Describe())
	}
	for _, note := range c.Notes {
		p.write(cell{yellow, note})
	}
	const shown = 10
	for _, task := range c.Unblocked[:min(shown, len(c.Unblocked))] {
		p.linef("Unblocked #%d %s", task.ID, task.Title)
	}
	if more := len(c.Unblocked) - shown; more > 0 {
		p.hintf("and %d more; list --ready shows them", more)
	}
}

func reportMove(verb string, moved *service.Moved, err error, notes ...string) (report, error) {
	if err != nil {
		return nil, err
	}
	c := &changed{Task: moved.Task, Evidence: moved.Evidence, Unblocked: moved.Unblocked, Notes: notes, verb: verb}
	switch {
	case !moved.Changed:
		c.verb = "Unchanged:"
		c.Notes = []string{fmt.Sprintf("It was %s already, so nothing was stored.", c.Task.Status)}
	case moved.AwaitsMerge:
		c.Notes = []string{"It stays in progress until `mcp-tasks work` has merged it."}
	case moved.Task.AwaitingReview:
		c.verb = "Submitted for review:"
	}
	if moved.ConfigNote != "" {
		c.Notes = append(c.Notes, moved.ConfigNote)
	}
	return c, nil
}

func add() (*cobra.Command, action) {
	command := &cobra.Command{Use: "add TITLE", Short: "Add a task", Args: cobra.MinimumNArgs(1)}
	flags := command.Flags()
	description := flags.StringP("description", "d", "", "what is to be done")
	criteria := flags.String("criteria", "", "how to tell that it is done")
	priority := flags.IntP("priority", "p", domain.DefaultPriority, "from 0, the highest, to 4")
	labels := flags.StringArrayP("label", "l", nil, "a label; may be repeated")
	kind := flags.String("type", string(contracts.AITask), "ai_task, human_task or mixed")
	parent := flags.String("parent", "", "make it a subtask of this `task`")
	after := flags.StringSlice("depends-on", nil, "the `tasks` that must be completed first")
	due := flags.String("due", "", "the `date` by which it is needed")
	deferUntil := flags.String("defer-until", "", "offer it only from this `date`, or \"later\"")
	review := flags.Bool("review", false, "have a person accept the agent's work")
	return command, func(ctx context.Context, tasks *service.Service, args []string) (report, error) {
		dependsOn := make([]domain.Ref, len(*after))
		for i, ref := range *after {
			dependsOn[i] = domain.Ref(ref)
		}
		created, err := tasks.Create(ctx, actor(ctx), service.Fields{
			Title: new(sentence(args)), Description: description, VerificationCriteria: criteria, Priority: priority,
			Labels: labels, Type: new(contracts.TaskType(*kind)), Parent: new(domain.Ref(*parent)),
			DependsOn: &dependsOn, DueDate: due, DeferUntil: deferUntil, Review: review,
		})
		if err != nil {
			return nil, err
		}
		added := &changed{Task: created.Task, verb: "Added"}
		if len(created.SameTitle) > 0 {
			added.Notes = []string{"An open task has the same title: " + domain.Enumerate(created.SameTitle)}
		}
		return added, nil
	}
}

func done() (*cobra.Command, action) {
	command := &cobra.Command{
		Use: "done ID [RESULT]", Short: "Complete a task, with what was done", Args: cobra.MinimumNArgs(1),
	}
	return command, func(ctx context.Context, tasks *service.Service, args []string) (report, error) {
		var notes []string
		by := actor(ctx)
		by.Expect = func(_ *contracts.Task, holder string) error {
			if notes = nil; holder != "" && by.Face == service.Terminal {
				notes = []string{holder + " was working on it, and no longer holds it."}
			}
			return nil
		}
		moved, err := tasks.SetStatus(ctx, by, domain.Ref(args[0]), contracts.TaskCompleted, sentence(args[1:]))
		return reportMove("Completed", moved, err, notes...)
	}
}

func approve() (*cobra.Command, action) {
	command := &cobra.Command{
		Use: "approve ID [NOTE]", Short: "Accept work that awaits review", Args: cobra.MinimumNArgs(1),
	}
	return command, func(ctx context.Context, tasks *service.Service, args []string) (report, error) {
		moved, err := tasks.Approve(ctx, actor(ctx), domain.Ref(args[0]), sentence(args[1:]))
		return reportMove("Approved", moved, err)
	}
}

func sendBack() (*cobra.Command, action) {
	command := &cobra.Command{
		Use:   "return ID NOTE",
		Short: "Send work that awaits review back, with what to change",
		Args:  cobra.MinimumNArgs(1),
	}
	return command, func(ctx context.Context, tasks *service.Service, args []string) (report, error) {
		moved, err := tasks.Return(ctx, actor(ctx), domain.Ref(args[0]), sentence(args[1:]))
		return reportMove("Returned", moved, err)
	}
}

func comment() (*cobra.Command, action) {
	command := &cobra.Command{
		Use: "comment ID TEXT", Short: "Comment on a task, or answer its question", Args: cobra.MinimumNArgs(1),
	}
	question := command.Flags().Bool("question", false, "ask a person, and park the task until one comments")
	return command, func(ctx context.Context, tasks *service.Service, args []string) (report, error) {
		commented, err := tasks.Comment(ctx, actor(ctx), domain.Ref(args[0]), sentence(args[1:]), *question)
		if err != nil {
			return nil, err
		}
		c := &changed{Task: commented.Task, Comment: commented.Comment, verb: "Commented on"}
		if c.Task.AwaitingAnswer {
			c.Notes = []string{"It waits for a person's answer."}
		}
		return c, nil
	}
}
