package changes

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/dbpool"
)

// foresight is what an insert learns beforehand, where the server will not say which rows it has written: the values
// that the new rows have in unique indexes. They lead to the rows in the way, and later to the new ones.
// The server's count then shows whether that was all.
type foresight struct {
	foresees     bool
	indexes      []Fields   // the key first
	tuplesIn     [][]string // for each index, the distinct values that the offered rows have in it, as literals
	highest      string     // the highest AUTO_INCREMENT value before the statement
	offered      int64      // rows
	repeats      int64      // of them, those that may overwrite an earlier one
	affected     int64      // as the server counts
	inserted     int64
	materialized bool // the SELECT has been replaced by its rows
}

// ErrSourceChanged means that an INSERT ... SELECT wrote other rows than were foreseen, as it does when its tables
// change in between. After a rollback, it succeeds with Request.PinSource.
var ErrSourceChanged = errors.New("the rows of the SELECT changed while they were being inserted")

func explainSource(err error) error {
	const mySQLColumnCount, mariaDBColumnCount = 1353, 4002
	if number := dbpool.Number(err); number == mySQLColumnCount || number == mariaDBColumnCount {
		return errColumnCount
	}
	return err
}

func (p *Plan) foresee(ctx context.Context, tx *Tx) error {
	part := p.Target()
	indexes, needed := p.uniqueIndexes()
	if !p.Undoable() || tx.dry && !p.upserts() {
		return nil
	}
	offered, err := p.offeredValues(ctx, tx, needed)
	if dbpool.Number(err) == dbpool.ErrUnknownColumn && Try(ctx, tx.Session, p.Written()) == nil {
		p.Obstruct(Obstaclef("the written rows cannot be foreseen while a value uses another column of its row, " +
			"or of the SELECT; name those as VALUES(column) in ON DUPLICATE KEY UPDATE"))
		return nil
	}
	if err != nil {
		return explainSource(err)
	}
	for _, index := range indexes {
		tuples := p.tuples(index, needed, offered)
		p.indexes, p.tuplesIn = append(p.indexes, index), append(p.tuplesIn, tuples)
		if !p.upserts() && !p.Ignore {
			break
		}
		if err := p.lookUp(ctx, tx, index, tuples, p.inTheWay); err != nil {
			return err
		}
	}
	p.foreseeUpdates()
	if counter := part.autoIncrement(); counter != nil {
		return tx.GetContext(ctx, &p.highest,
			"SELECT GREATEST(IFNULL(MAX("+domain.QuoteName(counter.Name)+"),0),0) FROM "+part.Quoted())
	}
	return nil
}

// uniqueIndexes returns the key, and for an upsert the other unique indexes, with all their columns.
func (p *Plan) uniqueIndexes() (indexes []Fields, columns []*domain.Column) {
	part := p.Target()
	indexes = []Fields{part.Key}
	for _, index := range part.Indexes {
		if !index.Unique || !p.upserts() {
			continue
		}
		if slices.ContainsFunc(index.Parts, func(part domain.IndexPart) bool {
			return part.Prefix > 0 || part.Column == ""
		}) {
			p.Obstruct(Obstaclef("unique index %q is on a prefix or an expression, "+
				"so the rows that would be overwritten cannot be found beforehand", index.Name))
			return nil, nil
		}
		fields := FieldsOf(part.Table.Table, columnsOf(index))
		if part.Versioned {
			fields = fields.Where(func(f Field) bool { return !f.Computed })
		}
		if !slices.Equal(fields, part.Key) {
			indexes = append(indexes, fields)
		}
	}
	for _, f := range slices.Concat(indexes...) {
		if f.Computed || domain.HasName(part.setByTriggers, f.Name) {
			p.Obstruct(Obstaclef("the server or a trigger sets the unique column %q, "+
				"so the written rows cannot be foreseen", f.Name))
		}
		columns = domain.Union(columns, part.Column(f.Name))
	}
	return indexes, columns
}

