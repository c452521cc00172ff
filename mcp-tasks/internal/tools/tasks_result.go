package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksResultArgs struct {
	byID
	Response     string                 `json:"response" arg:"required"`
	Executor     string                 `json:"executor" arg:"required"`
	ExecutorType contracts.ExecutorType `json:"executor_type" arg:"required"`
	ModelName    *string                `json:"model_name"`
	Status       contracts.ResultStatus `json:"status" arg:"audit" default:"success"`
	TokensInput  *int64                 `json:"tokens_input" arg:"keepzero"`
	TokensOutput *int64                 `json:"tokens_output" arg:"keepzero"`
	CostUSD      *float64               `json:"cost_usd" arg:"keepzero" min:"0" max:"10000"`
	ErrorMessage *string                `json:"error_message"`
}

type tasksResultReply struct {
	Result resultView `json:"result"`
}

func tasksResult(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "tasks_result", Effect: toolkit.Additive,
		Description: "Store a result with tokens and cost. It does not move the task.",
	}, func(ctx context.Context, args tasksResultArgs) (*contracts.TaskResult, error) {
		given := contracts.TaskResult{
			Executor: args.Executor, ExecutorType: args.ExecutorType, ModelName: args.ModelName,
			Status: args.Status, Response: &args.Response, ErrorMessage: args.ErrorMessage,
			TokensInput: args.TokensInput, TokensOutput: args.TokensOutput,
		}
		if args.CostUSD != nil {
			given.CostUSD = new(contracts.CostOf(*args.CostUSD))
		}
		return s.AddResult(ctx, service.ActorOf(ctx), args.ID, given)
	}, func(size reply.Size, result *contracts.TaskResult) tasksResultReply {
		return tasksResultReply{viewResult(size, result)}
	})
}
