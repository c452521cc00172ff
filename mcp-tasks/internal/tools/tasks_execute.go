package tools

import (
	"context"
	"fmt"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/worker"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksExecuteArgs struct {
	byID
	Model        string `json:"model" arg:"audit" desc:"Default: the assignment's, else the server's"`
	AutoComplete bool   `json:"auto_complete" arg:"audit" desc:"Complete it on a whole answer"`
}

type tasksExecuteReply struct {
	Task      taskView       `json:"task"`
	Result    resultView     `json:"result"`
	Unblocked []domain.Brief `json:"unblocked,omitempty"`
	Note      string         `json:"note,omitempty"`
	truncation
}

func tasksExecute(ollama *worker.Ollama) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "tasks_execute", Effect: toolkit.Additive, OpenWorld: true,
		Description: "Have an Ollama model do a task. To do it yourself, use execute_task.",
	}, func(ctx context.Context, args tasksExecuteArgs) (*service.Execution, error) {
		return ollama.ExecuteOne(ctx, service.ActorOf(ctx), args.ID, worker.OllamaOptions{
			Model: args.Model, AutoComplete: args.AutoComplete,
			Progress: func(p worker.OllamaProgress) {
				message := fmt.Sprintf("%s: %d tokens after %d s", p.Model, p.Tokens, p.Seconds)
				caller.Progress(ctx, float64(p.Seconds+1), 0, message)
			},
		})
	}, func(size reply.Size, execution *service.Execution) tasksExecuteReply {
		moved := viewMove(size, &execution.Moved)
		result := viewResult(size, execution.Result)
		return tasksExecuteReply{moved.Task, result, moved.Unblocked, execution.Note, moved.truncation}
	})
}
