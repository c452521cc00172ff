package repository

import (
	"database/sql"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/reflectx"

	"mcp-servers/shared/reply"
)

// columnNames finds the column of a field without a db tag: task_id for TaskID. A row's type embeds the value that
// it stands for, and hides those of its fields that need converting.
var columnNames = reflectx.NewMapperFunc("db", func(field string) string {
	return strings.ToLower(wordStart.ReplaceAllString(field, "${1}_$2"))
})

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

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

// numbers reads integer columns of many rows, and gives a list for each. They travel as one text apiece, since a
// row costs the drivers several times as much as its number.
func (tx *Tx) numbers(source string, columns []string, args ...any) ([][]int64, error) {
	lists := make([][]int64, len(columns))
	var count int
	texts, targets := make([]text, len(columns)), []any{&count}
	for i := range texts {
		targets = append(targets, &texts[i])
	}
	err := tx.each(func(rows *sqlx.Rows) error {
		err := rows.Scan(targets...)
		for i := 0; err == nil && count > 0 && i < len(lists); i++ {
			lists[i] = make([]int64, 0, count)
			for digits := range strings.SplitSeq(string(texts[i]), ",") {
				if number, err := strconv.Atoi(digits); err == nil {
					lists[i] = append(lists[i], int64(number))
				}
			}
			if len(lists[i]) != count {
				err = errors.New("the database cut a list of ids short; it must allow a group_concat_max_len of 1 GB")
			}
		}
		return err
	}, "SELECT COUNT(*), GROUP_CONCAT("+strings.Join(columns, "), GROUP_CONCAT(")+") FROM "+source, args...)
	return lists, err
}
