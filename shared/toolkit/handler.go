package toolkit

import (
	"context"
	"errors"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/shared/caller"
)

// handler runs a tool for mcp-go. Its reply is one text block, without structured content, which some clients would
// show in place of the text.
func (s *Server) handler(tool Tool, waiting *waitingCalls) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		arguments := argumentsOf(ctx, request)
		client := sessionOf(ctx)
		name, capabilities := client.identity(ctx)
		agent := caller.Caller{Kind: caller.Agent, Name: name}
		if showsForms(capabilities) {
			agent.Dialogue = waiting.resume(tool, arguments, request.Params.MultiRoundTripParams)
		}
		if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
			reporter := &progress{client: client, token: meta.ProgressToken, reported: -1}
			defer reporter.stop()
			agent.Report = reporter.report
		}

		attempt := s.attempt(caller.With(ctx, agent), tool, arguments)
		if question, asks := errors.AsType[*caller.Question](attempt.Err); asks {
			return waiting.add(&waitingCall{
				tool: tool.Name, arguments: arguments, attempt: attempt, dialogue: agent.Dialogue, question: question,
			}), nil
		}
		attempt.log()
		result := mcp.NewToolResultText(string(attempt.Text))
		result.IsError = attempt.Err != nil
		return result, nil
	}
}

// progress sends the progress notifications of one call.
type progress struct {
	client *session
	token  mcp.ProgressToken

	mu       sync.Mutex
	reported float64
	stopped  bool
}

func (p *progress) report(done, total float64, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || done <= p.reported {
		return
	}
	p.reported = done
	p.client.send(outgoing{
		JSONRPC: mcp.JSONRPC_VERSION,
		Method:  mcp.MethodNotificationProgress,
		Params:  mcp.ProgressNotificationParams{ProgressToken: p.token, Progress: done, Total: total, Message: message},
	})
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
}
