package validators

import (
	"cmp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/lexer"
)

// The settings whose values a step carries in Settings.
const (
	SQLMode   = "sql_mode"
	Collation = "collation_connection"

	autocommit = "autocommit"
)

// setting is the value that a script has given to a setting. It is "" while the session has its own.
type setting struct{ name, value string }

// settings follows a script's SETs, so that a value which is saved in a variable and put back is known beforehand.
type settings struct {
	values map[string]string
	saved  map[string]setting // by variable
}

// set walks what follows SET. Only the parts that are harmless with any value are sent as they are written.
func (w *walker) set(step *Step, state *settings) {
	var sent []string
	step.Settings = map[string]string{}
	for more := true; more; more = w.Accept(",") {
		if first := w.Pos; w.assignment(step, state) {
			sent = append(sent, w.Render(first, w.Pos))
		}
	}
	step.SQL = "SET " + cmp.Or(strings.Join(sent, ", "), "@mcp_nothing = 0")
}

// assignment walks one of the comma-separated parts of a SET, and reports whether to send it.
func (w *walker) assignment(step *Step, state *settings) (send bool) {
	w.AcceptAny("SESSION", "LOCAL")
	t := w.Peek(0)
	if w.Accept("NAMES") {
		charset := w.Next()
		if w.checkUTF8(charset, w.UpperName(charset)); w.Accept("COLLATE") {
			w.Next()
		}
		return w.UpperName(charset) == "UTF8MB4"
	}
	variable, name := w.userVariable(), ""
	if variable == "" {
		name = w.settingName(w.Next())
	}
	if !w.AcceptAny("=", ":=") && variable != "" {
		w.refuse(w.Peek(0), "expected =")
	}
	switch name {
	case "":
		delete(state.saved, variable)
		if value := w.Peek(0); value.Kind == lexer.Variable && (w.Peek(1).Key == "," || w.Peek(1).Kind == lexer.End) {
			state.saved[variable] = setting{w.settingName(value), state.values[w.settingName(value)]}
		}
		fallthrough
	case "foreign_key_checks", "time_zone":
		step.SetsForeignKeyChecks = step.SetsForeignKeyChecks || name == "foreign_key_checks"
		w.expression(",")
		return true
	case SQLMode, Collation, autocommit, "character_set_client":
		state.values[name] = w.settingValue(name, state)
		if name == SQLMode || name == Collation {
			step.Settings[name] = state.values[name]
		}
	case "unique_checks", "sql_notes", "note_verbosity", "sql_safe_updates", "character_set_results":
		w.expression(",") // they only switch off checks and messages that mcp-db relies on, or that it has its own of
	case "sql_log_bin", "@@global.gtid_purged":
		w.refuse(t, "SET %.40s is not allowed, as it concerns replication; "+
			"remove it, or make the dump with --set-gtid-purged=OFF", w.UpperName(t))
	default:
		w.refuse(t, "SET %.40s is not allowed: a script may set only @variables, FOREIGN_KEY_CHECKS, TIME_ZONE and "+
			"what else a dump's header sets; remove it", w.UpperName(t))
	}
	return false
}

// userVariable walks @name, if that comes next, and returns it in upper case.
func (w *walker) userVariable() string {
	name := w.UpperName(w.Peek(0))
	if w.Peek(0).Kind != lexer.Variable || strings.HasPrefix(name, "@@") {
		return ""
	}
	if w.Next(); name == "@" && (w.Peek(0).Kind == lexer.String || w.Peek(0).Kind == lexer.Quoted) {
		name += w.UpperName(w.Next())
	}
	return name
}

// settingName is the name of one of the session's settings in lower case, however it is written.
// Any other token gives a name that no setting has.
func (w *walker) settingName(t lexer.Token) string {
	name := strings.ToLower(w.UpperName(t))
	for _, scope := range []string{"@@session.", "@@local.", "@@"} {
		if bare, found := strings.CutPrefix(name, scope); found && !strings.Contains(bare, ".") {
			name = bare
		}
	}
	if t.Kind == lexer.String || name == "" {
		return "?"
	}
	return name
}

// settingValue walks the value of a setting that the guard must know: a literal, or a variable that has saved it.
func (w *walker) settingValue(name string, state *settings) string {
	t := w.Peek(0)
	if saved := state.saved[w.userVariable()]; saved.name == name {
		return saved.value
	}
	value := w.UpperName(w.Next())
	switch {
	case t.Kind == lexer.End, t.Kind == lexer.Variable, t.Kind == lexer.Placeholder, !w.AtEnd() && !w.At(","):
		w.refuse(t, "%s may be set only to a plain value, or to a variable that holds its earlier one", name)
	case name == SQLMode:
		return w.storingModes(t, value)
	case name != autocommit:
		charset, _, _ := strings.Cut(value, "_")
		if w.checkUTF8(t, charset); charset != "UTF8MB4" {
			return strings.Replace(value, charset, "UTF8MB4", 1)
		}
	}
	return value
}

// checkUTF8 also takes utf8 and utf8mb3, whose text is the same in utf8mb4.
func (w *walker) checkUTF8(t lexer.Token, charset string) {
	if !slices.Contains([]string{"UTF8MB4", "UTF8MB3", "UTF8"}, charset) {
		w.refuse(t, "a character set may be named only for utf8mb4, in which the script is sent; "+
			"write that, or remove the statement")
	}
}

// storingModes returns the flags of an sql_mode that decide what is stored. They are added to those of every session.
func (w *walker) storingModes(t lexer.Token, mode string) string {
	flags := "NO_ENGINE_SUBSTITUTION" // so that the result is never ""
	for flag := range strings.FieldsFuncSeq(mode, func(c rune) bool { return c == ',' }) {
		switch flag {
		case "NO_AUTO_VALUE_ON_ZERO", "ALLOW_INVALID_DATES", "NO_ZERO_DATE", "NO_ZERO_IN_DATE", "TRADITIONAL",
			"STRICT_ALL_TABLES", "STRICT_TRANS_TABLES", "ERROR_FOR_DIVISION_BY_ZERO":
			flags += "," + flag
		case "NO_ENGINE_SUBSTITUTION", "ONLY_FULL_GROUP_BY", "NO_AUTO_CREATE_USER":
		default:
			w.refuse(t, "the sql_mode %.40q is not allowed, as it changes how SQL is read, or lets values be changed; "+
				"remove it", flag)
		}
	}
	return flags
}

// autocommits reports whether the script, run by any other client, would commit each statement by itself.
func (s *settings) autocommits() bool {
	return !slices.Contains([]string{"0", "OFF", "FALSE"}, s.values[autocommit])
}

// lax reports whether the script has asked for an sql_mode that is not strict.
func (s *settings) lax() bool {
	mode := s.values[SQLMode]
	return mode != "" && !strings.Contains(mode, "STRICT_") && !strings.Contains(mode, "TRADITIONAL")
}
