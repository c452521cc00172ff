package tools

import (
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/shared/toolkit"
)

// prompts lets a user begin the plan, execute and verify steps. Getting a prompt changes nothing: it tells the model
// which tools to call.
func prompts(protocol *server.MCPServer) {
	protocol.AddPrompt(mcp.NewPrompt("plan_task",
		mcp.WithPromptDescription("Plan a piece of work and split it into tasks"),
		mcp.WithArgument("description", mcp.ArgumentDescription("What is to be achieved"), mcp.RequiredArgument()),
		mcp.WithArgument("requirements", mcp.ArgumentDescription("Constraints that the plan must respect")),
	), prompt("prompt_plan", "description"))
	protocol.AddPrompt(mcp.NewPrompt("execute_task", mcp.WithPromptDescription("Claim a task and do it"),
		mcp.WithArgument("taskId", mcp.ArgumentDescription("Number or UUID; without it, the next ready task")),
	), prompt("prompt_execute"))
	protocol.AddPrompt(mcp.NewPrompt("verify_task",
		mcp.WithPromptDescription("Check a task in progress, and complete it if it passes"),
		mcp.WithArgument("taskId", mcp.ArgumentDescription("Number or UUID"), mcp.RequiredArgument()),
	), prompt("prompt_verify", "taskId"))
}

func prompt(name string, required ...string) server.PromptHandlerFunc {
	return func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		for _, argument := range required {
			if strings.TrimSpace(request.Params.Arguments[argument]) == "" {
				return nil, toolkit.InvalidParams("the prompt %s needs the argument %s", request.Params.Name, argument)
			}
		}
		message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(guide(name, request.Params.Arguments)))
		return mcp.NewGetPromptResult("", []mcp.PromptMessage{message}), nil
	}
}
