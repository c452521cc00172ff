// Package config holds what the operator decides: the environment's settings,
// and the policy that says which databases and tables the tools may reach.
package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/settings"
)

const maxUndoDays = 3650

// Settings are the environment variables of mcp-db.
type Settings struct {
	dbpool.Settings

	// PolicyFile is empty for the default file, which may be absent.
	PolicyFile string `env:"MCP_DB_CONFIG"`
	// Databases are allowed unless the policy file has its own list.
	Databases []string `env:"MCP_DB_DATABASES"`
	ReadOnly  bool     `env:"MCP_DB_READ_ONLY" envDefault:"false"`
	UndoDays  int      `env:"MCP_DB_UNDO_DAYS" envDefault:"7"`
	// UndoDatabase is empty to leave the journal's place to dbpool.Home.
	UndoDatabase string `env:"MCP_DB_UNDO_DATABASE"`
	// SSH is the host through which a named connection goes, if any.
	SSH string `env:"-"`

	// passedOver is the default of DB_NAME, if an allowed database has taken its place.
	passedOver string
}

// UndoHome says where the undo journal lives.
func (s Settings) UndoHome() dbpool.Home {
	return dbpool.Home{Application: s.Name, Chosen: s.UndoDatabase, Former: s.passedOver}
}

// LogPlacement says where a missing mcp_log is created.
func (s Settings) LogPlacement() mcplog.Placement {
	if s.ReadOnly {
		return mcplog.Nowhere
	}
	return mcplog.Apart
}

// Load reads the settings from the environment, and fills in Databases and the default database.
func Load() (Settings, error) { return load(settings.Environment(), "") }

func load(variables settings.Variables, connection string) (Settings, error) {
	var s Settings
	if err := variables.Parse(&s); err != nil {
		return s, err
	}
	s.Connection = connection
	if s.UndoDays < 1 || s.UndoDays > maxUndoDays {
		return s, fmt.Errorf("MCP_DB_UNDO_DAYS is %d; it accepts a whole number of days from 1 to %d",
			s.UndoDays, maxUndoDays)
	}
	if len(s.Databases) > 0 {
		for i, name := range s.Databases {
			s.Databases[i] = strings.TrimSpace(name)
		}
		s.Databases = slices.DeleteFunc(s.Databases, func(name string) bool { return name == "" })
		if len(s.Databases) == 0 {
			return s,
				errors.New("MCP_DB_DATABASES names no database; it accepts a comma-separated list, such as shop,blog")
		}
	}
	if variables["DB_NAME"] == "" {
		return s, s.chooseDatabase()
	}
	if len(s.Databases) == 0 {
		s.Databases = []string{s.Name}
	}
	return s, nil
}

// chooseDatabase makes the first allowed database the default one, unless DB_NAME's own default is allowed.
func (s *Settings) chooseDatabase() error {
	if len(s.Databases) == 0 && s.Connection == "" {
		s.Databases = []string{"ki_dev", "ki_content"}
	}
	allowed := s.Databases
	if policy, err := NewSource(*s).Current(); err == nil {
		allowed = policy.Databases()
	}
	switch {
	case len(allowed) == 0 && s.Connection != "":
		return errors.New("it names no database; add one to its url or env_file, or give it allowed_databases")
	case s.Connection != "":
		s.Name = allowed[0]
	case len(allowed) > 0 && !slices.Contains(allowed, s.Name):
		s.Name, s.passedOver = allowed[0], s.Name
	}
	return nil
}
