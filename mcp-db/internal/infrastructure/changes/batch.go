package changes

import (
	"fmt"
	"strings"
)

// BatchSize is how many rows one statement names.
const BatchSize = 200

// Batch names rows by a condition each.
type Batch []string

// BatchOf gives each item its condition.
func BatchOf[Item any](items []Item, condition func(Item) string) Batch {
	batch := make(Batch, len(items))
	for i, item := range items {
		batch[i] = condition(item)
	}
	return batch
}

// Any is the condition that a row is in the batch.
func (b Batch) Any() string { return "(" + strings.Join(b, " OR ") + ")" }

// Place is SQL for a row's index in the batch.
func (b Batch) Place() string {
	sql := []byte("CASE")
	for i, condition := range b {
		sql = fmt.Appendf(sql, " WHEN %s THEN %d", condition, i)
	}
	return string(sql) + " END"
}
