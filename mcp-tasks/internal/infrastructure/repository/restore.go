package repository

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
)

// Stamp gives a time as the store holds it.
func (tx *Tx) Stamp(moment time.Time) string { return tx.stamp(moment) }

// UUIDOwner is the task, of any project, that has a UUID.
type UUIDOwner struct {
	ID            int64
	UUID, Project string
}

// UUIDOwners finds the tasks that have these UUIDs, by their UUID in lower case.
func (tx *Tx) UUIDOwners(uuids []string) (map[string]UUIDOwner, error) {
	found, err := selectIn[UUIDOwner](tx, "SELECT id, uuid, project FROM tasks WHERE uuid IN (?)", uuids)
	owners := make(map[string]UUIDOwner, len(found))
	for _, owner := range found {
		owners[strings.ToLower(owner.UUID)] = owner
	}
	return owners, err
}

// MarkedTask is a task whose metadata may hold domain.ImportMarks.
type MarkedTask struct {
	ID, Parent int64
	UUID       string
	Metadata   []byte
}

// MarkedTasks gives the project's, in order.
func (tx *Tx) MarkedTasks() ([]MarkedTask, error) {
	return selectAll[MarkedTask](tx, `SELECT id, COALESCE(parent_task_id, 0) AS parent, uuid, metadata FROM tasks
		WHERE project = ? AND metadata LIKE '%"marks"%' ORDER BY id`, tx.project)
}

// HighestID gives the highest id that a shared table ever generated.
func (tx *Tx) HighestID(table foreign.Table) (int64, error) {
	if tx.dialect.freshCounters != "" {
		if err := tx.send(tx.dialect.freshCounters); err != nil {
			return 0, err
		}
	}
	return value[int64](tx, tx.dialect.highestID, table.Name)
}

// TakenIDs gives those of the ids that a shared table has, in any project.
func (tx *Tx) TakenIDs(table foreign.Table, ids []int64) ([]int64, error) {
	return selectIn[int64](tx, "SELECT id FROM "+table.Name+" WHERE id IN (?)", ids)
}

// ChangeLinks removes and adds dependencies and parent links, which is no edit of their tasks.
func (tx *Tx) ChangeLinks(removed, added []domain.Link) error {
	parents := map[int64][]int64{}
	for _, link := range removed {
		if link.Parent {
			parents[0] = append(parents[0], link.Task)
		} else if err := tx.RemoveDependencies(link.Task, []int64{link.On}); err != nil {
			return err
		}
	}
	var dependencies []domain.Link
	for _, link := range added {
		if link.Parent {
			parents[link.On] = append(parents[link.On], link.Task)
		} else {
			dependencies = append(dependencies, link)
		}
	}
	const setParent = setWithoutEdit + "parent_task_id = NULLIF(?, 0) WHERE id IN (?)"
	for _, parent := range slices.Sorted(maps.Keys(parents)) {
		if err := sendIn(tx, setParent, parents[parent], parent); err != nil {
			return err
		}
	}
	return tx.AddDependencies(dependencies)
}

// SetDiscoveredFrom gives a restored task the one during which it was found.
func (tx *Tx) SetDiscoveredFrom(id, source int64) error {
	return tx.send(setWithoutEdit+"mcp_discovered_from = ? WHERE id = ?", source, id)
}

// OverwriteTask is UpdateTask for a version from elsewhere, which keeps its own time of change.
func (tx *Tx) OverwriteTask(before *contracts.Task, after contracts.Task) error {
	changed := after.UpdatedAt
	if err := tx.UpdateTask(before, &after); err != nil {
		return err
	}
	return tx.send("UPDATE tasks SET updated_at = ? WHERE id = ?", tx.stampOrNull(changed), after.ID)
}

// Restorer adds the rows of a file, with the columns and rows that other programs had attached to them.
type Restorer struct {
	tx *Tx
	// keepsIDs tells for each shared table whether its rows go in under the file's ids.
	keepsIDs     map[foreign.Table]bool
	others       *foreign.Restorer
	recordTables map[string]recordTable
}

