package validators

import "mcp-servers/mcp-db/internal/domain"

// Verb is the first word of a schema change.
type Verb string

// The verbs of db_execute.
const (
	Create   Verb = "CREATE"
	Alter    Verb = "ALTER"
	Drop     Verb = "DROP"
	Truncate Verb = "TRUNCATE"
	Rename   Verb = "RENAME"
)

// Object is the kind of thing that a schema change works on.
type Object string

// The objects of db_execute.
const (
	TableObject    Object = "TABLE"
	IndexObject    Object = "INDEX"
	ViewObject     Object = "VIEW"
	SequenceObject Object = "SEQUENCE"
)

// Statement describes a schema change that passed the guard. It says what the text
// asks for; what that would destroy depends on the tables, and is the caller's to judge.
type Statement struct {
	Checked
	Verb   Verb
	Object Object
	// Targets are what it creates, alters, drops, empties or renames; for an index, the table.
	// Only DROP and RENAME have more than one.
	Targets []domain.Name
	// Reads are the tables of its query or LIKE, and the parents of its foreign keys.
	Reads []domain.Name
	// Renames come from RENAME TABLE or ALTER TABLE ... RENAME, in order.
	Renames []Renaming

	// OrReplace drops what has the name first. CREATE OR REPLACE SEQUENCE drops a table of that name too.
	OrReplace   bool
	IfExists    bool
	IfNotExists bool
	// HasQuery marks a view, or a table that is filled from a query.
	HasQuery bool
	// Query is that query, with the statement's last placeholders.
	Query Checked
	// Engine is the storage engine that it names, in upper case.
	Engine string

	Alteration
}

// Renaming gives a table another name, perhaps in another database.
type Renaming struct {
	From, To domain.Name
}

// Alteration is what an ALTER TABLE does that can cost data.
type Alteration struct {
	// Ignore marks ALTER IGNORE, which deletes duplicate rows and cuts values to fit.
	Ignore         bool
	DroppedColumns []string
	ChangedColumns []ColumnChange
	// EmptiedPartitions are dropped or truncated; AllPartitions marks TRUNCATE PARTITION ALL.
	EmptiedPartitions []string
	AllPartitions     bool
	// ReorganizedPartitions lose the rows that fit none of the new partitions, if they are by LIST.
	ReorganizedPartitions []string
	// Partners trade rows with the target, by EXCHANGE PARTITION, CONVERT PARTITION or CONVERT TABLE.
	Partners []domain.Name
	// DropsHistory marks DROP SYSTEM VERSIONING.
	DropsHistory bool
	// ConvertsTo is the character set of CONVERT TO CHARACTER SET, in lower case; it may be "default".
	ConvertsTo string
}

// ColumnChange is a MODIFY or CHANGE clause.
type ColumnChange struct {
	Name, NewName string
	// Type is the first word of the new type in lower case, as written: "decimal", "integer", "bool".
	// A second word is kept where it is part of the name: "double precision", "character varying".
	Type string
	// Arguments are what the type has in brackets: a length, a precision and a scale, or the members of an ENUM.
	Arguments []string
	Unsigned  bool
	// Charset is in lower case. It is empty unless the clause names a character set or a collation.
	Charset string
	// Generated says that an expression will replace the stored values.
	Generated bool
	// AutoIncrement says that zeros and NULLs will be replaced by new numbers.
	AutoIncrement bool
	NotNull       bool
}
