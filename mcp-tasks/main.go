// Command mcp-tasks is an MCP server for one task list that people and several agents share.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/terminal"
	"mcp-servers/mcp-tasks/internal/tools"
	"mcp-servers/mcp-tasks/internal/worker"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/cli"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

const (
	name    = "mcp-tasks"
	summary = "The project's task list, shared by people and agents: plan work, track tasks and dependencies, claim " +
		"the next ready task, and record results. Anything deleted can be restored."
)

func main() {
	commands := append(terminal.Commands(withService),
		boardCommand(), importCommand(), exportCommand(), workCommand(), transcriptCommand(), trustCommand())
	program := cli.Program{Name: name, Summary: summary, Open: open, Commands: terminal.RewordErrors(commands)}
	if isAgent, err := worker.InheritSettings(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(2)
	} else if isAgent {
		program.Caller = func() caller.Caller { return caller.Caller{Kind: caller.Agent, Name: "command line"} }
	}
	cli.Main(program)
}

func open() (*cli.App, error) {
	settings, s, err := openService()
	if err != nil {
		return nil, err
	}
	log, err := s.OpenLog(name)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	ollama, err := worker.NewOllama(s, settings)
	if err != nil {
		return nil, errors.Join(err, log.Close(), s.Close())
	}
	s.KeepContracts(context.Background())
	return &cli.App{
		Server: &toolkit.Server{
			Name:         name,
			Instructions: instructions(settings, s),
			Envelope:     toolkit.SuccessEnvelope,
			Tools:        tools.All(s, ollama, settings.Toolsets),
			Options:      tools.Options(s, settings.Toolsets),
			Log:          log,
		},
		Settings: settings,
		Checks: []cli.Check{
			{Name: "store", Run: s.CheckStore},
			{Name: "ollama", Optional: true, Run: ollama.Check},
			{Name: "checks", Optional: true, Run: s.Quality().CheckConfig},
			{Name: "contracts", Optional: true, Run: s.Quality().CheckContracts},
			{Name: "checkers", Optional: true, Run: s.Quality().CheckLinters},
		},
		Close: func() error { return errors.Join(log.Close(), s.Close()) },
	}, nil
}

func openService() (settings config.Settings, s *service.Service, err error) {
	if settings, err = config.Load(); err == nil {
		s, err = service.Open(settings)
	}
	return settings, s, err
}

// withService runs a command that needs no tools.
func withService(run func(*service.Service) error) error {
	_, s, err := openService()
	if err != nil {
		return contracts.Errorf(contracts.Invalid, "%w", err)
	}
	return errors.Join(run(s), s.Close())
}

// instructions say first when to use the list, as some clients show only their first 240 characters.
func instructions(settings config.Settings, s *service.Service) string {
	text := "The project's task list, shared by people and agents. Use it when asked what to do next, for work of " +
		"several steps or that outlives this conversation, and to file what you notice but won't do now. " +
		"Skip it for a quick edit."
	if settings.Toolsets.Tasks {
		text += " tasks_next claims a ready task and lists what you hold; finish it with tasks_status completed and " +
			"a result. To ask a person what only they can decide, call tasks_comment with question true; don't guess."
	}
	if settings.Toolsets.Planning {
		text += " For larger work: plan_task, analyze_task, reflect_task, split_tasks; then execute_task, " +
			"verify_task, complete_task. All tools work on the same tasks."
	}
	return text + fmt.Sprintf(" Completing runs the project's checks, and may wait for a person's review. "+
		"Anything deleted can be restored. Store: %s, project %q.", s.StoreName(), settings.Project)
}
