package tools

import (
	"context"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type verifyTaskReply struct {
	Task      domain.Brief `json:"task"`
	Criteria  *string      `json:"criteria"`
	Checklist []string     `json:"checklist"`
	Evidence  evidenceView `json:"evidence"`
	Guidance  string       `json:"guidance"`
	truncation
}

type evidenceView struct {
	Checks       []domain.CheckOutcome  `json:"checks,omitempty"`
	Note         string                 `json:"note,omitempty"`
	FilesChanged int                    `json:"files_changed,omitempty"`
	Changes      []domain.FileChange    `json:"changes,omitempty"`
	Files        []service.FileEvidence `json:"files"`
	Contracts    *contract.Report       `json:"contracts,omitempty"`
	OpenSubtasks []domain.Brief         `json:"open_subtasks,omitempty"`
	BlockedBy    []domain.Blocker       `json:"blocked_by,omitempty"`
}

func verifyTask(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "verify_task", Effect: toolkit.Additive,
		Description: "Before complete_task: run the checks, and get criteria and evidence.",
	}, func(ctx context.Context, args byTaskID) (*service.Verification, error) {
		return s.Verify(ctx, service.ActorOf(ctx), args.TaskID)
	}, func(size reply.Size, v *service.Verification) verifyTaskReply {
		checklist, guidance := strings.Split(guide("checklist", v), "\n"), guide("verify", v)
		answer := verifyTaskReply{
			Task: domain.BriefOf(v.Task), Checklist: checklist, Guidance: guidance,
			Evidence: evidenceView{Files: reply.First(size, v.Files),
				OpenSubtasks: reply.First(size, v.OpenSubtasks), BlockedBy: reply.First(size, v.BlockedBy)},
		}
		work := viewEvidence(size, &v.Work, briefedFiles)
		answer.Evidence.Checks, answer.Evidence.Note = work.Checks, v.ConfigNote
		answer.Evidence.FilesChanged, answer.Evidence.Changes = work.FilesChanged, work.Files
		answer.Criteria = answer.text(size, v.Task.VerificationCriteria, "verification_criteria", "")
		if len(answer.Evidence.Files) < len(v.Files) {
			answer.addf("files shows %d of %d, the missing ones first; "+
				"tasks_get part=related_files lists them all", len(answer.Evidence.Files), len(v.Files))
		}
		if v.Contracts != nil {
			shown := *v.Contracts
			shown.Violations, answer.Evidence.Contracts = reply.First(size, shown.Violations), &shown
			if len(shown.Violations) < shown.Total() {
				answer.addf("violations shows %d of %d, the gravest first; "+
					"contracts_validate lists those of one path", len(shown.Violations), shown.Total())
			}
		}
		return answer
	})
}
