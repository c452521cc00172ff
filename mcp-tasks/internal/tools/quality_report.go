package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type qualityReportArgs struct {
	Scope  quality.Scope `json:"scope" default:"full" arg:"audit"`
	Format string        `json:"format" enum:"json,markdown" default:"json"`
}

// qualityReportReply has either the three parts, or Markdown.
type qualityReportReply struct {
	quality.Summary
	ProjectChecks []domain.CheckOutcome `json:"project_checks,omitempty"`
	Checks        []quality.Check       `json:"checks,omitzero"`
	Contracts     *contract.Report      `json:"contracts,omitempty"`
	Markdown      string                `json:"report,omitempty"`
	omission
}

func (r qualityReportReply) Negative() bool { return !r.Passed }

func qualityReport(q *quality.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "quality_report",
		Description: "Run the project's checks, linters and contracts. changes_only covers uncommitted files.",
		Effect:      toolkit.Additive,
	}, func(ctx context.Context, args qualityReportArgs) (qualityReportReply, error) {
		report, err := q.Report(ctx, args.Scope)
		if err != nil {
			return qualityReportReply{}, err
		}
		return reply.Fitted(ctx, func(size reply.Size) qualityReportReply {
			shown, answer := report, qualityReportReply{Summary: report.Summary}
			shown.Contracts, shown.Checks, answer.omission = cutFindings(size, report.Contracts, report.Checks)
			shown.ProjectChecks = cutOutcomes(size, report.ProjectChecks)
			if args.Format == "markdown" {
				answer.Markdown = shown.Markdown()
			} else {
				answer.ProjectChecks = shown.ProjectChecks
				answer.Checks, answer.Contracts = shown.Checks, &shown.Contracts
			}
			return answer
		})
	})
}
