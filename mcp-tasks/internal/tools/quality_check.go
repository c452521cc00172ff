package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type qualityCheckArgs struct {
	Path   string              `json:"path" desc:"File or folder; default the root" arg:"audit" max:"4096"`
	Checks []quality.CheckName `json:"checks" desc:"Default all" arg:"audit" max:"20"`
	Fix    bool                `json:"fix" desc:"Let the tools rewrite files first" arg:"audit"`
}

type qualityCheckReply struct {
	quality.Checks
	omission
}

func (r qualityCheckReply) Negative() bool { return !r.Passed }

func qualityCheck(q *quality.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "quality_check",
		Description: "Run the project's linters. passed is false if none ran, or a configured one did not.",
		Effect:      toolkit.Destructive,
		Idempotent:  true,
	}, func(ctx context.Context, args qualityCheckArgs) (answer qualityCheckReply, err error) {
		checks, err := q.Check(ctx, args.Path, args.Checks, args.Fix)
		if err != nil {
			return answer, err
		}
		return reply.Fitted(ctx, func(size reply.Size) qualityCheckReply {
			shown := qualityCheckReply{Checks: checks}
			_, shown.Checks.Checks, shown.omission = cutFindings(size, contract.Report{}, checks.Checks)
			return shown
		})
	})
}
