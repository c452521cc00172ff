package domain

// Description is what the server tells the account about the name of a table or view.
type Description struct {
	// Table is nil if there is no such table, or the account may not see it.
	Table *Table
	// Definition is its CREATE statement, or empty if the account may not see that.
	Definition string
	Missing    bool // the server says that there is no such table
	Remembered bool // it was read a moment ago, and not for this request
}
