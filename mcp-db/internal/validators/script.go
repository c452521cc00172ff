package validators

import (
	"cmp"
	"iter"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
)

// The limits on a script. The policy's max_query_length applies to each of its statements.
const (
	MaxScriptBytes = 4 << 20
	MaxSteps       = 10_000
)

// StepKind is what a statement of a script does.
type StepKind int

// The kinds of step.
const (
	NoStep      StepKind = iota // BEGIN or COMMIT, which is not sent, as the script is all or nothing anyway
	RowsStep                    // INSERT, REPLACE, UPDATE or DELETE
	SchemaStep                  // what db_execute takes
	SelectStep                  // a query
	SetStep                     // SET of user variables, FOREIGN_KEY_CHECKS or NAMES
	AnalyzeStep                 // ANALYZE TABLE
)

// Step is a statement of a script that passed the guard.
type Step struct {
	Number, Line int // each counts from 1
	Kind         StepKind
	// SQL is the text to send, with its parameters in place.
	SQL string
	// Text is the same with the places of its tables, for a rehearsal.
	Text domain.StatementText
	// Tables are the stored tables that it reads or changes, but for the targets of a schema change.
	Tables []domain.Name
	// Functions are those that it may call, built in or stored.
	Functions []domain.Name

	Rows                 *domain.RowStatement // of a RowsStep
	Schema               *Statement           // of a SchemaStep
	SetsForeignKeyChecks bool
}

// Fail adds the step's place in the script to an error.
func (s Step) Fail(err error) error {
	if err == nil {
		return nil
	}
	return contracts.Errorf(contracts.CodeOf(err), "statement %d (line %d): %w", s.Number, s.Line, err)
}

// CheckScript checks every statement of a script that will run in a database. The params are SQL literals, one for
// each placeholder of the whole script. It returns a Denied or Invalid error with the reason and its place.
func CheckScript(policy *config.Policy, database, script string, params []string) ([]Step, error) {
	if len(script) > MaxScriptBytes {
		return nil, contracts.Errorf(contracts.Denied,
			"the script has %d bytes, and the limit is %d; split it, and apply the parts in turn", len(script),
			MaxScriptBytes)
	}
	script, err := cleanText(script)
	if err != nil {
		return nil, err
	}
	if err := policy.CheckDatabase(database); err != nil {
		return nil, err
	}
	statements := scriptStatements(policy, script, len(params))
	var steps []Step
	line, counted, bound := 1, 0, 0
	for source, err := range statements {
		if len(steps) == MaxSteps {
			return nil, contracts.Errorf(contracts.Denied,
				"the script has more than %d statements; split it, or give each INSERT many rows", MaxSteps)
		}
		if len(source.Tokens) == 0 {
			return nil, contracts.Errorf(contracts.CodeOf(err), "statement %d: %w", len(steps)+1, err)
		}
		line += strings.Count(script[counted:source.Tokens[0].Start], "\n")
		counted = source.Tokens[0].Start
		step := Step{Number: len(steps) + 1, Line: line}
		if err != nil {
			return nil, step.Fail(err)
		}
		questionMarks, percents := source.CountPlaceholders()
		if bound+questionMarks+percents > len(params) {
			return nil, countPlaceholders(statements).check(len(params))
		}
		source.Bind(params[bound:])
		bound += questionMarks + percents
		w := walker{Cursor: lexer.Cursor{Source: source}, policy: policy, database: database, script: true,
			assigns: true}
		if err := w.scriptStep(&step); err != nil {
			return nil, step.Fail(err)
		}
		steps = append(steps, step)
	}
	if len(steps) == 0 {
		return nil, ErrEmpty
	}
	if len(params) > 0 {
		err = countPlaceholders(statements).check(len(params))
	}
	return steps, cmp.Or(err, checkTransactions(steps))
}

// scriptStatements cuts a script into statements, in the style of placeholders that it uses.
func scriptStatements(policy *config.Policy, script string, params int) iter.Seq2[lexer.Source, error] {
	mode, mostTokens := modeOf(policy.Server), policy.Limits.MaxQueryLength
	if mode.Percent = params > 0 && strings.Contains(script, "%s"); mode.Percent {
		mode.Percent = countPlaceholders(lexer.Statements(script, mode, mostTokens)).questionMarks == 0
	}
	return lexer.Statements(script, mode, mostTokens)
}

func countPlaceholders(statements iter.Seq2[lexer.Source, error]) (total placeholders) {
	for source, err := range statements {
		if err != nil { // which the walk reports
			break
		}
		questionMarks, percents := source.CountPlaceholders()
		total = placeholders{total.questionMarks + questionMarks, total.percents + percents}
	}
	return total
}

// checkTransactions refuses a BEGIN or COMMIT that says that the script's author wants less than all of it kept, or
// a part kept whatever becomes of the rest.
func checkTransactions(steps []Step) error {
	var begin, loneCommit *Step
	for i, step := range steps {
		switch {
		case step.Kind == NoStep && step.SQL == "BEGIN":
			begin = &steps[i]
		case step.Kind == NoStep && begin != nil:
			begin = nil
		case step.Kind == NoStep:
			loneCommit = &steps[i]
		case loneCommit != nil && (step.Kind == RowsStep || step.Kind == SchemaStep):
			return loneCommit.Fail(contracts.Errorf(contracts.Denied, "a COMMIT in the middle is not allowed, "+
				"as a script is all or nothing; remove it, or apply the parts in turn"))
		}
	}
	if begin != nil {
		return begin.Fail(contracts.Errorf(contracts.Denied, "this transaction has no COMMIT, so the script may "+
			"have been cut short; add COMMIT at its end, or use dry_run to try it"))
	}
	return nil
}

