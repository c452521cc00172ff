//go:build linux

// Soak runs a mixed load on both servers while it injects faults, then checks that nothing was lost.
// It is bounded, uses only loopback, and runs from the repository's root after `make build`.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	bin, err := filepath.Abs("bin")
	p := plan{db: filepath.Join(bin, "mcp-db"), tasks: filepath.Join(bin, "mcp-tasks")}
	flag.Uint64Var(&p.seed, "seed", 1, "seed of the load and the faults")
	flag.Int64Var(&p.calls, "calls", 100_000, "least number of calls")
	flag.IntVar(&p.faults, "faults", 1_000, "least number of faults")
	flag.IntVar(&p.workTasks, "tasks", 200, "number of tasks for mcp-tasks work")
	flag.Parse()
	if err == nil {
		err = p.run(os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}
