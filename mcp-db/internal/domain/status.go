package domain

// TableStatus is what the server estimates of a table.
type TableStatus struct {
	Name          string  `db:"TABLE_NAME"`
	Type          string  `db:"TABLE_TYPE"`
	Rows          *int64  `db:"TABLE_ROWS"` // nil for a view
	Created       *string `db:"CREATE_TIME"`
	Bytes         int64   `db:"bytes"`
	AutoIncrement *uint64 `db:"AUTO_INCREMENT"`
}

// IsView reports whether the table is a view.
func (t TableStatus) IsView() bool { return t.Type == "VIEW" }

// Survey is a stored table with its columns, indexes and status.
type Survey struct {
	*Table
	Status TableStatus
}

// Activity is another connection's open transaction or wait. It never holds the statement's text.
type Activity struct {
	Connection uint64 `db:"id"`
	Database   string `db:"db"` // the connection's current one, if any
	Seconds    int64  `db:"seconds"`
	RowsLocked int64  `db:"rows_locked"`
	Waiting    bool   `db:"waiting"` // for a lock
}

// ConnectionUse is how many connections the server has, has had at most, and allows.
type ConnectionUse struct{ Open, Peak, Max int }

// Grant is one line of SHOW GRANTS, without the account and its password hash.
type Grant struct {
	Privileges []string // with GRANT OPTION, and without USAGE
	Database   string   // "*" for the whole server; it may be a pattern with %
	Table      string   // "*" for the whole database; or a routine's name
}

// TriggerOutline is a trigger as db_describe shows it.
type TriggerOutline struct {
	Name   string `db:"name" json:"name"`
	Timing string `db:"timing" json:"timing"`
	Event  string `db:"event" json:"event"`
	// Statement is empty if the account may not see it.
	Statement string `db:"statement" json:"statement,omitempty"`
}

// RunningQuery is the statement that another connection is running, with its literals.
type RunningQuery struct {
	Connection uint64 `db:"id"`
	Database   string `db:"db"` // the connection's current one, if any
	Seconds    int64  `db:"seconds"`
	State      string `db:"state"`
	SQL        string `db:"text"`
}

// Digest is what the server has counted for the statements of one form.
type Digest struct {
	Database     string  `db:"db"` // the current one of their connections, if any
	SQL          string  `db:"text"`
	Calls        uint64  `db:"calls"`
	Seconds      float64 `db:"seconds"` // of all calls together, as are the rows
	RowsExamined uint64  `db:"rows_examined"`
	RowsSent     uint64  `db:"rows_sent"`
}
