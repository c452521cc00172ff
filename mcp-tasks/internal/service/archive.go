package service

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"mcp-servers/mcp-tasks/internal/archive"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/datadir"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// remove is the one way in which tasks are deleted.
func (c *change) remove(ids []int64, reason string, toFile bool) (*Removal, error) {
	if len(ids) == 0 {
		return &Removal{}, nil
	}
	defer collectGarbageSooner()()
	c.returnMemoryOf(len(ids))
	removal, err := c.backUp(archive.Selection{Tasks: ids}, reason, toFile)
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(ids, foreign.ListChunk) {
		tasks, err := c.tx.Briefs(chunk)
		for _, task := range tasks {
			c.holds[task.ID] = false
			err = cmp.Or(err, c.log(task.ID, "Deleted %q; it is in backup %d", task.Title, removal.Backup))
		}
		if err != nil {
			return nil, err
		}
	}
	removal.Deleted = len(ids)
	return removal, c.tx.DeleteTasks(ids)
}

// backUp stores a part of the project in the transaction that changes it, and in a file if asked.
func (c *change) backUp(selection archive.Selection, reason string, toFile bool) (*Removal, error) {
	backup := domain.Backup{CreatedAt: c.tx.Now(), CreatedBy: c.who(), Reason: reason, Tasks: len(selection.Tasks)}
	stored, err := c.tx.CreateBackup(&backup)
	if err != nil {
		return nil, err
	}
	removal := &Removal{Backup: backup.ID}
	if toFile {
		write := func(file io.Writer) error { return archive.Write(c.tx, io.MultiWriter(stored, file), selection) }
		removal.File, err = datadir.Dir(c.settings.DataDir).WriteBackup(c.Project(), backup.ID, backup.CreatedAt, write)
		c.files = append(c.files, removal.File)

	} else {
		err = archive.Write(c.tx, stored, selection)
	}
	return removal, err
}

// collectGarbageSooner keeps the heap from doubling while rows stream through it. Call the function that it gives
// before the transaction ends, so that no two uses overlap.
func collectGarbageSooner() (end func()) {
	const heapGrowthPercent = 40
	usual := debug.SetGCPercent(heapGrowthPercent)
	return func() { debug.SetGCPercent(usual) }
}

// returnMemoryOf keeps a server that then sits idle from holding what a change to many tasks took.
func (c *change) returnMemoryOf(tasks int) {
	const many = 100
	if tasks >= many {
		c.afterCommit = append(c.afterCommit, func() { go debug.FreeOSMemory() })
	}
}

// Backups gives a page of the project's backups, newest first, and how many there are.
func (s *Service) Backups(ctx context.Context, page domain.Page) (backups []domain.Backup, total int, err error) {
	err = s.store.Read(ctx, func(tx *repository.Tx) (err error) {
		backups, total, err = tx.Backups(page)
		return err
	})
	return backups, total, err
}

// Restoration is what a backup or a file did to the project.
type Restoration struct {
	*archive.Report
	// Backup holds what it overwrote, and is 0 if that is nothing.
	Backup int64
}

// Restore puts back what a backup holds and the project lacks, or what an update overwrote.
func (s *Service) Restore(ctx context.Context, by Actor, backup int64) (*Restoration, error) {
	return written(ctx, s, by, func(c *change) (*Restoration, error) {
		defer collectGarbageSooner()()
		file, err := archive.OpenBackup(c.tx, backup)
		if err != nil {
			return nil, err
		}
		c.returnMemoryOf(file.Tasks())
		merge := archive.KeepOurs
		if file.Replaced {
			merge = archive.TakeTheirs
		}
		restored, err := c.restore(file, merge, fmt.Sprint("backup ", backup))
		if err != nil {
			return nil, err
		}
		for _, task := range restored.Tasks {
			if err := c.log(task.ID, "Restored %q from backup %d", task.Title, backup); err != nil {
				return nil, err
			}
		}
		return restored, nil
	})
}

