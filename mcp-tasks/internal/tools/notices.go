package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// withNotices makes every tool's reply start with what others did to the tasks that this agent holds.
func withNotices(s *service.Service, tools []toolkit.Tool) []toolkit.Tool {
	type head struct {
		Notices []string `json:"notices"`
	}
	tell := func(ctx context.Context, handler func(context.Context) (any, error)) (any, error) {
		lines, delivered := s.Notices(ctx)
		if len(lines) == 0 {
			delivered()
			return handler(ctx)
		}
		budget := reply.Budget(ctx)
		told, err := reply.Encode(reply.WithBudget(ctx, budget/4), func(size reply.Size) head {
			return head{reply.Each(size, lines, func(size reply.Size, line *string) string { return size.Text(*line) })}
		})
		if err != nil {
			return nil, err
		}
		answer, err := handler(reply.WithBudget(ctx, budget+reply.EnvelopeBytes-len(told)))
		if err != nil {
			return nil, err
		}
		rest, err := reply.Marshal(answer)
		if err != nil {
			return nil, err
		}
		if delivered(); len(rest) > len("{}") { // The two objects become one.
			told = append(append(told[:len(told)-1], ','), rest[1:]...)
		}
		return told, nil
	}
	for i, tool := range tools {
		tools[i] = tool.Around(tell)
	}
	return tools
}
