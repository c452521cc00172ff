package domain

// RowVerb is the first word of a statement that changes rows.
type RowVerb string

// The verbs that change rows.
const (
	Insert  RowVerb = "INSERT"
	Replace RowVerb = "REPLACE"
	Update  RowVerb = "UPDATE"
	Delete  RowVerb = "DELETE"
)

// RowStatement is an INSERT, REPLACE, UPDATE or DELETE that passed the guard, cut into its clauses.
// No clause includes the keyword that starts it, and each has its parameters in place.
type RowStatement struct {
	Verb   RowVerb
	Ignore bool
	With   string // MySQL's leading "WITH name AS (...)", keyword included

	// For UPDATE and DELETE:

	From    Fragment     // the table references as written, with their joins
	Sources []RowSource  // those of From that are in no subquery, in order
	Targets []int        // the Sources that a DELETE deletes from
	Set     []Assignment // of an UPDATE
	Where   []Fragment   // terms that must all hold
	OrderBy Fragment
	Limit   string

	// For INSERT and REPLACE:

	Table       Name
	Partition   string       // "PARTITION (p0, p1)", keyword included
	Columns     []string     // nil if the statement lists none; the SET form comes as Columns and one row
	Values      [][]Fragment // empty if there is a Select
	Select      Fragment
	RowAlias    string // MySQL's "AS new (a, b)", keyword included
	OnDuplicate []Assignment
}

// Fragment is a part of a statement, with what it depends on.
type Fragment struct {
	SQL string
	// Volatile says that it may give another value each time, or has a side effect, as RAND() and := do.
	// Stored functions are not judged.
	Volatile bool
	Constant bool     // it is one literal, perhaps with a sign
	Tables   []Name   // the stored tables that it names, with repeats
	Names    []string // every word in it that could be a column's name
	// The variables that it reads, and those that it sets.
	Reads, Sets []string
}

// UsesVariables reports whether it reads or sets any.
func (f Fragment) UsesVariables() bool { return len(f.Reads)+len(f.Sets) > 0 }

// RowSource is a table that an UPDATE or DELETE joins.
type RowSource struct {
	Table     Name   // zero for a subquery, a CTE or a table function
	Partition string // "PARTITION (p0, p1)", keyword included
	Alias     string // empty if it has none
}

// Assignment gives a column a value.
type Assignment struct {
	Qualifier string // the table or alias written before the column, if any
	// Source is the index in Sources of the column's table. It is -1 where an UPDATE
	// joins several and the column has no Qualifier, so that only their columns can tell.
	Source int
	Column string
	Value  Fragment
}
