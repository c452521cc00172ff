package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"mcp-servers/shared/contracts"
)

// The tables that mcp-db keeps for itself. A copy of a dropped table is named UndoTable + "_" + its id.
const (
	LogTable  = "mcp_log"
	UndoTable = "mcp_undo"
)

// Limits bound one call.
type Limits struct {
	MaxRows        int
	MaxQueryLength int // in characters
	QueryTimeout   time.Duration
	DDLTimeout     time.Duration
}

// Server is what the policy and the guard must know of the database server to read names as it does.
type Server struct {
	MySQL   bool
	Version int // as executable comments give it: 101106 for 10.11.6
	// ANSIQuotes is true when the server's own sql_mode makes "text" a name.
	ANSIQuotes bool
	// FoldsCase is true when lower_case_table_names isn't 0.
	FoldsCase bool
}

// Policy says what the tools may reach. It never changes, so one call sees one policy throughout.
type Policy struct {
	Limits   Limits
	Server   Server
	Approval Approval

	databases []string
	allowed   map[string][]string // lower-cased database to patterns
	denied    map[string][]string // likewise
	readOnly  map[string][]string // likewise
	masked    map[string][]string // likewise, with patterns of table.column
	unmasked  map[string][]string // likewise
	blocked   [][]string          // phrases of upper-cased words
}

// NewPolicy returns the policy that holds without a file: every table of the databases, and the default limits.
func NewPolicy(databases ...string) *Policy {
	return &Policy{
		databases: databases,
		Limits: Limits{MaxRows: 1000, MaxQueryLength: 20000, QueryTimeout: 30 * time.Second,
			DDLTimeout: 30 * time.Minute},
	}
}

// On returns the policy as it applies on a server. Without it, names are case-sensitive and the server is MariaDB.
func (p *Policy) On(server Server) *Policy {
	if p.Server == server {
		return p
	}
	adapted := *p
	adapted.Server = server
	return &adapted
}

// Databases lists the allowed databases, as the policy spells them.
func (p *Policy) Databases() []string {
	return slices.DeleteFunc(slices.Clone(p.databases), isSystemDatabase)
}

// BlockedKeywords lists the phrases that reads may not use, each as upper-case words. The caller must not change it.
func (p *Policy) BlockedKeywords() [][]string { return p.blocked }

// SameName reports whether the server takes two database or table names for the same.
func (p *Policy) SameName(a, b string) bool {
	return a == b || p.Server.FoldsCase && strings.Map(unicode.ToLower, a) == strings.Map(unicode.ToLower, b)
}

// AllowsDatabase reports whether the tools may work in a database. The server's own databases never are allowed;
// the guard alone opens some views of information_schema.
func (p *Policy) AllowsDatabase(database string) bool {
	return !isSystemDatabase(database) &&
		slices.ContainsFunc(p.databases, func(allowed string) bool { return p.SameName(allowed, database) })
}

// AllowsEveryTable reports whether a database is allowed and the policy hides nothing in it.
func (p *Policy) AllowsEveryTable(database string) bool {
	patterns, listed := p.allowed[strings.ToLower(database)]
	return p.AllowsDatabase(database) && (!listed || slices.Contains(patterns, "*")) &&
		len(p.denied[strings.ToLower(database)]) == 0
}

// CanRead reports whether a table may be read, listed or suggested.
func (p *Policy) CanRead(database, table string) bool { return p.CheckRead(database, table) == nil }

// CanWrite reports whether a table's rows and structure may be changed.
func (p *Policy) CanWrite(database, table string) bool {
	return p.CheckWrite(database, table) == nil
}

// CheckDatabase is AllowsDatabase with the reason, as a Denied error.
func (p *Policy) CheckDatabase(database string) error {
	if p.AllowsDatabase(database) {
		return nil
	}
	allowed := "The policy allows no database"
	if names := p.Databases(); len(names) > 0 {
		allowed = "Allowed databases: " + strings.Join(names, ", ")
	}
	if isSystemDatabase(database) {
		return contracts.Errorf(contracts.Denied, "database %q is not allowed: it belongs to the server. %s", database,
			allowed)
	}
	return contracts.Errorf(contracts.Denied, "database %q is not allowed by the policy. %s", database, allowed)
}

// UnlistedError is the cause of a denial by allowed_tables.
type UnlistedError struct{ Database, Table string }

func (e UnlistedError) Error() string {
	return fmt.Sprintf("table %q of database %q is not allowed by the policy (allowed_tables)", e.Table, e.Database)
}

// CheckRead is CanRead with the reason, as a Denied error. The reason is the same whether or not the table exists.
func (p *Policy) CheckRead(database, table string) error {
	if err := p.CheckDatabase(database); err != nil {
		return err
	}
	if isUndoTable(table) {
		return contracts.Errorf(contracts.Denied,
			"table %q is protected: it belongs to the undo journal, which only db_undo uses", table)
	}
	if strings.EqualFold(table, LogTable) {
		return contracts.Errorf(contracts.Denied,
			"table %q is protected: it is the audit log, which only db_stats reads", table)
	}
	if p.deniesTable(database, table) {
		return contracts.Errorf(contracts.Denied,
			"table %q of database %q is not allowed by the policy (denied_tables); "+
				"db_tables lists the allowed ones", table, database)
	}
	if !p.listsTable(database, table) {
		return contracts.Errorf(contracts.Denied, "%w; db_tables lists the allowed ones",
			UnlistedError{database, table})
	}
	return nil
}

// CheckWrite is CanWrite with the reason, as a Denied error.
func (p *Policy) CheckWrite(database, table string) error {
	if err := p.CheckRead(database, table); err != nil {
		return err
	}
	// A protection ignores letter case on every server, so that a slip in the file can't leave a table open.
	if matchesAny(p.readOnly[strings.ToLower(database)], table, true) {
		return contracts.Errorf(contracts.Denied,
			"table %q of database %q is read-only by the policy (read_only_tables); "+
				"ask the policy's owner if it must change", table, database)
	}
	return nil
}

func (p *Policy) listsTable(database, table string) bool {
	patterns, listed := p.allowed[strings.ToLower(database)]
	return !listed || matchesAny(patterns, table, p.Server.FoldsCase)
}

// deniesTable ignores letter case on every server, as each protection does.
func (p *Policy) deniesTable(database, table string) bool {
	return matchesAny(p.denied[strings.ToLower(database)], table, true)
}

func matchesAny(patterns []string, table string, foldCase bool) bool {
	if foldCase {
		table = strings.ToLower(table)
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if foldCase {
			pattern = strings.ToLower(pattern)
		}
		matched, _ := matchGlob(pattern, table) // a malformed pattern never gets past parsing
		return matched || pattern == table
	})
}

// matchGlob is path.Match for table names, in which a slash is a character like any other and a NUL can't occur.
func matchGlob(pattern, table string) (bool, error) {
	return path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(table, "/", "\x00"))
}

func isUndoTable(table string) bool {
	n := len(UndoTable)
	return len(table) >= n && strings.EqualFold(table[:n], UndoTable) && (len(table) == n || table[n] == '_')
}

func isSystemDatabase(database string) bool {
	switch strings.ToLower(database) {
	case "mysql", "sys", "performance_schema", "information_schema":
		return true
	}
	return false
}
