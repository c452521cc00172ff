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

// The limits on a script. The policy's max_query_length applies to each statement, less the plain values of an INSERT.
const (
	MaxScriptBytes = 4 << 20
	MaxSteps       = 10_000
	maxInsertRows  = 100_000
)

// StepKind is what a statement of a script does.
type StepKind int

// The kinds of step.
const (
	NoStep      StepKind = iota // one that is not sent, such as BEGIN and COMMIT: see unsent.go
	RowsStep                    // INSERT, REPLACE, UPDATE or DELETE
	SchemaStep                  // what db_execute takes
	SelectStep                  // a query
	SetStep                     // SET, or SELECT ... INTO variables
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

	Rows   *domain.RowStatement // of a RowsStep
	Schema *domain.SchemaChange // of a SchemaStep

	// Assigned is the query whose row a SELECT ... INTO puts into variables.
	Assigned string
	// Settings are those that a SetStep changes and that its SQL leaves out. The value "" is the session's own.
	Settings             map[string]string
	SetsForeignKeyChecks bool
	// Lax says that the script has asked for an sql_mode that is not strict.
	Lax bool

	manualCommit bool // the script has switched autocommit off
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
	state := &settings{values: map[string]string{}, saved: map[string]setting{}}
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
		step := Step{Number: len(steps) + 1, Line: line, Lax: state.lax(), manualCommit: !state.autocommits()}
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
			assigns: true, locks: true}
		if err := w.scriptStep(&step, state); err != nil {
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
	return steps, cmp.Or(err, checkTransactions(steps), checkLocks(steps))
}

// CutScript returns the statements of a script that CheckScript has passed.
func CutScript(policy *config.Policy, script string, params int) (statements []lexer.Source) {
	script, _ = cleanText(script)
	for statement, err := range scriptStatements(policy, script, params) {
		if err == nil {
			statements = append(statements, statement)
		}
	}
	return statements
}

// scriptStatements cuts a script into statements, in the style of placeholders that it uses.
func scriptStatements(policy *config.Policy, script string, params int) iter.Seq2[lexer.Source, error] {
	mode, most := modeOf(policy.Server), lexer.Size{Rows: maxInsertRows, Length: policy.Limits.MaxQueryLength}
	if mode.Percent = params > 0 && strings.Contains(script, "%s"); mode.Percent {
		mode.Percent = countPlaceholders(lexer.Statements(script, mode, most)).questionMarks == 0
	}
	return lexer.Statements(script, mode, most)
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

// scriptStep walks a whole statement of a script.
func (w *walker) scriptStep(step *Step, state *settings) (err error) {
	if w.Size.Rows > maxInsertRows {
		return contracts.Errorf(contracts.Denied,
			"it has %d rows, and one statement may change at most %d; split it", w.Size.Rows, maxInsertRows)
	}
	if err := checkLength(w.policy, w.Size.Length); err != nil {
		return err
	}
	step.SQL = w.Sent()
	with := ""
	if w.At("WITH") {
		with = w.fragment(w.with).SQL
	}
	switch key, unsent := w.Peek(0).Key, w.unsentStatement(); {
	case unsent != "":
		step.SQL = unsent
	case w.atQuery():
		w.selectStep(step)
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
		w.set(step, state)
	case w.Accept("ANALYZE"):
		step.Kind = AnalyzeStep
		w.analyze()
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

// selectStep walks a query, whose row may go into variables.
func (w *walker) selectStep(step *Step) {
	step.Kind = SelectStep
	w.fragment(func() {
		for l := (level{}); !w.atClose(); {
			into := w.Pos
			if step.Kind != SelectStep || w.Peek(1).Kind != lexer.Variable || !w.Accept("INTO") {
				w.step(&l)
				continue
			}
			for more := true; more; more = w.Accept(",") {
				if w.userVariable() == "" {
					w.refuse(w.Peek(0), "expected a @variable")
				}
			}
			step.Kind, step.Assigned = SetStep, w.Render(0, into)+" "+w.Render(w.Pos, len(w.Tokens))
		}
	})
}

// scriptRule says why a script may not have a statement that starts with a word, and what to do.
func scriptRule(key string) string {
	switch key {
	case "ROLLBACK", "SAVEPOINT", "RELEASE":
		return "a script is all or nothing; to try it without keeping it, use dry_run"
	case "USE":
		return "choose a database with the parameter database, or write it before each table; dump without --databases"
	case "DELIMITER":
		return "routines and triggers, which need it, are left to the database's administrator; " +
			"end statements with ;, or dump with --skip-triggers"
	case "SHOW", "DESCRIBE", "DESC", "EXPLAIN":
		return "of the reads, a script takes only queries; use db_select"
	}
	return "a script takes INSERT, REPLACE, UPDATE, DELETE, SELECT, schema changes, ANALYZE TABLE, " +
		"SET, and BEGIN and COMMIT"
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
