package service

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

// Face is the way by which a request came.
type Face int

// An agent claims what it starts, and respects the claims of others. A person, on
// the command line or the board, claims nothing and overrides any claim.
const (
	Agent Face = iota
	CommandLine
	Board
	// Terminal is a person who uses the commands made for people. CommandLine is one who calls a tool.
	Terminal
	// ClientForm is a person who answers a question that an agent's client shows.
	ClientForm
)

// Actor is who asks for a change.
type Actor struct {
	Face Face
	// Name is an agent's client, or a person's login.
	Name string
	// WithoutFiles marks an agent that changes no files, so that what changes is not recorded as its work.
	WithoutFiles bool
	// Submission, if set, is the work that a verdict is meant for. See Detail.Submission.
	Submission string
	// Expect, if set, is shown the task inside the transaction that is about to change it, and may refuse. So a
	// person's request applies only to the task as that person saw it. The holder is "" without a live claim.
	Expect func(task *contracts.Task, holder string) error
}

// ActorOf tells who is behind a tool call or a command. A caller that is not known to be a person is an agent.
func ActorOf(ctx context.Context) Actor {
	if caller.IsPerson(ctx) {
		return Actor{Face: CommandLine, Name: caller.From(ctx).Name}
	}
	return Actor{Face: Agent, Name: caller.From(ctx).Name}
}

// Person is the user who runs this process.
func Person(face Face) Actor {
	return Actor{Face: face, Name: cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "user")}
}

func (c *change) byPerson() bool { return c.by.Face != Agent }

// task reads and locks the task that the actor is about to change, and holds it to the actor's expectation.
func (c *change) task(ref domain.Ref) (*repository.ClaimedTask, error) {
	task, err := c.tx.Task(ref)
	if err != nil || c.by.Expect == nil {
		return task, err
	}
	holder := ""
	if task.Claim.Live(c.tx.Now()) {
		holder = task.Claim.Holder
	}
	return task, c.by.Expect(&task.Task, holder)
}

// author is the actor as created_by and assigned_by record it.
func (c *change) author() (string, contracts.AuthorType) {
	switch c.by.Face {
	case Board, Terminal:
		return domain.Clip(c.by.Name, 100), contracts.ByHuman
	case CommandLine:
		return c.settings.Agent, contracts.ByHuman
	default:
		return c.settings.Agent, contracts.ByAI
	}
}

// executorType is the actor as a result records it.
func (c *change) executorType() contracts.ExecutorType {
	switch {
	case c.byPerson():
		return contracts.ExecutorHuman
	case strings.Contains(domain.Fold(c.by.Name), "claude"):
		return contracts.ExecutorClaude
	}
	return contracts.ExecutorAgent
}

// who is the actor as claims and the log record it.
func (c *change) who() string {
	name := domain.Clip(c.by.Name, 60)
	switch c.by.Face {
	case Board:
		return fmt.Sprintf("%s (board on %s)", name, c.place)
	case CommandLine, Terminal:
		return fmt.Sprintf("%s (command line on %s)", name, c.place)
	case ClientForm:
		return fmt.Sprintf("%s (asked by a client on %s)", name, c.place)
	default:
		return fmt.Sprintf("%s (%s on %s)", c.agentName(), name, c.place)
	}
}

// agentName tells agents apart by their work trees, since most share one configuration.
func (c *change) agentName() string {
	folder := strings.ToValidUTF8(c.settings.Root, "\uFFFD")
	switch {
	case folder == "":
		return c.settings.Agent
	case c.settings.Agent == config.UnnamedAgent:
		return domain.Clip(filepath.Base(folder), 100)
	}
	return domain.Clip(c.settings.Agent+" in "+filepath.Base(folder), 100)
}
