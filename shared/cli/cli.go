// Package cli is the command line that both binaries share: serving, call, tools and doctor.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/settings"
	"mcp-servers/shared/toolkit"
)

// Version is set by the linker in builds from the Makefile.
var Version = "dev"

// Program describes a binary.
type Program struct {
	Name    string
	Summary string
	// Open reads the settings and wires the server. It connects to nothing.
	Open func() (*App, error)
	// Commands are the binary's own. They run after the env file is loaded, under a context that names the caller,
	// and that Ctrl-C, SIGTERM and SIGHUP end.
	Commands []*cobra.Command
	// Caller says who runs a command. Without it, that is the person who is logged in.
	Caller func() caller.Caller
}

// LoggedInPerson is the caller of a command that a person typed.
func LoggedInPerson() caller.Caller {
	return caller.Caller{Kind: caller.Person, Name: cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "user")}
}

// App is a wired server.
type App struct {
	Server   *toolkit.Server
	Settings any     // the struct that settings.Parse filled, for doctor
	Checks   []Check // what doctor looks at, besides mcp_log
	// Close releases what Open made. The log is flushed before it runs.
	Close func() error
}

// Main runs the program and exits.
func Main(program Program) {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	// A client that closes our stdout must not kill us before the log is flushed and claims are released.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if program.Caller == nil {
		program.Caller = LoggedInPerson
	}
	err := program.command().ExecuteContext(caller.With(ctx, program.Caller()))
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", program.Name, err)
	}
	os.Exit(exitCode(err))
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	switch contracts.CodeOf(err) {
	case contracts.Invalid:
		return 2
	case contracts.Denied, contracts.Conflict:
		return 3
	case contracts.NotFound:
		return 4
	case contracts.Unavailable:
		return 5
	default:
		return 1
	}
}

func (p Program) command() *cobra.Command {
	var envFile string
	root := &cobra.Command{
		Use: p.Name,
		Long: p.Summary + "\n\nWithout a command, it serves MCP on stdin and stdout. " +
			"Settings come from environment variables; `doctor` lists them.",
		Version:           Version,
		Args:              cobra.NoArgs,
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(*cobra.Command, []string) error { return usage(settings.LoadEnvFile(envFile)) },
		RunE: p.WithApp(func(ctx context.Context, app *App, _ []string) error {
			return app.Server.Serve(ctx, pollableStdin(), os.Stdout)
		}),
	}
	root.PersistentFlags().StringVar(&envFile, "env-file", "",
		"read settings from this `file` (default: .env beside the binary)")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usage(err) })
	root.AddCommand(append(p.Commands, p.callCommand(), p.toolsCommand(), p.doctorCommand())...)
	for _, command := range append(root.Commands(), root) {
		if check := command.Args; check != nil {
			command.Args = func(c *cobra.Command, args []string) error {
				if err := check(c, args); err != nil {
					return contracts.Errorf(contracts.Invalid, "%w; the usage is `%s`, and --help says more", err,
						c.UseLine())
				}
				return nil
			}
		}
	}
	return root
}

// usage marks an error in flags, arguments or settings.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return contracts.Errorf(contracts.Invalid, "%w", err)
}

type replySettings struct {
	MaxBytes int `env:"MCP_MAX_REPLY_BYTES" envDefault:"40000"`
}

const minReplyBytes, maxReplyBytes = 2_000, 10_000_000

type appCommand func(ctx context.Context, app *App, args []string) error

// WithApp gives a command the wired server, and flushes and closes it afterwards.
func (p Program) WithApp(run appCommand) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		var replies replySettings
		if err := settings.Parse(&replies); err != nil {
			return usage(err)
		}
		if replies.MaxBytes < minReplyBytes || replies.MaxBytes > maxReplyBytes {
			return usage(fmt.Errorf("MCP_MAX_REPLY_BYTES=%d is not valid: use %d to %d",
				replies.MaxBytes, minReplyBytes, maxReplyBytes))
		}
		app, err := p.Open()
		if err != nil {
			return usage(err)
		}
		app.Server.Version = Version
		err = run(reply.WithBudget(command.Context(), replies.MaxBytes), app, args)
		app.Server.Log.Flush()
		return errors.Join(err, app.Close())
	}
}
