package ddl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// keptValues says which columns of an altered table are kept, by their old names.
//
// The kept table has a column old<n> for each, where n is its place in the old definition. For a converted column it
// also has back<n>, which the undo converts there and back. A row that then still holds that value has not been
// written since, and gets its old one.
type keptValues struct {
	Key       []string `json:"key"`                 // they find a row again
	Lost      []string `json:"lost,omitempty"`      // dropped, or replaced by computed values
	Converted []string `json:"converted,omitempty"` // given another type
	// Keyless says that no index vouches for Key, which then has every column that keeps its values.
	Keyless bool `json:"keyless,omitempty"`
	// Digested are the columns that tell a row whose key has changed from a new one. See rekeyed.
	Digested []string `json:"digested,omitempty"`

	change       definition.Change
	uniqueBefore bool // the index was there before the change
}

// planValues returns nil if no risk needs values kept.
func planValues(change definition.Change, risks []risk) *keptValues {
	v := &keptValues{change: change}
	var steady, staying []string // the columns that hold the same values afterwards, and those that hold any
	for _, old := range change.Before.Columns {
		atRisk := slices.ContainsFunc(risks, func(r risk) bool { return r.column == old.Name })
		switch now, stays := change.Successor(old); {
		case atRisk && (!stays || now.Generated):
			v.Lost = append(v.Lost, old.Name)
		case atRisk:
			v.Converted, staying = append(v.Converted, old.Name), append(staying, old.Name)
		case stays && !old.Generated:
			steady, staying = append(steady, old.Name), append(staying, old.Name)
		}
	}
	if len(v.Lost)+len(v.Converted) == 0 {
		return nil
	}
	oldName := func(name string) string {
		old, _ := change.Predecessor(name)
		return old.Name
	}
	v.Key = keyAmong(change.Before, steady, func(name string) string { return name })
	if v.uniqueBefore = v.Key != nil; !v.uniqueBefore {
		v.Key = keyAmong(change.After, staying, oldName)
	}
	if v.Keyless = v.Key == nil; v.Keyless {
		v.Key = steady
	}
	v.Digested = digestedColumns(v, steady)
	return v
}

// keyAmong returns the columns of a unique index without NULLs, by their old names, if those are all allowed.
func keyAmong(t *definition.Table, allowed []string, oldName func(string) string) []string {
	for _, index := range t.Indexes {
		var key []string
		for _, name := range index.Columns {
			if c, _ := t.Column(name); c.NotNull && slices.Contains(allowed, oldName(name)) {
				key = append(key, oldName(name))
			}
		}
		if index.Unique() && len(key) == len(index.Columns) {
			return key
		}
	}
	return nil
}

// columns returns old columns by name, each once.
func (v *keptValues) columns(names ...[]string) []definition.Column {
	all := slices.Concat(names...)
	return slices.DeleteFunc(slices.Clone(v.change.Before.Columns), func(c definition.Column) bool {
		return !slices.Contains(all, c.Name)
	})
}

// held is a column as the kept table has it.
func (v *keptValues) held(prefix string, c definition.Column) definition.Column {
	c.Name = fmt.Sprint(prefix, slices.IndexFunc(v.change.Before.Columns, func(old definition.Column) bool {
		return old.Name == c.Name
	}))
	return c
}

// matched is the kept column that equals a row's, once the table has its old types again.
func (v *keptValues) matched(c definition.Column) definition.Column {
	if slices.Contains(v.Converted, c.Name) {
		return v.held("back", c)
	}
	return v.held("old", c)
}

// check returns an Obstacle if the values could not be kept, or could not find their rows again.
func (v *keptValues) check(ctx context.Context, s *session, data tableData) error {
	if v.change.Before.Versioned {
		return changes.Obstaclef("the table is system-versioned, and its history's values cannot be put back")
	}
	err := s.checkCopySize(ctx, data.table, data.rows, v.columns(v.Key, v.Lost, v.Converted))
	var alike bool
	if err == nil && v.Keyless {
		alike, err = s.any(ctx, fmt.Sprintf("SELECT 1 FROM %s GROUP BY %s HAVING COUNT(DISTINCT %s)>1",
			data.rows.source(),
			cmp.Or(domain.QuoteAll(v.Key), "''"), digestOf(v.columns(v.Lost, v.Converted))))
	}
	switch {
	case alike:
		return changes.Obstaclef("the table is left with no key and with rows that are alike, " +
			"so the old values could not find their rows again")
	case dbpool.Number(err) == dbpool.ErrUnknownColumn: // an earlier step adds it
		return nil
	}
	return err
}

// layout returns the columns of the kept table, and the old column that fills each.
func (v *keptValues) layout() (held, sources []definition.Column) {
	for _, c := range v.columns(v.Key, v.Lost, v.Converted) {
		old := v.held("old", c)
		if slices.Contains(v.Converted, c.Name) {
			held, sources = append(held, v.held("back", c)), append(sources, c)
			// Two long VARCHARs might not fit into one row.
			offPage := map[string]string{"varchar": "longtext", "varbinary": "longblob"}
			old.Type = cmp.Or(offPage[c.DataType().Name], c.Type)
		}
		held, sources = append(held, old), append(sources, c)
	}
	return held, sources
}

