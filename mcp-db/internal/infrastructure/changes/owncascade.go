package changes

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// checkOwnCascade finds the obstacle in a DELETE whose WHERE tests a column that ON DELETE SET NULL clears in the same
// table. The server tests each row when it comes to it, and so sees what deleting the earlier ones has done.
func (p *Plan) checkOwnCascade(ctx context.Context, tx *Tx) error {
	t := p.targets[0]
	if p.Verb != domain.Delete || p.Exact || p.NoForeignKeys || len(t.rows) == 0 {
		return nil
	}
	var names []string
	tables := slices.Clone(p.From.Tables)
	for _, term := range p.Where {
		names, tables = append(names, term.Names...), append(tables, term.Tables...)
	}
	isOther := func(table domain.Name) bool { return !SameTable(tx.Session, table, t.ID()) }
	if len(slices.DeleteFunc(tables, isOther)) > 1 { // then the server finds all the rows before it deletes any
		return nil
	}
	for _, key := range t.ForeignKeys {
		if key.OnDelete != ruleSetNull || isOther(key.Parent) || !Overlap(key.Columns, names) {
			continue
		}
		differs, err := p.clearingMatters(ctx, tx, Reference{ForeignKey: key, Child: t.ID()})
		if err != nil {
			return err
		}
		if differs {
			p.Obstruct(Obstaclef("its WHERE tests column %q, which deleting other rows sets to NULL, so its rows "+
				"cannot be foreseen; choose them in a subquery, as in WHERE id IN (SELECT id FROM (SELECT ...) chosen)",
				key.Columns[0]))
			return p.countOnly(ctx, tx)
		}
	}
	return nil
}

// clearingMatters reports whether the WHERE may judge a deleted row's child otherwise once its foreign key is NULL.
func (p *Plan) clearingMatters(ctx context.Context, tx *Tx, r Reference) (bool, error) {
	t := p.targets[0]
	places := make(map[Image]int, len(t.rows))
	for i, row := range t.rows {
		places[row.Key] = i
	}
	var children []*Row
	err := eachChild(ctx, tx, r, generation{t.Part, t.rows}, t.Table, func(parent *Row, key Image) error {
		if at, named := places[key]; !named || p.OrderBy.SQL == "" || at > places[parent.Key] {
			children = append(children, &Row{Key: key})
		}
		return nil
	})
	if _, obstructed := errors.AsType[Obstacle](err); obstructed { // the cascade will report it
		return false, nil
	}
	if err != nil || p.joins() {
		return len(children) > 0, err
	}
	for rows := range t.batches(children, nil) {
		before, err := p.matchingWithout(ctx, tx, rows, nil)
		var after []Image
		if err == nil {
			after, err = p.matchingWithout(ctx, tx, rows, r.Columns)
		}
		if dbpool.Number(err) == dbpool.ErrUnknownColumn { // it is named with its database
			return true, nil
		}
		if err != nil || !slices.Equal(before, after) {
			return true, err
		}
	}
	return false, nil
}

// matchingWithout returns the sorted keys of those rows that would match the WHERE if some columns were NULL.
func (p *Plan) matchingWithout(ctx context.Context, tx *Tx, rows []*Row, cleared []string) (keys []Image, err error) {
	t := p.targets[0]
	columns := BatchOf(t.Columns, func(c domain.Column) string {
		name := domain.QuoteName(c.Name)
		if domain.HasName(cleared, c.Name) {
			return "NULLIF(" + name + "," + name + ") AS " + name
		}
		return name
	})
	alias := domain.QuoteName(t.Name)
	if t.aliased {
		alias = t.qualifier
	}
	query := p.With + " SELECT " + t.Key.Select() + " FROM (SELECT " + strings.Join(columns, ",") + " FROM " +
		t.By(t.Key) + where(t.Key.Any(keysOf(rows))) + ") " + alias + where(p.stableConditions()...)
	err = tx.Each(ctx, query, func(cells []sql.RawBytes) error {
		keys = append(keys, t.Key.PackKey(cells))
		return nil
	})
	slices.Sort(keys)
	return keys, err
}
