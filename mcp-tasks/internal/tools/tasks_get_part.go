package tools

import (
	"context"
	"fmt"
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

// readPart gives one text or list of a task, from an offset in characters or rows.
func readPart(ctx context.Context, s *service.Service, args tasksGetArgs) (reply.JSON, error) {
	rows := domain.Page{Limit: rowsPerPart + 1, Offset: args.Offset}
	switch args.Part {
	case "subtasks", "depends_on", "blocks":
		links, err := s.Related(ctx, args.ID, domain.Relation(args.Part),
			domain.Page{Limit: linksPerPart + 1, Offset: args.Offset})
		return listPart(ctx, args, links, err, linksPerPart, whole)
	case "assignments":
		assignments, err := s.Assignments(ctx, args.ID, rows)
		return listPart(ctx, args, assignments, err, rowsPerPart, viewAssignment)
	case "results":
		results, err := s.Results(ctx, args.ID, rows)
		return listPart(ctx, args, results, err, rowsPerPart, viewResult)
	case "replaced":
		texts, err := s.ReplacedTexts(ctx, args.ID)
		if err != nil {
			return nil, err
		}
		return textPart(ctx, args, &texts)
	case "comments":
		comments, err := s.Comments(ctx, args.ID, rows)
		return listPart(ctx, args, comments, err, rowsPerPart, viewComment)
	case "comment":
		comment, err := s.OneComment(ctx, args.ID, args.RowID)
		if err != nil {
			return nil, err
		}
		return textPart(ctx, args, &comment.Text)
	case "assignment_notes":
		assignment, err := s.Assignment(ctx, args.ID, args.RowID)
		if err != nil {
			return nil, err
		}
		return textPart(ctx, args, assignment.Notes)
	case "response", "request", "error_message":
		result, err := s.Result(ctx, args.ID, args.RowID)
		if err != nil {
			return nil, err
		}
		texts := map[string]*string{
			"response": result.Response, "request": result.Request, "error_message": result.ErrorMessage,
		}
		return textPart(ctx, args, texts[args.Part])
	}
	task, err := s.Task(ctx, args.ID)
	if err != nil {
		return nil, err
	}
	if args.Part == "related_files" {
		files := task.RelatedFiles[min(args.Offset, len(task.RelatedFiles)):]
		return listPart(ctx, args, files, nil, linksPerPart, whole)
	}
	text, ok := map[string]*string{
		"description": task.Description, "notes": task.Notes, "verification_criteria": task.VerificationCriteria,
		"metadata": new(string(task.Metadata)),
	}[args.Part]
	if !ok {
		return nil, contracts.Errorf(contracts.Invalid, "part %.40q is unknown; use one of %s", args.Part, partNames)
	}
	return textPart(ctx, args, text)
}

func whole[Row any](_ reply.Size, row *Row) Row { return *row }

func listPart[Row, View any](
	ctx context.Context, args tasksGetArgs, rows []Row, err error, limit int, view func(reply.Size, *Row) View,
) (reply.JSON, error) {
	if err != nil {
		return nil, err
	}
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

func textPart(ctx context.Context, args tasksGetArgs, text *string) (reply.JSON, error) {
	type answer struct {
		Part string `json:"part"`
		passage
	}
	return reply.Encode(ctx, func(size reply.Size) answer {
		return answer{args.Part, viewPassage(size, domain.Text(text), args.Offset)}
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
