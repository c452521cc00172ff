package repository

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

const (
	taskHead = `t.id, t.uuid, t.title, t.type, t.status, t.created_by, t.created_by_type, t.parent_task_id, t.due_date,
		t.created_at, t.updated_at, t.completed_at, t.priority, t.labels, t.doc_id`
	taskColumns = taskHead + ", t.description, t.metadata, t.notes, t.verification_criteria, t.related_files"
	// compactColumns leave out the long texts, but for the start of the description.
	compactColumns = taskHead + ", SUBSTR(t.description, 1, 400), NULL, NULL, NULL, NULL"
)

func (tx *Tx) taskFields(t *contracts.Task) []any {
	t.Type, t.Metadata, t.Labels, t.RelatedFiles = contracts.AITask, json.RawMessage("{}"), []string{}, []contracts.RelatedFile{}
	return []any{
		&t.ID, orEmpty(&t.UUID), orEmpty(&t.Title), orEmpty(&t.Type), statusIn(&t.Status), orEmpty(&t.CreatedBy), orEmpty(&t.CreatedByType),
		&t.ParentTaskID, tx.timeOrNilIn(&t.DueDate), tx.timeOrNilIn(&t.CreatedAt), tx.timeOrNilIn(&t.UpdatedAt), tx.timeOrNilIn(&t.CompletedAt),
		&t.Priority, fromJSON(&t.Labels), &t.DocID,
		&t.Description, fromJSON(&t.Metadata), &t.Notes, &t.VerificationCriteria, fromJSON(&t.RelatedFiles),
	}
}

func (tx *Tx) taskRecord(t *contracts.Task) record {
	return newRecord("project, uuid, title, description, type, status, created_by, created_by_type, parent_task_id, due_date, "+
		"created_at, updated_at, completed_at, metadata, priority, labels, notes, verification_criteria, related_files, doc_id",
		tx.project, t.UUID, t.Title, t.Description, string(t.Type), string(t.Status), t.CreatedBy, string(t.CreatedByType), t.ParentTaskID,
		tx.stampOrNull(t.DueDate), tx.stampOrNull(t.CreatedAt), tx.stampOrNull(t.UpdatedAt), tx.stampOrNull(t.CompletedAt), domain.Nullable(string(t.Metadata)),
		t.Priority, toJSON(tx, t.Labels), t.Notes, t.VerificationCriteria, toJSON(tx, t.RelatedFiles), t.DocID)
}

// ClaimedTask is a task with its claim. Only a task in progress has one.
type ClaimedTask struct {
	contracts.Task
	Claim *domain.Claim
	// Has tells which kinds of rows referred to the task when it was read, so that only those need be asked for.
	Has struct{ Subtasks, DependsOn, Blocks, Assignments, Results bool }
}

// MayBeBlocked is false for a task without dependencies and ancestors.
func (t *ClaimedTask) MayBeBlocked() bool { return t.Has.DependsOn || t.ParentTaskID != nil }

