//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcp-servers/shared/dev/testkit"
)

const (
	// callTimeout is what both servers are set to. A call may take a few of them: one to connect, then one for each step.
	callTimeout = 3 * time.Second
	hangsAfter  = 5 * callTimeout
	lease       = 5 * time.Second
	// Each load has one agent that is examined early, one that is examined at the end, and one that gets killed.
	agentsPerLoad = 3
)

// plan is one run's size and binaries.
type plan struct {
	db, tasks string
	seed      uint64
	calls     int64
	faults    int
	workTasks int
}

// load is one kind of work. It remembers what its agents were told, and holds the stored data to that.
type load interface {
	// step makes a few calls. Agents step concurrently.
	step(a *agent)
	// verify runs after the faults have ended, and returns a line on what it checked.
	verify(a *agent) string
}

// soak is the state of one run.
type soak struct {
	plan
	database *testkit.Database
	proxy    *testkit.Proxy
	ssh      *testkit.SSH
	agents   []*agent
	made     atomic.Int64 // calls so far
	early    atomic.Bool  // a fifth of the faults are done
	over     atomic.Bool

	mu         sync.Mutex
	outcomes   map[outcome]int
	slowest    time.Duration
	violations []error
}

func (s *soak) violation(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.violations) < 20 {
		s.violations = append(s.violations, fmt.Errorf(format, args...))
	}
}

func (p plan) run(out io.Writer) error {
	server, err := testkit.StartServer()
	if err != nil {
		return err
	}
	defer server.Close()
	s := &soak{plan: p, outcomes: map[outcome]int{}}
	if s.proxy, err = testkit.StartProxy(server); err != nil {
		return err
	}
	defer s.proxy.Close()
	if s.ssh, err = testkit.StartSSH(); err != nil {
		return err
	}
	defer s.ssh.Close()
	if err := s.prepare(server); err != nil {
		return err
	}

	begin := time.Now()
	var working sync.WaitGroup
	for _, a := range s.agents {
		defer a.stop()
		working.Go(a.work)
	}
	injected, err := s.injectFaults()
	s.over.Store(true)
	working.Wait()
	if err != nil {
		return err
	}

	report := fmt.Sprintf(
		"%d calls in %s: %d acknowledged, %d refused or failed, %d with unknown outcome. Slowest: %s.\n", s.made.Load(),
		time.Since(begin).Round(time.Second), s.outcomes[done], s.outcomes[failed], s.outcomes[unknown],
		s.slowest.Round(time.Millisecond))
	for _, name := range slices.Sorted(maps.Keys(injected)) {
		report += fmt.Sprintf("%6d  %s\n", injected[name], name)
	}
	for team := range slices.Chunk(s.agents, agentsPerLoad) {
		report += fmt.Sprintf("%s: %s\n  %s\n", team[0].name, team[0].load.verify(team[0]), s.compareUse(team[0], team[1]))
	}
	worked, failure := s.soakWork(filepath.Join(server.Dir, "work"))
	_, err = io.WriteString(out, report+worked)
	return errors.Join(append(s.violations, failure, err)...)
}

func (s *soak) prepare(server *testkit.Server) (err error) {
	if s.database, err = server.CreateDatabase("soak"); err != nil {
		return err
	}
	policy := filepath.Join(server.Dir, "policy.json")
	limits := fmt.Appendf(nil, `{"limits":{"query_timeout_sec":%.0f}}`, callTimeout.Seconds())
	if err := os.WriteFile(policy, limits, 0o600); err != nil {
		return err
	}
	if _, err := s.database.DB.Exec(ledgerTable); err != nil {
		return err
	}
	mariadb := s.database.Env(append(s.proxy.Env(), "LOG_DB_NAME=soak")...)
	tasks := func(store, project string) []string {
		return append(slices.Clone(mariadb), "MCP_TASKS_STORE="+store, "MCP_TASKS_PROJECT="+project,
			"MCP_TASKS_LEASE="+lease.String(), "MCP_TASKS_STORE_TIMEOUT="+callTimeout.String(),
			"MCP_TASKS_DATA_DIR="+filepath.Join(server.Dir, store))
	}
	s.hire("mcp-db", s.db, &rowLoad{}, slices.Concat(mariadb, []string{"MCP_DB_CONFIG=" + policy}))
	for _, store := range []string{"embedded", "mariadb"} {
		s.hire("mcp-tasks queue, "+store, s.tasks, newQueueLoad(), tasks(store, "queue"))
		s.hire("mcp-tasks backups, "+store, s.tasks, &backupLoad{}, tasks(store, "backups"))
	}
	if err := s.hireCheckers(filepath.Join(server.Dir, "checks"), tasks("mariadb", "checks")); err != nil {
		return err
	}
	return s.hireMigrators(server.Dir)
}

func (s *soak) hire(name, binary string, l load, env []string) {
	for i := range agentsPerLoad {
		s.agents = append(s.agents, &agent{
			soak: s, name: name, role: role(i), binary: binary, env: env, load: l,
			random: s.source(len(s.agents) + 1), patience: hangsAfter,
		})
	}
}

func (s *soak) source(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(s.seed, uint64(stream))) //nolint:gosec // Seeded on purpose.
}
