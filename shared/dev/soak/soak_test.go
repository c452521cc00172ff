//go:build linux

package main

import (
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestShortSoak(t *testing.T) {
	short := plan{
		db:     testkit.Binary(t, "mcp-db"),
		tasks:  testkit.Binary(t, "mcp-tasks"),
		seed:   1,
		calls:  2_000,
		faults: 25,
	}
	short.workTasks = 20
	testkit.Must(t, short.run(t.Output()))
}
