package tools

import (
	"cmp"
	"context"

	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type contractsValidateArgs struct {
	Contract string `json:"contract" desc:"Its name; default all active" arg:"audit" max:"1000"`
	Name     string `json:"name" desc:"Same as contract" arg:"audit" max:"1000"`
	Path     string `json:"path" desc:"File or folder; default the root" arg:"audit" max:"4096"`
	Since    string `json:"since" desc:"Git ref: only violations new since it" arg:"audit" max:"1000"`
	Staged   bool   `json:"staged" arg:"audit"`
}

type contractsValidateReply struct {
	contract.Report
	omission
}

func (r contractsValidateReply) Negative() bool { return !r.Outcome.Passed() }

func contractsValidate(q *quality.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "contracts_validate",
		Description: "Check code against the contracts. The outcome not_checked is no pass.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, args contractsValidateArgs) (answer contractsValidateReply, err error) {
		if args.Contract != "" && args.Name != "" && args.Contract != args.Name {
			return answer, contracts.Errorf(contracts.Invalid,
				"contract is %q but name is %q; they are one parameter, so give one", args.Contract, args.Name)
		}
		report, err := q.Validate(ctx, quality.Query{
			Contract: cmp.Or(args.Contract, args.Name), Path: args.Path, Since: args.Since, Staged: args.Staged,
		})
		if err != nil {
			return answer, err
		}
		return reply.Fitted(ctx, func(size reply.Size) contractsValidateReply {
			shown, _, omitted := cutFindings(size, report, nil)
			return contractsValidateReply{shown, omitted}
		})
	})
}
