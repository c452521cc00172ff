package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"mcp-servers/shared/dev/testkit"
)

// stage holds the running servers. After its first error every further step does nothing.
type stage struct {
	ctx       context.Context
	env       []string
	processes []*testkit.Process
	err       error
}

// actor is one MCP client with its own server process.
type actor struct {
	*stage
	name   string
	client *testkit.Client
}

func (s *stage) connect(server, name string) *actor {
	a := &actor{stage: s, name: name}
	binary, err := filepath.Abs(filepath.Join("bin", server))
	options := testkit.Options{Env: s.env, ClientName: name}
	var process *testkit.Process
	if err == nil {
		process, err = testkit.Spawn(binary, options)
	}
	if err == nil {
		s.processes = append(s.processes, process)
		a.client, err = testkit.NewClient(s.ctx, process, options)
	}
	if err != nil {
		s.err = err
	}
	return a
}

func (s *stage) close() {
	for _, process := range s.processes {
		process.Close()
	}
}

func (s *stage) title(text string) {
	if s.err == nil {
		fmt.Printf("\n== %s ==\n", text)
	}
}

// call makes a call that must succeed. It prints the named parts of the reply, or else all of it.
func (a *actor) call(tool, args string, parts ...string) testkit.Reply {
	return a.exchange(tool, args, false, parts)
}

// refused makes a call that the server must refuse.
func (a *actor) refused(tool, args string) { a.exchange(tool, args, true, nil) }

// leave ends the actor's server, which flushes its log.
func (a *actor) leave() {
	if a.err == nil {
		a.client.Stop()
	}
}

func (a *actor) exchange(tool, args string, wantRefusal bool, parts []string) testkit.Reply {
	if a.err != nil {
		return testkit.Reply{}
	}
	fmt.Printf("\n%s > %s %s\n", a.name, tool, args)
	reply, err := a.client.Call(a.ctx, tool, args)
	if err != nil {
		a.err = err
		return reply
	}
	shown := reply.Text
	if reply.IsError != wantRefusal {
		a.err = fmt.Errorf("%s did not answer as expected", tool)
	} else if len(parts) > 0 {
		values := make([]string, len(parts))
		for i, part := range parts {
			values[i] = part + ": " + reply.Raw(part)
		}
		shown = strings.Join(values, ", ") + ", …"
	}
	fmt.Printf("%s < %s\n", strings.Repeat(" ", len(a.name)), shown)
	return reply
}
