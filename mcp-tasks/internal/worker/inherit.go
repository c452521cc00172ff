package worker

import (
	"encoding/json"
	"os"
	"strings"

	"mcp-servers/mcp-tasks/internal/config"
)

// The variables that a worker sets for its agent. The first names a file with the worker's own settings. They do not
// go into the environment, where the project's tests would take DB_* for their own.
const (
	workerVariable = "MCP_TASKS_WORKER"
	taskVariable   = "MCP_TASKS_TASK_ID"
	rootVariable   = "MCP_TASKS_ROOT"
)

// writeSettings saves what an agent's mcp-tasks needs in order to reach the same tasks.
func writeSettings(path string, settings config.Settings, agent string) error {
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
	content, err := json.Marshal(variables)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// InheritSettings reports whether a worker's agent started this process. If so, it takes over the worker's settings
// where it has none of its own.
func InheritSettings() bool {
	path := os.Getenv(workerVariable)
	if path == "" {
		return false
	}
	var variables map[string]string
	content, _ := os.ReadFile(path) //nolint:gosec // The worker's own file, which goes when the worker ends.
	_ = json.Unmarshal(content, &variables)
	for name, value := range variables {
		if _, isSet := os.LookupEnv(name); !isSet {
			_ = os.Setenv(name, value) // It came from an environment.
		}
	}
	return true
}