// scriptStep walks a whole statement of a script.
func (w *walker) scriptStep(step *Step) (err error) {
	if most := w.policy.Limits.MaxQueryLength; len(w.Tokens) > most { // only its start was read
		return contracts.Errorf(contracts.Denied,
			"the statement is longer than the policy's max_query_length of %d characters; split it", most)
	}
	if err := checkLength(w.policy, w.Text[w.Tokens[0].Start:w.Tokens[len(w.Tokens)-1].End]); err != nil {
		return err
	}
	step.SQL = w.checked().SQL
	with := ""
	if w.At("WITH") {
		with = w.fragment(w.with).SQL
	}
	switch key := w.Peek(0).Key; {
	case w.atQuery():
		step.Kind = SelectStep
		w.fragment(func() { w.rest(level{}) })
	case key == "INSERT", key == "REPLACE", key == "UPDATE", key == "DELETE":
		step.Kind, step.Rows = RowsStep, w.rowStatement()
		step.Rows.With = with
	case key == "CREATE", key == "ALTER", key == "DROP", key == "TRUNCATE", key == "RENAME":
		if step.Schema, err = w.schemaChange(); err == nil {
			step.Kind, step.Tables, step.Text = SchemaStep, step.Schema.Reads, step.Schema.Text
			step.Functions = w.calls
		}
		return err
	case w.Accept("SET"):
		step.Kind = SetStep
		for w.setting(step); w.Accept(","); {
			w.setting(step)
		}
	case w.Accept("ANALYZE"):
		step.Kind = AnalyzeStep
		w.analyze()
	case w.Accept("BEGIN"), w.Accept("START", "TRANSACTION"):
		step.SQL = "BEGIN"
		w.Accept("WORK")
	case w.Accept("COMMIT"):
		step.SQL = "COMMIT"
		w.Accept("WORK")
	default:
		w.refuse(w.Peek(0), "%.40q is not allowed: %s", w.UpperName(w.Peek(0)), scriptRule(key))
	}
	w.expectEnd()
	step.Tables, step.Functions = w.checkReads(), w.calls
	if w.err == nil {
		step.Text = w.text()
	}
	return w.err
}

// scriptRule says why a script may not have a statement that starts with a word, and what to do.
func scriptRule(key string) string {
	switch key {
	case "ROLLBACK", "SAVEPOINT", "RELEASE":
		return "a script is all or nothing; to try it without keeping it, use dry_run"
	case "LOCK", "UNLOCK":
		return "a script takes the locks that it needs; remove the statement"
	case "USE":
		return "choose a database with the parameter database, or write it before each table"
	case "DELIMITER":
		return "routines and triggers, which need it, are left to the database's administrator; end statements with ;"
	case "SHOW", "DESCRIBE", "DESC", "EXPLAIN":
		return "of the reads, a script takes only queries; use db_select"
	}
	return "a script takes INSERT, REPLACE, UPDATE, DELETE, SELECT, schema changes, ANALYZE TABLE, " +
		"SET of @variables, FOREIGN_KEY_CHECKS or NAMES, and BEGIN and COMMIT"
}

// setting walks one of the comma-separated parts of a SET.
func (w *walker) setting(step *Step) {
	w.AcceptAny("SESSION", "LOCAL")
	t := w.Next()
	switch name := w.UpperName(t); {
	case t.Key == "NAMES":
		if w.UpperName(w.Next()) != "UTF8MB4" {
			w.refuse(t, "SET NAMES is allowed only for utf8mb4, in which the script is sent; write that, or remove it")
		}
		if w.Accept("COLLATE") {
			w.Next()
		}
		return
	case t.Kind == lexer.Variable && !strings.HasPrefix(name, "@@"):
		if next := w.Peek(0); name == "@" && (next.Kind == lexer.String || next.Kind == lexer.Quoted) {
			w.Next()
		}
	case t.Kind != lexer.String && isForeignKeyChecks(name):
		step.SetsForeignKeyChecks = true
	default:
		w.refuse(t, "SET %.40s is not allowed: a script may set only @variables, FOREIGN_KEY_CHECKS and NAMES "+
			"utf8mb4; "+
			"remove it", name)
	}
	if !w.AcceptAny("=", ":=") {
		w.refuse(w.Peek(0), "expected =")
	}
	w.expression(",")
}

func isForeignKeyChecks(name string) bool {
	scope, found := strings.CutSuffix(name, "FOREIGN_KEY_CHECKS")
	return found && (scope == "" || scope == "@@" || scope == "@@SESSION." || scope == "@@LOCAL.")
}

// analyze walks what follows ANALYZE. It takes no clause that would store a sample of a column's values.
func (w *walker) analyze() {
	w.AcceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
	if !w.AcceptAny("TABLE", "TABLES") {
		w.refuse(w.Peek(0), "only ANALYZE TABLE is allowed in a script; analyze a query with db_select")
	}
	for more := true; more; more = w.Accept(",") {
		w.reads = append(w.reads, tableRead{Name: w.writableTable()})
	}
}
