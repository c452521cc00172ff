// Package tools is the MCP face of mcp-tasks: a file for each tool, each a thin layer over the service.
package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/worker"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// All gives the tools of the toolsets that are on.
func All(s *service.Service, ollama *worker.Ollama, on config.Toolsets) []toolkit.Tool {
	var all []toolkit.Tool
	if on.Tasks {
		all = append(all,
			tasksList(s), tasksGet(s), tasksCreate(s), tasksUpdate(s), tasksStatus(s), tasksAssign(s), tasksResult(s),
			tasksExecute(ollama), tasksDelete(s), tasksStatistics(s), tasksNext(s), tasksRestore(s), tasksComment(s),
		)
	}
	if on.Planning {
		all = append(all,
			planTask(s), analyzeTask(s), reflectTask(s), splitTasks(s), listTasks(s), executeTask(s), verifyTask(s),
			completeTask(s), updateTask(s), updateTaskFiles(s), deleteTask(s), clearAllTasks(s),
			listConversationLog(s), clearConversationLog(s),
		)
	}
	if on.Documents {
		all = append(all, readDocContents(s), editDocument(s), createDocument(s), listDocuments(s))
	}
	if q := s.Quality(); on.Quality {
		all = append(all, contractsList(q), contractsValidate(q), qualityCheck(q), qualityReport(q))
	}
	return withNotices(s, all)
}

// Options gives what the toolsets that are on offer besides tools.
func Options(s *service.Service, on config.Toolsets) []server.ServerOption {
	var options []server.ServerOption
	if on.Planning {
		options = append(options, prompts)
	}
	if on.Documents {
		options = append(options, documentResources(s))
	}
	return options
}

// byID and byTaskID are the parameter that names a task, in the tasks and in the planning toolset.
type (
	byID struct {
		ID domain.Ref `json:"id" arg:"required,audit" desc:"Number or UUID"`
	}
	byTaskID struct {
		TaskID domain.Ref `json:"taskId" arg:"required,audit" desc:"Number or UUID"`
	}
)

// define declares a tool that makes one call to the service, and shows the outcome at the largest size that fits.
func define[Args, Outcome, View any](
	spec toolkit.Spec, call func(context.Context, Args) (Outcome, error), view func(reply.Size, Outcome) View,
) toolkit.Tool {
	return toolkit.Define(spec, func(ctx context.Context, args Args) (reply.JSON, error) {
		outcome, err := call(ctx, args)
		if err != nil {
			return nil, err
		}
		return reply.Encode(ctx, func(size reply.Size) View { return view(size, outcome) })
	})
}
