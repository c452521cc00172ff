package archive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

// lookupChunk bounds the tasks that are looked up at once.
const lookupChunk = 5_000

// eachOwner tells for each task which stored one has its UUID. The id of that is 0 if there is none.
func (r *restoration) eachOwner(tasks []*taskOutline, use func(*taskOutline, repository.UUIDOwner)) error {
	for chunk := range slices.Chunk(tasks, lookupChunk) {
		uuids := make([]string, len(chunk))
		for i, task := range chunk {
			uuids[i] = task.uuid
		}
		owners, err := r.tx.UUIDOwners(uuids)
		if err != nil {
			return err
		}
		for _, task := range chunk {
			use(task, owners[strings.ToLower(task.uuid)])
		}
	}
	return nil
}

// matchByUUID sets aside the tasks that the project has. One whose UUID is taken in another project
// gets a UUID derived from it, the same each time, so that a second import finds the first one's copy.
func (r *restoration) matchByUUID() error {
	derive := func(from string) string {
		return uuid.NewSHA1(uuid.NameSpaceURL, []byte(r.tx.Project()+"/"+from)).String()
	}
	pending := make([]*taskOutline, len(r.file.tasks))
	for i := range pending {
		if pending[i] = &r.file.tasks[i]; pending[i].uuid == "" {
			pending[i].uuid = derive(fmt.Sprint(r.file.Origin, pending[i].ID))
		}
	}
	for len(pending) > 0 {
		var elsewhere []*taskOutline
		err := r.eachOwner(pending, func(task *taskOutline, owner repository.UUIDOwner) {
			switch {
			case owner.ID == 0:
				r.ids[task.ID], r.added = -task.ID, append(r.added, task)
			case owner.Project == r.tx.Project():
				r.ids[task.ID] = owner.ID
				r.report.Present++
			default:
				// The outline stays as it is, since the store may run the restoration again.
				renamed := *task
				renamed.uuid = derive(task.uuid)
				r.derivedUUIDs[task.uuid], elsewhere = renamed.uuid, append(elsewhere, &renamed)
			}
		})
		if err != nil {
			return err
		}
		pending = elsewhere
	}
	slices.SortFunc(r.added, func(a, b *taskOutline) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

// earlierTask is a task that an earlier import may have brought.
type earlierTask struct {
	taskOutline
	deleted bool
}

// matchEarlierImports sets aside those tasks of another tool's file that the project got before and that no stored
// UUID tells: the ones that were renamed or renumbered there, and the ones that were deleted here.
func (r *restoration) matchEarlierImports() error {
	if r.file.Origin != "" || len(r.added) == 0 {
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
		for _, mark := range task.marks {
			key := markUnder{task.parent, mark}
			byMark[key] = append(byMark[key], task)
		}
	}
	// An earlier task stands for one task of the file, and first of all for the one with its UUID.
	matched := map[int64]bool{}
	for _, id := range r.ids {
		matched[id] = true
	}
	for _, task := range r.added {
		if same := byUUID[strings.ToLower(task.uuid)]; same != nil {
			matched[same.ID] = true
		}
	}
	// Parents come before their subtasks.
	r.added = slices.DeleteFunc(r.added, func(task *taskOutline) bool {
		same := byUUID[strings.ToLower(task.uuid)]
		for _, mark := range task.marks {
			key := markUnder{r.ids[task.parent], mark}
			for ; same == nil && len(byMark[key]) > 0; byMark[key] = byMark[key][1:] {
				if next := byMark[key][0]; !matched[next.ID] {
					same, matched[next.ID] = next, true
				}
			}
		}
		switch {
		case same == nil:
		case same.deleted:
			r.ids[task.ID] = 0
			r.report.Deleted++
		default:
			r.ids[task.ID] = same.ID
			r.report.Present++
			r.warn("%.60q is #%d under another name, number or parent", task.Title, same.ID)
		}
		return same != nil
	})
	return nil
}

// earlierTasks gives the project's tasks that have marks, then those that were deleted by name.
// Those that a clear removed are forgotten, so that one can start over from the file.
func (r *restoration) earlierTasks() (earlier []*earlierTask, _ error) {
	marked, err := r.tx.MarkedTasks()
	if err != nil {
		return nil, err
	}
	for _, stored := range marked {
		task := taskOutline{uuid: stored.UUID, parent: stored.Parent, marks: marksIn(stored.Metadata)}
		task.ID = stored.ID
		earlier = append(earlier, &earlierTask{taskOutline: task})
	}
	backups, err := r.tx.DeletionBackups()
	for _, id := range backups {
		backup, err := OpenBackup(r.tx, id)
		if err != nil {
			return nil, err
		}
		for _, task := range backup.tasks {
			earlier = append(earlier, &earlierTask{task, true})
		}
	}
	return earlier, err
}

// matchLinkedTasks maps the ids that a backup links to without holding their tasks.
func (r *restoration) matchLinkedTasks() error {
	if !r.home {
		return nil
	}
	var named []int64
	for _, link := range r.file.links() {
		for _, id := range []int64{link.Task, link.On} {
			if r.ids[id] == 0 {
				named = append(named, id)
			}
		}
	}
	existing, err := r.tx.Existing(named)
	for id := range existing {
		r.ids[id] = id
	}
	return err
}
