package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
)

// insertion is the part of a plan that only an INSERT or REPLACE has.
type insertion struct {
	columns []*domain.Column
	given   *Plan // the statement before any value was pinned
	// InsertedID is the first new row's AUTO_INCREMENT value, else its key if that is one column, as JSON.
	InsertedID []byte
	foresight
}

var errColumnCount = contracts.Errorf(contracts.Invalid,
	"the number of values does not match the number of columns; db_describe lists the table's")

func (p *Plan) upserts() bool { return p.Verb == domain.Replace || len(p.OnDuplicate) > 0 }

func (p *Plan) prepareInsert(ctx context.Context, tx *Tx) error {
	if err := p.resolveColumns(); err != nil {
		return err
	}
	p.given = &Plan{Request: p.Request, insertion: insertion{columns: slices.Clone(p.columns)}}
	p.RowStatement = new(*p.RowStatement) // values may be pinned in it
	// MariaDB's RETURNING tells the keys of new rows, but nothing tells which rows an upsert has overwritten.
	if p.foresees = p.upserts() || !tx.MariaDB; p.foresees && p.Undoable() {
		if err := p.foresee(ctx, tx); err != nil {
			return err
		}
	}
	p.asWritten = p.upserts() && !p.Undoable()
	if err := p.countSource(ctx, tx); err != nil {
		return err
	}
	if p.Matched > MaxRows || p.Matched > int64(p.MaxRows) && !p.Ignore && len(p.OnDuplicate) == 0 {
		return &TooManyError{Rows: p.Matched}
	}
	return nil
}

func (p *Plan) resolveColumns() error {
	table := p.Target()
	for _, name := range p.Columns {
		if p.columns = append(p.columns, table.Column(name)); table.Column(name) == nil {
			return &UnknownColumnError{Table: table.Table.Table, Column: name}
		}
	}
	if len(p.Columns) == 0 && (len(p.Values) == 0 || len(p.Values[0]) > 0) {
		for i := range table.Columns {
			if c := &table.Columns[i]; !c.Invisible() {
				p.columns = append(p.columns, c)
			}
		}
	}
	if slices.ContainsFunc(p.Values, func(row []domain.Fragment) bool { return len(row) != len(p.columns) }) {
		return errColumnCount
	}
	return nil
}

// fromSource selects from the statement's SELECT, whose columns are c0, c1 and so on.
func (p *Plan) fromSource(columns string) string {
	names := make([]string, len(p.columns))
	for i := range names {
		names[i] = sourceColumn(i)
	}
	return "WITH mcp_source (" + strings.Join(names, ",") + ") AS (" + p.Select.SQL + "\n) SELECT " + columns +
		" FROM mcp_source"
}

func sourceColumn(i int) string { return "c" + strconv.Itoa(i) }

// countSource leaves a volatile query alone, unless nothing will be written: running it twice could change its result.
func (p *Plan) countSource(ctx context.Context, tx *Tx) error {
	switch {
	case p.Select.SQL == "":
		p.Matched = int64(len(p.Values))
	case p.offered > 0:
		p.Matched = p.offered
	case p.Select.Volatile && !tx.dry:
		p.Matched = 1
	default:
		return explainSource(tx.GetContext(ctx, &p.Matched, p.fromSource("COUNT(*)")))
	}
	return nil
}

func (p *Plan) insertStatement(rows [][]domain.Fragment) string {
	var sql strings.Builder
	names := BatchOf(p.columns, func(c *domain.Column) string { return c.Name })
	sql.WriteString(p.verb() + "INTO " + p.Table.Quoted() + " " + p.Partition + " (" + domain.QuoteAll(names) + ") ")
	sql.WriteString(p.Select.SQL)
	for i, row := range rows {
		separator := ",("
		if i == 0 {
			separator = "VALUES ("
		}
		sql.WriteString(separator)
		for j, value := range row {
			if j > 0 {
				sql.WriteByte(',')
			}
			sql.WriteString(value.SQL)
		}
		sql.WriteByte(')')
	}
	sql.WriteString("\n" + p.RowAlias + clause("ON DUPLICATE KEY UPDATE", p.assignments(p.OnDuplicate)))
	return sql.String()
}

