// Package masking keeps the values of masked columns from the caller.
//
// It follows each masked column through a statement. A column may pass unchanged through aliases, subqueries, CTEs,
// unions and views into the result, where its values are replaced as the rows are encoded. The few other uses that
// tell nothing of a value are allowed, and all the rest are refused. So the server runs the caller's own statement, on
// its indexes, and never computes on a marker.
//
// The tracer knows the allowed forms and nothing else: whatever it does not recognise is searched for the names of
// masked columns, and refused if it holds one.
package masking

import (
	"cmp"
	"slices"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
)

// Catalog tells what the names in a statement stand for.
type Catalog interface {
	// Describe may answer from a recent description, unless it is asked for a fresh one.
	Describe(table domain.Name, fresh bool) (domain.Description, error)
	// Routine returns the code of a stored function or procedure, which is empty if the account may not see it.
	// Stored is false for a built-in function, and for one that the account has no right to.
	Routine(name domain.Name) (code string, stored bool, err error)
	// MayOpenTables is false for a stored function that is known to use no table.
	MayOpenTables(function domain.Name) (bool, error)
	// Triggers returns those of a table that the account can see.
	Triggers(table domain.Name) ([]domain.TriggerOutline, error)
	// Outline returns the columns of a database's tables, and whether the account can see all of them.
	Outline(database string) (tables []*domain.Table, complete bool, err error)
	// HoldsValues reports whether a column exists, and is neither NULL nor empty in some row.
	HoldsValues(table domain.Name, column string) (bool, error)
}

// Checker judges the statements of one call. They must have passed the guard, and have their parameters in place.
type Checker struct {
	Policy   *config.Policy
	Catalog  Catalog
	Database string // the current one
	// Fresh has every table described anew.
	Fresh bool
	// Provisional is for a statement whose tables will change before it runs, when it must be checked again.
	// A name that is no column yet is then given the benefit of the doubt.
	Provisional bool
	// Moved says that masked values will have been copied or renamed by then.
	Moved bool
}

// The most that one SELECT may have. They bound the work of tracing.
const maxSources, maxColumns = 100, 10_000

// trace is what is known of one statement, in all its parts.
type trace struct {
	Checker
	err       error // of the catalog
	relations map[domain.Name]*relation
	ctes      []*cte
	inList    *cte          // the WITH list of the definition that the tracer is in, if any
	upsert    bool          // the tracer is in ON DUPLICATE KEY UPDATE
	routines  []domain.Name // those whose code has been read
	triggered []domain.Name // the tables that triggers write to, whose own triggers have been read

	masked     []column // every masked column that has been met, under each of its names
	unresolved []string // names that are no column in their scope
	misuses    []misuse
	compares   bool // a masked column is compared with something
	computes   bool // a view or a generated column computes with one
	verdict    Change
	// How a write goes on where the server would otherwise stop it.
	ignoresErrors, survivesDuplicates bool
	// used is a masked column that is selected or tested, here or in a view.
	used column
	// expected are the stored tables that the guard has found in the statement.
	expected []domain.Name
	// lost is a masked column that was last seen at a place where the tracer could not follow it.
	lost column
	// target is the one table of an UPDATE or DELETE, which the write itself checks not to be a view.
	target domain.Name
	// sources, if set, collects the tables of every FROM clause.
	sources *[]*source

	remembered bool // some description came from the catalog's memory
	doubtful   bool // a change to a table since then could go unnoticed
}

// misuse is a use of a masked column that could tell something of its values.
type misuse struct {
	column
	how string // completes "here it is"
	// inValue says that it helps to compute a value, and does not just choose or order rows.
	inValue bool
}

// run traces a statement, and does so again with fresh descriptions if the outcome could depend on old ones.
func (c Checker) run(walk func(*trace)) *trace {
	t := c.runOnce(walk)
	if t.err == nil && t.remembered && (t.doubtful || len(t.misuses) > 0) {
		c.Fresh = true
		return c.runOnce(walk)
	}
	return t
}

