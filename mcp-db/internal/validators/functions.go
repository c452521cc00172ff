package validators

import (
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// call walks the name before a bracket. Backticks don't stop the server from finding a built-in function.
func (w *walker) call() {
	before := w.Peek(-1).Key
	t := w.Next()
	if before == "AS" || w.defining && (before == "KEY" || before == "INDEX" || before == "UNIQUE") {
		return // an alias or an index, with its columns
	}
	if t.Kind != lexer.Word || !lexer.IsReserved(t.Key) {
		w.calls = append(w.calls, domain.Name{Database: w.database, Name: w.Name(t)})
	}
	switch name := w.UpperName(t); name {
	case "NEXTVAL", "SETVAL", "LASTVAL":
		w.brackets(func() {
			w.sequence(t, name != "LASTVAL")
			w.rest(level{})
		})
	case "LAST_INSERT_ID":
		if !w.At("(", ")") && !w.script {
			w.refuse(t, "the function LAST_INSERT_ID with an argument is not allowed, "+
				"as it assigns to the connection's state; remove it")
		}
	case "ROW_COUNT", "FOUND_ROWS":
		if w.script {
			w.refuse(t, "the function %s is not allowed in a script, as the journal's own statements run between "+
				"the steps; the reply gives each step's count", name)
		}
	default:
		if harm := functionHarm(name); harm != "" {
			w.refuse(t, "the function %s is not allowed, as it %s; remove it", name, harm)
		}
	}
}

// sequence walks the name of a sequence, which the function at t reads or changes.
func (w *walker) sequence(t lexer.Token, changes bool) {
	switch {
	case !changes:
		w.readTable()
	case w.defining:
		w.writableTable()
	default:
		w.refuse(t, "changing a sequence is not allowed, but by a column's default; "+
			"select next_not_cached_value from the sequence to see its state")
	}
}

// functionHarm says what a built-in or well-known loadable function does that no read-only mode stops.
func functionHarm(name string) string {
	switch name {
	case "LOAD_FILE", "BINLOG_GTID_POS":
		return "reads the server's files"
	case "GET_LOCK", "RELEASE_LOCK", "RELEASE_ALL_LOCKS", "IS_FREE_LOCK", "IS_USED_LOCK",
		"SERVICE_GET_READ_LOCKS", "SERVICE_GET_WRITE_LOCKS", "SERVICE_RELEASE_LOCKS":
		return "works on locks"
	case "SLEEP", "MASTER_POS_WAIT", "MASTER_GTID_WAIT", "SOURCE_POS_WAIT", "WSREP_SYNC_WAIT_UPTO_GTID",
		"WAIT_FOR_EXECUTED_GTID_SET", "WAIT_UNTIL_SQL_THREAD_AFTER_GTIDS":
		return "makes the server wait"
	case "BENCHMARK":
		return "only burns time"
	case "SYS_EXEC", "SYS_EVAL", "SYS_GET", "SYS_SET", "SYS_BINEVAL":
		return "reaches the operating system"
	case "ROLES_GRAPHML":
		return "shows accounts"
	case "STATEMENT_DIGEST", "STATEMENT_DIGEST_TEXT":
		return "parses SQL that the guard can't see"
	}
	for _, family := range [...]string{
		"SPIDER_", "KEYRING_KEY_", "VERSION_TOKENS_", "GROUP_REPLICATION_", "ASYNCHRONOUS_CONNECTION_FAILOVER_",
		"AUDIT_LOG_", "MYSQL_FIREWALL_", "MROONGA_COMMAND",
		"JFILE_", "JSON_FILE", "BFILE_", "BSON_FILE", "JBIN_FILE", "BBIN_FILE",
	} {
		if strings.HasPrefix(name, family) {
			return "belongs to a plugin that reaches files, keys or other servers " +
				"(for a stored function of this name, put its database before it)"
		}
	}
	return ""
}

// checkBlockedKeywords applies the policy's own list to the tokens from first up to last.
func (w *walker) checkBlockedKeywords(first, last int) {
	for _, phrase := range w.policy.BlockedKeywords() {
		for i := first; i < last; i++ {
			if w.spells(i, phrase) {
				w.refuse(w.Tokens[i], "%s is blocked by the policy (blocked_keywords); write the query without it",
					strings.Join(phrase, " "))
				return
			}
		}
	}
}

// spells reports whether the tokens from start on are a phrase, each as a keyword or a function's name.
func (w *walker) spells(start int, phrase []string) bool {
	if start+len(phrase) > len(w.Tokens) {
		return false
	}
	for i, word := range phrase {
		t := w.Tokens[start+i]
		if !t.IsName() || !strings.EqualFold(w.Name(t), word) {
			return false
		}
		called := start+i+1 < len(w.Tokens) && w.Tokens[start+i+1].Key == "("
		if !called && !lexer.IsKeyword(t.Key) {
			return false
		}
	}
	return true
}
