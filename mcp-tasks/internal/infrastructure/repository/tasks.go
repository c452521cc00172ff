package repository

import (
	"slices"

	"database/sql/driver"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// ClaimedTask is a task with its claim. Only a task in progress has one.
type ClaimedTask struct {
	contracts.Task
	Claim *domain.Claim
	Has   Attached
	// HistoryEnd is the id of the latest entry in the history of any project, which is cheap to read along.
	HistoryEnd int64
}

// Attached tells which kinds of rows referred to a task when it was read, so that only those need be asked for.
type Attached struct{ Subtasks, DependsOn, Blocks, Assignments, Results, Evidence, Comments bool }

type claimedTaskRow struct {
	taskRow
	claimRow
	Attached
	HistoryEnd int64
}

const claimedTasks = "SELECT " + taskColumns + ", " + claimColumns + `,
		(SELECT 1 FROM tasks s INDEXED BY mcp_subtasks WHERE s.parent_task_id = t.id LIMIT 1)
			IS NOT NULL AS subtasks,
		(SELECT 1 FROM mcp_task_dependencies d NOT INDEXED WHERE d.task_id = t.id LIMIT 1)
			IS NOT NULL AS depends_on,
		(SELECT 1 FROM mcp_task_dependencies d INDEXED BY mcp_dependents WHERE d.depends_on_id = t.id LIMIT 1)
			IS NOT NULL AS blocks,
		(SELECT 1 FROM task_assignments a INDEXED BY mcp_assignments_of_task WHERE a.task_id = t.id LIMIT 1)
			IS NOT NULL AS assignments,
		(SELECT 1 FROM task_results r INDEXED BY mcp_results_of_task WHERE r.task_id = t.id LIMIT 1)
			IS NOT NULL AS results,
		(SELECT 1 FROM mcp_task_evidence e INDEXED BY mcp_evidence_of_task WHERE e.task_id = t.id LIMIT 1)
			IS NOT NULL AS evidence,
		(SELECT 1 FROM mcp_task_comments m INDEXED BY mcp_comments_of_task WHERE m.task_id = t.id LIMIT 1)
			IS NOT NULL AS comments,
	COALESCE((SELECT MAX(id) FROM mcp_task_log), 0) AS history_end
	FROM tasks t LEFT JOIN mcp_task_claims c ON c.task_id = t.id AND t.status = 'in_progress'`

// Task finds a task of the project, or says that there is none.
func (tx *Tx) Task(ref domain.Ref) (*ClaimedTask, error) {
	id, uuid, err := ref.Parse()
	if err != nil {
		return nil, err
	}
	column, key := "t.id", any(id)
	if uuid != "" {
		column, key = "t.uuid", uuid
	}
	query := claimedTasks + " WHERE " + column + " = ? AND +t.project = ?" + tx.locking()
	row, err := selectOne[claimedTaskRow](tx, query, key, tx.project)
	if err != nil {
		return nil, err
	}
	if row == nil {
		return nil, tx.noTask(key)
	}
	task := &ClaimedTask{Task: tx.taskOf(&row.taskRow), Has: row.Attached, HistoryEnd: row.HistoryEnd}
	if row.ClaimedTask != 0 {
		task.Claim = new(tx.claimOf(&row.claimRow))
	}
	return task, nil
}

func (tx *Tx) noTask(key any) error {
	return contracts.Errorf(contracts.NotFound,
		"task %v not found in project %q; %w", key, tx.project, domain.NextStep{
			ForAgent:  "tasks_list shows the tasks, and tasks_restore the backups of deleted ones",
			ForPerson: "check its number; if it was deleted, its history names the backup",
		})
}

// IDs gives the numbers of the named tasks, in order, or says which one does not exist.
func (tx *Tx) IDs(refs []domain.Ref) ([]int64, error) {
	ids := make([]int64, len(refs))
	for i, ref := range refs {
		id, uuid, err := ref.Parse()
		if err != nil {
			return nil, err
		}
		if uuid != "" {
			id, err = value[int64](tx, "SELECT id FROM tasks WHERE uuid = ? AND +project = ?", uuid, tx.project)
			if err != nil {
				return nil, err
			} else if id == 0 {
				return nil, tx.noTask(uuid)
			}
		}
		ids[i] = id
	}
	existing, err := tx.Existing(ids)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(ids, func(id int64) bool { return !existing[id] }); i >= 0 {
		return nil, tx.noTask(ids[i])
	}
	return ids, nil
}

// Existing tells which of the ids are tasks of the project.
func (tx *Tx) Existing(ids []int64) (map[int64]bool, error) {
	found, err := selectIn[int64](tx, "SELECT id FROM tasks WHERE id IN (?) AND +project = ?", ids, tx.project)
	return domain.SetOf(found), err
}

// Titled gives the tasks that have exactly one of these titles.
func (tx *Tx) Titled(titles []string) ([]domain.Brief, error) {
	found, err := selectIn[domain.Brief](tx,
		"SELECT "+briefColumns+" FROM tasks t WHERE t.title IN (?) AND t.project = ? ORDER BY t.id", titles, tx.project)
	// MariaDB's collation also matches other cases and accents.
	wanted := domain.SetOf(titles)
	return slices.DeleteFunc(found, func(b domain.Brief) bool { return !wanted[b.Title] }), err
}

// OpenWithTitle gives at most limit open tasks that have this title, in any letter case.
func (tx *Tx) OpenWithTitle(title string, limit int) ([]domain.Brief, error) {
	found, err := selectAll[domain.Brief](tx, "SELECT "+briefColumns+" FROM tasks t INDEXED BY mcp_titles WHERE "+
		tx.dialect.hasTitle+" AND +t.project = ? AND +t.status IN ('pending', 'in_progress', 'failed') LIMIT ?",
		title, tx.project, limit)
	// MariaDB's collation also matches other accents, and takes all emoji for one.
	return slices.DeleteFunc(found, func(b domain.Brief) bool {
		return domain.Fold(b.Title) != domain.Fold(title)
	}), err
}

// Briefs gives these tasks, by id.
func (tx *Tx) Briefs(ids []int64) ([]domain.Brief, error) {
	return selectIn[domain.Brief](tx, "SELECT "+briefColumns+" FROM tasks t WHERE t.id IN (?) ORDER BY t.id", ids)
}

// Planned gives the open tasks that a split made and that have one of these titles, or nearly so.
func (tx *Tx) Planned(titles []string) ([]contracts.Task, error) {
	rows, err := selectIn[taskRow](tx, "SELECT "+taskColumns+` FROM tasks t INDEXED BY mcp_queue
		WHERE t.title IN (?) AND t.project = ? AND t.status IN ('pending', 'in_progress', 'failed')
			AND t.doc_id IS NOT NULL
		ORDER BY t.id`, titles, tx.project)
	return convert(rows, tx.taskOf), err
}

// InsertTask stores a new task and sets its id.
func (tx *Tx) InsertTask(task *contracts.Task) (err error) {
	task.ID, err = tx.insert("tasks", tx.taskRecord(task))
	return err
}

// UpdateTask writes only the columns in which after differs from before, as other programs may change the rest.
func (tx *Tx) UpdateTask(before, after *contracts.Task) error {
	after.UpdatedAt = new(tx.Now())
	old, changed := tx.taskRecord(before), tx.taskRecord(after)
	var edits record
	for i, column := range changed.columns {
		if column == "updated_at" || plain(old.values[i]) != plain(changed.values[i]) {
			edits.set(column, changed.values[i])
		}
	}
	return tx.update("tasks", after.ID, edits)
}

// plain gives an argument as the driver will see it, without pointers.
func plain(argument any) driver.Value {
	value, _ := driver.DefaultParameterConverter.ConvertValue(argument) // The driver reports one that it can't take.
	return value
}

// setWithoutEdit starts an UPDATE that keeps the time of change, which may have ON UPDATE CURRENT_TIMESTAMP.
const setWithoutEdit = "UPDATE tasks NOT INDEXED SET updated_at = updated_at, "

// DeleteTasks removes tasks with their rows, and frees their subtasks and dependents. What their results took stays
// counted. It does not count on foreign keys, which adopted tables may lack.
func (tx *Tx) DeleteTasks(ids []int64) error {
	err := tx.deleteTasks(ids)
	const stillReferenced = 1451
	if dbpool.Number(err) == stillReferenced || violatesConstraint(err) {
		return contracts.Errorf(contracts.Denied,
			"a row of another program's table refers to the task and forbids its deletion (%w); "+
				"remove that row, or cancel the task instead", err)
	}
	return err
}

func (tx *Tx) deleteTasks(ids []int64) error {
	waiting, err := tx.watchers(ids)
	if err != nil {
		return err
	}
	if err := tx.keepSpending(ids); err != nil {
		return err
	}
	for _, statement := range []string{
		"DELETE FROM task_results WHERE task_id IN (?)",
		"DELETE FROM task_assignments WHERE task_id IN (?)",
		"UPDATE tasks INDEXED BY mcp_subtasks SET updated_at = updated_at, parent_task_id = NULL " +
			"WHERE parent_task_id IN (?)",
		"DELETE FROM tasks WHERE id IN (?)",
	} {
		if err := sendIn(tx, statement, ids); err != nil {
			return err
		}
	}
	if _, err := tx.Rewatch(waiting); err != nil {
		return err
	}
	return tx.flush()
}

// rowsOfTask gives a page of what a query selects for a task, in an order.
func rowsOfTask[Row, Value any](
	tx *Tx, query, orderBy string, taskID int64, page domain.Page, valueOf func(*Row) Value,
) ([]Value, error) {
	rows, err := selectAll[Row](tx, query+" AND (id = ? OR ? = 0)"+orderBy+" LIMIT ? OFFSET ?",
		taskID, page.Only, page.Only, page.Limit, page.Offset)
	return convert(rows, valueOf), err
}
