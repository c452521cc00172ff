package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/datadir"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/reply"
)

// Removal tells what a deletion took, and where its backup is.
type Removal struct {
	Deleted int
	// Backup is 0 if there was nothing to delete. File is set for a clear and an overwrite.
	Backup  int64
	File    string
	Skipped []Skipped
}

// Skipped is a task that a clear or an overwrite left.
type Skipped struct {
	ID     int64  `json:"id"`
	Reason string `json:"reason"`
}

// Delete removes a task after a backup. Force overrides the rules on completed and needed tasks, but no claim.
func (s *Service) Delete(ctx context.Context, by Actor, ref domain.Ref, force bool) (*Removal, error) {
	return written(ctx, s, by, func(c *change) (*Removal, error) {
		task, err := c.tx.Task(ref)
		if err != nil {
			return nil, err
		}
		if err := c.checkNotHeld(task); err != nil {
			return nil, err
		}
		if !force {
			dependents, err := c.tx.Related(task.ID, Blocks, Page{Limit: namedInRefusal})
			if err := cmp.Or(err, validators.Deletable(&task.Task, dependents)); err != nil {
				return nil, err
			}
		}
		return c.remove([]int64{task.ID}, fmt.Sprintf("%s%d %q", domain.DeletionReason, task.ID, task.Title), false)
	})
}

// Clear removes the unfinished tasks after a backup.
func (s *Service) Clear(ctx context.Context, by Actor) (*Removal, error) {
	return written(ctx, s, by, func(c *change) (*Removal, error) { return c.removeUnfinished("clear", false, nil) })
}

// removeUnfinished removes the tasks that are not completed, or only those that a split made. It leaves those
// that another process holds, those that new tasks need, and whatever the remaining tasks depend on.
func (c *change) removeUnfinished(reason string, splitOnly bool, needed []int64) (*Removal, error) {
	ids, err := c.tx.Unfinished(splitOnly)
	claims := loadIf(true, &err, c.tx.Claims)
	links := loadIf(true, &err, c.tx.Links)
	if err != nil {
		return nil, err
	}
	doomed, skipped := domain.SetOf(ids), []Skipped{}
	spare := func(id int64, format string, args ...any) {
		if doomed[id] {
			doomed[id], skipped = false, append(skipped, Skipped{id, fmt.Sprintf(format, args...)})
		}
	}
	for _, claim := range claims {
		// Even a person overrides claims one task at a time, knowing whose work it is.
		if validators.NotHeld(&claim, c.process, c.tx.Now()) != nil {
			spare(claim.TaskID, "held by %s", claim.Holder)
		}
	}
	for _, id := range needed {
		spare(id, "a new task depends on it")
	}
	for _, link := range domain.StillNeeded(links, doomed) {
		spare(link.On, "#%d stays and depends on it", link.Task)
	}
	removal, err := c.remove(slices.DeleteFunc(ids, func(id int64) bool { return !doomed[id] }), reason, true)
	if err != nil {
		return nil, err
	}
	removal.Skipped = skipped
	return removal, nil
}

// remove is the one way in which tasks are deleted.
func (c *change) remove(ids []int64, reason string, toFile bool) (*Removal, error) {
	if len(ids) == 0 {
		return &Removal{}, nil
	}
	archive, err := c.tx.Archive(ids)
	if err != nil {
		return nil, err
	}
	removal, err := c.backUp(archive, reason, toFile)
	if err != nil {
		return nil, err
	}
	if err := c.tx.DeleteTasks(ids); err != nil {
		return nil, err
	}
	for _, task := range archive.Tasks {
		c.holds[task.ID] = false
		if err := c.log(task.ID, "Deleted %q; it is in backup %d", task.Title, removal.Backup); err != nil {
			return nil, err
		}
	}
	removal.Deleted = len(ids)
	return removal, nil
}

// backUp stores an archive in the transaction that deletes its rows, and in a file if asked.
func (c *change) backUp(archive *domain.Archive, reason string, toFile bool) (*Removal, error) {
	content, err := reply.Marshal(archive)
	if err != nil {
		return nil, err
	}
	backup := domain.Backup{CreatedAt: c.tx.Now(), CreatedBy: c.who(), Reason: reason, Tasks: len(archive.Tasks)}
	if err := c.tx.InsertBackup(&backup, content); err != nil {
		return nil, err
	}
	removal := &Removal{Backup: backup.ID}
	if toFile {
		if removal.File, err = datadir.Dir(c.settings.DataDir).WriteBackup(c.settings.Project, backup.ID, backup.CreatedAt, content); err != nil {
			return nil, err
		}
		c.files = append(c.files, removal.File)
	}
	return removal, nil
}

// Backups gives a page of the project's backups, newest first, and how many there are.
func (s *Service) Backups(ctx context.Context, page Page) (backups []domain.Backup, total int, err error) {
	err = s.store.Read(ctx, func(tx *repository.Tx) (err error) {
		backups, total, err = tx.Backups(page)
		return err
	})
	return backups, total, err
}

// Restore puts back what a backup holds and the project lacks.
func (s *Service) Restore(ctx context.Context, by Actor, backup int64) (*domain.Restoration, error) {
	return written(ctx, s, by, func(c *change) (*domain.Restoration, error) {
		archive, err := c.tx.Backup(backup)
		if err != nil {
			return nil, err
		}
		restored, err := c.tx.Restore(archive, false)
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

// Export gives the whole project, as it was at one moment.
func (s *Service) Export(ctx context.Context) (*domain.Archive, error) {
	return read(ctx, s, (*repository.Tx).Export)
}

// Import adds what an archive holds and the project lacks, all or nothing. The source names the file in the log.
// A dry run only reports, and does not count other programs' rows.
func (s *Service) Import(ctx context.Context, by Actor, archive *domain.Archive, source string, dryRun bool) (*domain.Restoration, error) {
	if err := validators.Archive(archive); err != nil {
		return nil, err
	}
	if dryRun {
		return read(ctx, s, func(tx *repository.Tx) (*domain.Restoration, error) { return tx.Restore(archive, true) })
	}
	return written(ctx, s, by, func(c *change) (*domain.Restoration, error) {
		imported, err := c.tx.Restore(archive, false)
		if err != nil || len(imported.Tasks) == 0 {
			return imported, err
		}
		return imported, c.log(0, "Imported %d tasks from %q", len(imported.Tasks), source)
	})
}
