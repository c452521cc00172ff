package changes

import (
	"fmt"
	"strings"
)

// BatchSize is how many rows one statement names, if each has a condition of its own.
const BatchSize = 200

// Batch is pieces of SQL, one for each of some rows or columns.
type Batch []string

// BatchOf gives each item its piece.
func BatchOf[Item any](items []Item, piece func(Item) string) Batch {
	batch := make(Batch, len(items))
	for i, item := range items {
		batch[i] = piece(item)
	}
	return batch
}

// Any is the condition that one of the batch's conditions holds.
func (b Batch) Any() string { return "(" + strings.Join(b, " OR ") + ")" }

// Place is SQL for the index of the first condition that holds.
func (b Batch) Place() string {
	sql := []byte("CASE")
	for i, condition := range b {
		sql = fmt.Appendf(sql, " WHEN %s THEN %d", condition, i)
	}
	return string(sql) + " END"
}
