package validators

import "mcp-servers/shared/contracts"

// The statements that a script may hold but that are never sent, as each NoStep has them in its SQL.
const (
	begin  = "BEGIN"
	commit = "COMMIT"
	lock   = "LOCK"
	unlock = "UNLOCK"
	keys   = "ALTER" // ALTER TABLE ... DISABLE KEYS and ENABLE KEYS, which only speed up loading
)

// unsentStatement walks one of those statements, if it comes next, and says which it is.
func (w *walker) unsentStatement() string {
	switch {
	case w.Accept("BEGIN"), w.Accept("START", "TRANSACTION"):
		w.Accept("WORK")
		return begin
	case w.Accept("COMMIT"):
		w.Accept("WORK")
		return commit
	case w.Accept("UNLOCK", "TABLES"), w.Accept("UNLOCK", "TABLE"):
		return unlock
	case w.Accept("LOCK", "TABLES"), w.Accept("LOCK", "TABLE"):
		for more := true; more; more = w.Accept(",") {
			if w.writableTable(); !w.Accept("WRITE") {
				w.fail(errLock)
			}
		}
		return lock
	}
	ahead := w.Cursor
	if ahead.Accept("ALTER", "TABLE") && ahead.Names(".") != nil && ahead.AcceptAny("DISABLE", "ENABLE") &&
		ahead.Accept("KEYS") && ahead.AtEnd() {
		w.Accept("ALTER", "TABLE")
		w.writableTable()
		w.Pos = ahead.Pos
		return keys
	}
	return ""
}

// checkTransactions refuses a BEGIN or COMMIT that says that the script's author wants less than all of it kept, or
// a part kept whatever becomes of the rest.
func checkTransactions(steps []Step) error {
	var open, loneCommit *Step
	for i, step := range steps {
		switch {
		case step.SQL == begin, step.Kind == RowsStep && step.manualCommit && open == nil:
			open = &steps[i]
		case step.SQL == commit && (open != nil || step.manualCommit):
			open = nil
		case step.SQL == commit:
			loneCommit = &steps[i]
		case loneCommit != nil && (step.Kind == RowsStep || step.Kind == SchemaStep):
			return loneCommit.Fail(contracts.Errorf(contracts.Denied, "a COMMIT in the middle is not allowed, "+
				"as a script is all or nothing; remove it, or apply the parts in turn"))
		}
	}
	if open != nil {
		return open.Fail(contracts.Errorf(contracts.Denied, "this transaction has no COMMIT, so the script may "+
			"have been cut short; add COMMIT at its end, or use dry_run to try it"))
	}
	return nil
}

// checkLocks takes LOCK TABLES only as dumps use it, around given rows. No lock is taken, and a statement that reads
// a table could have counted on one.
func checkLocks(steps []Step) error {
	var held *Step
	for i, step := range steps {
		loads := step.Kind == RowsStep && step.Rows.Values != nil && len(step.Tables) == 1
		switch {
		case step.SQL == lock:
			held = &steps[i]
		case step.SQL == unlock:
			held = nil
		case held != nil && !loads && (step.Kind == SchemaStep || len(step.Tables) > 0):
			return held.Fail(errLock)
		}
	}
	if held != nil {
		return held.Fail(errLock)
	}
	return nil
}

var errLock = contracts.Errorf(contracts.Denied, "LOCK TABLES is not allowed, except around the INSERTs of a dump "+
	"and with its UNLOCK TABLES: a script takes the locks that it needs; remove it, or use SELECT ... FOR UPDATE")
