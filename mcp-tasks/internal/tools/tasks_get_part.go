package tools

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

const partNames = "description, notes, verification_criteria, metadata, related_files, subtasks, depends_on, " +
	"blocks, assignments, assignment_notes, results, response, request, error_message, replaced, " +
	"comments, comment"

// Rows that one call reads of a list: many of a task's links, and few of its rows with long texts.
const linksPerPart, rowsPerPart = 300, 20

// listOfText gives the list whose rows have a text. row_id picks the row.
var listOfText = map[string]string{
	"comment": "comments", "assignment_notes": "assignments",
	"response": "results", "request": "results", "error_message": "results",
}

// readPart gives one text or list of a task, from an offset in characters or rows.
func readPart(ctx context.Context, s *service.Service, args tasksGetArgs) (reply.JSON, error) {
	list, page := args.Part, domain.Page{Limit: linksPerPart + 1, Offset: args.Offset}
	if listOfText[args.Part] != "" {
		list, page = listOfText[args.Part], domain.Page{Limit: 1, Only: args.RowID}
	} else if list == "assignments" || list == "results" || list == "comments" {
		page.Limit = rowsPerPart + 1
	}
	d, err := s.Rows(ctx, args.ID, list, page)
	if err != nil {
		return nil, err
	}
	var text *string
	switch args.Part {
	case "subtasks", "depends_on", "blocks":
		return listPart(ctx, args, slices.Concat(d.Subtasks, d.DependsOn, d.Blocks), linksPerPart, whole)
	case "related_files":
		files := d.Task.RelatedFiles
		return listPart(ctx, args, files[min(args.Offset, len(files)):], linksPerPart, whole)
	case "assignments":
		return listPart(ctx, args, d.Assignments, rowsPerPart, viewAssignment)
	case "results":
		return listPart(ctx, args, d.Results, rowsPerPart, viewResult)
	case "comments":
		return listPart(ctx, args, d.Comments, rowsPerPart, viewComment)
	case "replaced":
		text = new(string)
		*text, err = s.ReplacedTexts(ctx, args.ID)
	default:
		text, err = textOf(d, args.Part)
	}
	if err != nil {
		return nil, err
	}
	return reply.Encode(ctx, func(size reply.Size) textPartReply {
		return textPartReply{args.Part, viewPassage(size, domain.Text(text), args.Offset)}
	})
}

type textPartReply struct {
	Part string `json:"part"`
	passage
}

func textOf(d *service.Detail, part string) (*string, error) {
	texts := map[string]*string{
		"description": d.Task.Description, "notes": d.Task.Notes, "metadata": new(string(d.Task.Metadata)),
		"verification_criteria": d.Task.VerificationCriteria,
	}
	for _, r := range d.Results {
		texts["response"], texts["request"], texts["error_message"] = r.Response, r.Request, r.ErrorMessage
	}
	for _, comment := range d.Comments {
		texts["comment"] = &comment.Text
	}
	for _, assignment := range d.Assignments {
		texts["assignment_notes"] = assignment.Notes
	}
	if text, known := texts[part]; known {
		return text, nil
	}
	return nil, contracts.Errorf(contracts.Invalid, "part %.40q is unknown; use one of %s", part, partNames)
}

func whole[Row any](_ reply.Size, row *Row) Row { return *row }

func listPart[Row, View any](
	ctx context.Context, args tasksGetArgs, rows []Row, limit int, view func(reply.Size, *Row) View,
) (reply.JSON, error) {
	type answer struct {
		Part  string `json:"part"`
		Items []View `json:"items"`
		paging
	}
	return reply.Encode(ctx, func(size reply.Size) answer {
		page := answer{Part: args.Part, Items: reply.Each(size, rows[:min(limit, len(rows))], view)}
		if end := args.Offset + len(page.Items); len(page.Items) < len(rows) {
			page.paging = paging{end, fmt.Sprintf("There is more; call again with offset=%d", end)}
		}
		return page
	})
}

// passage is as much of a long text as fits a reply.
type passage struct {
	Content    string `json:"content"`
	TotalChars int    `json:"total_chars"`
	paging
}

// viewPassage starts at an offset in characters.
func viewPassage(size reply.Size, text string, offset int) passage {
	content, total := size.Text(text[len(reply.CutChars(text, offset)):]), utf8.RuneCountInString(text)
	return passage{content, total, pageAfter(offset+utf8.RuneCountInString(content), total)}
}
