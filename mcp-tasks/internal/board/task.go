package board

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

// listedRows bounds each list on a task's page.
const listedRows = 100

type taskView struct {
	*service.Detail
	*service.Glance
	Parent  *contracts.Task
	History []domain.LogEntry
	// Entries counts the whole history, and Limit is where each list was cut.
	Entries, Limit int
}

func refOf(r *http.Request) domain.Ref { return domain.Ref(r.PathValue("id")) }

func (b *board) task(r *http.Request) (_ page, err error) {
	view := taskView{Limit: listedRows}
	if view.Detail, err = b.tasks.Detail(r.Context(), refOf(r), listedRows); err != nil {
		return page{}, err
	}
	if view.Glance, err = b.tasks.Glance(r.Context(), refOf(r)); err != nil {
		return page{}, err
	}
	if view.History, view.Entries, err = b.tasks.Log(r.Context(), service.LogQuery{Task: refOf(r)}, domain.Page{Limit: listedRows}); err != nil {
		return page{}, err
	}
	if parent := view.Task.ParentTaskID; parent != nil {
		// Another program may have left a parent that is gone, or in another project.
		view.Parent, _ = b.tasks.Task(r.Context(), domain.RefTo(*parent))
	}
	return page{Template: "task", Title: fmt.Sprintf("#%d %s", view.Task.ID, view.Task.Title), Section: "Board", Data: view}, nil
}

func (b *board) move(r *http.Request) (page, error) {
	to, result := contracts.TaskStatus(r.Form.Get("status")), unixLines(r.Form.Get("result"))
	moved, err := b.tasks.SetStatus(r.Context(), b.person, refOf(r), to, result)
	if err == nil && !moved.Changed && result != "" {
		err = contracts.Errorf(contracts.Conflict, "the task is %s already, so your text was not stored; it is still in the form", to)
	}
	return b.backToTask(r, err)
}

func (b *board) assign(r *http.Request) (page, error) {
	_, err := b.tasks.Assign(r.Context(), b.person, refOf(r), contracts.TaskAssignment{
		Assignee: r.Form.Get("assignee"), AssigneeType: contracts.ExecutorType(r.Form.Get("assignee_type")),
		ModelName: domain.Nullable(r.Form.Get("model_name")),
	})
	return b.backToTask(r, err)
}

// backToTask ends a change that was made on the task's page, or shows there why it was refused.
func (b *board) backToTask(r *http.Request, refusal error) (page, error) {
	if refusal == nil {
		return page{Redirect: b.address("/tasks/", url.PathEscape(r.PathValue("id")))}, nil
	}
	p, err := b.task(r)
	return p, cmp.Or(refusal, err)
}

func (b *board) result(r *http.Request) (page, error) {
	id, err := strconv.ParseInt(r.PathValue("result"), 10, 64)
	if err != nil {
		return page{}, contracts.Errorf(contracts.Invalid, "%.40q is not a result's number; open it from the task's page", r.PathValue("result"))
	}
	result, err := b.tasks.Result(r.Context(), refOf(r), id)
	if err != nil {
		return page{}, err
	}
	return page{Template: "result", Title: fmt.Sprintf("Result of #%d", result.TaskID), Section: "Board", Data: result}, nil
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