// insertStatements keeps a caller's statement whole. Rows that were written out here go in pieces that fit a packet.
func (p *Plan) insertStatements(yield func(string) bool) {
	if p.Select.SQL != "" || !p.Exact && !p.materialized {
		yield(p.insertStatement(p.Values))
		return
	}
	size := func(row []domain.Fragment) (bytes int) {
		for _, value := range row {
			bytes += len(value.SQL) + len(",")
		}
		return bytes
	}
	for rows := range Chunks(p.Values, MaxRows, size) {
		if !yield(p.insertStatement(rows)) {
			return
		}
	}
}

func (p *Plan) insert(ctx context.Context, tx *Tx) (changed int64, err error) {
	if !p.foresees && p.Undoable() {
		return p.insertReturning(ctx, tx)
	}
	var affected, firstID int64
	for statement := range p.insertStatements {
		n, id, err := tx.Exec(ctx, statement)
		if err == nil {
			err = p.CheckWarnings(ctx, tx)
		}
		if err != nil {
			return 0, err
		}
		if affected += n; firstID == 0 {
			firstID = id
		}
	}
	if firstID != 0 {
		unsigned := strconv.AppendUint(nil, uint64(firstID), 10) //nolint:gosec // the driver passes its bits
		p.InsertedID = values.AppendJSON(domain.Integer, nil, unsigned)
	}
	if !p.Undoable() {
		return min(affected, max(p.Matched, affected/2)), nil // the server counts an overwritten row twice
	}
	return p.findInserted(ctx, tx, affected)
}

func (p *Plan) insertReturning(ctx context.Context, tx *Tx) (inserted int64, err error) {
	part, idColumn := p.Target(), p.Target().idColumn()
	if p.Matched <= int64(part.Key.batchLimit(part.Fields)) && !p.Select.Volatile {
		part.cached = part.Fields
	}
	returned := strings.TrimSuffix(part.Key.Select()+","+part.cached.Select(), ",")
	if idColumn != nil {
		returned += "," + idColumn.Type.Select(domain.QuoteName(idColumn.Name))
	}
	for statement := range p.insertStatements {
		err := tx.Each(ctx, statement+" RETURNING "+returned, func(cells []sql.RawBytes) error {
			if inserted++; inserted > int64(p.MaxRows) {
				return nil // Apply fails with the count
			}
			if inserted == 1 && idColumn != nil {
				p.InsertedID = values.AppendJSON(idColumn.Type.Kind, nil, []byte(cells[len(cells)-1]))
			}
			row := &Row{Operation: Insert, Key: part.Key.PackKey(cells), Named: true}
			part.Rows = append(part.Rows, row)
			p.cache(row, part.cached, cells[len(part.Key):])
			return nil
		})
		if err == nil {
			err = p.CheckWarnings(ctx, tx)
		}
		if err != nil {
			return 0, err
		}
	}
	return inserted, nil
}

func (t *Table) autoIncrement() *domain.Column {
	if i := slices.IndexFunc(t.Columns, func(c domain.Column) bool { return c.AutoIncrement() }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// idColumn is the AUTO_INCREMENT column, else the key if that is one column.
func (t *Table) idColumn() *domain.Column {
	if column := t.autoIncrement(); column != nil || len(t.Key) != 1 {
		return column
	}
	return t.Column(t.Key[0].Name)
}

// UsesCounter reports whether the statement could move an AUTO_INCREMENT counter or a sequence,
// which no rollback takes back.
func (p *Plan) UsesCounter() bool {
	return slices.ContainsFunc(p.targets, func(t *target) bool {
		counter := t.autoIncrement()
		return strings.Contains(t.definition, "nextval(") ||
			counter != nil && (p.inserts() || domain.HasName(t.Changed, counter.Name))
	})
}
