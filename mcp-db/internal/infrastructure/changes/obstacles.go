package changes

import (
	"context"
	"database/sql"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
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
		if !p.NoForeignKeys && (g.Operation == Delete || g.Indexed(g.Fields.Names())) {
			unlisted, err := tx.unlistedKey(ctx, g.ID(), g.Operation)
			if p.Obstruct(unlisted); err != nil {
				return err
			}
		}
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
