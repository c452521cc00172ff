package tools

import (
	"context"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// shownRows is how many rows of each list a task comes with.
const shownRows = 20

type tasksGetArgs struct {
	byID
	Part   string `json:"part" arg:"audit" desc:"Only to read on where a reply was cut, as it says"`
	RowID  int64  `json:"row_id"`
	Offset int    `json:"offset" min:"0"`
}

type tasksGetReply struct {
	Task        taskView         `json:"task"`
	Assignments []assignmentView `json:"assignments"`
	Results     []resultView     `json:"results"`
	Comments    []commentView    `json:"comments"`
	Subtasks    []domain.Brief   `json:"subtasks"`
	DependsOn   []domain.Brief   `json:"depends_on"`
	Blocks      []domain.Brief   `json:"blocks"`
	BlockedBy   []domain.Blocker `json:"blocked_by"`
	Remedy      string           `json:"remedy,omitempty"`
	Claim       *domain.Claim    `json:"claim"`
	Evidence    *domain.Evidence `json:"evidence,omitempty"`
	truncation
}

func tasksGet(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_get", Effect: toolkit.ReadOnly,
		Description: "Read a task with its results, comments, links and holder.",
	}, func(ctx context.Context, args tasksGetArgs) (reply.JSON, error) {
		if args.Part = strings.ToLower(strings.TrimSpace(args.Part)); args.Part != "" {
			return readPart(ctx, s, args)
		}
		if args.Offset != 0 || args.RowID != 0 {
			return nil, contracts.Errorf(contracts.Invalid, "offset and row_id need a part: one of %s", partNames)
		}
		detail, err := s.Detail(ctx, args.ID, shownRows+1)
		if err != nil {
			return nil, err
		}
		s.NoteSeen(service.ActorOf(ctx), detail)
		return reply.Encode(ctx, func(size reply.Size) tasksGetReply { return detailReply(size, detail) })
	})
}

func detailReply(size reply.Size, d *service.Detail) tasksGetReply {
	answer := tasksGetReply{Task: viewTask(size, &d.Task), Claim: d.Claim, Remedy: domain.Remedy(d.BlockedBy)}
	answer.Assignments = reply.Each(size, shown(size, &answer.truncation, "assignments", d.Assignments), viewAssignment)
	answer.Results = reply.Each(size, shown(size, &answer.truncation, "results", d.Results), viewResult)
	answer.Evidence = viewEvidence(size, d.Evidence, detailedFiles)
	answer.Comments = reply.Each(size, shown(size, &answer.truncation, "comments", d.Comments), viewComment)
	answer.Subtasks = shown(size, &answer.truncation, "subtasks", d.Subtasks)
	answer.DependsOn = shown(size, &answer.truncation, "depends_on", d.DependsOn)
	answer.Blocks = shown(size, &answer.truncation, "blocks", d.Blocks)
	answer.BlockedBy = reply.First(size, d.BlockedBy[:min(shownRows, len(d.BlockedBy))])
	if len(answer.BlockedBy) < len(d.BlockedBy) {
		answer.addf("blocked_by is cut; the rest are in depends_on, here or on an ancestor")
	}
	return answer
}

// shown gives the first rows of a task's list, and says how to read on if there are more.
func shown[Row any](size reply.Size, c *truncation, part string, rows []Row) []Row {
	kept := reply.First(size, rows[:min(shownRows, len(rows))])
	if len(kept) < len(rows) {
		c.addf("%s has more; read on with tasks_get part=%s offset=%d", part, part, len(kept))
	}
	return kept
}
