package changes

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/dbpool"
)

// findObstacles notes what else would keep the planned rows from being put back.
func (p *Plan) findObstacles(ctx context.Context, tx *Tx) error {
	for _, part := range p.Parts {
		if len(part.undoOperations()) == 0 || part.showsTriggers || len(part.Triggers) > 0 {
			continue
		}
		hidden, err := hiddenTriggers(ctx, tx.Session, part.ID())
		if err != nil {
			return err
		}
		part.showsTriggers = hidden == ""
		p.Obstruct(hidden)
	}
	for _, g := range p.Groups(Update, Delete) {
		// InnoDB takes no document id that it has seen before.
		if domain.HasName(g.Fields.Names(), "FTS_DOC_ID") &&
			slices.ContainsFunc(g.Indexes, func(index domain.Index) bool { return index.Type == "FULLTEXT" }) {
			p.Obstruct(Obstaclef("table %q has its own FTS_DOC_ID, and the server never takes an old one back", g.Name))
		}
		for _, f := range g.Fields.Where(func(f Field) bool { return f.Form == formJSON && !f.Computed }) {
			again := f.fromBytes(f.bytes())
			same := f.Quoted() + "<=>" + again + " AND " + f.bytes() + "<=>CAST(" + again + " AS BINARY)"
			found, err := g.anyRow(ctx, tx, "NOT ("+same+")")
			if err != nil {
				return err
			}
			if found { // MySQL's JSON can hold a DECIMAL, a date or binary data
				p.Obstruct(Obstaclef("column %q of table %q holds JSON that its own text does not reproduce", f.Name,
					g.Name))
			}
		}
	}
	return nil
}

func (g *Group) anyRow(ctx context.Context, tx *Tx, condition string) (found bool, err error) {
	for rows := range g.batches(g.Rows, nil) {
		query := "SELECT 1 FROM " + g.By(g.Key) + where(g.Any(rows), condition) + " LIMIT 1" + tx.ForUpdate()
		err = tx.Each(ctx, query, func([]sql.RawBytes) error {
			found = true
			return nil
		})
		if found || err != nil {
			break
		}
	}
	return found, err
}

// BreaksCheck reports whether any of the rows breaks a CHECK constraint already, as MariaDB lets an import do.
func (g *Group) BreaksCheck(ctx context.Context, tx *Tx) (bool, error) {
	if !tx.MariaDB || !strings.Contains(g.definition, "CHECK (") {
		return false, nil
	}
	var broken Batch
	for c := lexer.Read(g.definition); c.Find("CHECK"); {
		start := c.Peek(0).Start
		c.Skip()
		broken = append(broken, "NOT "+c.Text[start:c.Peek(-1).End])
	}
	if len(broken) == 0 {
		return false, nil
	}
	return g.anyRow(ctx, tx, broken.Any())
}

// DanglingKeys names the foreign keys among the recorded fields that any of the rows breaks already.
func (g *Group) DanglingKeys(ctx context.Context, tx *Tx) (names []string, err error) {
	// The snapshot will do, as no orphan can have been added since. So the parents stay free for the application.
	defer func(dry bool) { tx.dry = dry }(tx.dry)
	tx.dry = true
	for _, key := range g.ForeignKeys {
		if !Overlap(key.Columns, g.Fields.Names()) {
			continue
		}
		for rows := range g.batches(g.Rows, nil) {
			reference := Reference{ForeignKey: key, Child: g.ID()}
			err := reference.Orphans(ctx, tx, "1", g.Using(g.Key.Names()), g.Any(rows), 1, func([]sql.RawBytes) error {
				names = append(names, key.Name)
				return nil
			})
			if dbpool.LacksPrivilege(err) {
				return nil, Obstaclef("the account may not read the table that foreign key %q refers to", key.Name)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return slices.Compact(names), nil
}

// MayAdopt reports whether the group's rows may have become the parents of rows that had none.
// With foreign keys on, only a new row can, and hardly one that the server has just numbered.
func (p *Plan) MayAdopt(g *Group) bool {
	if p.NoForeignKeys || g.Operation != Insert {
		return p.NoForeignKeys && g.Operation != Delete && g.Indexed(g.Fields.Names())
	}
	counter := g.autoIncrement()
	return counter == nil || slices.Contains(p.columns, counter)
}

// EachReferredTo visits the states whose recorded fields any row refers to, with the ID of the foreign key.
func (g *Group) EachReferredTo(ctx context.Context, tx *Tx, states []State, visit func(id string, at int)) error {
	references, err := tx.ReferencesTo(ctx, g.ID())
	places, key := finder{keys: make([]Image, len(states))}, g.Key.Of("parent")
	for i, state := range states {
		places.keys[i] = state.Key
	}
	for _, r := range references {
		if err != nil || r.Hidden || !r.Touches(g.Fields.Names()) {
			continue
		}
		var child *Table
		if child, err = tx.Open(ctx, r.Child); err == nil && !child.partial {
			query := "SELECT DISTINCT " + key.Select() + r.joined(g.Table, child) + where(key.Any(places.keys))
			err = tx.Each(ctx, query, func(cells []sql.RawBytes) error {
				if at, found := places.find(g.Key.PackKey(cells)); found {
					visit(r.ID(), at)
				}
				return nil
			})
		}
	}
	return err
}
