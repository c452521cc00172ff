package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
)

// Kept values find their rows by key, and a row whose key has changed looks like one row deleted and another added.
// To tell the two apart, the kept table has two digests of each row's other columns, each of half of them.
var digestColumns = []definition.Column{
	{Name: "digest0", Type: "int unsigned"}, {Name: "digest1", Type: "int unsigned"},
}

// digestedColumns chooses those columns among the steady ones. Long values are read only if there are few others.
func digestedColumns(v *keptValues, steady []string) []string {
	var short, long []string
	for _, c := range v.columns(steady) {
		now, _ := v.change.Successor(c)
		switch t := c.DataType(); {
		case slices.Contains(v.Key, c.Name) || c.OnUpdate() || (conversion{c, now}).retypes():
		case slices.Contains([]string{"json", "mediumtext", "longtext", "blob", "mediumblob", "longblob"}, t.Name):
			long = append(long, c.Name)
		default:
			short = append(short, c.Name)
		}
	}
	if len(short) < len(digestColumns) {
		return append(short, long...)
	}
	return short
}

// digests is the SQL for the two digests of a table's row.
func digests(table domain.Name, columns []definition.Column) string {
	if len(columns) == 0 {
		return "0,0"
	}
	first, second := columns[:(len(columns)+1)/2], columns[len(columns)/2:]
	return digestIn(table.Quoted()+".", first) + "," + digestIn(table.Quoted()+".", second)
}

// likeness is the two digests of a row. One of them may be anyDigest.
type likeness [2]int64

const anyDigest = -1

// withHalves lists the likeness and its two halves.
func (l likeness) withHalves() [3]likeness {
	return [3]likeness{l, {l[0], anyDigest}, {anyDigest, l[1]}}
}

// half is the place of the only digest that counts, or -1 if both do.
func (l likeness) half() int {
	return slices.Index([]int64{l[1], l[0]}, anyDigest)
}

// tally counts the kept rows that have a likeness, and those of them whose key is still in the table.
type tally struct {
	kept, keyed int
	newKey      bool // a row with a new key has it now
}

// rekeyed reports whether a row seems to have got another key since its values were kept. That is so if a row with a
// new key is half like one whose key is gone, or if a row has become just like another that was the only such one.
// Rows are also alike by chance, as in their status. So a kind of likeness counts only if it points to such rows at
// least as often as to others, and a half only if it tells the kept rows apart.
func (u *undo) rekeyed(ctx context.Context, r *reversal) (bool, error) {
	kept := u.copyName(1)
	if holder, err := u.printed(ctx, kept); err != nil || !hasOwnKey(holder) { // a dry run has not indexed it
		return false, err
	}
	then, now := r.values.comparedDigests(r, kept)
	join := " JOIN " + kept.Quoted() + " ON TRUE"
	for _, c := range r.values.columns(r.values.Key) {
		source, _ := r.Sources.Of(c, r.now)
		key := inCollationOf(c, source, qualified(r.table, source))
		join += " AND " + key + "=" + qualified(kept, r.values.matched(c))
	}
	u.newKeys = 0
	sought, changed := map[likeness]*tally{}, map[likeness]bool{}
	err := u.eachLikeness(ctx, fmt.Sprintf("SELECT %s,%s FROM %s LEFT%s WHERE NOT (%[1]s)<=>(%[2]s)",
		then, now, r.table.Quoted(), join), func(was, is likeness) {
		sought[is], changed[was] = cmp.Or(sought[is], &tally{}), true
		if was[0] == anyDigest { // its key is new
			u.newKeys++
			for _, part := range is.withHalves() {
				sought[part] = &tally{newKey: true}
			}
		}
	})
	count := func(from string, add func(*tally)) (found bool) {
		if err == nil && len(sought) > 0 {
			err = u.eachLikeness(ctx, "SELECT "+then+",0,0 FROM "+from, func(was, _ likeness) {
				for _, part := range was.withHalves() {
					if t := sought[part]; t != nil {
						add(t)
						found = true
					}
				}
			})
		}
		return found
	}
	if !count(kept.Quoted(), func(t *tally) { t.kept++ }) {
		return false, err
	}
	count(r.table.Quoted()+join, func(t *tally) { t.keyed++ })
	moved, chance := map[int]int{}, map[int]int{} // by half
	for l, t := range sought {
		if t.kept == 1 && (t.keyed == 0 || changed[l]) || t.kept > 1 && t.keyed == 0 && t.newKey {
			moved[l.half()]++
		} else if t.kept > 0 {
			chance[l.half()]++
		}
	}
	for half, n := range moved {
		telling := n >= chance[half]
		if telling && half >= 0 && err == nil {
			telling, err = u.any(ctx, fmt.Sprintf("SELECT 1 FROM %s HAVING COUNT(DISTINCT %s)>=0.9*COUNT(*)",
				kept.Quoted(), quoted(digestColumns[half])))
		}
		if telling {
			return true, err
		}
	}
	return false, err
}

// comparedDigests returns the SQL for a row's digests as they were kept and as they are. If one of their columns has
// been redefined since, all rows count as alike.
func (v *keptValues) comparedDigests(r *reversal, kept domain.Name) (then, now string) {
	var columns []definition.Column
	factor := 1
	for _, c := range v.columns(v.Digested) {
		source, found := r.Sources.Of(c, r.now)
		if columns = append(columns, source); !found || (conversion{c, source}).retypes() {
			columns, factor = nil, 0
			break
		}
	}
	return list(digestColumns, func(c definition.Column) string {
		return fmt.Sprintf("IFNULL(%d*CAST(%s AS SIGNED),%d)", factor, qualified(kept, c), anyDigest)
	}), digests(r.table, columns)
}

func (s *session) eachLikeness(ctx context.Context, query string, visit func(was, is likeness)) error {
	rows, err := s.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var was, is likeness
	for rows.Next() {
		if err := rows.Scan(&was[0], &was[1], &is[0], &is[1]); err != nil {
			return err
		}
		visit(was, is)
	}
	return rows.Err()
}
