package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

func (p Program) callCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "call TOOL [key=value ...]",
		Short: "Run one tool and print its JSON reply",
		Long: `Run one tool and print its JSON reply. Write a list or an object as JSON.

Exit codes: 0 success, 1 failed or a check did not pass, 2 bad arguments or settings,
3 refused by a rule, 4 not found, 5 a database or service is unreachable.`,
		Args: cobra.MinimumNArgs(1),
		RunE: p.WithApp(func(ctx context.Context, app *App, args []string) error {
			return p.Call(ctx, app, args[0], args[1:])
		}),
	}
}

// Call runs a tool on key=value pairs, and prints its reply.
func (p Program) Call(ctx context.Context, app *App, name string, pairs []string) error {
	tool, err := p.findTool(app, name)
	if err != nil {
		return err
	}
	arguments, err := encodePairs(pairs)
	if err != nil {
		return usage(err)
	}
	result := app.Server.Call(ctx, tool, arguments)
	fmt.Printf("%s\n", result.Text)
	if result.Negative {
		return errors.New(tool.Name + " did not pass")
	}
	return result.Err
}

func (p Program) findTool(app *App, name string) (toolkit.Tool, error) {
	tool, known := app.Server.Tool(name)
	if !known {
		return tool, usage(fmt.Errorf("there is no tool %q; `%s tools` lists them", name, p.Name))
	}
	return tool, nil
}

// encodePairs passes every value as text; the toolkit's repair gives it the parameter's type.
func encodePairs(pairs []string) ([]byte, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		switch _, repeated := values[key]; {
		case !ok:
			return nil, fmt.Errorf("%q is not key=value; quote a value that holds spaces", pair)
		case repeated:
			return nil, fmt.Errorf("%s is given twice; write a list as JSON, such as %[1]s='[1, 2]'", key)
		case !utf8.ValidString(pair):
			return nil, fmt.Errorf("the value of %q is not UTF-8; convert it first", key)
		}
		values[key] = value
	}
	return reply.Marshal(values)
}
