package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"mcp-servers/shared/dev/testkit"
)

var boardPages = []struct{ label, path string }{
	{"Board: columns", ""},
	{"Board: search", "?search=task+99"},
	{"Board: a task", "tasks/1"},
	{"Board: inbox", "inbox"},
	{"Board: graph", "graph"},
	{"Board: usage", "usage"},
	{"Board: log", "log"},
}

// browse times the board's pages on the contender's store, each up to its last byte.
func (c *contender) browse() error {
	const visits = 5
	options := c.options
	options.Args = []string{"board"}
	board, err := testkit.Spawn(c.binary, options)
	if err != nil {
		return err
	}
	defer board.Close()
	defer func() { _ = board.Signal(os.Interrupt) }() // It may have ended already.
	address, err := board.Stdout.ReadString('\n')
	if err != nil {
		return fmt.Errorf("starting the board: %w: %s", err, board.Stderr())
	}
	for range visits {
		for _, page := range boardPages {
			begin := time.Now()
			if err := fetch(strings.TrimSpace(address) + page.path); err != nil {
				return err
			}
			c.record(page.label, time.Since(begin))
		}
	}
	return nil
}

func fetch(url string) error {
	response, err := http.Get(url) //nolint:gosec // The address is that of our own board.
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