// NewRestorer takes the map from the file's task ids to the store's, which may still be filled until Finish.
func (tx *Tx) NewRestorer(
	sameStore bool, taskIDs map[int64]int64, keepsIDs map[foreign.Table]bool, warn func(string, ...any),
) (*Restorer, error) {
	catalogue, err := foreign.ReadCatalogue(tx.forForeign())
	others := &foreign.Restorer{Catalogue: catalogue, SameStore: sameStore, TaskIDs: taskIDs, Warn: warn}
	return &Restorer{tx, keepsIDs, others, map[string]recordTable{}}, err
}

// ReserveTaskIDs moves the table's counter past an unused id. Only a row can move it.
func (r *Restorer) ReserveTaskIDs(highest int64) error {
	row := r.tx.taskRecord(&contracts.Task{
		UUID: uuid.NewString(), Type: contracts.AITask, Status: contracts.TaskPending, CreatedByType: contracts.ByAI,
		CreatedAt: new(r.tx.Now()), UpdatedAt: new(r.tx.Now()),
	})
	row.set("id", highest)
	if err := r.tx.send(row.insertInto("tasks"), row.values...); err != nil {
		return err
	}
	return r.tx.send("DELETE FROM tasks WHERE id = ?", highest)
}

// AddTask stores a task under a UUID, by which its id is found later. That saves a round trip for each.
func (r *Restorer) AddTask(task *domain.ArchivedTask, storedUUID string) error {
	r.others.NoteAdded(foreign.Tasks, domain.Row{"uuid": {Value: task.UUID}})
	task.UUID = storedUUID
	statement, values, err := r.insertOf(foreign.Tasks, task.ID, r.tx.taskRecord(&task.Task), task.Extra)
	if err != nil {
		return err
	}
	return r.tx.send(statement, values...)
}

// insertOf gives the statement for a row with the file's id, if the table keeps those, and other programs' values.
func (r *Restorer) insertOf(table foreign.Table, id int64, row record, extra domain.Row) (string, []any, error) {
	if r.keepsIDs[table] {
		row.set("id", id)
	}
	r.others.NoteAdded(table, extra)
	return r.others.Insert(table, row.columns, row.values, extra)
}

// AddAssignment stores an assignment, and gives its id.
func (r *Restorer) AddAssignment(a *domain.ArchivedAssignment) (int64, error) {
	return r.add(foreign.Assignments, a.ID, r.tx.assignmentRecord(&a.TaskAssignment), a.Extra)
}

// AddResult stores a result, and gives its id.
func (r *Restorer) AddResult(result *domain.ArchivedResult) (int64, error) {
	return r.add(foreign.Results, result.ID, r.tx.resultRecord(&result.TaskResult), result.Extra)
}

// add gives 0 for a row that had no id in the file, since nothing refers to that.
func (r *Restorer) add(table foreign.Table, fileID int64, row record, extra domain.Row) (int64, error) {
	statement, values, err := r.insertOf(table, fileID, row, extra)
	id := fileID
	switch {
	case err != nil:
	case r.keepsIDs[table] || fileID == 0:
		err = r.tx.send(statement, values...)
	default:
		id, err = r.tx.run(statement, values...)
	}
	r.others.NoteID(table, fileID, id)
	return id, err
}

// Finish stores other programs' rows beneath the added tasks, which it takes by the file's ids, and counts them.
func (r *Restorer) Finish(added []int64, tables []domain.ArchivedTable) (int, error) {
	if err := r.tx.flush(); err != nil || len(added) == 0 || len(tables) == 0 {
		return 0, err
	}
	for _, id := range added {
		r.others.NoteID(foreign.Tasks, id, r.others.TaskIDs[id])
	}
	return r.others.Store(tables)
}
