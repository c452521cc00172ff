package board

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

// listedRows bounds each list on a task's page.
const listedRows = 100

type taskView struct {
	*service.Profile
	Parent *contracts.Task
	// Attempt is the latest run of an agent under `mcp-tasks work`, or nil.
	Attempt *domain.Attempt
	History []domain.LogEntry
	// Entries counts the whole history, and Limit is where each list was cut.
	Entries, Limit int
}

func refOf(r *http.Request) domain.Ref { return domain.Ref(r.PathValue("id")) }

// profile reads the request's task. It counts as seen if the person opened the page, and no script fetched it.
func (b *board) profile(r *http.Request) (*service.Profile, error) {
	profile, err := b.tasks.Profile(r.Context(), refOf(r), listedRows)
	if err == nil && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") != "empty" {
		b.tasks.NoteSeen(b.person, profile.Detail)
	}
	return profile, err
}

func (b *board) task(r *http.Request) (_ page, err error) {
	view := taskView{Limit: listedRows}
	if view.Profile, err = b.profile(r); err != nil {
		return page{}, err
	}
	if view.Attempt, err = b.tasks.LatestAttempt(r.Context(), refOf(r)); err != nil {
		return page{}, err
	}
	history := service.LogQuery{Task: refOf(r)}
	view.History, view.Entries, err = b.tasks.Log(r.Context(), history, domain.Page{Limit: listedRows})
	if err != nil {
		return page{}, err
	}
	if parent := view.Task.ParentTaskID; parent != nil {
		// Another program may have left a parent that is gone, or in another project.
		if found, err := b.tasks.Rows(r.Context(), domain.RefTo(*parent), "", domain.Page{}); err == nil {
			view.Parent = &found.Task
		}
	}
	title := fmt.Sprintf("#%d %s", view.Task.ID, view.Task.Title)
	return page{Template: "task", Title: title, Section: "Board", Data: view}, nil
}

// relation is one list of linked tasks.
type relation struct {
	Title string
	Tasks []domain.Brief
	Cut   bool
}

// Relations lists the links that BlockedBy does not show, and leaves out empty lists.
func (v taskView) Relations() []relation {
	blocking := map[int64]bool{}
	for _, blocker := range v.BlockedBy {
		blocking[blocker.ID] = true
	}
	others := slices.DeleteFunc(slices.Clone(v.DependsOn), func(task domain.Brief) bool { return blocking[task.ID] })
	return slices.DeleteFunc([]relation{
		{"Depends on", others, len(v.DependsOn) == listedRows},
		{"Needed by", v.Blocks, len(v.Blocks) == listedRows},
		{"Subtasks", v.Subtasks, len(v.Subtasks) == listedRows},
	}, func(r relation) bool { return len(r.Tasks) == 0 && !r.Cut })
}

// moveButton is a move from the task's page.
type moveButton struct {
	To      contracts.TaskStatus
	Label   string
	Allowed bool
}

// Moves gives a button for each status, allowed or not, so that a place on the page always means the same move.
func (v taskView) Moves() []moveButton {
	buttons := []moveButton{
		{To: contracts.TaskInProgress, Label: "Start"},
		{To: contracts.TaskCompleted, Label: "Complete"},
		{To: contracts.TaskFailed, Label: "Mark failed"},
		{To: contracts.TaskCancelled, Label: "Cancel task"},
		{To: contracts.TaskPending, Label: "Back to pending"},
	}
	for i, button := range buttons {
		buttons[i].Allowed = slices.Contains(domain.Moves(v.Task.Status), button.To)
	}
	if v.Card.Claim != nil {
		buttons[0].Label, buttons[0].Allowed = "Take over", true
	}
	return buttons
}

// AssignmentState names the status of the task's i-th latest assignment. The stored "rejected" has three meanings.
func (v taskView) AssignmentState(i int) string {
	switch status := v.Assignments[i].Status; {
	case status != contracts.AssignmentRejected:
		return strings.ToLower(words(status))
	case i > 0:
		return "replaced"
	case v.Task.Status == contracts.TaskFailed || v.Task.Status == contracts.TaskCancelled:
		return "task " + string(v.Task.Status)
	}
	return "declined"
}
