// Package service holds the use cases of mcp-tasks. Each is one transaction around rule, claim, backup and log,
// and the tools, the board and the command line all go through them.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/datadir"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/mcplog"
)

// Service is one process's access to one project. It is safe for concurrent use.
type Service struct {
	settings config.Settings
	store    *repository.Store
	// process identifies this process in claims, and place shows people where it runs.
	process, place string
	leases         leases

	// plan is the id of the plan that this process started last.
	plan atomic.Pointer[string]

	// running holds the ids of the tasks that an executor is working on for this process.
	running sync.Map
}

// Open makes the service. Unless data has to be moved, it touches the store only at the first call.
func Open(settings config.Settings) (*Service, error) {
	settings.DataDir = moveData(settings)
	store, err := openStore(settings)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	s := &Service{
		settings: settings, store: store, process: uuid.NewString(),
		place:  fmt.Sprintf("%s, pid %d", domain.Clip(host, 64), os.Getpid()),
		leases: leases{held: map[int64]int64{}},
	}
	s.mergeStrays(context.Background())
	return s, nil
}

func openStore(s config.Settings) (*repository.Store, error) {
	if s.Store == config.MariaDB {
		return repository.OpenServer(s.Settings, s.Project, s.StoreTimeout)
	}
	return repository.OpenEmbedded(datadir.Dir(s.DataDir), s.Project, s.StoreTimeout)
}

// Project is the name of the task list.
func (s *Service) Project() string { return s.settings.Project }

// StoreName says which store holds the tasks, and where.
func (s *Service) StoreName() string { return s.store.String() }

// OpenLog gives the mcp_log that goes with the store. It shares the store's connections where it can.
func (s *Service) OpenLog(client string) (*mcplog.Writer, error) {
	switch {
	case s.settings.Store == config.Embedded:
		return mcplog.New(client, s.store.LogPool), nil
	case s.settings.ForLog() == s.settings.Settings:
		return mcplog.Share(client, s.settings.Settings, mcplog.Inside, s.store.LogPool), nil
	}
	return mcplog.Open(client, s.settings.Settings, mcplog.Inside)
}

// Close releases this process's claims and closes the store.
func (s *Service) Close() error {
	s.releaseLeases()
	return s.store.Close()
}

// change is a write transaction on behalf of an actor.
type change struct {
	*Service
	tx *repository.Tx
	by Actor
	// findings outlive the transaction: they are what earlier runs of the same write asked for.
	findings *findings
	// holds says of each task whose claim changed whether this process has it now.
	holds map[int64]bool
	// historyEnd is the id of the last entry before its claim.
	historyEnd int64
	// leased is set if it began a lease.
	leased bool
	// files were written for this transaction, and go if it does not commit.
	files []string
	// afterCommit holds its effects outside the store.
	afterCommit []func()
}

// write runs one use case in one transaction. It may run it several times, so run must have no effect outside it.
func (s *Service) write(ctx context.Context, by Actor, run func(*change) error) error {
	for found := (&findings{}); ; {
		c, err := s.attempt(ctx, by, found, run)
		if step, needed := errors.AsType[outsideStep](err); needed {
			err = step(ctx)
		} else if errors.Is(err, errOverdue) {
			err = s.awaitOverdue(ctx, c.tx.Now())
		} else {
			return err
		}
		if err != nil {
			return err
		}
	}
}

func (s *Service) attempt(ctx context.Context, by Actor, found *findings, run func(*change) error) (*change, error) {
	c := &change{}
	err := s.store.Write(ctx, func(tx *repository.Tx) error {
		c.removeFiles()
		c = &change{Service: s, tx: tx, by: by, findings: found, holds: map[int64]bool{}}
		return run(c)
	})
	if err == nil || errors.Is(err, repository.ErrOutcomeUnknown) {
		s.track(c)

		for _, effect := range c.afterCommit {
			effect()
		}
	} else {
		c.removeFiles()
	}
	return c, err
}

func (c *change) removeFiles() {
	for _, file := range c.files {
		_ = os.Remove(file)
	}
}

// read and written run a use case that gives a value.
func read[T any](ctx context.Context, s *Service, run func(*repository.Tx) (T, error)) (found T, err error) {
	err = s.store.Read(ctx, func(tx *repository.Tx) (err error) {
		found, err = run(tx)
		return err
	})
	return found, err
}

func written[T any](ctx context.Context, s *Service, by Actor, run func(*change) (T, error)) (made T, err error) {
	err = s.write(ctx, by, func(c *change) (err error) {
		made, err = run(c)
		return err
	})
	return made, err
}

// log adds an entry to the conversation log. The task is 0 for one that concerns no single task.
func (c *change) log(task int64, format string, args ...any) error {
	return c.logEdit(task, nil, format, args...)
}

// logEdit is log for an edit, which keeps the texts that it overwrote.
func (c *change) logEdit(task int64, replaced []domain.ReplacedText, format string, args ...any) error {
	summary := domain.Excerpt(fmt.Sprintf(format, args...), domain.MaxSummary)
	entry := domain.LogEntry{Time: c.tx.Now(), Who: c.who(), Summary: summary, Replaced: replaced}
	if task != 0 {
		entry.TaskID = &task
	}
	return c.tx.AppendLog(entry)
}

// CheckStore is doctor's check of the store.
func (s *Service) CheckStore(ctx context.Context) (string, error) {
	total := 0
	err := s.store.Write(ctx, func(tx *repository.Tx) (err error) {
		_, total, err = tx.List(domain.Filter{}, domain.Page{}, true)
		return err
	})
	return fmt.Sprintf("%s; project %q has %d tasks", s.store, s.Project(), total), err
}
