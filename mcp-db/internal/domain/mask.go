package domain

// Mask says how much of a column's values a caller may learn. A greater mask hides more.
type Mask uint8

// The masks.
const (
	Unmasked Mask = iota
	// Personal values come as pseudonyms, and can be compared for equality.
	Personal
	// Secret values come as one marker, and can be tested only for NULL.
	Secret
)

// HoldsText reports whether a column of this kind can be a secret by its name: it holds any text or bytes.
func (k Kind) HoldsText() bool { return k == Text || k == Binary || k == JSON }

// Renames are new names for tables and then for the columns of one table. A name decides a column's mask.
type Renames struct {
	Tables  []Renaming // in order
	Altered Name
	Columns []ColumnChange
}
