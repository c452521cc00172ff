package tools

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// truncation is the part of a reply that says what was left out of it, and how to get that.
type truncation struct {
	Truncated []string `json:"truncated,omitempty"`
}

func (c *truncation) addf(format string, args ...any) {
	c.Truncated = append(c.Truncated, fmt.Sprintf(format, args...))
}

// text cuts a field of a task or a result. For the rest it names tasks_get, with the given further arguments.
func (c *truncation) text(size reply.Size, text *string, part, arguments string) *string {
	if text == nil {
		return nil
	}
	kept := size.Text(*text)
	if len(kept) < len(*text) {
		c.addf("%s is cut; read on with tasks_get %spart=%s offset=%d", part, arguments, part,
			utf8.RuneCountInString(kept))
	}
	return &kept
}

func (c *truncation) files(size reply.Size, files []contracts.RelatedFile) []contracts.RelatedFile {
	kept := reply.First(size, files)
	if len(kept) < len(files) {
		c.addf("related_files is cut; read on with tasks_get part=related_files offset=%d", len(kept))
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
	truncation
}

func viewTask(size reply.Size, task *contracts.Task) taskView {
	view := taskView{Task: *task}
	view.Description = view.text(size, task.Description, "description", "")
	view.Notes = view.text(size, task.Notes, "notes", "")
	view.VerificationCriteria = view.text(size, task.VerificationCriteria, "verification_criteria", "")
	if len(task.Metadata) > int(size) {
		view.Metadata = json.RawMessage("{}")
		view.addf("metadata is left out; read it with tasks_get part=metadata")
	}
	view.RelatedFiles = view.files(size, task.RelatedFiles)
	return view
}

type commentView struct {
	domain.Comment
	truncation
}

func viewComment(size reply.Size, comment *domain.Comment) commentView {
	view := commentView{Comment: *comment}
	view.Text = *view.text(size, &comment.Text, "comment", fmt.Sprintf("row_id=%d ", comment.ID))
	return view
}

type resultView struct {
	contracts.TaskResult
	truncation
}

func viewResult(size reply.Size, result *contracts.TaskResult) resultView {
	view, which := resultView{TaskResult: *result}, fmt.Sprintf("row_id=%d ", result.ID)
	view.Response = view.text(size, result.Response, "response", which)
	view.Request = view.text(size, result.Request, "request", which)
	view.ErrorMessage = view.text(size, result.ErrorMessage, "error_message", which)
	return view
}

type assignmentView struct {
	contracts.TaskAssignment
	truncation
}

func viewAssignment(size reply.Size, assignment *contracts.TaskAssignment) assignmentView {
	view := assignmentView{TaskAssignment: *assignment}
	view.Notes = view.text(size, assignment.Notes, "assignment_notes", fmt.Sprintf("row_id=%d ", assignment.ID))
	return view
}
