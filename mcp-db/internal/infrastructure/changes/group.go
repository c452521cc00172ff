package changes

import (
	"context"
	"database/sql"
	"hash/maphash"
	"iter"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
)

// Group is the rows of one table to which a plan does the same thing, and the fields that are recorded of them.
type Group struct {
	*Part
	Operation Operation
	Fields    Fields
	Rows      []*Row
	// Others are the columns that an update leaves alone, if its rows have a coarse ON UPDATE timestamp. That does not
	// move when someone else writes within the same second, so After ends each image with their Checksum.
	Others Fields
	// Differing counts the rows that After has found changed or gone.
	Differing int64
}

// Groups returns the plan's rows for some operations. Inserted rows are known only after Apply.
func (p *Plan) Groups(operations ...Operation) (groups []*Group) {
	for _, part := range p.Parts {
		for _, operation := range operations {
			if !part.Has(operation) {
				continue
			}
			rows := slices.DeleteFunc(slices.Clone(part.Rows), func(r *Row) bool { return r.Operation != operation })
			g := &Group{Part: part, Operation: operation, Fields: part.fieldsFor(operation), Rows: rows}
			if slices.ContainsFunc(g.Fields, Field.isCoarseStamp) {
				g.Others = part.Fields.Where(func(f Field) bool {
					return !f.Computed && !slices.Contains(g.Fields, f) && !slices.Contains(g.Key, f)
				})
			}
			groups = append(groups, g)
		}
	}
	return groups
}

// fieldsFor gives an update only the columns that it may change. Among those are stored generated columns of a
// table with a TIMESTAMP, as any update computes them again, under a time zone that may be another.
func (p *Part) fieldsFor(operation Operation) Fields {
	if operation != Update || p.keyUnknown {
		return p.Fields
	}
	zoned := slices.ContainsFunc(p.Fields, Field.IsInstant)
	return p.Fields.Where(func(f Field) bool {
		return domain.HasName(p.Changed, f.Name) || domain.HasName(p.setByTriggers, f.Name) ||
			f.OnUpdate || f.Computed && zoned
	})
}

// Batches cuts the rows into as many as Before and After take at once.
func (g *Group) Batches() iter.Seq[[]*Row] { return g.batches(g.Rows, g.Fields) }

// State is a row at one moment. Both parts are empty if the row did not exist.
type State struct{ Key, Image Image }

var hashSeed = maphash.MakeSeed()

// Before returns the rows as they are, before Apply.
func (g *Group) Before(ctx context.Context, tx *Tx, rows []*Row) ([]State, error) {
	states, err := g.read(ctx, tx, rows, g.Fields, func(*Row) bool { return false })
	for i, state := range states {
		if err == nil && state.Key == "" {
			return nil, Obstaclef("the key of table %q does not tell its rows apart", g.Name)
		}
		rows[i].hash = maphash.String(hashSeed, string(state.Image))
	}
	return states, err
}

// read looks rows up by the key that the plan has for them, unless it has their image already.
func (g *Group) read(ctx context.Context, tx *Tx, rows []*Row, fields Fields, leaveOut func(*Row) bool,
) ([]State, error) {
	states := make([]State, len(rows))
	usable := slices.Equal(g.cached, fields)
	var wanted []Image
	var places []int
	for i, row := range rows {
		if usable && row.image != "" {
			states[i] = State{row.Key, row.image}
		} else if !leaveOut(row) {
			wanted, places = append(wanted, row.Key), append(places, i)
		}
		row.image = ""
	}
	if len(wanted) == 0 {
		return states, nil
	}
	var condition string
	if g.Operation == Delete && rows[0].hash != 0 { // Before has read them
		condition = g.Key.Listed(wanted)
	} else {
		condition = g.span.Any(g.Key, wanted)
	}
	images, err := g.Images(ctx, tx, g.Key, fields, condition, wanted)
	for i, image := range images {
		if image != "" {
			states[places[i]] = State{wanted[i], image}
		}
	}
	return states, err
}

// moves reports whether the row, now that it has been updated, is at a foreseen new key.
func (r *Row) moves(key Fields) bool {
	if r.Operation != Update || len(r.set) == 0 {
		return false
	}
	for row := r; row != nil; row = row.parent {
		if row.skipped {
			return false
		}
	}
	return slices.ContainsFunc(key, func(f Field) bool { return r.set[f.Name] != unknown })
}

// After returns what has become of the rows. What the server did counts, not what was foreseen: a row that it
// spared is still there.
func (g *Group) After(ctx context.Context, tx *Tx, rows []*Row) ([]State, error) {
	fields := g.Fields.WithChecksum(g.Others)
	states, err := g.read(ctx, tx, rows, fields, func(row *Row) bool { return row.gone || row.moves(g.Key) })
	if err != nil {
		return nil, err
	}
	var moved []int
	for i, row := range rows {
		if row.moves(g.Key) {
			moved = append(moved, i)
		}
	}
	newKey := func(i int) string { return g.Key.equalAfter(rows[i].Key, rows[i].set) }
	columns := g.Key.Select() + "," + fields.Select()
	err = Lookup(ctx, tx, g.By(g.Key), moved, newKey, columns, func(i int, cells []sql.RawBytes) (err error) {
		if states[i].Key != "" {
			return g.lostTrack()
		}
		states[i].Key = g.Key.PackKey(cells)
		states[i].Image, err = fields.Pack(cells[len(g.Key):])
		return err
	})
	for i, state := range states {
		if err == nil && state.Key == "" && g.Operation != Delete {
			err = g.lostTrack()
		}
		if len(g.Others) > 0 && err == nil {
			state.Image = state.Image.withoutLast()
		}
		if maphash.String(hashSeed, string(state.Image)) != rows[i].hash {
			g.Differing++
		} else {
			rows[i].skipped = rows[i].skipped || g.Operation == Delete
		}
	}
	return states, err
}

// Cascades counts the rows of a part that foreign keys delete and update.
func (p *Part) Cascades() (deleted, updated int) {
	for _, row := range p.Rows {
		switch {
		case row.Named || row.skipped:
		case row.Operation == Delete:
			deleted++
		default:
			updated++
		}
	}
	return deleted, updated
}
