package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcp-servers/shared/settings"
)

// DefaultConnection is the name of the connection that the DB_* variables describe.
const DefaultConnection = "default"

// Connection is an entry of the policy file's connections, without its policy keys.
// Two that are equal reach the same server in the same way.
type Connection struct {
	Name         string
	URL          string
	EnvFile      string
	PasswordFile string
	SSH          string // a destination as ssh takes it
	ReadOnly     bool

	envFileSaved time.Time
}

// Connections lists the named connections, in the order of the policy file.
func (s *Source) Connections() ([]Connection, error) {
	file, err := s.load()
	if err != nil {
		return nil, err
	}
	connections := make([]Connection, len(file.connections))
	for i, c := range file.connections {
		connections[i] = c.Connection
	}
	return connections, nil
}

// Locate makes a connection's paths absolute, and notes when its env file was saved.
func (s *Source) Locate(c Connection) Connection {
	folder := filepath.Dir(s.path)
	c.EnvFile, c.PasswordFile = resolve(folder, c.EnvFile), resolve(folder, c.PasswordFile)
	if c.EnvFile != "" {
		if file, err := os.Stat(c.EnvFile); err == nil {
			c.envFileSaved = file.ModTime()
		}
	}
	return c
}

// For returns the settings of a located connection. Of the server's own, it takes only the policy file,
// how long changes stay undoable, and being read-only: no address, account or password.
func (s Settings) For(c Connection) (Settings, error) {
	variables, err := c.variables(filepath.Dir(cmp.Or(s.PolicyFile, DefaultPolicyFile)))
	if err != nil {
		return Settings{}, err
	}
	if variables["DB_USER"] == "" {
		return Settings{}, errors.New("it names no user; write its url as mysql://user@host/database, " +
			"or set DB_USER, DB_USERNAME or DATABASE_URL in its env_file")
	}
	variables["MCP_DB_CONFIG"] = s.PolicyFile
	variables.Add(settings.Variables{"MCP_DB_UNDO_DAYS": fmt.Sprint(s.UndoDays)})
	named, err := load(variables, c.Name)
	named.SSH = c.SSH
	named.ReadOnly = named.ReadOnly || s.ReadOnly || c.ReadOnly
	return named, err
}

func (c Connection) variables(folder string) (variables settings.Variables, err error) {
	if c.EnvFile != "" {
		folder = filepath.Dir(c.EnvFile)
		variables, err = settings.ReadEnvFile(c.EnvFile)
	} else {
		variables = settings.Variables{"url": c.URL}
		err = variables.ExpandURL("url")
	}
	if err != nil {
		return nil, err
	}
	if c.PasswordFile != "" {
		variables["DB_PASSWORD"], variables["DB_PASSWORD_FILE"] = "", c.PasswordFile
	}
	for _, name := range []string{"DB_TLS_CA", "DB_PASSWORD_FILE"} {
		variables[name] = resolve(folder, variables[name])
	}
	return variables, nil
}

// resolve makes a path absolute that starts at the home folder, with ~/, or at folder.
func resolve(folder, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		if home, err := os.UserHomeDir(); err == nil {
			folder, path = home, rest
		}
	}
	if absolute, err := filepath.Abs(filepath.Join(folder, path)); err == nil {
		return absolute
	}
	return path
}
