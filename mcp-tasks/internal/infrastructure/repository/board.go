package repository

import (
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Column gives a page of the ids that match a filter with a status, and how many match. Open tasks come
// in the order of the queue, the ready ones first; finished ones, the latest first.
func (tx *Tx) Column(filter domain.Filter, page domain.Page) ([]int64, int, error) {
	order := ordering{orderBy: " ORDER BY COALESCE(t.completed_at, t.updated_at) DESC, t.id DESC"}
	if filter.Status.Open() {
		order = ordering{orderBy: " ORDER BY " + queueOrder, readyFirst: filter.Status == contracts.TaskPending}
	}
	return tx.sift(filter, order, page)
}

type cardRow struct {
	taskRow
	Assignee               text
	Subtasks, OpenSubtasks int
}

// CardTasks gives the tasks with these ids, in that order.
func (tx *Tx) CardTasks(ids []int64) ([]domain.CardTask, error) {
	rows, err := selectIn[cardRow](tx, "SELECT "+compactColumns+`,
		CASE WHEN `+fmt.Sprintf(currentAssignment, "1 = 1")+`
			THEN (SELECT a.assignee FROM task_assignments a WHERE a.task_id = t.id ORDER BY a.id DESC LIMIT 1)
		END AS assignee,
		(SELECT COUNT(*) FROM tasks s WHERE s.parent_task_id = t.id AND +s.project = t.project) AS subtasks,
		(SELECT COUNT(*) FROM tasks s WHERE `+isOpenSubtask+`) AS open_subtasks
		FROM tasks t WHERE t.id IN (?) AND +t.project = ?`, ids, tx.project)
	if err != nil {
		return nil, err
	}
	places := make(map[int64]int, len(ids))
	for place, id := range ids {
		places[id] = place
	}
	slices.SortFunc(rows, func(a, b cardRow) int { return places[a.ID] - places[b.ID] })
	ready, err := tx.ReadyAmong(ids)
	return convert(rows, func(r *cardRow) domain.CardTask {
		return domain.CardTask{
			Task: tx.taskOf(&r.taskRow), Assignee: string(r.Assignee),
			Subtasks: r.Subtasks, OpenSubtasks: r.OpenSubtasks, Ready: ready[r.ID],
		}
	}), err
}

// OpenIDs lists the tasks in progress, then the failed and the pending ones.
func (tx *Tx) OpenIDs() ([]int64, error) {
	return selectAll[int64](tx, `SELECT t.id FROM tasks t INDEXED BY mcp_queue
		WHERE t.project = ? AND t.status IN ('pending', 'in_progress', 'failed')
		ORDER BY t.status <> 'in_progress', t.status <> 'failed', t.id`, tx.project)
}

// Labels gives the labels that the project's tasks have, sorted, in one spelling each.
func (tx *Tx) Labels() ([]string, error) {
	lists, err := selectAll[text](tx,
		"SELECT DISTINCT t.labels COLLATE BINARY FROM tasks t WHERE t.project = ? AND t.labels IS NOT NULL", tx.project)
	var labels []string
	for _, list := range lists {
		labels = append(labels, fromJSON[[]string](list, nil)...)
	}
	slices.Sort(labels)
	return domain.CleanLabels(labels), err
}