const claimedTasks = "SELECT " + taskColumns + ", " + claimColumns + `,
		(SELECT 1 FROM tasks s INDEXED BY mcp_subtasks WHERE s.parent_task_id = t.id LIMIT 1) IS NOT NULL,
		(SELECT 1 FROM mcp_task_dependencies d NOT INDEXED WHERE d.task_id = t.id LIMIT 1) IS NOT NULL,
		(SELECT 1 FROM mcp_task_dependencies d INDEXED BY mcp_dependents WHERE d.depends_on_id = t.id LIMIT 1) IS NOT NULL,
		(SELECT 1 FROM task_assignments a INDEXED BY mcp_assignments_of_task WHERE a.task_id = t.id LIMIT 1) IS NOT NULL,
		(SELECT 1 FROM task_results r INDEXED BY mcp_results_of_task WHERE r.task_id = t.id LIMIT 1) IS NOT NULL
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
	var found *ClaimedTask
	err = tx.each(func(rows *sql.Rows) error {
		found = &ClaimedTask{Claim: &domain.Claim{}}
		has := &found.Has
		return rows.Scan(slices.Concat(tx.taskFields(&found.Task), tx.claimFields(found.Claim),
			[]any{&has.Subtasks, &has.DependsOn, &has.Blocks, &has.Assignments, &has.Results})...)
	}, claimedTasks+" WHERE "+column+" = ? AND +t.project = ?"+tx.locking(), key, tx.project)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, tx.noTask(key)
	case found.Claim.TaskID == 0:
		found.Claim = nil
	}
	return found, nil
}

func (tx *Tx) noTask(key any) error {
	return contracts.Errorf(contracts.NotFound,
		"task %v not found in project %q; %w", key, tx.project, domain.NextStep{
			ForAgent:  "tasks_list shows the tasks, and tasks_restore the backups of deleted ones",
			ForPerson: "check its number; if it was deleted, an agent can restore it from its backup",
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
		if ids[i] = id; uuid != "" {
			if ids[i], err = value[int64](tx, "SELECT id FROM tasks WHERE uuid = ? AND +project = ?", uuid, tx.project); err != nil {
				return nil, err
			} else if ids[i] == 0 {
				return nil, tx.noTask(uuid)
			}
		}
	}
	existing, err := tx.existing(ids)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(ids, func(id int64) bool { return !existing[id] }); i >= 0 {
		return nil, tx.noTask(ids[i])
	}
	return ids, nil
}

// existing tells which of the ids are tasks of the project.
func (tx *Tx) existing(ids []int64) (map[int64]bool, error) {
	found, err := collectIn(tx, single[int64], "SELECT id FROM tasks WHERE id IN (?) AND +project = ?", ids, tx.project)
	return domain.SetOf(found), err
}

// statusIn reads a task's status, which another program may have left NULL or empty.
func statusIn(into *contracts.TaskStatus) sql.Scanner {
	*into = domain.UnknownStatus
	return scanner(func(text string) error {
		*into = cmp.Or(contracts.TaskStatus(text), domain.UnknownStatus)
		return nil
	})
}

const briefColumns = "t.id, t.title, t.status"

func briefFields(b *domain.Brief) []any { return []any{&b.ID, orEmpty(&b.Title), statusIn(&b.Status)} }

// Titled gives the tasks that have exactly one of these titles.
func (tx *Tx) Titled(titles []string) ([]domain.Brief, error) {
	found, err := collectIn(tx, briefFields, "SELECT "+briefColumns+" FROM tasks t WHERE t.title IN (?) AND t.project = ? ORDER BY t.id", titles, tx.project)
	// MariaDB's collation also matches other cases and accents.
	wanted := domain.SetOf(titles)
	return slices.DeleteFunc(found, func(b domain.Brief) bool { return !wanted[b.Title] }), err
}

// Planned gives the open tasks that a split made and that have one of these titles, or nearly so.
func (tx *Tx) Planned(titles []string) ([]contracts.Task, error) {
	return collectIn(tx, tx.taskFields, "SELECT "+taskColumns+` FROM tasks t INDEXED BY mcp_queue
		WHERE t.title IN (?) AND t.project = ? AND t.status IN ('pending', 'in_progress', 'failed') AND t.doc_id IS NOT NULL ORDER BY t.id`,
		titles, tx.project)
}

// InsertTask stores a new task and sets its id.
func (tx *Tx) InsertTask(task *contracts.Task) (err error) {
	task.ID, err = tx.insert("tasks", tx.taskRecord(task))
	return err
}

// UpdateTask writes the columns in which after differs from before, and leaves the rest to whoever else changes them.
func (tx *Tx) UpdateTask(before, after *contracts.Task) error {
	after.UpdatedAt = new(tx.Now())
	old, changed := tx.taskRecord(before), tx.taskRecord(after)
	var set conditions
	for i, column := range changed.columns {
		if column == "updated_at" || plain(old.values[i]) != plain(changed.values[i]) {
			set.add(column+" = ?", changed.values[i])
		}
	}
	return tx.send("UPDATE tasks SET "+set.list()+" WHERE id = ?", set.with(after.ID)...)
}

// plain follows a pointer, so that values compare by content.
func plain(value any) any {
	switch pointer := value.(type) {
	case *string:
		if pointer != nil {
			return *pointer
		}
	case *int64:
		if pointer != nil {
			return *pointer
		}
	}
	return value
}

// keepUpdatedAt goes in a statement that is no edit, because the column may have ON UPDATE CURRENT_TIMESTAMP.
const keepUpdatedAt = "updated_at = updated_at"

// DeleteTasks removes tasks with their rows, and frees their subtasks and dependents.
// It does not count on foreign keys, which adopted tables may lack.
func (tx *Tx) DeleteTasks(ids []int64) error {
	err := tx.deleteTasks(ids)
	const stillReferenced = 1451
	if dbpool.Number(err) == stillReferenced || violatesConstraint(err) {
		return contracts.Errorf(contracts.Denied,
			"a row of another program's table refers to the task and forbids its deletion (%w); remove that row, or cancel the task instead", err)
	}
	return err
}

func (tx *Tx) deleteTasks(ids []int64) error {
	waiting, err := tx.watchers(ids)
	if err != nil {
		return err
	}
	for _, statement := range []string{
		"DELETE FROM task_results WHERE task_id IN (?)",
		"DELETE FROM task_assignments WHERE task_id IN (?)",
		"UPDATE tasks INDEXED BY mcp_subtasks SET parent_task_id = NULL, " + keepUpdatedAt + " WHERE parent_task_id IN (?)",
		"DELETE FROM tasks WHERE id IN (?)",
	} {
		if err := tx.sendIn(statement, ids); err != nil {
			return err
		}
	}
	if _, err := tx.Rewatch(waiting); err != nil {
		return err
	}
	return tx.session.flush()
}
