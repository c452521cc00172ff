package domain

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

// StatementText is a statement as it is sent, with the places where it names stored tables.
type StatementText struct {
	SQL      string
	Mentions []Mention // in order
}

// Mention is the name of a table in a statement, between two byte offsets.
type Mention struct {
	Table      Name
	Start, End int
}

// SchemaChange describes a statement that passed the guard. It says what the text asks for. What that does to a
// table is learnt by rehearsing it.
type SchemaChange struct {
	Text   StatementText
	Verb   Verb
	Object Object
	// Targets are what it creates, alters, drops, empties or renames; for an index, the table.
	// Only DROP and RENAME have more than one.
	Targets []Name
	// Reads are the tables of its query or LIKE, and the parents of its foreign keys.
	Reads []Name
	// Renamings come from RENAME TABLE or ALTER TABLE ... RENAME, in order.
	Renamings []Renaming

	// OrReplace drops what has the name first. CREATE OR REPLACE SEQUENCE drops a table of that name too.
	OrReplace   bool
	IfExists    bool
	IfNotExists bool
	// HasQuery marks a view, or a table that is filled from a query.
	HasQuery bool

	Alteration
}

// Renaming gives a table another name, perhaps in another database.
type Renaming struct {
	From Name `json:"from"`
	To   Name `json:"to"`
}

// Alteration is what an ALTER TABLE does that the table's definitions before and after it do not show.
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
	Partners []Name
	// SetsCounter marks the table option AUTO_INCREMENT.
	SetsCounter bool
}

// ColumnChange is a MODIFY, CHANGE or RENAME COLUMN clause.
type ColumnChange struct{ Name, NewName string }
