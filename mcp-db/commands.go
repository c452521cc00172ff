package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/cli"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/textfile"
)

func applyCommand(program cli.Program) *cobra.Command {
	command := &cobra.Command{
		Use:   "apply FILE [key=value ...]",
		Short: "Run a file of SQL, all or nothing, with one undo",
		Long: "Run a file of SQL as db_apply does, and print its JSON reply. Further arguments are the tool's, " +
			"as for call.\n" +
			"Take it back with: mcp-db call db_undo undo_id=N",
		Args: cobra.MinimumNArgs(1),
	}
	flags := command.Flags()
	flags.Bool("dry-run", false, "report what would happen, and change nothing")
	flags.Bool("confirm", false, "go ahead although data is destroyed, or the script cannot be undone")
	flags.Int("max-rows", 100, "the most rows that one statement may change")
	flags.String("database", "", "the database to use instead of DB_NAME")
	flags.String("connection", "", "a connection that the policy file names")
	command.RunE = program.WithApp(func(ctx context.Context, app *cli.App, args []string) error {
		script, err := textfile.Read(args[0], validators.MaxScriptBytes)
		if err != nil {
			return contracts.Errorf(contracts.Invalid, "%w; name a file of SQL", err)
		}
		sql := string(script)
		if !utf8.ValidString(sql) {
			sql = validators.WithHexStrings(sql)
		}
		if !utf8.ValidString(sql) {
			return contracts.Errorf(contracts.Invalid,
				"%s is not UTF-8; convert it first, as with iconv, or dump binary columns with --hex-blob", args[0])
		}
		sql = cmp.Or(strings.TrimRight(sql, " \t\r\n"), "-- the file is empty")
		pairs := append([]string{"sql=" + sql}, args[1:]...)
		for flag, key := range map[string]string{
			"dry-run": "dry_run", "confirm": "confirm", "max-rows": "max_rows", "database": "database",
			"connection": "connection",
		} {
			if flags.Changed(flag) {
				pairs = append(pairs, key+"="+flags.Lookup(flag).Value.String())
			}
		}
		return program.Call(ctx, app, "db_apply", pairs)
	})
	return command
}

func forgetCommand() *cobra.Command {
	var connection string
	command := &cobra.Command{
		Use:   "forget UNDO_ID",
		Short: "Erase the record of a change for good, with the old rows that it keeps",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil || id < 1 {
				return contracts.Errorf(contracts.Invalid, "%.40q is not an undo_id; `%s call db_undo` lists them",
					args[0], name)
			}
			settings, err := config.Load()
			if err != nil {
				return contracts.Errorf(contracts.Invalid, "%w", err)
			}
			connections, err := service.Open(settings)
			if err != nil {
				return contracts.Errorf(contracts.Invalid, "%w", err)
			}
			defer func() { _ = connections.Close() }()
			s, err := connections.Service(connection)
			if err != nil {
				return err
			}
			what, err := s.Forget(command.Context(), id)
			if err == nil {
				fmt.Printf("Forgot change %d, %s. It can no longer be undone.\n", id, what)
			}
			return err
		},
	}
	command.Flags().StringVar(&connection, "connection", "", "a connection that the policy file names")
	return command
}
