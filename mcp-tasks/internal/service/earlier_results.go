package service

import (
	"context"
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// EarlierResults writes out, whole, the results of the dependencies and subtasks that a task builds on.
// It cuts nothing, but stops reading once the text is past maxBytes.
func (s *Service) EarlierResults(ctx context.Context, id int64, maxBytes int) (string, error) {
	// Each result adds a heading of more than this many bytes, so more tasks than that never fit.
	const headingBytes = 20
	return readOf(ctx, s, domain.RefTo(id), func(tx *repository.Tx, of *repository.ClaimedTask) (string, error) {
		var text strings.Builder
		for _, relation := range []domain.Relation{domain.DependsOn, domain.Subtasks} {
			earlier, err := tx.Related(of, relation, domain.Page{Limit: maxBytes / headingBytes})
			if err != nil {
				return "", err
			}
			for _, task := range earlier {
				if task.Status != contracts.TaskCompleted || text.Len() > maxBytes {
					continue
				}
				outcomes, err := tx.Outcomes([]domain.Brief{task}, maxBytes)
				if err != nil {
					return "", err
				}
				heading := fmt.Sprintf("## Result of the earlier task %q", task.Title)
				text.WriteString(domain.Section(heading, domain.Text(outcomes[0].Summary)))
			}
		}
		return text.String(), nil
	})
}
