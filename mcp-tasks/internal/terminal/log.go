package terminal

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

type historyReport struct {
	// Entries are oldest first.
	Entries []domain.LogEntry `json:"entries"`
	Total   int               `json:"total"`
	// ofOneTask has the replaced texts printed too.
	ofOneTask bool
}

func history() (*cobra.Command, action) {
	command := &cobra.Command{
		Use: "log [ID]", Short: "Show what happened, in the project or to one task", Args: cobra.MaximumNArgs(1),
	}
	since := command.Flags().String("since", "", "show all from this `time` on: 2h, 3d, today, yesterday, or a date")
	limit := limitFlag(command, 50)
	return command, func(ctx context.Context, tasks *service.Service, args []string) (report, error) {
		query, page := service.LogQuery{Task: domain.Ref(sentence(args))}, domain.Page{Limit: limit()}
		if *since != "" {
			start, err := parseSince(*since, time.Now())
			if err != nil {
				return nil, err
			}
			if query.StartDate = start.Format(time.RFC3339Nano); !command.Flags().Changed("limit") {
				page.Limit = math.MaxInt32
			}
		}
		if !tasks.HasStore() {
			return &historyReport{Entries: []domain.LogEntry{}}, nil
		}
		entries, total, err := tasks.Log(ctx, query, page)
		slices.Reverse(entries)
		return &historyReport{entries, total, len(args) > 0}, err
	}
}

var (
	timeAgo       = regexp.MustCompile(`^(\d{1,4}) ?(s|sec|second|m|min|minute|h|hour|d|day|w|week)s?(?: ago)?$`)
	unitByInitial = map[byte]time.Duration{
		's': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour,
	}
)

// parseSince reads a time in the past. A date without a zone is in this machine's, like the times that are printed.
func parseSince(text string, now time.Time) (time.Time, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch text {
	case "today":
		return midnight, nil
	case "yesterday":
		return midnight.AddDate(0, 0, -1), nil
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return now.Add(-duration.Abs()), nil
	}
	if parts := timeAgo.FindStringSubmatch(text); parts != nil {
		count, err := strconv.Atoi(parts[1])
		return now.Add(-time.Duration(count) * unitByInitial[parts[2][0]]), err
	}
	date, err := domain.ParseDate("--since", text)
	if err != nil {
		return now, contracts.Errorf(contracts.Invalid, "%w; or write 2h, 3d, today or yesterday", err)
	}
	return date.In(now.Location()), nil
}

func (r *historyReport) print(p *page) {
	if r.Total == 0 {
		p.linef("The history has no such entry.")
		return
	}
	if earlier := r.Total - len(r.Entries); earlier > 0 {
		p.hintf("%d earlier entries are left out; --since or --limit 0 shows them", earlier)
	}
	rows := [][]cell{header("TIME", "TASK", "WHO", "WHAT")}
	for _, entry := range r.Entries {
		task := ""
		if entry.TaskID != nil {
			task = domain.Number(*entry.TaskID)
		}
		// The rest of the name is the client, the host and the process.
		who, _, _ := strings.Cut(entry.Who, " (")
		rows = append(rows, []cell{
			{faint, clockTime(entry.Time)}, {plain, task}, {cyan, domain.Clip(who, 30)},
			{plain, domain.PlainSummary(entry.Summary)},
		})
	}
	p.table(3, rows)
	if !r.ofOneTask {
		return
	}
	for _, entry := range r.Entries {
		for _, old := range entry.Replaced {
			p.heading("Its %s until %s", strings.ReplaceAll(old.Field, "_", " "), clockTime(entry.Time))
			p.quote(old.Text)
		}
	}
}
