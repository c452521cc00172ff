package repository

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// foldName prepares a label or a name for comparison.
func foldName(name string) string { return domain.Fold(strings.TrimSpace(name)) }

func (tx *Tx) addLabelAndAssignee(where *conditions, label, assignee string) {
	if label != "" {
		where.add(tx.dialect.hasLabel, foldName(label))
	}
	if assignee = foldName(assignee); assignee != "" {
		byName := fmt.Sprintf(tx.dialect.equals, "a.assignee")
		byType := fmt.Sprintf(tx.dialect.equals, "a.assignee_type")
		where.add(fmt.Sprintf(currentAssignment, byName+" OR "+byType), assignee, assignee)
	}
}

// conditionsOf covers all of a filter but Ready, which takes a census.
func (tx *Tx) conditionsOf(filter domain.Filter) (*conditions, error) {
	where := &conditions{}
	if filter.Parent != "" {
		ids, err := tx.IDs([]domain.Ref{filter.Parent})
		if err != nil {
			return nil, err
		}
		where.add("t.parent_task_id = ? AND +t.project = ?", ids[0], tx.project)
	} else {
		where.add("t.project = ?", tx.project)
	}
	if filter.Status == domain.UnknownStatus {
		where.add("(t.status IS NULL OR t.status = '')")
	} else if filter.Status != "" {
		where.add("t.status = ?", string(filter.Status))
	}
	if filter.LabelPart != "" {
		tx.addMatch(where, filter.LabelPart, "t.labels")
	}
	if filter.Type != "" {
		where.add("t.type = ?", string(filter.Type))
	}
	tx.addLabelAndAssignee(where, filter.Label, filter.Assignee)
	if filter.Search != "" {
		tx.addSearch(where, filter)
	}
	return where, nil
}

const newestTasksFirst = " ORDER BY t.created_at DESC, t.id DESC"

// List gives a page of the matching tasks, newest first, and how many match. Compact
// tasks have the start of their description, and no notes, criteria, files or metadata.
func (tx *Tx) List(filter domain.Filter, page domain.Page, compact bool) ([]contracts.Task, int, error) {
	where, err := tx.conditionsOf(filter)
	if err != nil {
		return nil, 0, err
	}
	columns := taskColumns
	if compact {
		columns = compactColumns
	}
	if filter.Search != "" || filter.Ready != nil {
		ids, total, err := tx.sift(filter, where, page)
		if err != nil {
			return nil, 0, err
		}
		rows, err := selectIn[taskRow](tx, "SELECT "+columns+" FROM tasks t WHERE t.id IN (?)"+newestTasksFirst, ids)
		return convert(rows, tx.taskOf), total, err
	}
	total, err := value[int](tx, "SELECT COUNT(*) FROM tasks t WHERE "+where.String(), where.args...)
	if err != nil || page.Offset >= total {
		return []contracts.Task{}, total, err
	}
	// Sorting a few matches is cheaper than walking the whole project in order to meet them.
	const fewMatches = 200
	index := " INDEXED BY mcp_newest"
	if filter.Parent != "" || filter.Status != "" && total <= fewMatches {
		index = ""
	}
	rows, err := selectAll[taskRow](tx, "SELECT "+columns+" FROM tasks t"+index+" WHERE "+where.String()+
		newestTasksFirst+" LIMIT ? OFFSET ?", where.with(min(page.Limit, total-page.Offset), page.Offset)...)
	return convert(rows, tx.taskOf), total, err
}

// sift gives a page of the ids that match a search or a readiness, newest first, and how many match. It goes through
// the tasks once, where a count and a page would do so twice.
func (tx *Tx) sift(filter domain.Filter, where *conditions, page domain.Page) (ids []int64, total int, err error) {
	pending := &census{}
	if filter.Ready != nil {
		if pending, err = tx.takeCensus(); err != nil || *filter.Ready && len(pending.ready) == 0 {
			return nil, 0, err
		}
	}
	// If the census has counted the matches, the first tasks may be enough to fill the page.
	counted := filter.Ready != nil && *filter.Ready && filter == domain.Filter{Ready: filter.Ready}
	limit := math.MaxInt32
	if counted {
		limit = 4 * min(page.Offset+page.Limit, len(pending.ready))
	}
	if filter.Ready != nil && *filter.Ready {
		where.add("+t.id BETWEEN ? AND ?", pending.ready[0], pending.ready[len(pending.ready)-1])
	}
	for ; ; limit *= 16 {
		ids, err = selectAll[int64](tx,
			"SELECT t.id FROM tasks t INDEXED BY mcp_newest WHERE "+where.String()+newestTasksFirst+" LIMIT ?",
			where.with(limit)...)
		complete := len(ids) < limit
		ids = pending.filter(ids, filter.Ready)
		if complete || err != nil {
			return pageOf(ids, page), len(ids), err
		} else if len(ids) >= min(page.Offset+page.Limit, len(pending.ready)) {
			return pageOf(ids, page), len(pending.ready), nil
		}
	}
}

func pageOf(ids []int64, page domain.Page) []int64 {
	rest := ids[min(page.Offset, len(ids)):]
	return rest[:min(page.Limit, len(rest))]
}

// InQueueOrder gives a page of compact tasks with one status, in the order of the queue.
func (tx *Tx) InQueueOrder(status contracts.TaskStatus, page domain.Page) ([]contracts.Task, error) {
	has := "t.status = ?"
	if status == domain.UnknownStatus {
		has, status = "COALESCE(t.status, '') = ?", ""
	}
	ids, err := selectAll[int64](tx, "SELECT t.id FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND "+has+
		" ORDER BY "+queueOrder+" LIMIT ? OFFSET ?", tx.project, string(status), page.Limit, page.Offset)
	if err != nil {
		return nil, err
	}
	rows, err := selectIn[taskRow](tx, "SELECT "+compactColumns+" FROM tasks t WHERE t.id IN (?) ORDER BY "+queueOrder,
		ids)
	return convert(rows, tx.taskOf), err
}

// Mentioning gives the completed tasks, or the others, that have the most of these folded words. A word in the title
// counts double.
func (tx *Tx) Mentioning(words []string, completed bool, limit int) ([]domain.Brief, error) {
	type match struct {
		domain.Brief
		Description text
		score       int
	}
	// Scoring here folds each text once, where SQL would fold it for every word.
	var best []match
	err := tx.each(func(rows *sqlx.Rows) error {
		var found match
		err := rows.StructScan(&found)
		title, description := domain.Fold(found.Title), domain.Fold(string(found.Description))
		for _, word := range words {
			found.score += 2*min(1, strings.Count(title, word)) + min(1, strings.Count(description, word))
		}
		if found.score > 0 {
			best = append(best, found)
			slices.SortFunc(best, func(a, b match) int { return cmp.Or(b.score-a.score, cmp.Compare(b.ID, a.ID)) })
			best = best[:min(limit, len(best))]
		}
		return err
	}, "SELECT "+briefColumns+`, SUBSTR(t.description, 1, 1000) AS description
		FROM tasks t WHERE t.project = ? AND (t.status = 'completed') = ?`, tx.project, completed)
	return convert(best, func(m *match) domain.Brief { return m.Brief }), err
}
