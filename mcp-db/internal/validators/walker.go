// Package validators is the guard: it decides from the text alone whether SQL may be sent to the server.
//
// It has no grammar of expressions, so it refuses nothing for being unusual. It cuts the text into the
// tokens that the server will see, and follows just enough structure to find every place where a table,
// a database or a function can be named. Syntax errors elsewhere are the server's to report.
package validators

import (
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// walker moves through the tokens of a statement. Its first refusal sticks and
// takes it to the end, so the rules need not pass errors to each other.
type walker struct {
	lexer.Cursor
	policy   *config.Policy
	database string
	err      error

	ctes  *cteScope
	inCTE bool // within the definition of one
	// recursing holds the members of RECURSIVE lists whose definitions the walker is in.
	recursing []string
	reads     []tableRead
	mentions  []mention // of a script's statement
	calls     []domain.Name
	// defining is set in the column definitions of DDL, where a default may draw on a sequence.
	defining bool
	// script is set for a statement of a script, whose session is its own.
	script bool
	// assigns is set where := may assign a user variable, as the session ends with the call.
	assigns bool
	// locks is set where a query may lock the rows that it reads, as the script's end releases them.
	locks bool
	// sources, if set, collects the tables that an UPDATE or DELETE joins.
	sources *[]domain.RowSource
	// lenient is set for text that the server has printed. The walker then takes any database, and goes on after a
	// refusal.
	lenient bool
}

// tableRead is a name in the place of a table. Whether it is a CTE is known only once every WITH list is read.
type tableRead struct {
	domain.Name
	ctes *cteScope // nil if the name has a database
}

func newWalker(policy *config.Policy, database, sql string, params int) (walker, error) {
	s, err := readSource(policy, sql, params)
	w := walker{Cursor: lexer.Cursor{Source: s}, policy: policy, database: database}
	if err == nil {
		w.checkDatabase(database)
		err = w.err
	}
	return w, err
}

func (w *walker) expect(keys ...string) {
	if !w.Accept(keys...) {
		w.refuse(w.Peek(0), "expected %s", strings.Join(keys, " "))
	}
}

func (w *walker) expectEnd() {
	if !w.AtEnd() {
		w.refuse(w.Peek(0), "expected the end of the statement")
	}
}

func (w *walker) fail(err error) {
	if err != nil && w.err == nil {
		w.err = err
		if !w.lenient {
			w.Tokens = nil
		}
	}
}

func (w *walker) refuse(t lexer.Token, format string, args ...any) {
	if w.err == nil {
		w.fail(w.Deny(t.Start, format, args...))
	}
}

// atName is false before a reserved word.
func (w *walker) atName() bool {
	t := w.Peek(0)
	return t.IsName() && (t.Kind != lexer.Word || !lexer.IsReserved(t.Key))
}

func (w *walker) identifier() string {
	t := w.Next()
	if !t.IsName() {
		w.refuse(t, "expected a name, bare or in backticks; a string or a placeholder can't stand for one")
		return ""
	}
	name := w.Name(t)
	if strings.HasPrefix(name, "#mysql50#") {
		w.refuse(t, "the prefix #mysql50# is not allowed, as it names a file; use the plain name")
	}
	return name
}

// tableName reads name, .name or database.name.
func (w *walker) tableName(database string) (table domain.Name, qualified bool) {
	defer func(first int) {
		m := mention{tableRead{Name: table}, first, w.Pos}
		if !qualified {
			m.ctes = w.ctes
		}
		if w.script {
			w.mentions = append(w.mentions, m)
		}
	}(w.Pos)
	w.Accept(".")
	name := w.identifier()
	if !w.Accept(".") {
		return domain.Name{Database: database, Name: name}, false
	}
	table = domain.Name{Database: name, Name: w.identifier()}
	if w.At(".") {
		w.refuse(w.Peek(0), "a table's name has at most two parts, database.table")
	}
	return table, true
}

// readTable reads the name of a stored table or sequence, which no CTE can stand for.
func (w *walker) readTable() {
	table, _ := w.tableName(w.database)
	w.reads = append(w.reads, tableRead{Name: table})
}

func (w *walker) checkDatabase(database string) {
	if !isInformationSchema(database) && !w.lenient {
		w.fail(w.policy.CheckDatabase(database))
	}
}

// checkReads returns the stored tables that the statement reads, once the policy has allowed each.
func (w *walker) checkReads() []domain.Name {
	tables := make([]domain.Name, 0, len(w.reads))
	for _, read := range w.reads {
		if w.err == nil && w.isStored(read) {
			w.fail(CheckReadable(w.policy, read.Name))
			tables = append(tables, read.Name)
		}
	}
	return tables
}

// isStored is false for the name of a CTE.
func (w *walker) isStored(read tableRead) bool {
	return read.ctes == nil || !read.ctes.defines(w.cteKey(read.Name.Name))
}
