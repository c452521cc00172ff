package scaffold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/settings"
)

const serverName = "mcp-tasks"

// client says where in a project an agent client keeps its servers and its hooks.
type client struct {
	// serversKey is "" for a TOML file, and hooksFile "" if the client has no hook whose text reaches the model.
	serversFile, serversKey, hooksFile string
	// root is the client's own variable for the project's folder, if it starts servers elsewhere.
	root string
}

var clients = map[string]client{
	"claude": {serversFile: ".mcp.json", serversKey: "mcpServers", hooksFile: ".claude/settings.json"},
	"codex":  {serversFile: ".codex/config.toml", hooksFile: ".codex/hooks.json"},
	"cursor": {serversFile: ".cursor/mcp.json", serversKey: "mcpServers", root: "${workspaceFolder}"},
	"gemini": {serversFile: ".gemini/settings.json", serversKey: "mcpServers"},
	"vscode": {serversFile: ".vscode/mcp.json", serversKey: "servers", root: "${workspaceFolder}"},
}

// Clients names the clients that can be set up.
func Clients() []string { return slices.Sorted(maps.Keys(clients)) }

// entry is how a client starts the server.
type entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// ownEntry starts this binary on the store that the present settings choose. It holds no password.
func ownEntry(s config.Settings) entry {
	own := entry{Command: serverName, Env: map[string]string{"MCP_TASKS_STORE": string(s.Store)}}
	// The bare name also works for teammates, but only if the binary is installed.
	if _, err := exec.LookPath(serverName); err != nil {
		if binary, err := os.Executable(); err == nil {
			own.Command = binary
		}
	}
	for _, variable := range settings.Describe(s) {
		choosesStore := variable.Name == "MCP_TASKS_PROJECT" || variable.Name == "MCP_TASKS_DATA_DIR" ||
			s.Store == config.MariaDB && strings.HasPrefix(variable.Name, "DB_")
		if variable.IsSet && choosesStore && !isSecret(variable.Name) {
			own.Env[variable.Name] = variable.Value
		}
	}
	return own
}

func isSecret(variable string) bool {
	return strings.HasSuffix(variable, "PASSWORD") || strings.HasSuffix(variable, "_URL")
}

func (p *Plan) addClient(c client, own entry) error {
	if c.root != "" {
		own.Env["MCP_TASKS_ROOT"] = c.root
	}
	inForce := own
	err := p.edit(c.serversFile, "the server's entry", func(text string) (_ string, err error) {
		if c.serversKey == "" {
			return withTOMLEntry(text, own)
		}
		text, inForce, err = withEntry(text, c.serversKey, own)
		return text, err
	})
	if err != nil || c.hooksFile == "" {
		return err
	}
	if own.Env["MCP_TASKS_STORE"] == string(config.MariaDB) && os.Getenv("DB_PASSWORD") != "" {
		p.Notes = append(p.Notes, "The database's password is written to no file. Set DB_PASSWORD where the client "+
			"starts, or add DB_PASSWORD_FILE to the entry and the hook.")
	}
	return p.edit(c.hooksFile, "the start-up hook, mcp-tasks prime", func(text string) (string, error) {
		return withHook(text, p.primeCommand(inForce))
	})
}

func (p *Plan) edit(path, about string, change func(text string) (string, error)) error {
	before, err := p.read(path)
	after := before
	if err == nil {
		after, err = change(before)
	}
	if err != nil {
		return contracts.Errorf(contracts.Invalid,
			"cannot add to %s: %w. Nothing was written; correct the file and run init again", path, err)
	}
	p.Files = append(p.Files, File{path, about, after != before, after})
	return nil
}

// withEntry also gives the entry that is in force: an earlier one that starts mcp-tasks, or else the new one.
func withEntry(text, key string, own entry) (string, entry, error) {
	document, err := parseJSON(text)
	if err != nil {
		return "", own, err
	}
	var servers map[string]json.RawMessage
	document.decode(&servers, key)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		var present entry
		_ = json.Unmarshal(servers[name], &present) // What has another shape is not ours to judge.
		if name == serverName || strings.TrimSuffix(filepath.Base(present.Command), ".exe") == serverName {
			present.Command = cmp.Or(present.Command, own.Command)
			return text, present, nil
		}
	}
	err = document.add(own, key, serverName)
	return document.String(), own, err
}

var (
	tomlEntry     = regexp.MustCompile(`(?m)^\s*(\[\s*)?(mcp_servers\s*\.\s*)?["']?mcp-tasks["']?\s*[\].=]`)
	inlineServers = regexp.MustCompile(`(?m)^\s*mcp_servers\s*=`)
)

// withTOMLEntry appends a table, which leaves the rest of the file as it is.
func withTOMLEntry(text string, own entry) (string, error) {
	if tomlEntry.MatchString(text) {
		return text, nil
	}
	if inlineServers.MatchString(text) {
		return "", errors.New("mcp_servers is an inline table; write each server as [mcp_servers.NAME]")
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(own.Env)) {
		variables = append(variables, fmt.Sprintf("%s = %q", name, own.Env[name]))
	}
	if text != "" {
		text = strings.TrimSuffix(text, "\n") + "\n\n"
	}
	return text + fmt.Sprintf("[mcp_servers.%s]\ncommand = %q\nenv = { %s }\n",
		serverName, own.Command, strings.Join(variables, ", ")), nil
}

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

var runsPrime = regexp.MustCompile(`mcp-tasks.* prime\b`)

func withHook(text, command string) (string, error) {
	document, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	primes := func(h hook) bool { return h.Command == command || runsPrime.MatchString(h.Command) }
	var groups []hookGroup
	document.decode(&groups, "hooks", "SessionStart")
	for _, group := range groups {
		if slices.ContainsFunc(group.Hooks, primes) {
			return text, nil
		}
	}
	err = document.add(hookGroup{[]hook{{"command", command}}}, "hooks", "SessionStart", endOfList)
	return document.String(), err
}

// primeCommand repeats the entry's settings, since a hook does not get them and must read the same task list.
func (p *Plan) primeCommand(server entry) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		switch value := server.Env[name]; {
		case !strings.HasPrefix(name, "MCP_TASKS_") && !strings.HasPrefix(name, "DB_"):
		case isSecret(name) || strings.Contains(value, "${"):
			p.Notes = append(p.Notes, fmt.Sprintf("The hook does not repeat the entry's %s, so it must be set "+
				"where the client starts.", name))
		default:
			words = append(words, name+"="+shellWord(value))
		}
	}
	for _, word := range slices.Concat([]string{server.Command}, server.Args, []string{"prime"}) {
		words = append(words, shellWord(word))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./:@,+-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
