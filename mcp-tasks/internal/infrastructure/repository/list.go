package repository

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Filter selects tasks. Zero fields select all.
type Filter struct {
	Status contracts.TaskStatus
	Type   contracts.TaskType
	// Search is a part of the title or the description. It and Label match in any letter case.
	Search, Label string
	// Assignee is the name or the type of the current assignee.
	Assignee string
	Parent   domain.Ref
	Ready    *bool
}

// Conditions on a task t. They are scalar subqueries because MariaDB turns EXISTS
// into a scan of the whole inner table, even when the outer query needs one row.
const (
	unfinishedDependency = `(SELECT d.depends_on_id FROM mcp_task_dependencies d NOT INDEXED CROSS JOIN tasks p NOT INDEXED ON p.id = d.depends_on_id
		WHERE d.task_id = t.id AND COALESCE(p.status, '') <> 'completed' ORDER BY d.depends_on_id DESC LIMIT 1)`
	isOpenSubtask = "s.parent_task_id = t.id AND +s.project = t.project AND +s.status <> 'completed' AND +s.status <> 'cancelled'"
	// unhindered is readiness but for the status and the ancestors.
	unhindered = unfinishedDependency + " IS NULL AND (SELECT 1 FROM tasks s INDEXED BY mcp_subtasks WHERE " + isOpenSubtask + " LIMIT 1) IS NULL"
	// currentAssignment evaluates %s on the latest assignment a, or gives 0. One that its assignee
	// turned down counts for nothing; that of a failed or cancelled task is rejected too, but stands.
	currentAssignment = `COALESCE((SELECT (%s) AND (a.status <> 'rejected' OR t.status = 'failed' OR t.status = 'cancelled')
		FROM task_assignments a INDEXED BY mcp_assignments_of_task WHERE a.task_id = t.id ORDER BY a.id DESC LIMIT 1), 0)`
)

// conditions builds a WHERE clause.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(term string, args ...any) {
	c.terms, c.args = append(c.terms, term), append(c.args, args...)
}

func (c *conditions) String() string { return strings.Join(c.terms, " AND ") }

// list joins the terms as assignments.
func (c *conditions) list() string { return strings.Join(c.terms, ", ") }

// with gives the arguments followed by more.
func (c *conditions) with(more ...any) []any {
	return append(c.args[:len(c.args):len(c.args)], more...)
}

func (tx *Tx) addLabelAndAssignee(where *conditions, label, assignee string) {
	if label != "" {
		where.add(tx.dialect.hasLabel, domain.Fold(strings.TrimSpace(label)))
	}
	if assignee = domain.Fold(strings.TrimSpace(assignee)); assignee != "" {
		where.add(fmt.Sprintf(currentAssignment, fmt.Sprintf(tx.dialect.equals, "a.assignee")+" OR "+fmt.Sprintf(tx.dialect.equals, "a.assignee_type")),
			assignee, assignee)
	}
}

func (tx *Tx) addSearch(where *conditions, text string) {
	text = domain.Fold(text)
	where.add("("+fmt.Sprintf(tx.dialect.contains, "t.title")+" OR "+fmt.Sprintf(tx.dialect.contains, "t.description")+")", text, text)
}

func (tx *Tx) conditionsOf(filter Filter) (*conditions, error) {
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
	if filter.Status != "" {
		where.add("t.status = ?", string(filter.Status))
	}
	if filter.Type != "" {
		where.add("t.type = ?", string(filter.Type))
	}
	tx.addLabelAndAssignee(where, filter.Label, filter.Assignee)
	if filter.Search != "" {
		tx.addSearch(where, filter.Search)
	}
	if filter.Ready == nil {
		return where, nil
	}
	parents, err := tx.blockedParents()
	ready := "(t.status = 'pending' AND " + unhindered + " AND NOT " + underBlockedParent + ")"
	if !*filter.Ready {
		ready = "NOT " + ready
	}
	where.add(ready, parents)
	return where, err
}

// underBlockedParent takes the list from blockedParents.
const underBlockedParent = "(t.parent_task_id IS NOT NULL AND t.parent_task_id IN (?))"

// List gives a page of the matching tasks, newest first, and how many match. Compact
// tasks have the start of their description, and no notes, criteria, files or metadata.
func (tx *Tx) List(filter Filter, page Page, compact bool) ([]contracts.Task, int, error) {
	where, err := tx.conditionsOf(filter)
	if err != nil {
		return nil, 0, err
	}
	total, err := value[int](tx, "SELECT COUNT(*) FROM tasks t WHERE "+where.String(), where.args...)
	if err != nil || page.Offset >= total {
		return []contracts.Task{}, total, err
	}
	columns, index := taskColumns, " INDEXED BY mcp_newest"
	if compact {
		columns = compactColumns
	}
	// Sorting a few matches is cheaper than walking the whole project in order to meet them.
	if filter.Parent != "" || (filter.Status != "" && total <= page.Limit) {
		index = ""
	}
	tasks, err := collect(tx, tx.taskFields, "SELECT "+columns+" FROM tasks t"+index+" WHERE "+where.String()+
		" ORDER BY t.created_at DESC, t.id DESC LIMIT ? OFFSET ?", where.with(min(page.Limit, total-page.Offset), page.Offset)...)
	return tasks, total, err
}

// InWorkOrder gives a page of compact tasks with one status, by priority and id.
func (tx *Tx) InWorkOrder(status contracts.TaskStatus, page Page) ([]contracts.Task, error) {
	has := "t.status = ?"
	if status == domain.UnknownStatus {
		has, status = "COALESCE(t.status, '') = ?", ""
	}
	ids, err := collect(tx, single[int64], "SELECT t.id FROM tasks t INDEXED BY mcp_queue WHERE t.project = ? AND "+has+
		" ORDER BY t.priority, t.id LIMIT ? OFFSET ?", tx.project, string(status), page.Limit, page.Offset)
	if err != nil {
		return nil, err
	}
	return collectIn(tx, tx.taskFields, "SELECT "+compactColumns+" FROM tasks t WHERE t.id IN (?) ORDER BY t.priority, t.id", ids)
}

// Mentioning gives the completed tasks, or the others, that have the most of these folded words. A title counts double.
func (tx *Tx) Mentioning(words []string, completed bool, limit int) ([]domain.Brief, error) {
	type match struct {
		domain.Brief
		score int
	}
	// Scoring here folds each text once, where SQL would fold it for every word.
	var best []match
	err := tx.each(func(rows *sql.Rows) error {
		var found match
		var description string
		err := rows.Scan(append(briefFields(&found.Brief), orEmpty(&description))...)
		title, description := domain.Fold(found.Title), domain.Fold(description)
		for _, word := range words {
			found.score += 2*min(1, strings.Count(title, word)) + min(1, strings.Count(description, word))
		}
		if found.score > 0 {
			best = append(best, found)
			slices.SortFunc(best, func(a, b match) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.ID, a.ID)) })
			best = best[:min(limit, len(best))]
		}
		return err
	}, "SELECT "+briefColumns+", SUBSTR(t.description, 1, 1000) FROM tasks t WHERE t.project = ? AND (t.status = 'completed') = ?", tx.project, completed)
	tasks := make([]domain.Brief, len(best))
	for i, match := range best {
		tasks[i] = match.Brief
	}
	return tasks, err
}
