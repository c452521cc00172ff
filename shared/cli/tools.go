package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/shared/toolkit"
)

func (p Program) toolsCommand() *cobra.Command {
	var markdown bool
	command := &cobra.Command{
		Use:   "tools [TOOL]",
		Short: "List the tools, or show one with its parameters",
		Args:  cobra.MaximumNArgs(1),
		RunE: p.WithApp(func(_ context.Context, app *App, args []string) error {
			if len(args) == 1 {
				tool, err := p.findTool(app, args[0])
				if err == nil {
					fmt.Print(reference(tool))
				}
				return err
			}
			for _, tool := range app.Server.Tools {
				if markdown {
					fmt.Println(reference(tool))
				} else {
					firstSentence, _, _ := strings.Cut(tool.Description, ". ")
					fmt.Printf("%-23s %s\n", tool.Name, strings.TrimSuffix(firstSentence, "."))
				}
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&markdown, "markdown", false, "print the full reference of every tool")
	return command
}

var effectWords = map[toolkit.Effect]string{
	toolkit.ReadOnly:    "Reads only.",
	toolkit.Additive:    "Adds data.",
	toolkit.Destructive: "May change or remove data.",
}

func reference(tool toolkit.Tool) string {
	page := fmt.Sprintf("### %s\n\n%s *%s*\n", tool.Name, tool.Description, effectWords[tool.Effect])
	if rows := parameterRows(tool.Schema(), ""); rows != "" {
		page += "\n| Parameter | Type | Meaning |\n|---|---|---|\n" + rows
	}
	return page
}

func parameterRows(object toolkit.Schema, prefix string) string {
	var rows strings.Builder
	for _, property := range object.Properties {
		name := "`" + prefix + property.Name + "`"
		if slices.Contains(object.Required, property.Name) {
			name += " (required)"
		}
		fmt.Fprintf(&rows, "| %s | %s | %s |\n", name, typeWords(property.Schema),
			strings.ReplaceAll(property.Description, "|", `\|`))
		if property.Items != nil {
			rows.WriteString(parameterRows(*property.Items, prefix+property.Name+"[]."))
		}
	}
	return rows.String()
}

func typeWords(schema toolkit.Schema) string {
	switch {
	case schema.Enum != nil:
		return "`" + strings.Join(schema.Enum, "`, `") + "`"
	case schema.Items != nil:
		return "list of " + typeWords(*schema.Items)
	case schema.AnyOf != nil:
		return "scalar"
	}
	return schema.Type
}
