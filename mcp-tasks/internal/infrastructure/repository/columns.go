package repository

import (
	"database/sql"
	"encoding/json"

	"mcp-servers/shared/reply"
)

// text is a column in which another program may have left NULL. That reads as "".
type text string

func (t *text) Scan(source any) error {
	var nullable sql.NullString
	err := nullable.Scan(source)
	*t = text(nullable.String)
	return err
}

// dbTime is a DATETIME column as it is stored. Tx.timeOf gives the moment.
type dbTime = text

// fromJSON reads a JSON column. A value of another shape counts as unset: one
// row that another program got wrong must not make the whole list unreadable.
func fromJSON[T any](column text, unset T) T {
	var parsed T
	if column == "" || column == "null" || json.Unmarshal([]byte(column), &parsed) != nil {
		return unset
	}
	return parsed
}

// toJSON gives the value of a JSON list column: NULL when it is empty.
func toJSON[T any](tx *Tx, list []T) any {
	if len(list) == 0 {
		return nil
	}
	encoded, err := reply.Marshal(list)
	if err != nil {
		tx.failed = err
	}
	return string(encoded)
}
