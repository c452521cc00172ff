package terminal

import (
	"context"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
)

type inboxReport struct{ *domain.Inbox }

func inbox() (*cobra.Command, action) {
	command := &cobra.Command{
		Use: "inbox", Short: "List what waits for a person: reviews, questions and tasks", Args: cobra.NoArgs,
	}
	limit := limitFlag(command, 50)
	return command, func(ctx context.Context, tasks *service.Service, _ []string) (report, error) {
		if !tasks.HasStore() {
			return &inboxReport{domain.EmptyInbox()}, nil
		}
		waiting, err := tasks.Inbox(ctx, limit())
		if err == nil {
			tasks.NoteListed(actor(ctx), waiting)
		}
		return &inboxReport{waiting}, err
	}
}

func (r *inboxReport) print(p *page) {
	if r.Total == 0 {
		p.linef("Nothing waits for a person.")
		return
	}
	p.linef("Waiting for a person: %d", r.Total)
	for _, section := range []struct {
		name, commands string
		items          []domain.InboxItem
	}{
		{"Reviews", "show ID --diff, then approve ID or return ID NOTE", r.Reviews},
		{"Questions", "answer with comment ID TEXT", r.Questions},
		{"Tasks for a person", "finish with done ID [RESULT]", r.ForPeople},
	} {
		if len(section.items) == 0 {
			continue
		}
		p.write()
		p.write(cell{bold, section.name}, cell{faint, "  (" + section.commands + ")"})
		for _, item := range section.items {
			line := []cell{{plain, domain.Number(item.ID) + " " + item.Title}}
			if item.Verdict != "" {
				line = append(line, cell{faint, "  · " + string(item.Verdict)})
			}
			p.write(line...)
			p.quote(item.Text)
		}
	}
	if more := r.Total - r.Listed(); more > 0 {
		p.hintf("and %d more; --limit 0 shows them all", more)
	}
}
