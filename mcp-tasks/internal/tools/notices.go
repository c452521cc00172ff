package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// noticeBytes is the room that a reply to the holder of a task keeps for notices.
const noticeBytes = 2500

// withNotices makes every tool's reply start with what others did to the tasks that this agent holds.
func withNotices(s *service.Service, tools []toolkit.Tool) []toolkit.Tool {
	type head struct {
		Notices []string `json:"notices"`
	}
	tell := func(ctx context.Context, handler func(context.Context) (any, error)) (any, error) {
		ctx, watch := s.Watch(ctx)
		if watch == nil {
			return handler(ctx)
		}
		room := min(reply.Budget(ctx)/4, noticeBytes)
		answer, err := handler(reply.WithBudget(ctx, reply.Budget(ctx)+reply.EnvelopeBytes-room))
		if err != nil {
			return nil, err
		}
		lines := watch.Notices(ctx)
		if len(lines) == 0 {
			return answer, nil
		}
		told, err := reply.Encode(reply.WithBudget(ctx, room), func(size reply.Size) head {
			return head{reply.Each(size, lines, func(size reply.Size, line *string) string { return size.Text(*line) })}
		})
		if err != nil {
			return nil, err
		}
		rest, err := reply.Marshal(answer)
		if len(rest) > len("{}") { // The two objects become one.
			told = append(append(told[:len(told)-1], ','), rest[1:]...)
		}
		return told, err
	}
	for i, tool := range tools {
		tools[i] = tool.Around(tell)
	}
	return tools
}
