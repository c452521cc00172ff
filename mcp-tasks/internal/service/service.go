// Package service holds the use cases of mcp-tasks. Each is one transaction around rule, claim, backup and log,
// and the tools, the board and the command line all go through them.
package service

import (
	"cmp"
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
	"mcp-servers/shared/contracts"
)

// What the faces pass to the store, and get from it, as it is.
type (
	Page       = repository.Page
	Filter     = repository.Filter
	Wish       = repository.Wish
	Relation   = repository.Relation
	Outcome    = repository.Outcome
	Statistics = repository.Statistics
)

// The relations of a task.
const Subtasks, DependsOn, Blocks = repository.Subtasks, repository.DependsOn, repository.Blocks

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

// Open makes the service. It touches the store only at the first call.
func Open(settings config.Settings) (*Service, error) {
	store, err := openStore(settings)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	return &Service{
		settings: settings, store: store, process: uuid.NewString(),
		place:  fmt.Sprintf("%s, pid %d", domain.Clip(host, 64), os.Getpid()),
		leases: leases{held: map[int64]bool{}},
	}, nil
}

func openStore(s config.Settings) (*repository.Store, error) {
	if s.Store == config.MariaDB {
		return repository.OpenServer(s.Settings, s.Project, s.StoreTimeout)
	}
	return repository.OpenEmbedded(datadir.Dir(s.DataDir), s.Project, s.StoreTimeout)
}

// Store is where the tasks live.
func (s *Service) Store() *repository.Store { return s.store }

// Close releases this process's claims and closes the store.
func (s *Service) Close() error {
	s.releaseClaims()
	return s.store.Close()
}

// Face is the way by which a request came.
type Face int

// An agent claims what it starts, and respects the claims of others. A person, on
// the command line or the board, claims nothing and overrides any claim.
const (
	Agent Face = iota
	CommandLine
	Board
)

// Actor is who asks for a change.
type Actor struct {
	Face Face
	// Name is an agent's client, or a person's login.
	Name string
}

// Person is the user who runs this process.
func Person(face Face) Actor {
	return Actor{face, cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "user")}
}

// change is a write transaction on behalf of an actor.
type change struct {
	*Service
	tx *repository.Tx
	by Actor
	// holds says of each task whose claim changed whether this process has it now.
	holds map[int64]bool
	// files were written for this transaction, and go if it does not commit.
	files []string
}

// write runs one use case in one transaction. The store may run it again after a deadlock.
func (s *Service) write(ctx context.Context, by Actor, run func(*change) error) error {
	c := &change{}
	err := s.store.Write(ctx, func(tx *repository.Tx) error {
		c.removeFiles()
		c = &change{Service: s, tx: tx, by: by, holds: map[int64]bool{}}
		return run(c)
	})
	if err == nil || errors.Is(err, repository.ErrOutcomeUnknown) {
		s.track(c.holds)
	} else {
		c.removeFiles()
	}
	return err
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

func (c *change) byPerson() bool { return c.by.Face != Agent }

// author is the actor as created_by and assigned_by record it.
func (c *change) author() (string, contracts.AuthorType) {
	switch c.by.Face {
	case Board:
		return domain.Clip(c.by.Name, 100), contracts.ByHuman
	case CommandLine:
		return c.settings.Agent, contracts.ByHuman
	default:
		return c.settings.Agent, contracts.ByAI
	}
}

// who is the actor as claims and the log record it.
func (c *change) who() string {
	name := domain.Clip(c.by.Name, 60)
	switch c.by.Face {
	case Board:
		return fmt.Sprintf("%s (board on %s)", name, c.place)
	case CommandLine:
		return fmt.Sprintf("%s (command line on %s)", name, c.place)
	default:
		return fmt.Sprintf("%s (%s on %s)", c.settings.Agent, name, c.place)
	}
}

// log adds an entry to the conversation log. The task is 0 for one that concerns no single task.
func (c *change) log(task int64, format string, args ...any) error {
	entry := domain.LogEntry{Time: c.tx.Now(), Who: c.who(), Summary: domain.Excerpt(fmt.Sprintf(format, args...), domain.MaxSummary)}
	if task != 0 {
		entry.TaskID = &task
	}
	return c.tx.AppendLog(entry)
}

// CheckStore is doctor's check of the store.
func (s *Service) CheckStore(ctx context.Context) (string, error) {
	total := 0
	err := s.store.Write(ctx, func(tx *repository.Tx) (err error) {
		_, total, err = tx.List(Filter{}, Page{}, true)
		return err
	})
	return fmt.Sprintf("%s; project %q has %d tasks", s.store, s.store.Project(), total), err
}