// create is the statement that makes the kept table. Where it can, it orders it by the key, which halves an undo.
func (v *keptValues) create(kept domain.Name) string {
	const indexedChars = 700
	held, _ := v.layout()
	held = append(held, digestColumns...)
	var key []definition.Column
	chars := 0
	for _, c := range v.columns(v.Key) {
		if t := c.DataType(); t.IsString() {
			chars += cmp.Or(t.Size, indexedChars)
		}
		if !v.uniqueBefore || chars >= indexedChars {
			return createHolder(kept, held)
		}
		key = append(key, v.held("old", c))
	}
	return createHolder(kept, held, key...)
}

func (v *keptValues) fill(ctx context.Context, s *session, table, kept domain.Name) error {
	held, sources := v.layout()
	zone, err := s.zoneFor(ctx, table, sources)
	if err != nil {
		return err
	}
	return s.do(ctx, append(zone, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s,%s FROM %s", kept.Quoted(),
		list(append(held, digestColumns...), quoted), list(sources, quoted), digests(table, v.columns(v.Digested)),
		table.Quoted()), s.own)...)
}

// prepare converts the kept columns there and back, and indexes the key. It is safe to run again.
func (v *keptValues) prepare(ctx context.Context, s *session, kept domain.Name) error {
	// An index takes 16 columns and 3,072 bytes.
	const indexedColumns, indexedChars = 16, 640
	prefix := indexedChars / max(min(len(v.Key), indexedColumns), 1)
	var there, back, parts []string
	for _, old := range v.columns(v.Converted) {
		now, _ := v.change.Successor(old)
		modify := "MODIFY " + quoted(v.held("back", old)) + " "
		there, back = append(there, modify+now.Storage()+" NULL"), append(back, modify+old.Storage()+" NULL")
	}
	for _, c := range v.columns(v.Key) {
		part, t := quoted(v.matched(c)), c.DataType()
		switch {
		case len(parts) == indexedColumns || t.Kind == domain.JSON || t.Kind == domain.Binary && !t.IsString():
			continue
		case strings.HasPrefix(t.Name, "tiny") && t.IsString():
			part += "(40)"
		case t.IsString() && (t.Size == 0 || t.Size > prefix):
			part += fmt.Sprintf("(%d)", prefix)
		}
		parts = append(parts, part)
	}
	t, err := s.printed(ctx, kept)
	if err != nil {
		return err
	}
	if !hasOwnKey(t) && len(parts) > 0 {
		back = append(back, "ADD KEY ("+strings.Join(parts, ",")+")")
	}
	statements := slices.Concat(alterTable(kept, strings.Join(there, ",")), alterTable(kept, strings.Join(back, ",")))
	return s.do(ctx, statements...)
}

// stranded is a query that finds kept values whose key no row of the table has any more.
func (v *keptValues) stranded(r *reversal, kept domain.Name) string {
	then, now, groups := "0 AS present", "1", "''"
	for _, c := range v.columns(v.Key) {
		source, _ := r.Sources.Of(c, r.now)
		held := quoted(v.held("old", c))
		then, now, groups = then+","+held, now+","+inCollationOf(c, source, quoted(source)), groups+","+held
	}
	return fmt.Sprintf("SELECT 1 FROM (SELECT %s FROM %s UNION ALL SELECT %s FROM %s) AS t GROUP BY %s "+
		"HAVING MAX(present)=0", then, kept.Quoted(), now, r.table.Quoted(), groups)
}

// restore is the statement that puts the values back into a table that has its old types again, and perhaps has its
// lost columns under other names.
func (v *keptValues) restore(table, kept domain.Name, now *definition.Table, sources definition.Sources) string {
	set := map[string]string{}
	for _, c := range now.Columns {
		if c.OnUpdate() { // left out, it would take the present time
			set[c.Name] = qualified(table, c)
		}
	}
	for _, c := range v.columns(v.Lost) {
		target, _ := sources.Of(c, now)
		set[target.Name] = qualified(kept, v.held("old", c))
	}
	for _, c := range v.columns(v.Converted) {
		untouched := c.Bytes(qualified(table, c)) + "<=>" + c.Bytes(qualified(kept, v.held("back", c)))
		set[c.Name] = fmt.Sprintf("IF(%s,%s,%s)", untouched, qualified(kept, v.held("old", c)), qualified(table, c))
	}
	join := "TRUE"
	for _, c := range v.columns(v.Key) {
		join += " AND " + qualified(table, c) + "<=>" + qualified(kept, v.matched(c))
	}
	assignments := list(slices.Sorted(maps.Keys(set)), func(name string) string {
		return table.Quoted() + "." + domain.QuoteName(name) + "=" + set[name]
	})
	return "UPDATE " + table.Quoted() + " STRAIGHT_JOIN " + kept.Quoted() + " ON " + join + " SET " + assignments
}
