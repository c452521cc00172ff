package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"unicode/utf8"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// encoded is a reply that is JSON already.
type encoded []byte

// AppendJSON implements reply.Appender.
func (e encoded) AppendJSON(dst []byte) []byte { return append(dst, e...) }

// size is how many bytes each text of a reply may take. Lists shrink in step with it.
type size int

// fitted builds a reply at ever smaller sizes until it is within the budget. Nearly always the first one is.
func fitted[Reply any](ctx context.Context, build func(size) Reply) (encoded, error) {
	const smallest = 32
	budget := reply.Budget(ctx)
	for limit := budget; ; {
		text, err := reply.Marshal(build(size(limit)))
		if err != nil || len(text) <= budget || limit < smallest {
			return text, err
		}
		// Texts and lists both shrink, so the reply shrinks with the square of the size.
		limit = int(float64(limit) * min(0.85, math.Sqrt(float64(budget)/float64(len(text)))))
	}
}

// firstOf gives as much of a list as the size allows, and always one item, so that paging gets on.
func firstOf[Item any](s size, list []Item) []Item {
	const bytesPerItem = 30
	return list[:min(len(list), max(1, int(s)/bytesPerItem))]
}

// viewsOf is firstOf for items that need fitting themselves.
func viewsOf[Item, View any](s size, list []Item, view func(*Item) View) []View {
	views := make([]View, len(firstOf(s, list)))
	for i := range views {
		views[i] = view(&list[i])
	}
	return views
}

// cuts is the part of a reply that says what was left out of it, and how to get that.
type cuts struct {
	Truncated []string `json:"truncated,omitempty"`
}

func (c *cuts) say(format string, args ...any) {
	c.Truncated = append(c.Truncated, fmt.Sprintf(format, args...))
}

// text cuts a field of a task or a result. For the rest it names tasks_get, with the given further arguments.
func (c *cuts) text(s size, text *string, part, arguments string) *string {
	if text == nil {
		return nil
	}
	kept := reply.CutText(*text, int(s))
	if len(kept) < len(*text) {
		c.say("%s is cut; read on with tasks_get %spart=%s offset=%d", part, arguments, part, utf8.RuneCountInString(kept))
	}
	return &kept
}

func (c *cuts) files(s size, files []contracts.RelatedFile) []contracts.RelatedFile {
	kept := files[:reply.Fit(files, int(s))]
	if len(kept) < len(files) {
		c.say("related_files is cut; read on with tasks_get part=related_files offset=%d", len(kept))
	}
	return kept
}

// paging is the part of a reply that says how to get the next page.
type paging struct {
	NextOffset int    `json:"next_offset,omitempty"`
	Note       string `json:"note,omitempty"`
}

// pageAfter describes what follows the items up to end, of total.
func pageAfter(end, total int) paging {
	if end >= total {
		return paging{}
	}
	return paging{end, fmt.Sprintf("%d more; call again with offset=%d", total-end, end)}
}

type taskView struct {
	contracts.Task
	cuts
}

func (s size) task(task *contracts.Task) taskView {
	view := taskView{Task: *task}
	view.Description = view.text(s, task.Description, "description", "")
	view.Notes = view.text(s, task.Notes, "notes", "")
	view.VerificationCriteria = view.text(s, task.VerificationCriteria, "verification_criteria", "")
	if len(task.Metadata) > int(s) {
		view.Metadata = json.RawMessage("{}")
		view.say("metadata is left out; read it with tasks_get part=metadata")
	}
	view.RelatedFiles = view.files(s, task.RelatedFiles)
	return view
}

// taskReply is the whole reply of a tool that gives one task.
func taskReply(ctx context.Context, task *contracts.Task, err error) (encoded, error) {
	if err != nil {
		return nil, err
	}
	type answer struct {
		Task taskView `json:"task"`
	}
	return fitted(ctx, func(s size) answer { return answer{s.task(task)} })
}

type resultView struct {
	contracts.TaskResult
	cuts
}

func (s size) result(result *contracts.TaskResult) resultView {
	view, which := resultView{TaskResult: *result}, fmt.Sprintf("row_id=%d ", result.ID)
	view.Response = view.text(s, result.Response, "response", which)
	view.Request = view.text(s, result.Request, "request", which)
	view.ErrorMessage = view.text(s, result.ErrorMessage, "error_message", which)
	return view
}

type assignmentView struct {
	contracts.TaskAssignment
	cuts
}

func (s size) assignment(assignment *contracts.TaskAssignment) assignmentView {
	view := assignmentView{TaskAssignment: *assignment}
	view.Notes = view.text(s, assignment.Notes, "assignment_notes", fmt.Sprintf("row_id=%d ", assignment.ID))
	return view
}
