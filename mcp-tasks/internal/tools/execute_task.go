package tools

import (
	"context"
	"unicode/utf8"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// planBytes is the most of a plan that a briefing repeats.
const planBytes = 8000

type briefingView struct {
	ReturnNote   *commentView      `json:"return_note,omitempty"`
	Task         taskView          `json:"task"`
	Warnings     []string          `json:"warnings,omitempty"`
	Resumed      bool              `json:"resumed"`
	Claim        *domain.Claim     `json:"claim"`
	Complexity   domain.Complexity `json:"complexity"`
	Parent       *compactTask      `json:"parent,omitempty"`
	Dependencies []outcomeView     `json:"dependencies"`
	OpenSubtasks []domain.Brief    `json:"open_subtasks,omitempty"`
	RelatedFiles domain.Digest     `json:"related_files"`
	Assignment   *assignmentView   `json:"assignment,omitempty"`
	Comments     []commentView     `json:"comments,omitempty"`
	Results      []resultView      `json:"results,omitempty"`
	EarlierWork  *domain.Evidence  `json:"earlier_work,omitempty"`
	Plan         *planView         `json:"plan"`
	RecentLog    []domain.LogEntry `json:"recent_log"`
	Guidance     string            `json:"guidance"`
	truncation
}

type planView struct {
	DocID   string `json:"doc_id"`
	Content string `json:"content"`
}

func executeTask(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "execute_task", Effect: toolkit.Additive, Idempotent: true,
		Description: "Claim a task to do yourself, and get its briefing. Call again to reread it.",
	}, func(ctx context.Context, args byTaskID) (*service.Briefing, error) {
		return s.Start(ctx, service.ActorOf(ctx), args.TaskID)
	}, func(size reply.Size, briefing *service.Briefing) briefingView {
		return viewBriefing(size, briefing, guide("execute", briefing))
	})
}

func viewBriefing(size reply.Size, b *service.Briefing, guidance string) briefingView {
	view := briefingView{
		Task: viewTask(size, b.Task), Resumed: b.Resumed, Claim: b.Claim, Complexity: b.Complexity, Guidance: guidance,
		Dependencies: reply.Each(size, b.Dependencies, viewOutcome), OpenSubtasks: reply.First(size, b.OpenSubtasks),
		RelatedFiles: domain.DigestFiles(b.Task.RelatedFiles, int(size)),
		Results:      reply.Each(size, b.Results, viewResult), RecentLog: reply.First(size, b.Log),
		Warnings: reply.First(size, b.Warnings), EarlierWork: viewEvidence(size, b.Evidence, briefedFiles),
	}
	if len(view.Dependencies) < b.Complexity.Dependencies {
		view.addf("dependencies has more; read on with tasks_get part=depends_on offset=%d", len(view.Dependencies))
	}
	view.Comments = reply.Each(size, shown(size, &view.truncation, "comments", b.Comments), viewComment)
	if b.ReturnNote != nil {
		view.ReturnNote = new(viewComment(size, b.ReturnNote))
	}
	if b.Parent != nil {
		view.Parent = new(compact(size, b.Parent))
	}
	if b.Assignment != nil {
		view.Assignment = new(viewAssignment(size, b.Assignment))
	}
	if b.Plan != nil {
		view.Plan = &planView{b.Plan.ID, reply.CutText(b.Plan.Content, min(int(size), planBytes))}
		if len(view.Plan.Content) < len(b.Plan.Content) {
			view.addf("plan is cut; read on with read_doc_contents offset=%d",
				utf8.RuneCountInString(view.Plan.Content))
		}
	}
	return view
}
