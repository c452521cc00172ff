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
	Task         taskView          `json:"task"`
	Resumed      bool              `json:"resumed"`
	Claim        *domain.Claim     `json:"claim"`
	Complexity   domain.Complexity `json:"complexity"`
	Parent       *compactTask      `json:"parent,omitempty"`
	Dependencies []outcomeView     `json:"dependencies"`
	OpenSubtasks []domain.Brief    `json:"open_subtasks,omitempty"`
	RelatedFiles domain.Digest     `json:"related_files"`
	Assignment   *assignmentView   `json:"assignment,omitempty"`
	Results      []resultView      `json:"results,omitempty"`
	Plan         *planView         `json:"plan"`
	RecentLog    []domain.LogEntry `json:"recent_log"`
	Guidance     string            `json:"guidance"`
	cuts
}

type planView struct {
	DocID   string `json:"doc_id"`
	Content string `json:"content"`
}

func executeTask(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "execute_task", Effect: toolkit.Additive, Idempotent: true,
		Description: "Claim a task to do it yourself, and get its briefing; call again to recover it. tasks_execute has Ollama do it.",
	}, func(ctx context.Context, args byTaskID) (encoded, error) {
		briefing, err := s.Start(ctx, actor(ctx), args.TaskID)
		if err != nil {
			return nil, err
		}
		guidance := guide("execute", briefing)
		return fitted(ctx, func(s size) briefingView { return s.briefing(briefing, guidance) })
	})
}

func (s size) briefing(b *service.Briefing, guidance string) briefingView {
	view := briefingView{
		Task: s.task(b.Task), Resumed: b.Resumed, Claim: b.Claim, Complexity: b.Complexity, Guidance: guidance,
		Dependencies: viewsOf(s, b.Dependencies, s.outcome), OpenSubtasks: firstOf(s, b.OpenSubtasks),
		RelatedFiles: domain.DigestFiles(b.Task.RelatedFiles, int(s)), Results: viewsOf(s, b.Results, s.result), RecentLog: firstOf(s, b.Log),
	}
	if len(view.Dependencies) < b.Complexity.Dependencies {
		view.say("dependencies has more; read on with tasks_get part=depends_on offset=%d", len(view.Dependencies))
	}
	if b.Parent != nil {
		view.Parent = new(compact(s, b.Parent))
	}
	if b.Assignment != nil {
		view.Assignment = new(s.assignment(b.Assignment))
	}
	if b.Plan != nil {
		view.Plan = &planView{b.Plan.ID, reply.CutText(b.Plan.Content, min(int(s), planBytes))}
		if len(view.Plan.Content) < len(b.Plan.Content) {
			view.say("plan is cut; read on with read_doc_contents offset=%d", utf8.RuneCountInString(view.Plan.Content))
		}
	}
	return view
}
