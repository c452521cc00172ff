package worker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"mcp-servers/mcp-tasks/internal/config"
)

// The variables that a worker sets for its agent. The first names a socket that gives the worker's own settings. Those
// hold a password, so they go into no file, nor into the environment, where the project's tests would take DB_* for
// their own.
const (
	workerVariable = "MCP_TASKS_WORKER"
	taskVariable   = "MCP_TASKS_TASK_ID"
	rootVariable   = "MCP_TASKS_ROOT"
)

// settingsSocket tells the agents' own mcp-tasks how to reach the worker's tasks.
type settingsSocket struct{ net.Listener }

func serveSettings(settings config.Settings, agent string) (settingsSocket, error) {
	variables := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "DB_") || strings.HasPrefix(name, "LOG_DB_") || strings.HasPrefix(name, "MCP_") {
			variables[name] = value
		}
	}
	variables["MCP_TASKS_STORE"], variables["MCP_TASKS_DATA_DIR"] = string(settings.Store), settings.DataDir
	if settings.Agent == config.UnnamedAgent {
		variables["MCP_TASKS_AGENT"] = agent
	}
	// Only the user can enter the folder. A socket's path is limited to about 100 bytes, which TMPDIR may exceed.
	const longestParent = 70
	parent := os.TempDir()
	if len(parent) > longestParent {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "mcp-tasks-")
	if err != nil {
		return settingsSocket{}, err
	}
	listener, err := net.Listen("unix", filepath.Join(folder, "worker"))
	if err != nil {
		return settingsSocket{}, cmp.Or(err, os.Remove(folder))
	}
	go func() {
		defer func() { _ = listener.Close() }() // After a fault, a reader must not wait for an answer.
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = json.NewEncoder(connection).Encode(variables) // The reader reports a failure.
			_ = connection.Close()
		}
	}()
	return settingsSocket{listener}, nil
}

func (s settingsSocket) path() string { return s.Addr().String() }

func (s settingsSocket) remove() { _, _ = s.Close(), os.Remove(filepath.Dir(s.path())) }

// InheritSettings reports whether a worker's agent started this process. If so, it takes over the worker's settings
// where it has none of its own.
func InheritSettings() (isAgent bool, _ error) {
	path := os.Getenv(workerVariable)
	if path == "" {
		return false, nil
	}
	var variables map[string]string
	connection, err := net.Dial("unix", path) //nolint:gosec // the worker's own socket
	if err == nil {
		err = cmp.Or(json.NewDecoder(connection).Decode(&variables), connection.Close())
	}
	if err != nil {
		return true, fmt.Errorf("the worker that started this agent can't be reached (%w). It has ended, or a "+
			"sandbox hides its socket; use the tools of the mcp-tasks server, or say it in your answer", err)
	}
	for name, value := range variables {
		if _, isSet := os.LookupEnv(name); !isSet {
			_ = os.Setenv(name, value) // It came from an environment.
		}
	}
	return true, nil
}
