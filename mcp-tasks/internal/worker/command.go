package worker

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/shared/contracts"
)

// agentCommand is how an agent is started.
type agentCommand struct {
	name string
	kind contracts.ExecutorType
	// arguments gives the program and its arguments for one run.
	arguments   func(mcpServer) []string
	reportsCost bool
}

// mcpServer is how an agent starts the mcp-tasks through which it reaches the task list.
type mcpServer struct {
	Command string            `json:"command"`
	Env     map[string]string `json:"env"`
}

const serverName = "mcp-tasks"

// agentTools are those that a built-in agent may call. The worker alone moves its task.
var agentTools = []string{
	"tasks_comment", "tasks_create", "tasks_get", "tasks_list", "read_doc_contents", "list_documents",
}

// findAgent gives the agent of that name in the configuration, or else the built-in one.
func findAgent(name, model string, config checks.Config) (agentCommand, error) {
	var chosenModel []string
	if model != "" {
		chosenModel = []string{"--model", model}
	}
	switch configured := config.Agents[name].Arguments; {
	case configured != nil && model != "":
		return agentCommand{}, contracts.Errorf(contracts.Invalid,
			"--model is for ollama and the built-in agents; name the model in the command of %q in %s", name,
			checks.File)
	case configured != nil:
		printsClaudeJSON := regexp.MustCompile(`--output-format[ =]+["']?(stream-)?json`)
		return agentCommand{
			name: name, kind: contracts.ExecutorAgent, arguments: func(mcpServer) []string { return configured },
			reportsCost: printsClaudeJSON.MatchString(strings.Join(configured, " ")),
		}, nil
	case name == "claude":
		return agentCommand{name, contracts.ExecutorClaude, func(server mcpServer) []string {
			return append(claudeArguments(server, config.Checks), chosenModel...)
		}, true}, nil
	case name == "codex":
		return agentCommand{name, contracts.ExecutorAgent, func(server mcpServer) []string {
			return append(codexArguments(server), chosenModel...)
		}, false}, nil
	}
	known := append([]string{"claude", "codex"}, slices.Sorted(maps.Keys(config.Agents))...)
	return agentCommand{}, contracts.Errorf(contracts.Invalid,
		"there is no agent %.100q: use one of %s, or add it under `agents:` in %s and run `mcp-tasks trust`",
		name, strings.Join(known, ", "), checks.File)
}

// claudeArguments let Claude Code edit the work tree, run the project's checks, and do what the user's own
// settings allow. Whatever else would need a person's permission is denied.
func claudeArguments(server mcpServer, projectChecks []checks.Check) []string {
	arguments := []string{
		"claude", "--print", "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits",
		"--mcp-config", quoted(map[string]map[string]mcpServer{"mcpServers": {serverName: server}}), "--allowedTools",
	}
	for _, tool := range agentTools {
		arguments = append(arguments, "mcp__"+serverName+"__"+tool)
	}
	// Other characters mean something in a permission rule.
	plain := regexp.MustCompile(`^[\w ./=@+-]+$`)
	for _, check := range projectChecks {
		if plain.MatchString(check.Command) {
			arguments = append(arguments, "Bash("+check.Command+")")
		}
	}
	return arguments
}

// codexArguments put Codex in its own sandbox, which lets it write to the work tree and keeps it off the network.
func codexArguments(server mcpServer) []string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		variables = append(variables, name+"="+quoted(server.Env[name]))
	}
	return []string{
		"codex", "exec", "--json", "--sandbox", "workspace-write", "--config", fmt.Sprintf(
			`mcp_servers.%s={command=%s,args=[],env={%s},enabled=true,enabled_tools=%s,%s}`, serverName,
			quoted(server.Command), strings.Join(variables, ","), quoted(agentTools),
			`default_tools_approval_mode="approve"`),
	}
}

// quoted writes JSON, whose strings and lists are TOML's too.
func quoted(value any) string {
	text, _ := json.Marshal(value) // It is given only text.
	return string(text)
}

// checkInstalled spots a missing program before any task is claimed. One with a path is looked for in the work tree.
func (c agentCommand) checkInstalled() error {
	program := c.arguments(mcpServer{})[0]
	if filepath.Base(program) != program {
		return nil
	}
	if _, err := exec.LookPath(program); err != nil {
		return contracts.Errorf(contracts.Unavailable,
			"the agent %q needs the program %s, which is not on PATH; install it. No task was started", c.name, program)
	}
	return nil
}

// pathWith gives a PATH on which "mcp-tasks" is this program, changing it only if that is not so already.
func pathWith(self, path string) string {
	found, _ := exec.LookPath(serverName)
	ours, _ := os.Stat(self)
	if theirs, err := os.Stat(found); err == nil && os.SameFile(ours, theirs) {
		return path
	}
	return filepath.Dir(self) + string(os.PathListSeparator) + path
}
