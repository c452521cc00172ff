package service

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"

	"mcp-servers/mcp-tasks/internal/archive"
	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/infrastructure/datadir"
)

// HasStore is false while the embedded store is yet to be made. A call that only looks around need not make one.
func (s *Service) HasStore() bool {
	_, err := os.Stat(datadir.Dir(s.settings.DataDir).Database())
	return s.settings.Store != config.Embedded || !errors.Is(err, fs.ErrNotExist)
}

// moveData brings the data folder to its place, and gives the folder to use.
func moveData(s config.Settings) string {
	if s.FormerDataDir == "" {
		return s.DataDir
	}
	if err := datadir.Dir(s.DataDir).MoveFrom(s.FormerDataDir); err != nil {
		if _, absent := os.Stat(s.DataDir); absent != nil {
			slog.Warn("the data folder stays where git clean -x would delete it; stop every mcp-tasks and move it",
				"from", s.FormerDataDir, "to", s.DataDir, "error", err)
			return s.FormerDataDir
		}
	}
	return s.DataDir
}

// mergeStrays adds the tasks of stores that were made in the work tree after the move, as by a server that had not
// been upgraded yet. An import can be repeated, so processes that start together need no lock.
func (s *Service) mergeStrays(ctx context.Context) {
	if s.settings.Store != config.Embedded {
		return
	}
	for _, stray := range datadir.Dir(s.settings.DataDir).Strays(s.Project()) {
		if err := s.merge(ctx, stray); err != nil {
			slog.Warn("could not add the tasks of a second store, and will try again at the next start",
				"store", stray.Database(), "error", err)
		}
	}
}

func (s *Service) merge(ctx context.Context, stray datadir.Dir) error {
	settings := s.settings
	settings.DataDir, settings.FormerDataDir = string(stray), ""
	other, err := Open(settings)
	if err != nil {
		return err
	}
	defer func() { _ = other.Close() }()
	export, err := os.CreateTemp(string(stray), "export-*.json")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(export.Name()) }()
	_, err = other.Export(ctx, export)
	if err := errors.Join(err, export.Close()); err != nil {
		return err
	}
	file, err := archive.Open(export.Name())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := s.Import(ctx, Actor{Name: "upgrade"}, file, ImportOptions{Source: stray.Database()}); err != nil {
		return err
	}
	return stray.MarkMerged(s.Project())
}

// Memos gives what this user keeps on one subject of the project, outside the store.
func (s *Service) Memos(subject string) datadir.Memos {
	return datadir.Dir(s.settings.DataDir).Memos(s.StoreName(), s.Project(), subject)
}
