package terminal

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// listed is a task as a line of the list shows it.
type listed struct {
	domain.Brief
	// State is the status in a person's words, which tells a ready task from one that waits.
	State     string              `json:"state"`
	Type      contracts.TaskType  `json:"type"`
	Priority  int                 `json:"priority"`
	Labels    []string            `json:"labels"`
	Parent    *int64              `json:"parent_task_id,omitempty"`
	Assignee  string              `json:"assignee,omitempty"`
	Holder    string              `json:"holder,omitempty"`
	BlockedBy []int64             `json:"blocked_by,omitempty"`
	Deferral  *contracts.Deferral `json:"defer_until,omitempty"`
	card      service.Card
}

func listedOf(card service.Card) listed {
	task := listed{
		Brief: domain.BriefOf(&card.Task), State: stateOf(card).text, Type: card.Type, Priority: card.Priority,
		Labels: card.Labels, Parent: card.ParentTaskID, Assignee: card.Assignee, Deferral: card.DeferUntil, card: card,
	}
	if card.Held {
		task.Holder = card.Claim.Holder
	}
	for _, blocker := range card.Blockers {
		task.BlockedBy = append(task.BlockedBy, blocker.ID)
	}
	return task
}

func stateOf(card service.Card) cell {
	switch {
	case card.Status == contracts.TaskCompleted, card.Status == contracts.TaskCancelled:
		return cell{faint, string(card.Status)}
	case card.AwaitingReview:
		return cell{yellow, "review"}
	case card.AwaitingAnswer:
		return cell{yellow, "question"}
	case card.Status == contracts.TaskInProgress:
		return cell{cyan, "in progress"}
	case card.Status != contracts.TaskPending:
		return cell{red, string(card.Status)}
	case card.Ready:
		return cell{green, "ready"}
	case card.Deferred:
		return cell{faint, "deferred"}
	case len(card.Blockers) > 0:
		return cell{plain, "blocked"}
	}
	return cell{plain, "waiting"}
}

// remarks says what else a glance at a task should tell.
func remarks(card service.Card) (found []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	if claim := card.Claim; claim != nil {
		note(card.Held, "held by %s", claim.Holder)
		note(!card.Held, "left by %s", claim.Holder)
	}
	note(len(card.Blockers) > 0, "waits for %s", domain.Enumerate(card.Blockers))
	note(card.OpenSubtasks > 0, "%d of %d subtasks open", card.OpenSubtasks, card.Subtasks)
	if card.ParentTaskID != nil {
		note(true, "part of #%d", *card.ParentTaskID)
		note(card.ParkedByAncestor(), "an ancestor is deferred or cancelled")
	}
	note(card.AwaitsMerge, "approved, and waits for mcp-tasks work to merge it")
	note(card.Type == contracts.HumanTask, "for a person")
	note(card.Assignee != "", "assigned to %s", card.Assignee)
	if card.Deferred {
		until := contracts.Later
		if !card.DeferUntil.Until.IsZero() {
			until = clockTime(card.DeferUntil.Until)
		}
		note(true, "deferred until %s", until)
	}
	if card.DueDate != nil && card.Status.Open() {
		note(card.Overdue, "overdue since %s", clockTime(*card.DueDate))
		note(!card.Overdue, "due %s", clockTime(*card.DueDate))
	}
	note(len(card.Labels) > 0, "labels: %s", strings.Join(card.Labels, ", "))
	return found
}

type taskList struct {
	Tasks []listed `json:"tasks"`
	Total int      `json:"total"`
	// place says which list this is, in case it is not the one that the reader expects.
	place    string
	onlyOpen bool
}

func (l *taskList) print(p *page) {
	if len(l.Tasks) == 0 {
		p.linef("No task matches in %s.", l.place)
		if l.onlyOpen {
			p.hintf("--all shows completed and cancelled tasks too.")
		}
		return
	}
	rows := [][]cell{header("ID", "STATE", "PRI", "TITLE")}
	for _, task := range l.Tasks {
		row := []cell{
			{plain, domain.Number(task.ID)}, stateOf(task.card), {plain, fmt.Sprint(task.Priority)},
			{plain, task.Title},
		}
		if found := remarks(task.card); len(found) > 0 {
			row = append(row, cell{faint, "  · " + strings.Join(found, " · ")})
		}
		rows = append(rows, row)
	}
	p.table(3, rows)
	if more := l.Total - len(l.Tasks); more > 0 {
		p.hintf("and %d more; --limit 0 shows them all", more)
	}
}

func list() (*cobra.Command, action) {
	command := &cobra.Command{Use: "list", Short: "List the open tasks, in the order of the queue", Args: cobra.NoArgs}
	var filter domain.Filter
	flags := command.Flags()
	all := flags.BoolP("all", "a", false, "list completed and cancelled tasks too")
	ready := flags.Bool("ready", false, "only tasks that can be started now")
	status := flags.String("status", "", "only pending, in_progress, completed, failed or cancelled tasks")
	flags.StringVarP(&filter.Label, "label", "l", "", "only tasks with this label")
	flags.StringVar(&filter.Assignee, "assignee", "", "only tasks assigned to this `name` or type")
	flags.StringVarP(&filter.Search, "search", "s", "", "only tasks that mention this `text`, finished ones too")
	limit := limitFlag(command, 100)
	return command, func(ctx context.Context, tasks *service.Service, _ []string) (report, error) {
		if err := validators.Criteria(filter.Search, filter.Label, filter.Assignee); err != nil {
			return nil, err
		}
		found := &taskList{Tasks: []listed{}, place: placeOf(tasks)}
		statuses := []contracts.TaskStatus{contracts.TaskInProgress, contracts.TaskPending, contracts.TaskFailed}
		switch {
		case *status != "":
			statuses = []contracts.TaskStatus{contracts.TaskStatus(*status)}
		case *all || filter.Search != "":
			statuses = append(statuses, contracts.TaskCompleted, contracts.TaskCancelled)
		default:
			found.onlyOpen = true
		}
		if *ready {
			filter.Ready = ready
		}
		for _, filter.Status = range statuses {
			if err := found.extend(ctx, tasks, filter, limit()); err != nil {
				return nil, err
			}
		}
		return found, nil
	}
}

// extend adds the tasks that match a filter with a status, until the list has limit of them.
func (l *taskList) extend(ctx context.Context, tasks *service.Service, filter domain.Filter, limit int) error {
	if err := validators.OneOf("--status", filter.Status); err != nil {
		return err
	}
	if !tasks.HasStore() {
		return nil
	}
	columns, err := tasks.Columns(ctx, filter, domain.Page{Limit: limit - len(l.Tasks)})
	for _, column := range columns {
		l.Total += column.Total
		for _, card := range column.Cards {
			l.Tasks = append(l.Tasks, listedOf(card))
		}
	}
	return err
}

// limitFlag declares --limit, and gives a function that reads it.
func limitFlag(command *cobra.Command, usual uint32) func() int {
	limit := command.Flags().Uint32P("limit", "n", usual, "show at most this many; 0 shows all")
	return func() int {
		if *limit == 0 {
			return math.MaxInt32
		}
		return int(*limit)
	}
}

func placeOf(tasks *service.Service) string {
	return fmt.Sprintf("project %q of the %s", tasks.Project(), tasks.StoreName())
}
