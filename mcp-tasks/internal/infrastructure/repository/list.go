package repository

import (
	"cmp"
	"fmt"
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
	columns, index := taskColumns, " INDEXED BY mcp_newest"
	if compact {
		columns = compactColumns
	}
	if filter.Search != "" || filter.Ready != nil {
		ids, total, err := tx.sift(filter, ordering{index: index, orderBy: newestTasksFirst}, page)
		if err != nil {
			return nil, 0, err
		}
		rows, err := selectIn[taskRow](tx, "SELECT "+columns+" FROM tasks t WHERE t.id IN (?)"+newestTasksFirst, ids)
		return convert(rows, tx.taskOf), total, err
	}
	where, err := tx.conditionsOf(filter)
	if err != nil {
		return nil, 0, err
	}
	total, err := value[int](tx, "SELECT COUNT(*) FROM tasks t WHERE "+where.String(), where.args...)
	if err != nil || page.Offset >= total {
		return []contracts.Task{}, total, err
	}
	// Sorting a few matches is cheaper than walking the whole project in order to meet them.
	const fewMatches = 200
	if filter.Parent != "" || filter.Status != "" && total <= fewMatches {
		index = ""
	}
	rows, err := selectAll[taskRow](tx, "SELECT "+columns+" FROM tasks t"+index+" WHERE "+where.String()+
		newestTasksFirst+" LIMIT ? OFFSET ?", where.with(min(page.Limit, total-page.Offset), page.Offset)...)
	return convert(rows, tx.taskOf), total, err
}

// ordering is a way to list tasks t.
type ordering struct {
	index, orderBy string
	readyFirst     bool
}

// sift gives a page of the ids that match a filter, and how many match. Readiness is not known to SQL, so it reads
// the ids in order and picks among them. If their number is known, the first few are usually enough.
func (tx *Tx) sift(filter domain.Filter, order ordering, page domain.Page) (ids []int64, total int, _ error) {
	where, err := tx.conditionsOf(filter)
	pending, readyOnly := &census{}, filter.Ready != nil && *filter.Ready
	mayBeReady := filter.Status == "" || filter.Status == contracts.TaskPending
	if err == nil && mayBeReady && (filter.Ready != nil || order.readyFirst) {
		pending, err = tx.takeCensus()
	}
	if err != nil || readyOnly && len(pending.ready) == 0 {
		return nil, 0, err
	}
	switch others := (domain.Filter{Ready: filter.Ready, Status: filter.Status}); {
	case readyOnly && filter == others:
		total = len(pending.ready)
		where.add("+t.id BETWEEN ? AND ?", pending.ready[0], pending.ready[total-1])
	case filter == others && filter.Ready == nil && filter.Status.Open():
		total, err = value[int](tx, "SELECT COUNT(*) FROM tasks t WHERE "+where.String(), where.args...)
		if total == 0 {
			return nil, 0, err
		}
	}
	query := "SELECT t.id FROM tasks t" + order.index + " WHERE " + where.String() + order.orderBy
	if end := min(page.Offset+page.Limit, total); total > 0 {
		const rowsPerMatch = 8
		ids, err = selectAll[int64](tx, query+" LIMIT ?", where.with(rowsPerMatch*end)...)
		if readyOnly || order.readyFirst {
			ids = pending.filter(ids, new(true))
		}
		if err != nil || len(ids) >= end {
			return pageOf(ids, page), total, err
		}
	}
	ids, err = selectAll[int64](tx, query, where.args...)
	if ids = pending.filter(ids, filter.Ready); order.readyFirst {
		ids = append(pending.filter(ids, new(true)), pending.filter(ids, new(false))...)
	}
	return pageOf(ids, page), len(ids), err
}

func pageOf(ids []int64, page domain.Page) []int64 {
	rest := ids[min(page.Offset, len(ids)):]
	return rest[:min(page.Limit, len(rest))]
}

// InQueueOrder gives a page of the tasks with one status, in the order of the queue.
func (tx *Tx) InQueueOrder(status contracts.TaskStatus, page domain.Page) ([]int64, error) {
	where, _ := tx.conditionsOf(domain.Filter{Status: status}) // Only a parent needs a look-up.
	return selectAll[int64](tx, "SELECT t.id FROM tasks t INDEXED BY mcp_queue WHERE "+where.String()+
		" ORDER BY "+queueOrder+" LIMIT ? OFFSET ?", where.with(page.Limit, page.Offset)...)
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
