package terminal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

const (
	// shownRows bounds each list of a task's page.
	shownRows    = 200
	shownFiles   = 30
	maxDiffBytes = 10 << 20
)

// taskPage has the keys of tasks_get.
type taskPage struct {
	*service.Profile
	State string   `json:"state"`
	Diff  string   `json:"diff,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

func readTask(ctx context.Context, tasks *service.Service, ref domain.Ref) (*taskPage, error) {
	d, err := tasks.Profile(ctx, ref, shownRows)
	if err != nil {
		return nil, err
	}
	t := &taskPage{Profile: d, State: stateOf(d.Card).text}
	if max(len(d.DependsOn), len(d.Blocks), len(d.Subtasks), len(d.Results), len(d.Comments)) == shownRows {
		t.Notes = []string{fmt.Sprintf("Each list shows at most %d rows; export has them all.", shownRows)}
	}
	return t, nil
}

func show() (*cobra.Command, action) {
	command := &cobra.Command{
		Use: "show ID", Short: "Show a task with its results, checks and comments", Args: cobra.ExactArgs(1),
	}
	withDiff := command.Flags().Bool("diff", false, "also show what its worker changed")
	return command, func(ctx context.Context, tasks *service.Service, args []string) (report, error) {
		task, err := readTask(ctx, tasks, domain.Ref(args[0]))
		if err == nil && task.Task.InReview() {
			err = task.noteRewrites(ctx, tasks)
		}
		if err == nil && *withDiff {
			err = task.addDiff(ctx, tasks)
		}
		if err == nil {
			tasks.NoteSeen(actor(ctx), task.Detail)
		}
		return task, err
	}
}

func (t *taskPage) addDiff(ctx context.Context, tasks *service.Service) error {
	diff, err := tasks.Diff(ctx, domain.RefTo(t.Task.ID), "", maxDiffBytes)
	if t.Diff = diff.Patch; diff.Cut {
		t.Notes = append(t.Notes, fmt.Sprintf("The diff is cut after %d MB.", maxDiffBytes>>20))
	}
	return err
}

func (t *taskPage) noteRewrites(ctx context.Context, tasks *service.Service) error {
	rewrites, err := tasks.RewrittenTerms(ctx, domain.RefTo(t.Task.ID))
	for _, old := range rewrites {
		t.Notes = append(t.Notes, fmt.Sprintf("%s rewrote the %s at %s; log %d shows the earlier text.",
			old.Who, strings.ReplaceAll(old.Field, "_", " "), clockTime(old.Time), t.Task.ID))
	}
	return err
}

// emptyQueue is the report of next when nothing is ready.
type emptyQueue struct {
	Task   *contracts.Task `json:"task"`
	Reason string          `json:"reason"`
}

func (e *emptyQueue) print(p *page) { p.linef("%s", e.Reason) }

func next() (*cobra.Command, action) {
	command := &cobra.Command{Use: "next", Short: "Show the task that should be done next", Args: cobra.NoArgs}
	var filter domain.QueueFilter
	command.Flags().StringVarP(&filter.Label, "label", "l", "", "only a task with this label")
	command.Flags().StringVar(&filter.Assignee, "assignee", "", "only a task assigned to this `name` or type")
	start := command.Flags().Bool("start", false, "put it in progress, so that no agent is offered it")
	return command, func(ctx context.Context, tasks *service.Service, _ []string) (report, error) {
		offer, err := tasks.Next(ctx, actor(ctx), filter, *start)
		if err != nil {
			return nil, err
		}
		if offer.Briefing == nil {
			return &emptyQueue{Reason: InCommands(offer.Reason)}, nil
		}
		task, err := readTask(ctx, tasks, domain.RefTo(offer.Briefing.Task.ID))
		if err == nil {
			task.Notes = append(task.Notes, offer.Briefing.Warnings...)
		}
		return task, err
	}
}

var commentHeadings = map[domain.CommentKind]string{
	domain.Question: "Question", domain.Approved: "Approved", domain.Returned: "Returned",
}

func (t *taskPage) print(p *page) {
	task := t.Task
	p.write(cell{bold, fmt.Sprintf("#%d %s", task.ID, task.Title)})
	t.printFacts(p)
	for _, text := range []struct {
		name    string
		content *string
	}{{"Description", task.Description}, {"Criteria", task.VerificationCriteria}, {"Notes", task.Notes}} {
		if text.content != nil {
			p.heading("%s", text.name)
			p.quote(*text.content)
		}
	}
	printLinks(p, "Depends on", t.DependsOn)
	printLinks(p, "Subtasks", t.Subtasks)
	printLinks(p, "Blocks", t.Blocks)
	if len(task.RelatedFiles) > 0 {
		p.heading("Related files")
	}
	for _, file := range task.RelatedFiles {
		p.linef("    %s (%s) %s", file.Path, file.Type, file.Description)
	}
	for _, result := range slices.Backward(t.Results) {
		printResult(p, result)
	}
	printEvidence(p, t.Evidence)
	for _, comment := range slices.Backward(t.Comments) {
		kind := cmp.Or(commentHeadings[comment.Kind], "Comment")
		p.heading("%s by %s, %s", kind, comment.Author, clockTime(comment.CreatedAt))
		p.quote(comment.Text)
	}
	printDiff(p, t.Diff)
	for _, note := range t.Notes {
		p.write(cell{yellow, note})
	}
	if task.AwaitingReview {
		p.write()
		p.hintf("Review it with show %[1]d --diff, then approve %[1]d or return %[1]d NOTE.", task.ID)
	}
}

func (t *taskPage) printFacts(p *page) {
	task := t.Task
	state := []cell{{faint, "State"}, stateOf(t.Card)}
	if !strings.EqualFold(strings.ReplaceAll(t.State, " ", "_"), string(task.Status)) {
		state = append(state, cell{plain, fmt.Sprintf(" (%s)", task.Status)})
	}
	rows := [][]cell{state}
	fact := func(name, format string, args ...any) {
		rows = append(rows, []cell{{faint, name}, {plain, fmt.Sprintf(format, args...)}})
	}
	for _, remark := range remarks(t.Card) {
		fact("", "%s", remark)
	}
	fact("Priority", "%d", task.Priority)
	if task.CreatedAt != nil {
		fact("Created", "%s by %s", clockTime(*task.CreatedAt), task.CreatedBy)
	}
	if task.DiscoveredFrom != nil {
		fact("Found in", "#%d", *task.DiscoveredFrom)
	}
	if task.Review {
		fact("Review", "a person accepts the work")
	}
	if task.CompletedAt != nil {
		fact("Completed", "%s", clockTime(*task.CompletedAt))
	}
	if spent := t.Spending; spent.CostUSD != nil || spent.TokensInput+spent.TokensOutput > 0 {
		cost := "unknown"
		if spent.CostUSD != nil {
			cost = "$" + spent.CostUSD.String()
		}
		fact("Cost", "%s, %d tokens in, %d out", cost, spent.TokensInput, spent.TokensOutput)
	}
	p.table(1, rows)
}

func printLinks(p *page, name string, tasks []domain.Brief) {
	if len(tasks) == 0 {
		return
	}
	p.heading("%s", name)
	var rows [][]cell
	for _, task := range tasks {
		rows = append(rows,
			[]cell{{plain, "    " + domain.Number(task.ID)}, {faint, string(task.Status)}, {plain, task.Title}})
	}
	p.table(2, rows)
}

func printResult(p *page, result contracts.TaskResult) {
	about := string(result.Status)
	if result.Superseded {
		about += ", before a reopening"
	}
	when := ""
	if result.CreatedAt != nil {
		when = ", " + clockTime(*result.CreatedAt)
	}
	p.heading("Result (%s) by %s%s", about, result.Executor, when)
	p.quote(domain.Text(result.Response))
	p.quote(domain.Text(result.ErrorMessage))
}

func printEvidence(p *page, e *domain.Evidence) {
	if e == nil {
		return
	}
	p.heading("Evidence: %s", cmp.Or(string(e.Verdict), "work has begun"))
	if e.CompletedBy != "" {
		p.linef("    Done by %s", e.CompletedBy)
	}
	if e.WorkTree != "" {
		p.linef("    In %s", e.Place())
	}
	p.quote(e.Describe())
	for _, check := range e.Checks {
		outcome := cell{red, "    " + check.String()}
		if check.Passed() {
			outcome.style = green
		}
		p.write(outcome, cell{faint, "  " + check.Command})
		if !check.Passed() {
			p.quote(check.Output)
		}
	}
	for _, file := range e.Files[:min(len(e.Files), shownFiles)] {
		p.linef("    %s", file)
	}
	if more := e.FilesChanged - shownFiles; more > 0 {
		p.hintf("    and %d more; --diff shows them", more)
	}
}

func printDiff(p *page, diff string) {
	if diff != "" {
		p.heading("Diff")
	}
	for line := range strings.Lines(diff) {
		colour := map[byte]style{'+': green, '-': red, '@': cyan}[line[0]]
		p.write(cell{colour, "    " + strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")})
	}
}
