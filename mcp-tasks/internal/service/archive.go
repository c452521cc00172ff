package service

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/datadir"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/reply"
)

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
func (s *Service) Backups(ctx context.Context, page domain.Page) (backups []domain.Backup, total int, err error) {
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
