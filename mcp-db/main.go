// Command mcp-db is an MCP server that gives a coding agent guarded access to MariaDB and MySQL.
package main

import (
	"runtime"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/mcp-db/internal/tools"
	"mcp-servers/shared/cli"
	"mcp-servers/shared/toolkit"
)

const (
	name    = service.ServerName
	summary = "Guarded access to the project's MariaDB or MySQL database: explore the schema, " +
		"run SQL reads with exact values, and check query plans and health."

	readingGuide = " Start with db_schema, then query with db_select, passing values in params. " +
		"A denial names the rule; do not work around it."
	writingGuide = " Change rows with db_insert, db_update and db_delete, and the schema with db_execute; " +
		"db_apply runs any such SQL, or a whole script. " +
		"dry_run previews a write, and db_undo takes it back by its undo_id. " +
		"A write that destroys data or cannot be undone needs the user's approval."
)

func main() {
	// A call spends its time waiting for the database.
	// On one processor its goroutines hand over without waking a thread.
	runtime.GOMAXPROCS(1)
	program := cli.Program{Name: name, Summary: summary, Open: open}
	program.Commands = append(program.Commands, applyCommand(program), forgetCommand())
	cli.Main(program)
}

func open() (*cli.App, error) {
	settings, err := config.Load()
	if err != nil {
		return nil, err
	}
	connections, err := service.Open(settings)
	if err != nil {
		return nil, err
	}
	return &cli.App{
		Server: &toolkit.Server{
			Name:         name,
			Instructions: instructions(settings.ReadOnly, connections.Names()),
			Envelope:     toolkit.StatusEnvelope,
			Tools:        tools.All(connections, settings.ReadOnly),
			Log:          connections.Default.Log(),
		},
		Settings: settings,
		Checks:   checks(connections),
		Close:    connections.Close,
	}, nil
}

// instructions say first what the server is for, as some clients show no more than that.
func instructions(readOnly bool, connections []string) string {
	text := summary + " Writes can be previewed and undone." + readingGuide + writingGuide
	if readOnly {
		text = summary + " It is read-only." + readingGuide
	}
	if len(connections) > 0 {
		text += " Calls go to the default connection unless connection names another: " +
			strings.Join(connections, ", ") + ". An undo_id belongs to its connection."
	}
	return text
}
