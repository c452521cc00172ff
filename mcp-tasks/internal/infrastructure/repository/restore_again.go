package repository

import (
	"encoding/json"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
)

// earlierTask is a task that an earlier import may have brought.
type earlierTask struct {
	domain.ImportMarks
	id, parent int64
	uuid       string
	deleted    bool
}

// skipImported sets aside those tasks of another tool's file that the project got before and that no stored UUID
// tells: the ones that were renamed or renumbered there, and the ones that were deleted here.
func (r *restoration) skipImported() error {
	if r.archive.Origin != "" || len(r.tasks) == 0 {
		return nil
	}
	earlier, err := r.earlierTasks()
	if err != nil || len(earlier) == 0 {
		return err
	}
	type markUnder struct {
		parent int64
		mark   string
	}
	byUUID, byMark := map[string]*earlierTask{}, map[markUnder][]*earlierTask{}
	for _, task := range earlier {
		byUUID[strings.ToLower(task.uuid)] = task
		for _, mark := range task.Marks {
			byMark[markUnder{task.parent, mark}] = append(byMark[markUnder{task.parent, mark}], task)
		}
	}
	// An earlier task stands for one task of the file, and first of all for the one with its UUID.
	taken := map[int64]bool{}
	for _, id := range r.ids {
		taken[id] = true
	}
	for _, task := range r.tasks {
		if same := byUUID[strings.ToLower(task.UUID)]; same != nil {
			taken[same.id] = true
		}
	}
	// Parents come before their subtasks.
	r.tasks = slices.DeleteFunc(r.tasks, func(task domain.ArchivedTask) bool {
		same, parent := byUUID[strings.ToLower(task.UUID)], int64(0)
		if task.ParentTaskID != nil {
			parent = r.ids[*task.ParentTaskID]
		}
		for _, mark := range marksIn(task.Metadata).Marks {
			for key := (markUnder{parent, mark}); same == nil && len(byMark[key]) > 0; byMark[key] = byMark[key][1:] {
				if next := byMark[key][0]; !taken[next.id] {
					same, taken[next.id] = next, true
				}
			}
		}
		switch {
		case same == nil:
		case same.deleted:
			r.ids[task.ID] = 0
			r.report.Deleted++
		default:
			r.ids[task.ID] = same.id
			r.report.Present++
			r.warn("%.60q is #%d under another name, number or parent", task.Title, same.id)
		}
		return same != nil
	})
	return nil
}

// marksIn finds none in metadata of another shape.
func marksIn(metadata []byte) (marks domain.ImportMarks) {
	_ = json.Unmarshal(metadata, &marks)
	return marks
}

// earlierTasks gives the project's tasks that have marks, then those that were deleted by name.
// Those that a clear removed are forgotten, so that one can start over from the file.
func (r *restoration) earlierTasks() (earlier []*earlierTask, _ error) {
	stored, err := selectAll[struct {
		ID, Parent     int64
		UUID, Metadata string
	}](r.tx, `SELECT id, COALESCE(parent_task_id, 0) AS parent, uuid, metadata FROM tasks
		WHERE project = ? AND metadata LIKE '%"marks"%' ORDER BY id`, r.tx.project)
	if err != nil {
		return nil, err
	}
	for _, row := range stored {
		earlier = append(earlier, &earlierTask{marksIn([]byte(row.Metadata)), row.ID, row.Parent, row.UUID, false})
	}
	backups, err := selectAll[int64](r.tx, "SELECT id FROM mcp_task_backups WHERE project = ? AND reason LIKE ? ORDER BY id",
		r.tx.project, domain.DeletionReason+"%")
	for _, id := range backups {
		backup, err := r.tx.Backup(id)
		if err != nil {
			return nil, err
		}
		for _, task := range backup.Tasks {
			deleted := &earlierTask{ImportMarks: marksIn(task.Metadata), id: task.ID, uuid: task.UUID, deleted: true}
			if task.ParentTaskID != nil {
				deleted.parent = *task.ParentTaskID
			}
			earlier = append(earlier, deleted)
		}
	}
	return earlier, err
}
