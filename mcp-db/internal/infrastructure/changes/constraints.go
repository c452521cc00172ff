package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/dbpool"
)

// Rows can break a constraint before a change, as after an import with the checks off. An undo must bring those back
// as they were, and hold every other row to the constraint. This file tells them apart.

// EachBrokenCheck visits the place of each key whose row breaks a CHECK, with that condition. MySQL has no such rows.
func (t *Table) EachBrokenCheck(ctx context.Context, tx *Tx, key Fields, keys []Image,
	visit func(check string, at int),
) error {
	if !tx.MariaDB || !strings.Contains(t.definition, "CHECK (") {
		return nil
	}
	var checks []string
	for c := lexer.Read(t.definition); c.Find("CHECK"); {
		start := c.Peek(0).Start
		c.Skip()
		checks = append(checks, c.Text[start:c.Peek(-1).End])
	}
	if len(checks) == 0 {
		return nil
	}
	broken, places := BatchOf(checks, func(check string) string { return "NOT " + check }), finder{keys: keys}
	return t.Lock(ctx, tx, key, "("+key.Any(keys)+") AND "+broken.Any(), strings.Join(broken, ","),
		func(found Image, cells []sql.RawBytes) error {
			for i, cell := range cells {
				if at, wanted := places.find(found); wanted && string(cell) == "1" {
					visit(checks[i], at)
				}
			}
			return nil
		})
}

// EachOrphan visits the place of each key whose row breaks a foreign key among the recorded fields, with its name.
func (g *Group) EachOrphan(ctx context.Context, tx *Tx, keys []Image, visit func(foreignKey string, at int)) error {
	// The snapshot will do, as no orphan can have been added since. So the parents stay free for the application.
	defer func(dry bool) { tx.dry = dry }(tx.dry)
	tx.dry = true
	places := finder{keys: keys}
	for _, key := range g.ForeignKeys {
		if !Overlap(key.Columns, g.Fields.Names()) {
			continue
		}
		r := Reference{ForeignKey: key, Child: g.ID()}
		err := r.Orphans(ctx, tx, g.Key.Select(), g.Using(g.Key.Names()), g.span.Any(g.Key, keys), len(keys),
			func(cells []sql.RawBytes) error {
				if at, found := places.find(g.Key.PackKey(cells)); found {
					visit(key.Name, at)
				}
				return nil
			})
		if dbpool.LacksPrivilege(err) {
			return Obstaclef("the account may not read the table that foreign key %q refers to", key.Name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Orphans selects from the child's rows that satisfy a condition and whose parent is missing, at most limit of them.
// The parents that it finds stay locked. Hint is an index hint for the child, or "".
func (r Reference) Orphans(ctx context.Context, tx *Tx, columns, hint, condition string, limit int,
	visit func(row []sql.RawBytes) error,
) error {
	var lock string
	if !tx.dry {
		lock = " LOCK IN SHARE MODE"
	}
	for _, column := range r.Columns {
		condition += " AND " + domain.QuoteName(column) + " IS NOT NULL"
	}
	query := "SELECT " + columns + " FROM " + r.Child.Quoted() + " child" + hint + " WHERE " + condition
	// As a value, unlike NOT EXISTS, the subquery is never turned into a scan of the parent.
	parent := "(SELECT 1 FROM " + r.Parent.Quoted() + " parent WHERE " + r.matches() + " LIMIT 1" + lock + ")"
	end := " LIMIT " + strconv.Itoa(limit) + lock
	err := tx.Each(ctx, query+" AND "+parent+" IS NULL"+end, visit)
	if dbpool.Number(err) == dbpool.ErrUnknownTable {
		err = tx.Each(ctx, query+end, visit)
	}
	return err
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

// EachReferredTo visits the place of each key whose recorded fields any row refers to, with the foreign key's ID.
func (g *Group) EachReferredTo(ctx context.Context, tx *Tx, keys []Image, visit func(id string, at int)) error {
	references, err := tx.ReferencesTo(ctx, g.ID())
	places, key := finder{keys: keys}, g.Key.Of("parent")
	for _, r := range references {
		if err != nil || r.Hidden || !r.Touches(g.Fields.Names()) {
			continue
		}
		var child *Table
		if child, err = tx.Open(ctx, r.Child); err == nil && !child.partial {
			query := "SELECT DISTINCT " + key.Select() + r.joined(g.Table, child) + where(key.Any(keys))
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

// BreaksForeignKey reports whether the server has refused a row because of a foreign key.
func BreaksForeignKey(err error) bool {
	const noParent, hasChild, hasChildNamed, noParentNamed = 1216, 1217, 1451, 1452
	return slices.Contains([]uint16{noParent, hasChild, hasChildNamed, noParentNamed}, dbpool.Number(err))
}

// TablesNamedBy returns the child and the parent of the foreign key that the server's error reports as broken.
// MySQL names none to an account that may not see both.
func TablesNamedBy(err error) []domain.Name {
	if !BreaksForeignKey(err) {
		return nil
	}
	// The message holds the child, and then the key's definition: (`db`.`child`, CONSTRAINT ... REFERENCES `parent`
	_, details, _ := strings.Cut(err.Error(), " fails (")
	c := lexer.Read(details)
	child := c.Names(".")
	c.Find("REFERENCES")
	parent := slices.Concat(child[:min(len(child), 1)], c.Names("."))
	if len(child) != 2 || len(parent) < 2 {
		return nil
	}
	return []domain.Name{
		{Database: child[0], Name: child[1]}, {Database: parent[len(parent)-2], Name: parent[len(parent)-1]},
	}
}

// WithoutValues is the server's objection to a row. Of a duplicate it names only the index.
func WithoutValues(objection error) string {
	text := objection.Error()
	if at := strings.LastIndex(text, " for key "); at >= 0 && dbpool.Number(objection) == dbpool.ErrDuplicateKey {
		return text[at+len(" for "):]
	}
	return text
}
