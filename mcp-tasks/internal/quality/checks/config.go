// Package checks reads a project's configuration, keeps the version of it that a person accepted, and runs its checks.
package checks

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/quality/yamlfile"
)

// File is the configuration's path from the project's root. OtherFile counts too, since that spelling would
// otherwise leave a project unchecked without a word.
const (
	File      = ".mcp-tasks/config.yaml"
	OtherFile = ".mcp-tasks/config.yml"
)

const (
	maxFileBytes = 64 << 10
	maxEntries   = 50 // checks, agents or setup commands
	maxNameBytes = 100
)

// Config is a project's configuration.
type Config struct {
	// Checks run in the order of the file.
	Checks []Check
	// Review has a person accept every agent's work.
	Review bool
	// Agents holds the agents that the work command can run.
	Agents map[string]Agent
	// Setup holds the shell commands that prepare a new work tree.
	Setup []string
}

// Check is a shell command that must exit with 0.
type Check struct{ Name, Command string }

// Agent is a program with its arguments, and the way that the file wrote them.
type Agent struct {
	Arguments []string
	Written   string
}

// Parse reads a configuration. Its error names the line.
func Parse(text string) (Config, error) {
	documents, fault := yamlfile.Parse(text, "commands")
	switch {
	case fault != nil:
		return Config{}, fault
	case len(documents) == 0:
		return Config{}, nil
	case len(documents) > 1:
		return Config{}, &yamlfile.Fault{Message: "there is more than one YAML document; remove the lines with ---"}
	}
	top := documents[0].Top("")
	config := Config{Agents: map[string]Agent{}}
	for name, node := range entries(top, "checks") {
		config.Checks = append(config.Checks,
			Check{name, visibleText(top, node, fmt.Sprintf("the command of %q", name))})
	}
	config.Review = top.Bool("review")
	for name, node := range entries(top, "agents") {
		config.Agents[name] = agentCommand(top, node, name)
	}
	for _, node := range yamlfile.Items(top.Take("setup")) {
		config.Setup = append(config.Setup, visibleText(top, node, "a setup command"))
	}
	top.RefuseUnread()
	if top.Fault != nil {
		return Config{}, top.Fault
	}
	return config, nil
}

// entries gives the names and values under a key, in the order of the file.
func entries(top *yamlfile.Mapping, key string) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		node := top.Take(key)
		switch {
		case node == nil:
			return
		case node.Kind != yaml.MappingNode:
			top.Fail(node.Line, "%s must be indented lines of the form `name: command`, without dashes", key)
			return
		case len(node.Content) > 2*maxEntries:
			top.Fail(node.Line, "%s has %d entries; the limit is %d", key, len(node.Content)/2, maxEntries)
			return
		}
		seen := map[string]bool{}
		for pair := range slices.Chunk(node.Content, 2) {
			name, line := visibleText(top, pair[0], "a name under "+key), pair[0].Line
			switch {
			case seen[name]:
				top.Fail(line, "%q appears twice under %s", name, key)
			case len(name) > maxNameBytes || strings.ContainsAny(name, "\t\n"):
				top.Fail(line, "a name under %s must be one line of at most %d bytes", key, maxNameBytes)
			case name == "review" && pair[1].ShortTag() == "!!bool":
				top.Fail(line, "review belongs beside `%s:`, not under it; remove its indentation", key)
			}
			if seen[name] = true; !yield(name, yamlfile.Resolve(pair[1])) {
				return
			}
		}
	}
}

// agentCommand takes a list of arguments as it is, and a text as a shell command.
func agentCommand(top *yamlfile.Mapping, node *yaml.Node, name string) Agent {
	what := fmt.Sprintf("the command of the agent %q", name)
	if node.Kind != yaml.SequenceNode || len(node.Content) == 0 {
		script := visibleText(top, node, what)
		shell := process.Shell(script)
		return Agent{append([]string{shell.Program}, shell.Args...), script}
	}
	var arguments []string
	for i, item := range node.Content {
		if i > 0 && item.Kind == yaml.ScalarNode && item.Value == "" {
			arguments = append(arguments, "")
		} else {
			arguments = append(arguments, visibleText(top, item, "each item of "+what))
		}
	}
	return Agent{arguments, fmt.Sprintf("%q", arguments)}
}

// visibleText reads a text that a person is asked to accept, so it may hold nothing that they could not see.
func visibleText(top *yamlfile.Mapping, node *yaml.Node, what string) string {
	if node = yamlfile.Resolve(node); !top.CheckText(node, what) {
		return ""
	}
	if strings.TrimSpace(node.Value) == "" || node.ShortTag() == "!!null" {
		top.Fail(node.Line, "%s is empty", what)
	}
	for _, r := range node.Value {
		if !isVisible(r) {
			top.Fail(node.Line, "%s holds the invisible character %U; remove it", what, r)
		}
	}
	return strings.TrimSpace(node.Value)
}

// isVisible allows for the joiners that emoji and some scripts need, which can hide nothing.
func isVisible(r rune) bool { return unicode.IsPrint(r) || strings.ContainsRune("\n\t\u200c\u200d", r) }

// String shows a person everything that the configuration would run.
func (c Config) String() string {
	var lines []string
	add := func(label, command string) {
		lines = append(lines, "  "+label+": "+strings.ReplaceAll(command, "\n", "\n      "))
	}
	for _, check := range c.Checks {
		add("check "+check.Name, check.Command)
	}
	for _, command := range c.Setup {
		add("setup", command)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		add("agent "+name, c.Agents[name].Written)
	}
	add("review", fmt.Sprint(c.Review))
	return strings.Join(lines, "\n")
}
