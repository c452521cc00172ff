package repository

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

type inboxRow struct {
	domain.Brief
	AwaitingReview bool `db:"mcp_awaiting_review"`
	AwaitingAnswer bool `db:"mcp_awaiting_answer"`
}

// Inbox gives every task that waits for a person, in the order of the queue and without texts.
func (tx *Tx) Inbox() (*domain.Inbox, error) {
	// The board counts the inbox on every page, so the few candidates come from indexes and no other task is read.
	rows, err := selectAll[inboxRow](tx, "SELECT "+briefColumns+`, t.mcp_awaiting_review, t.mcp_awaiting_answer
		FROM (
			SELECT t.id FROM tasks t INDEXED BY mcp_parked WHERE `+mayBeParked+`
			UNION SELECT id FROM tasks INDEXED BY mcp_types WHERE project = ? AND type IN ('human_task', 'mixed')
			UNION SELECT task_id FROM task_assignments WHERE assignee_type = 'human'
		) candidates CROSS JOIN tasks t ON t.id = candidates.id
		WHERE +t.project = ? AND +t.status IN ('pending', 'in_progress', 'failed') AND (`+awaitsPerson+`
			OR t.type = 'human_task' OR `+fmt.Sprintf(currentAssignment, "a.assignee_type = 'human'")+`)
		ORDER BY `+queueOrder, tx.project, tx.project)
	if err != nil {
		return nil, err
	}
	ready, err := tx.ReadyAmong(convert(rows, func(r *inboxRow) int64 { return r.ID }))
	inbox := domain.EmptyInbox()
	for _, row := range rows {
		item, inProgress := domain.InboxItem{Brief: row.Brief}, row.Status == contracts.TaskInProgress
		switch {
		case row.AwaitingReview:
			inbox.Reviews = append(inbox.Reviews, item)
		case !row.AwaitingAnswer && (ready[row.ID] || inProgress):
			inbox.ForPeople = append(inbox.ForPeople, item)
		}
		if row.AwaitingAnswer {
			inbox.Questions = append(inbox.Questions, item)
		}
	}
	inbox.Total = inbox.Listed()
	return inbox, err
}

// Submissions identifies, for each of these tasks, what a reviewer judges: its latest result, and what it asks for.
func (tx *Tx) Submissions(ids ...int64) (map[int64]string, error) {
	submissions := map[int64]string{}
	err := eachRow(tx, "tasks", `t.id, t.title, t.description, t.verification_criteria AS criteria,
		(SELECT MAX(r.id) FROM task_results r WHERE r.task_id = t.id) AS result`, "description",
		slices.Sorted(slices.Values(ids)), func(row *submissionRow) error {
			terms := []text{row.Result, row.Title, row.Description, row.Criteria}
			submissions[row.ID] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", terms)))
			return nil
		})
	return submissions, err
}

type submissionRow struct {
	ID                                   int64
	Title, Description, Criteria, Result text
}
