package main

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"mcp-servers/shared/dev/testkit"
)

const importLabel = "`import`"

// taskStores returns mcp-tasks on the embedded store and on MariaDB, each filled by a timed import of beads lines.
func (l *lab) taskStores(name, beads string) ([]*contender, error) {
	database, err := l.database(name, "")
	if err == nil {
		err = l.writeFiles(map[string]string{name + "/issues.jsonl": beads})
	}
	if err != nil {
		return nil, err
	}
	dir, binary := filepath.Join(l.dir, name), filepath.Join(l.bin, "mcp-tasks")
	stores := []*contender{
		{name: "mcp-tasks, embedded", binary: binary, options: testkit.Options{Dir: dir}},
		{name: "mcp-tasks, MariaDB", binary: binary, options: testkit.Options{Dir: dir, Env: database.Env()}},
	}
	for _, c := range stores {
		if err := c.command(importLabel, "import", "issues.jsonl"); err != nil {
			return nil, err
		}
	}
	return stores, nil
}

// command times one run of the contender's binary with arguments.
func (c *contender) command(label string, args ...string) error {
	options := c.options
	options.Args = args
	begin := time.Now()
	process, err := testkit.Spawn(c.binary, options)
	if err != nil {
		return err
	}
	defer process.Close()
	if _, err := io.Copy(io.Discard, process.Stdout); err != nil {
		return err
	}
	if process.Stop() != 0 {
		return fmt.Errorf("%s %v: %s", c.name, args, process.Stderr())
	}
	c.record(label, time.Since(begin))
	return nil
}
