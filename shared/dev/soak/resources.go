//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// resourceUse is what an idle server process holds.
type resourceUse struct {
	goroutines, descriptors int
	peakBytes               int64
}

// examine measures the agent's server, and ends it with the signal that makes Go print its goroutines.
func (a *agent) examine() {
	wire := a.wire.Load()
	a.use = &resourceUse{}
	if wire == nil {
		a.violation("%s: a server that was never killed is gone", a.name)
		return
	}
	defer a.stop()
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", wire.PID()))
	if err == nil {
		a.use.peakBytes, err = wire.PeakMemory()
	}
	if err == nil {
		err = wire.Signal(syscall.SIGQUIT)
	}
	if err != nil {
		a.violation("%s: %w", a.name, err)
	}
	wire.Wait()
	a.use.descriptors, a.use.goroutines = len(descriptors), strings.Count(wire.Stderr(), "\ngoroutine ")
}

// compareUse allows for pools that are fuller at one moment than another, and for caches that fill.
func (s *soak) compareUse(earlyAgent, lateAgent *agent) string {
	const slack = 12
	early, late := earlyAgent.use, lateAgent.use
	line := fmt.Sprintf(
		"after a fifth of the run and at its end: %d and %d goroutines, %d and %d open files and connections, %d and %d "+
			"MB at peak",
		early.goroutines,
		late.goroutines,
		early.descriptors,
		late.descriptors,
		early.peakBytes/1e6,
		late.peakBytes/1e6,
	)
	if late.goroutines > early.goroutines+slack || late.descriptors > early.descriptors+slack ||
		late.peakBytes > 2*early.peakBytes {
		s.violation("%s grows: %s", lateAgent.name, line)
	}
	return line
}
