package service

import (
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// Inbox gives what waits for a person, with at most limit items of each kind.
func (s *Service) Inbox(ctx context.Context, limit int) (*domain.Inbox, error) {
	return read(ctx, s, func(tx *repository.Tx) (*domain.Inbox, error) {
		inbox, err := tx.Inbox()
		if err != nil {
			return nil, err
		}
		for _, list := range []*[]domain.InboxItem{&inbox.Reviews, &inbox.Questions, &inbox.ForPeople} {
			*list = (*list)[:min(limit, len(*list))]
		}
		for i := range inbox.Reviews {
			if err := describeReview(tx, &inbox.Reviews[i]); err != nil {
				return nil, err
			}
		}
		for i, item := range inbox.Questions {
			if inbox.Questions[i].Text, err = openQuestions(tx, item.ID); err != nil {
				return nil, err
			}
		}
		return inbox, nil
	})
}

func describeReview(tx *repository.Tx, item *domain.InboxItem) error {
	outcomes, err := tx.Outcomes([]domain.Brief{item.Brief}, summaryChars)
	if err != nil {
		return err
	}
	verdicts, err := tx.Verdicts([]int64{item.ID})
	if err != nil {
		return err
	}
	submissions, err := tx.Submissions(item.ID)
	item.Text, item.Verdict, item.Submission = domain.Text(outcomes[0].Summary), verdicts[item.ID], submissions[item.ID]
	return err
}

// openQuestions joins the questions that were asked since a person last commented, oldest first.
func openQuestions(tx *repository.Tx, taskID int64) (string, error) {
	const lookedAt = 100
	comments, err := tx.LatestComments(taskID, domain.Page{Limit: lookedAt})
	var questions []string
	for _, comment := range comments {
		if comment.Kind == domain.Question {
			questions = append(questions, comment.Text)
		} else if comment.AuthorType == contracts.ByHuman {
			break
		}
	}
	slices.Reverse(questions)
	return strings.Join(questions, "\n\n"), err
}
