// Package repository keeps the task list in SQLite or in MariaDB/MySQL.
//
// Statements are written once, in SQLite's dialect, and each engine translates
// the few clauses that it spells differently. A slice argument fills IN (?).
// Joins and indexes are pinned (CROSS JOIN, INDEXED BY, NOT INDEXED for the primary
// key, a unary plus that hides a column from the planner), so that speed does not
// depend on statistics, which are wrong just after a large import.
package repository

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"golang.org/x/sync/semaphore"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
)

// ErrOutcomeUnknown is in the chain of an error after which the change may or may not be stored.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")

// access is what a transaction is for: Read, Glance or Write.
type access int

const (
	reading access = iota
	glancing
	writing
)

// engine is what differs between SQLite and MariaDB/MySQL.
type engine interface {
	// prepare brings the tables up to date. It is repeated until it has succeeded once.
	prepare(ctx context.Context, upgrade *goose.Migration) error
	begin(ctx context.Context, project string, mode access) (session, error)
	// contended reports whether err came from meeting another transaction, so that a repeat is safe.
	contended(err error) bool
	explain(err error) error
	dialect() *dialect
	close() error
}

// session is one open transaction.
type session interface {
	query(query string, args []any) (*sqlx.Rows, error)
	// run executes a statement now, and gives the id that it generated.
	run(query string, args []any) (id int64, err error)
	// send may put a statement off until the next round trip, which then reports its failure.
	send(query string, args []any) error
	flush() error
	commit() error
	rollback()
}

// dialect holds the clauses and catalogue queries that no plain translation gives.
type dialect struct {
	match matcher
	// equals compares the column %s with a folded text. hasLabel looks for one in t.labels.
	equals, hasLabel string
	// hasTitle compares t.title with a text in the way that the index of titles does.
	hasTitle string
	// namesItsType is the condition that the assignee of an assignment a is just the name of its type.
	namesItsType string
	// watchedButGone gives the ids that a deletion with foreign keys off left in waits_on. SQLite has a trigger.
	watchedButGone string
	// statuses takes a project, and lists at least the statuses that its tasks have.
	statuses string
	// freshCounters, if not empty, must run before highestID.
	freshCounters string
	// highestID gives the highest id that the named table ever generated.
	highestID string
	catalogue *foreign.Dialect
}

// maxReaders bounds the connections that one process takes.
const maxReaders = 6

// Store is one project's part of a database. It connects at its first use.
type Store struct {
	engine      engine
	clock       *clock
	project     string
	description string
	timeout     time.Duration

	prepared                   atomic.Bool
	preparing, writer, readers *semaphore.Weighted
}

func newStore(engine engine, clock *clock, project, description string, timeout time.Duration) *Store {
	return &Store{
		engine: engine, clock: clock, project: project, description: description, timeout: timeout,
		preparing: semaphore.NewWeighted(1), writer: semaphore.NewWeighted(1),
		readers: semaphore.NewWeighted(maxReaders),
	}
}

// LogPool gives the connections through which mcp_log is written, where it is in the store's database.
func (s *Store) LogPool(ctx context.Context) (*sqlx.DB, error) {
	switch engine := s.engine.(type) {
	case *sqliteEngine:
		// The file must be known to be ours before the log writes to it.
		return engine.log, engine.explain(s.prepare(ctx))
	default:
		return s.clock.server, nil
	}
}

// String says which store this is and where.
func (s *Store) String() string { return s.description }

// Close closes the connections.
func (s *Store) Close() error { return s.engine.close() }

// Read runs use on one consistent view of the store.
func (s *Store) Read(ctx context.Context, use func(*Tx) error) error {
	return s.engine.explain(s.transact(ctx, s.readers, reading, use))
}

// Glance is Read for statements that need not share a view. It saves a server the start and end of a transaction.
func (s *Store) Glance(ctx context.Context, use func(*Tx) error) error {
	return s.engine.explain(s.transact(ctx, s.readers, glancing, use))
}

// Write runs change while no other writer of the project runs, in any process,
// and commits durably unless change fails. It runs change again after a
// deadlock, so change must have no effect outside tx. A commit is never repeated.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	return s.engine.explain(s.transact(ctx, s.writer, writing, change))
}

func (s *Store) transact(ctx context.Context, gate *semaphore.Weighted, mode access, body func(*Tx) error) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	deadline := time.Now().Add(s.timeout)
	if err := s.enter(ctx, gate); err != nil {
		return err
	}
	defer gate.Release(1)
	return s.repeat(ctx, s.project, mode, deadline, body)
}

// repeat runs a transaction until it meets no other.
func (s *Store) repeat(
	ctx context.Context, project string, mode access, deadline time.Time, body func(*Tx) error,
) error {
	for {
		err := s.attempt(ctx, project, mode, body)
		if err == nil || !s.engine.contended(err) {
			return err
		}
		if time.Now().After(deadline) {
			return s.busy()
		}
		time.Sleep(rand.N(time.Millisecond)) //nolint:gosec // The pause only spreads rivals out.
	}
}

func (s *Store) attempt(ctx context.Context, project string, mode access, body func(*Tx) error) error {
	if err := s.clock.sync(ctx, syncInterval); err != nil {
		return err
	}
	session, err := s.engine.begin(ctx, project, mode)
	if err != nil {
		return err
	}
	defer session.rollback()
	tx := &Tx{
		ctx: ctx, engine: s.engine, session: session, dialect: s.engine.dialect(),
		clock: s.clock, project: project, write: mode == writing,
	}
	if err := body(tx); err != nil {
		// What the body made of a failed transaction, such as a backup that seems damaged, is not the cause.
		return cmp.Or(tx.failed, err)
	}
	if err := tx.usable(); err != nil {
		return err
	}
	return session.commit()
}

func (s *Store) prepare(ctx context.Context) error {
	if s.prepared.Load() {
		return nil
	}
	if err := s.enter(ctx, s.preparing); err != nil {
		return err
	}
	defer s.preparing.Release(1)
	if s.prepared.Load() {
		return nil
	}
	err := s.engine.prepare(ctx, s.upgradeMigration())
	s.prepared.Store(err == nil)
	return err
}

// enter waits for its turn, but no longer than the store's timeout.
func (s *Store) enter(ctx context.Context, gate *semaphore.Weighted) error {
	if gate.TryAcquire(1) {
		return nil
	}
	patience, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if gate.Acquire(patience, 1) != nil {
		return cmp.Or(ctx.Err(), s.busy())
	}
	return nil
}

func (s *Store) busy() error {
	return contracts.Errorf(contracts.Unavailable,
		"the task store (%s) stayed busy with other work for %s, and nothing was changed; "+
			"try again, or raise MCP_TASKS_STORE_TIMEOUT",
		s.description, s.timeout)
}

func outcomeUnknown(cause error) error {
	return contracts.Errorf(contracts.Unavailable,
		"%w: the commit was sent but not confirmed (%w), so the change may or may not be stored. "+
			"It was not repeated; %w before you try again", ErrOutcomeUnknown, cause,
		domain.NextStep{ForAgent: "look with tasks_get or tasks_list", ForPerson: "look at the task"})
}