func (c *change) restore(file *archive.File, merge archive.Merge, source string) (*Restoration, error) {

	editor := &overwriter{change: c, source: source}
	report, err := archive.Restore(c.tx, file, archive.Options{Merge: merge, Editor: editor})
	return &Restoration{report, editor.backup}, err
}

// Export writes the whole project, as it was at one moment.
func (s *Service) Export(ctx context.Context, out io.Writer) (archive.Exported, error) {
	return read(ctx, s, func(tx *repository.Tx) (archive.Exported, error) { return archive.Export(tx, out) })
}

// ImportOptions say how a file is imported.
type ImportOptions struct {
	// Source names the file in the log.
	Source string
	// Update takes the file's side of each task and document that is newer there.
	Update bool
	DryRun bool
}

// Import adds what a file holds and the project lacks, all or nothing.
func (s *Service) Import(
	ctx context.Context, by Actor, file *archive.File, options ImportOptions,
) (*Restoration, error) {
	merge := archive.KeepOurs
	if options.Update {
		merge = archive.TakeNewer
	}
	if options.DryRun {
		return read(ctx, s, func(tx *repository.Tx) (*Restoration, error) {
			report, err := archive.Restore(tx, file, archive.Options{Merge: merge, DryRun: true})
			return &Restoration{Report: report}, err
		})
	}
	return written(ctx, s, by, func(c *change) (*Restoration, error) {
		imported, err := c.restore(file, merge, options.Source)
		if err != nil || len(imported.Tasks) == 0 {
			return imported, err
		}
		return imported, c.log(0, "Imported %d tasks from %q", len(imported.Tasks), options.Source)
	})
}

// overwriter replaces tasks and documents by the versions of a file.
type overwriter struct {
	*change
	source string
	backup int64
}

func (o *overwriter) BackUp(selection archive.Selection) error {
	removal, err := o.backUp(selection, "update from "+domain.Clip(o.source, 200), true)
	if err == nil {
		o.backup = removal.Backup
	}
	return err
}

func (o *overwriter) ReplaceTask(id int64, with *contracts.Task) error {
	task, err := o.tx.Task(domain.RefTo(id))
	if err != nil {
		return err
	}
	before, after := &task.Task, *with
	after.ID, after.UUID = id, before.UUID
	after.ParentTaskID, after.DiscoveredFrom = before.ParentTaskID, before.DiscoveredFrom
	after.CreatedBy, after.CreatedByType, after.CreatedAt = before.CreatedBy, before.CreatedByType, before.CreatedAt
	after.UpdatedAt = cmp.Or(after.UpdatedAt, before.UpdatedAt)
	if err := o.tx.OverwriteTask(before, after); err != nil {
		return err
	}
	if before.Status != after.Status {
		if err := o.followStatus(task, after.Status); err != nil {
			return err
		}
	}
	return o.logEdit(id, domain.ReplacedTexts(before, &after),
		"Updated %q from %s, as %s; it was %s, and is in backup %d",
		domain.Clip(after.Title, 100), o.source, after.Status, before.Status, o.backup)
}

// followStatus does for a status that came from a file what a move does, without its rules.
func (o *overwriter) followStatus(task *repository.ClaimedTask, to contracts.TaskStatus) error {
	assignment, err := o.tx.CurrentAssignment(task)
	if err == nil && assignment != nil {
		err = o.tx.MoveAssignment(assignment, to)
	}
	if err == nil && domain.Reopens(task.Status, to) {
		err = o.tx.SupersedeResults(task.ID)
	}
	if err == nil {
		_, err = o.followDependents(task, task.Status, to)
	}
	return cmp.Or(err, o.tx.MoveEvidence(task, task.Status, to), o.tx.DropClaim(task.ID))
}

func (o *overwriter) ReplaceDocument(with *domain.Document) error {
	document, err := o.tx.Document(with.ID)
	if err != nil {
		return err
	}
	replaced := []domain.ReplacedText{{Field: "content", Text: document.Content, DocID: document.ID}}
	document.Content = with.Content
	if err := o.tx.UpdateDocument(document); err != nil {
		return err
	}
	return o.logEdit(0, replaced, "Updated document %q from %s", document.ID, o.source)
}