func (c Checker) runOnce(walk func(*trace)) *trace {
	t := &trace{Checker: c}
	walk(t)
	for _, table := range t.expected {
		if _, traced := t.relations[table]; !traced {
			t.doubtful = true
			t.misuse(t.stored(table).strongest(), "in a table that is read in some other way")
		}
	}
	for _, name := range t.unresolved {
		t.checkUnresolved(name)
	}
	return t
}

func (t *trace) misuse(c column, how string) {
	if c.mask != domain.Unmasked {
		t.misuses = append(t.misuses, misuse{column: c, how: how})
	}
}

// tooLarge reports whether a SELECT has outgrown the limits, and if so refuses the statement.
func (t *trace) tooLarge(sc *scope) bool {
	large := len(sc.sources) > maxSources || len(sc.outputs.columns) > maxColumns
	if large && t.err == nil {
		t.err = contracts.Errorf(contracts.Denied,
			"a SELECT may have at most %d tables and %d columns; split the query", maxSources, maxColumns)
	}
	return large
}

// lose is misuse for a column that could now be in any part of the result.
func (t *trace) lose(c column, how string) {
	if t.misuse(c, how); c.mask != domain.Unmasked {
		t.lost = column{mask: domain.Secret, origin: c.origin}
	}
}

// checkUnresolved refuses a name that could not be placed if any masked column has it.
func (t *trace) checkUnresolved(name string) {
	if t.Provisional {
		return
	}
	if i := slices.IndexFunc(t.masked, func(c column) bool { return c.answersTo(name) }); i >= 0 {
		t.misuse(t.masked[i], "used in some other way")
	}
}

// computing runs walk over a value. If that misuses a masked column, it returns the secret that the value becomes.
func (t *trace) computing(walk func()) (result column) {
	before := len(t.misuses)
	walk()
	for i := before; i < len(t.misuses); i++ {
		t.misuses[i].inValue = true
		result = column{mask: domain.Secret, origin: t.misuses[i].origin}
	}
	return result
}

// refusal returns the catalog's error, or the reason for the first misuse.
func (t *trace) refusal() error {
	if t.err != nil || len(t.misuses) == 0 {
		return t.err
	}
	return t.misuses[0].refusal()
}

func (m misuse) refusal() error {
	if m.mask == domain.Personal {
		return contracts.Errorf(contracts.Denied, "column %s is masked (masked_columns), and here it is %s. "+
			"It can be selected as it is, tested with IS NULL, counted, grouped, and compared by =, <> or IN with "+
			"a value that you know or with a stored column of its type", m.origin, m.how)
	}
	return contracts.Errorf(contracts.Denied, "column %s is masked as a secret, and here it is %s. "+
		"It can be selected as it is, tested with IS NULL, and counted; only the policy's owner can open it, "+
		"with unmasked_columns", m.origin, m.how)
}

// Change is the verdict on a write or a schema change that was not refused.
type Change struct {
	// Exposure says how it would bring masked values to where they can be seen. Only a person may allow that.
	Exposure string
	// Moves says that masked values are copied or computed with, so that any error could quote one.
	Moves bool
	// SetsSecret says that it assigns a secret, so that its count of changed rows tells whether that was a right guess.
	SetsSecret bool
	// SetsUniqueSecret says that a unique key holds that secret, so that a trial of the write would tell as much.
	SetsUniqueSecret bool
}

// expose notes a misuse that a person may allow a write.
func (t *trace) expose(c column, how string) {
	t.misuses = append(t.misuses, misuse{column: c, how: how, inValue: true})
}

// change turns the misuses that a person may allow into an exposure, and refuses any other.
func (t *trace) change(mayAllow func(misuse) bool) (Change, error) {
	change := t.verdict
	change.Moves = change.Moves || t.computes || len(t.misuses) > 0
	for _, m := range t.misuses {
		if !mayAllow(m) {
			return Change{}, cmp.Or(t.err, m.refusal())
		}
		change.Exposure = cmp.Or(change.Exposure, "the masked column "+m.origin+" would be "+m.how+
			", so that its values could be learnt")
	}
	return change, t.err
}
