// Package config reads the settings of mcp-tasks, and finds the project's root and the data folder.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/settings"
)

// Settings are the variables of mcp-tasks. After Load, the store and the folders hold the values in force.
type Settings struct {
	dbpool.Settings

	Store        Store         `env:"MCP_TASKS_STORE"`
	StoreTimeout time.Duration `env:"MCP_TASKS_STORE_TIMEOUT" envDefault:"30s"`
	// Root is the folder that checks may read, or "" if the server was started outside any project.
	Root     string        `env:"MCP_TASKS_ROOT"`
	DataDir  string        `env:"MCP_TASKS_DATA_DIR"`
	Project  string        `env:"MCP_TASKS_PROJECT" envDefault:"default"`
	Agent    string        `env:"MCP_TASKS_AGENT" envDefault:"mcp-tasks"`
	Toolsets Toolsets      `env:"MCP_TASKS_TOOLSETS" envDefault:"tasks,planning,documents,quality"`
	Lease    time.Duration `env:"MCP_TASKS_LEASE" envDefault:"2m"`
	Gate     bool          `env:"MCP_TASKS_GATE" envDefault:"false"`
	// FormerDataDir is where the data was kept before the project had a git folder to keep it in, or "".
	FormerDataDir string `env:"-"`
	// ContractsDir is "" if it is not set and there is no root.
	ContractsDir string `env:"CONTRACTS_DIR"`
	OllamaHost   string `env:"OLLAMA_HOST" envDefault:"http://localhost:11434"`
	OllamaModel  string `env:"OLLAMA_MODEL" envDefault:"mistral"`

	ExecuteTimeout time.Duration `env:"MCP_TASKS_EXECUTE_TIMEOUT" envDefault:"15m"`
	CheckTimeout   time.Duration `env:"MCP_TASKS_CHECK_TIMEOUT" envDefault:"5m"`
}

// UnnamedAgent is the default of MCP_TASKS_AGENT.
const UnnamedAgent = "mcp-tasks"

// Store is where the tasks live.
type Store string

// The values of MCP_TASKS_STORE.
const (
	Embedded Store = "embedded"
	MariaDB  Store = "mariadb"
)

// UnmarshalText accepts a store in any letter case, and by its engine's name.
func (s *Store) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.TrimSpace(string(text))) {
	case "embedded", "sqlite":
		*s = Embedded
	case "mariadb", "mysql":
		*s = MariaDB
	default:
		return errors.New("use embedded or mariadb")
	}
	return nil
}

// Toolsets are the groups of tools that the server lists.
type Toolsets struct{ Tasks, Planning, Documents, Quality bool }

// UnmarshalText reads a list separated by commas.
func (t *Toolsets) UnmarshalText(text []byte) error {
	groups := map[string]*bool{
		"tasks": &t.Tasks, "planning": &t.Planning, "documents": &t.Documents, "quality": &t.Quality,
	}
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(string(text), ",", " ")))
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return groups[name] == nil }) {
		return errors.New("use one or more of tasks, planning, documents and quality, with commas between")
	}
	for _, name := range names {
		*groups[name] = true
	}
	return nil
}

// Load reads the environment. It writes nothing.
func Load() (Settings, error) {
	var s Settings
	if err := settings.Parse(&s); err != nil {
		return s, err
	}
	s.Project, s.Agent = strings.TrimSpace(s.Project), strings.TrimSpace(s.Agent)
	if err := errors.Join(
		checkName("MCP_TASKS_PROJECT", s.Project), checkName("MCP_TASKS_AGENT", s.Agent),
		settings.CheckExpanded("CLAUDE_PROJECT_DIR", os.Getenv("CLAUDE_PROJECT_DIR")),
		settings.CheckExpanded("XDG_DATA_HOME", os.Getenv("XDG_DATA_HOME")),
		checkDuration("MCP_TASKS_LEASE", s.Lease), checkDuration("MCP_TASKS_STORE_TIMEOUT", s.StoreTimeout),
		checkDuration("MCP_TASKS_EXECUTE_TIMEOUT", s.ExecuteTimeout),
		checkDuration("MCP_TASKS_CHECK_TIMEOUT", s.CheckTimeout),
	); err != nil {
		return s, err
	}
	s.Store = cmp.Or(s.Store, defaultStore())

	var err error
	if s.Root, err = findRoot(s.Root); err != nil {
		return s, err
	}
	if err = s.findDataDir(); err != nil {
		return s, err
	}
	if s.ContractsDir != "" || s.Root != "" {
		s.ContractsDir, err = resolve(cmp.Or(s.ContractsDir, "contracts"), s.Root)
	}
	return s, err
}

func defaultStore() Store {
	for _, variable := range settings.Describe(dbpool.Settings{}) {
		if variable.IsSet && strings.HasPrefix(variable.Name, "DB_") {
			return MariaDB
		}
	}
	return Embedded
}

func checkName(variable, name string) error {
	const longest = 100
	if name == "" || utf8.RuneCountInString(name) > longest || !utf8.ValidString(name) {
		return fmt.Errorf("%s=%.120q is not valid: use a name of 1 to %d characters", variable, name, longest)
	}
	return nil
}

func checkDuration(variable string, duration time.Duration) error {
	const shortest, longest = 100 * time.Millisecond, 24 * time.Hour
	if duration < shortest || duration > longest {
		return fmt.Errorf("%s=%s is not valid: use a duration from 100ms to 24h, such as 90s or 2m", variable, duration)
	}
	return nil
}

// resolve makes a path absolute. A relative one starts at base, or else at the working
// directory. It expands ~, because a client's configuration passes through no shell.
func resolve(path, base string) (string, error) {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Abs(path)
}