// lookUp locks the rows that have one of the tuples in an index, and the gaps where there is none.
func (p *Plan) lookUp(ctx context.Context, tx *Tx, index Fields, tuples []string, visit func(key Image)) error {
	part := p.Target()
	for some := range Chunks(tuples, index.batchLimit(nil), func(tuple string) int { return len(tuple) }) {
		query := "SELECT " + part.Key.Select() + " FROM " + part.By(index) + where(index.in(some)) + tx.ForUpdate()
		err := tx.Each(ctx, query, func(cells []sql.RawBytes) error {
			visit(part.Key.PackKey(cells))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inTheWay adds a row that has an offered row's unique value.
func (p *Plan) inTheWay(key Image) {
	t := p.targets[0]
	if !p.upserts() { // IGNORE leaves it alone; it only must not be taken for a new row
		t.byKey[key] = &Row{}
		return
	}
	if row := t.row(key); !row.Named {
		row.Operation, row.Named, t.rows = t.Operations[1], true, append(t.rows, row)
	}
}

// foreseeUpdates notes that the values which ON DUPLICATE KEY UPDATE sets are unknown.
func (p *Plan) foreseeUpdates() {
	t := p.targets[0]
	set := map[string]values.Literal{}
	for _, a := range t.set {
		if !keepsValue(a) {
			set[a.column.Name] = unknown
			t.keyUnknown = t.keyUnknown || domain.HasName(t.Key.Names(), a.column.Name)
		}
	}
	for _, row := range t.rows {
		row.set = set
	}
}

// keepsValue knows the idioms id = id and id = LAST_INSERT_ID(id).
func keepsValue(a *assignment) bool {
	c := lexer.Read(a.value.SQL)
	wrapped := c.Accept("LAST_INSERT_ID", "(")
	names := c.Names(".")
	return len(names) == 1 && strings.EqualFold(names[0], a.column.Name) && (!wrapped || c.Accept(")")) && c.AtEnd()
}

// findInserted adds the new rows to the plan, and returns how many rows the statement changed.
func (p *Plan) findInserted(ctx context.Context, tx *Tx, affected int64) (changed int64, err error) {
	part := p.Target()
	old := int64(len(p.targets[0].rows))
	added := map[Image]bool{}
	add := func(key Image) {
		earlier := part.byKey[key]
		if added[key] || earlier != nil && p.Verb != domain.Replace {
			return
		}
		if earlier != nil {
			earlier.gone = true
		}
		added[key], part.Rows = true, append(part.Rows, &Row{Operation: Insert, Key: key, Named: true})
	}
	err = p.lookUp(ctx, tx, part.Key, p.tuplesIn[0], add)
	if counter := part.autoIncrement(); counter != nil && err == nil {
		// Without a lock this reads the transaction's snapshot, in which the only higher ids are its own.
		above := domain.QuoteName(counter.Name) + ">" + p.highest
		err = tx.Each(ctx, "SELECT "+part.Key.Select()+" FROM "+part.Quoted()+where(above),
			func(cells []sql.RawBytes) error {
				add(part.Key.PackKey(cells))
				return nil
			})
	}
	if err == nil && p.Exact {
		err = p.findFirstID(ctx, tx)
	}
	p.affected, p.inserted = affected, int64(len(added))
	if len(p.OnDuplicate) > 0 {
		return p.inserted + min((affected-p.inserted)/2, old), err
	}
	return p.inserted, err
}

// findFirstID replaces the id that the server reports, if every row brought its own key.
func (p *Plan) findFirstID(ctx context.Context, tx *Tx) error {
	part := p.Target()
	column, keys := part.idColumn(), p.tuplesIn[0]
	if column == nil || len(keys) == 0 || len(keys) < len(p.Values) && part.autoIncrement() != nil {
		return nil
	}
	query := "SELECT " + column.Type.Select(domain.QuoteName(column.Name)) + " FROM " + part.Quoted()
	return tx.Each(ctx, query+where(part.Key.in(keys[:1])), func(cells []sql.RawBytes) error {
		p.InsertedID = values.AppendJSON(column.Type.Kind, nil, []byte(cells[0]))
		return nil
	})
}
