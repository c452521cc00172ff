package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
)

// Lock locks the rows that satisfy a condition on their key, and visits each with that key and more columns.
func (t *Table) Lock(ctx context.Context, tx *Tx, key Fields, where, columns string,
	visit func(key Image, row []sql.RawBytes) error,
) error {
	if columns != "" {
		columns = "," + columns
	}
	query := "SELECT " + key.Select() + columns + " FROM " + t.By(key) + " WHERE " + where + tx.ForUpdate()
	return tx.Each(ctx, query, func(row []sql.RawBytes) error { return visit(key.PackKey(row), row[len(key):]) })
}

// Images locks the rows with some keys, which a condition names, and returns an image for each key.
// It is empty where there is no such row.
func (t *Table) Images(ctx context.Context, tx *Tx, key, fields Fields, where string, keys []Image) ([]Image, error) {
	images := make([]Image, len(keys))
	places := finder{keys: keys}
	err := t.Lock(ctx, tx, key, where, fields.Select(), func(found Image, cells []sql.RawBytes) (err error) {
		at, wanted := places.find(found)
		switch {
		case wanted && images[at] != "":
			err = Obstaclef("the key of table %q does not tell its rows apart", t.Name)
		case wanted:
			images[at], err = fields.Pack(cells)
		}
		return err
	})
	return images, err
}

// finder gives the place of a key in a list. It needs no map while keys are asked for in the list's order,
// or in the opposite one, as they mostly are.
type finder struct {
	keys   []Image
	asked  int
	places map[Image]int
}

func (f *finder) find(key Image) (at int, found bool) {
	if f.asked++; f.asked <= len(f.keys) {
		for _, at := range [2]int{f.asked - 1, len(f.keys) - f.asked} {
			if f.keys[at] == key {
				return at, true
			}
		}
	}
	if f.places == nil {
		f.places = make(map[Image]int, len(f.keys))
		for i, key := range f.keys {
			f.places[key] = i
		}
	}
	at, found = f.places[key]
	return at, found
}

// Span is every key of a table from one to another, in order, while they and the gaps between them are locked.
// With it, rows whose ids have gaps can still be named by a range.
type Span []int64

// LockSpan returns the keys as a Span if they are many, and the table has no other between them.
func (t *Table) LockSpan(ctx context.Context, tx *Tx, key Fields, keys []Image) (Span, error) {
	const fewest, sparsest = 500, 8
	numbers := key.integers(keys)
	if len(numbers) < fewest {
		return nil, nil
	}
	slices.Sort(numbers)
	count, width := int64(len(numbers)), numbers[len(numbers)-1]-numbers[0]
	if width < count || width > sparsest*count {
		return nil, nil
	}
	query := "SELECT COUNT(*) FROM " + t.By(key) + " WHERE " + between(key[0].Quoted(), numbers)
	for _, lock := range []string{"", tx.ForUpdate()} { // first without locks, which others' rows must not get
		var found int64
		if err := tx.GetContext(ctx, &found, query+lock); err != nil || found != count {
			return nil, err
		}
	}
	return numbers, nil
}

// Any is the condition that a row has one of the keys.
func (s Span) Any(key Fields, keys []Image) string { return key.anyAmong(keys, s) }

// Lookup selects from the rows that the items name, each by a condition of its own, and visits each with its item.
func Lookup[Item any](ctx context.Context, tx *Tx, from string, items []Item, condition func(Item) string,
	columns string, visit func(item Item, row []sql.RawBytes) error,
) error {
	for some := range slices.Chunk(items, BatchSize) {
		batch := BatchOf(some, condition)
		query := "SELECT " + batch.Place() + "," + columns + " FROM " + from + " WHERE " + batch.Any() + tx.ForUpdate()
		err := tx.Each(ctx, query, func(row []sql.RawBytes) error {
			place, err := strconv.Atoi(string(row[0]))
			if err != nil {
				return err
			}
			return visit(some[place], row[1:])
		})
		if err != nil {
			return err
		}
	}
	return nil
}
