//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// outcome is what a caller knows after a call.
type outcome int

const (
	done    outcome = iota // acknowledged: it must be stored
	failed                 // refused or failed: it must not be
	unknown                // no reply, or one that says so: it may be, but only whole
)

type role int

const (
	examinedEarly role = iota
	examinedLate
	mortal
)

// agent is a client with its own server process, which it restarts when that dies.
type agent struct {
	*soak
	name   string
	role   role
	binary string
	env    []string
	load   load
	random *rand.Rand
	// patience is how long a call may take before it counts as hung.
	patience time.Duration

	wire   atomic.Pointer[testkit.Wire]
	serial int
	use    *resourceUse
}

func (a *agent) work() {
	for !a.over.Load() {
		a.load.step(a)
		if a.role == examinedEarly && a.use == nil && a.early.Load() {
			a.examine()
		}
	}
	if a.role != mortal && a.use == nil {
		a.examine()
	}
	a.stop()
}

// token returns a text that no other call of this load has used.
func (a *agent) token() string {
	a.serial++
	return fmt.Sprintf("k%d-%d", a.role, a.serial)
}

func (a *agent) call(tool, format string, args ...any) (testkit.Reply, outcome) {
	a.made.Add(1)
	arguments := fmt.Sprintf(format, args...)
	begin := time.Now()
	reply, err := a.exchange(tool, arguments)
	took := time.Since(begin)

	result := done
	switch message := reply.Get("error"); {
	case err != nil || strings.Contains(message, "outcome is unknown"):
		result = unknown
	case strings.Contains(message, "internal fault") || strings.Contains(message, "database is locked") ||
		strings.Contains(message, "Deadlock"):
		a.violation("%s: %s %s: %s", a.name, tool, arguments, message)
		fallthrough
	case reply.IsError:
		result = failed
	}
	a.mu.Lock()
	a.outcomes[result]++
	a.slowest = max(a.slowest, took)
	a.mu.Unlock()
	if result != done {
		time.Sleep(20 * time.Millisecond) // Or an outage would fill the run with instant failures.
	}
	return reply, result
}

// must is a call after the faults have ended.
func (a *agent) must(tool, format string, args ...any) testkit.Reply {
	reply, result := a.call(tool, format, args...)
	if result != done {
		a.violation("%s: without any fault, %s %s gave: %s", a.name, tool, fmt.Sprintf(format, args...), reply.Text)
	}
	return reply
}

func (a *agent) exchange(tool, arguments string) (testkit.Reply, error) {
	wire := a.wire.Load()
	if wire == nil {
		process, err := testkit.Spawn(a.binary, testkit.Options{Env: a.env})
		if err != nil {
			a.violation("%s: %w", a.name, err)
			return testkit.Reply{}, err
		}
		wire = &testkit.Wire{Process: process}
		a.wire.Store(wire)
	}
	watchdog := time.AfterFunc(a.patience, func() {
		_ = wire.Signal(syscall.SIGQUIT) // Go then prints where each goroutine waits.
		wire.Wait()
		a.violation("%s: %s %s hung for %s:\n%s", a.name, tool, arguments, a.patience, wire.Stderr())
	})
	defer watchdog.Stop()
	reply, err := wire.Call(tool, arguments)
	if err != nil {
		if wire.Stop() != -1 { // Anything but death by a signal is a crash.
			a.violation("%s: the server ended by itself in %s: %w", a.name, tool, err)
		}
		a.stop()
	}
	return reply, err
}

func (a *agent) stop() {
	if wire := a.wire.Swap(nil); wire != nil {
		wire.Close()
	}
}
