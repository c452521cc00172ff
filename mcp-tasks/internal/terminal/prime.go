package terminal

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// A primer stays under 2,000 bytes: it has at most 14 lines of tasks, each of under 120 bytes even as JSON.
const (
	primedBegun, primedReady, primedWaiting = 4, 5, 5
	primedTitleBytes                        = 64
	// inboxLookedAt bounds the people's tasks that are told apart from the ready ones.
	inboxLookedAt = 200
)

// primer is what an agent should know when its session starts.
type primer struct {
	Begun   section `json:"begun_here"`
	Ready   section `json:"ready"`
	Waiting section `json:"waiting_for_a_person"`
}

type section struct {
	Tasks []primed `json:"tasks"`
	Total int      `json:"total"`
}

type primed struct {
	ID    int64  `json:"id"`
	Title string `json:"title"`
	State string `json:"state,omitempty"`
}

// add counts a task, and lists it if there is room.
func (s *section) add(task domain.Brief, state string, room int) {
	if s.Total++; len(s.Tasks) < room {
		title := oneLine(task.Title)
		if kept := reply.CutText(title, primedTitleBytes); kept != title {
			title = kept + "…"
		}
		s.Tasks = append(s.Tasks, primed{task.ID, title, state})
	}
}

func prime() (*cobra.Command, action) {
	command := &cobra.Command{
		Use: "prime", Short: "Print a short briefing for an agent client's start-up hook", Args: cobra.NoArgs,
	}
	return command, func(ctx context.Context, tasks *service.Service, _ []string) (report, error) {
		p := &primer{section{Tasks: []primed{}}, section{Tasks: []primed{}}, section{Tasks: []primed{}}}
		if !tasks.HasStore() {
			return p, nil
		}
		waiting, err := tasks.Inbox(ctx, inboxLookedAt)
		if err != nil {
			return nil, err
		}
		forPeople := p.addWaiting(waiting)
		begun, err := tasks.BegunHere(ctx)
		if err != nil {
			return nil, err
		}
		for _, task := range begun {
			if !forPeople[task.ID] {
				p.Begun.add(task, string(task.Status), primedBegun)
			}
		}
		return p, p.addReady(ctx, tasks, waiting.ForPeople)
	}
}

// addWaiting gives the ids of the tasks that wait for a person.
func (p *primer) addWaiting(inbox *domain.Inbox) map[int64]bool {
	ids := map[int64]bool{}
	states := []string{"review", "question", "their task"}
	for i, items := range [][]domain.InboxItem{inbox.Reviews, inbox.Questions, inbox.ForPeople} {
		for _, item := range items {
			ids[item.ID] = true
			p.Waiting.add(item.Brief, states[i], primedWaiting)
		}
	}
	p.Waiting.Total = inbox.Total
	return ids
}

func (p *primer) addReady(ctx context.Context, tasks *service.Service, forPeople []domain.InboxItem) error {
	ready := &taskList{}
	filter := domain.Filter{Status: contracts.TaskPending, Ready: new(true)}
	err := ready.extend(ctx, tasks, filter, primedReady+len(forPeople))
	for _, task := range ready.Tasks {
		isTheirs := slices.ContainsFunc(forPeople, func(item domain.InboxItem) bool { return item.ID == task.ID })
		if !isTheirs && task.Type != contracts.HumanTask {
			p.Ready.add(task.Brief, "", primedReady)
		}
	}
	p.Ready.Total = ready.Total
	for _, item := range forPeople {
		if item.Status == contracts.TaskPending {
			p.Ready.Total--
		}
	}
	return err
}

func (p *primer) print(out *page) {
	if p.Begun.Total+p.Ready.Total+p.Waiting.Total == 0 {
		out.linef("The project's task list (mcp-tasks) has nothing ready. tasks_create adds a task.")
		return
	}
	out.linef("The project's task list (mcp-tasks). tasks_next claims a task; tasks_get shows one.")
	p.Begun.print(out, "Begun in this work tree, and not finished")
	p.Ready.print(out, "Ready")
	p.Waiting.print(out, "Waiting for a person, not for you")
}

func (s section) print(out *page, name string) {
	if s.Total == 0 {
		return
	}
	out.linef("%s (%d):", name, s.Total)
	for _, task := range s.Tasks {
		if task.State == "" {
			out.linef("- #%d %s", task.ID, task.Title)
		} else {
			out.linef("- #%d [%s] %s", task.ID, task.State, task.Title)
		}
	}
}
