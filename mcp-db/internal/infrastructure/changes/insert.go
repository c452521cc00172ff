package changes

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/dbpool"
)

// NewRow is a row to insert. The columns that it leaves out get their defaults.
type NewRow struct {
	Columns []*domain.Column
	Values  []values.Literal
}

func (r NewRow) value(column string) values.Literal {
	if i := slices.IndexFunc(r.Columns, func(c *domain.Column) bool { return c.Name == column }); i >= 0 {
		return r.Values[i]
	}
	return Default
}

func (r NewRow) columnList() string {
	names := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		names[i] = c.Name
	}
	return domain.QuoteAll(names)
}

func (r NewRow) appendValues(sql []byte) []byte {
	sql = append(sql, '(')
	for i, value := range r.Values {
		if i > 0 {
			sql = append(sql, ',')
		}
		sql = append(sql, value...)
	}
	return append(sql, ')')
}

// Add gives an insert its rows.
func (p *Plan) Add(ctx context.Context, tx *Tx, rows []NewRow) error {
	p.inserts, p.Matched, p.Taken = rows, int64(len(rows)), int64(len(rows))
	target := p.Target()
	for range rows {
		target.Rows = append(target.Rows, &Row{Operation: Insert})
	}
	if tx.MariaDB || !p.Undoable() {
		return nil
	}
	// MySQL has no RETURNING, so each key must be known beforehand, or be the next AUTO_INCREMENT.
	for _, f := range target.Key {
		if f.Computed || domain.HasName(target.Moved, f.Name) {
			p.Obstruct(target.lostTrack())
		} else if err := p.computeDefaults(ctx, tx, target.Column(f.Name)); err != nil {
			return err
		}
	}
	return nil
}

// computeDefaults gives the rows that leave out a column the result of its default expression.
func (p *Plan) computeDefaults(ctx context.Context, tx *Tx, column *domain.Column) error {
	var lacking []*NewRow
	for i := range p.inserts {
		if p.inserts[i].value(column.Name) == Default {
			lacking = append(lacking, &p.inserts[i])
		}
	}
	if len(lacking) == 0 || column.Default == nil || !strings.Contains(column.Extra, "DEFAULT_GENERATED") {
		return nil
	}
	expression := strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(*column.Default)
	query := fmt.Sprintf("WITH RECURSIVE n(`mcp n`) AS (SELECT 1 UNION ALL SELECT `mcp n`+1 FROM n WHERE `mcp n`<%d) SELECT %s FROM n", len(lacking), expression)
	err := tx.Each(ctx, query, func(raw []sql.RawBytes) error {
		row := lacking[0]
		row.Columns, row.Values = append(slices.Clip(row.Columns), column), append(row.Values, values.Restored(column.Type, raw[0]))
		lacking = lacking[1:]
		return nil
	})
	if dbpool.Number(err) == dbpool.ErrUnknownColumn { // the default uses other columns of the row
		p.Obstruct(p.Target().lostTrack())
		return nil
	}
	return err
}

// insert sends the rows in batches. A statement takes the neighbours that have the same columns.
func (p *Plan) insert(ctx context.Context, tx *Tx, observe bool) (id []byte, err error) {
	target := p.Target()
	idColumn := target.idColumn()
	var learnt string
	if observe {
		learnt = target.state()
		if idColumn != nil {
			learnt += "," + idColumn.Type.Select(domain.QuoteName(idColumn.Name))
		}
	}
	for sent, seen := 0, 0; sent < len(p.inserts); {
		var statements []byte
		for ; sent < len(p.inserts) && len(statements) < maxStatementBytes; statements = append(statements, ';') {
			statements, sent = p.appendInsert(statements, sent, learnt, tx.MariaDB)
		}
		if !observe {
			_, first, err := tx.Exec(ctx, string(statements))
			if err != nil {
				return nil, err
			}
			if id == nil && first != 0 {
				id = values.AppendJSON(domain.Integer, nil, strconv.AppendUint(nil, uint64(first), 10)) //nolint:gosec // the driver passes the unsigned id's bits
			}
			continue
		}
		err := tx.Each(ctx, string(statements), func(row []sql.RawBytes) error {
			if seen++; seen > sent {
				return target.lostTrack()
			}
			if seen == 1 && idColumn != nil {
				id = values.AppendJSON(idColumn.Type.Kind, nil, []byte(row[2]))
			}
			return target.learn(target.Rows[seen-1], row)
		})
		if err == nil && seen != sent {
			err = target.lostTrack()
		}
		if err != nil {
			return nil, err
		}
	}
	return id, nil
}

// idColumn is the AUTO_INCREMENT column, else the key if that is one column.
func (t *Table) idColumn() *domain.Column {
	if i := slices.IndexFunc(t.Columns, func(c domain.Column) bool { return c.AutoIncrement() }); i >= 0 {
		return &t.Columns[i]
	}
	if len(t.Key) == 1 {
		return t.Column(t.Key[0].Name)
	}
	return nil
}

// appendInsert inserts from the row at next, selects learnt from the new rows, and returns the index of the row after them.
func (p *Plan) appendInsert(sql []byte, next int, learnt string, returning bool) (_ []byte, end int) {
	target, first := p.Target(), p.inserts[next]
	p.sent++
	sql = first.appendValues(append(sql, "INSERT INTO "+target.Quoted()+" ("+first.columnList()+") VALUES "...))
	if learnt != "" && !returning {
		return append(sql, ";SELECT "+learnt+" FROM "+target.Quoted()+" WHERE "+target.justInserted(first)...), next + 1
	}
	for next++; next < len(p.inserts) && len(sql) < maxStatementBytes && slices.Equal(p.inserts[next].Columns, first.Columns); next++ {
		sql = p.inserts[next].appendValues(append(sql, ','))
	}
	if learnt != "" {
		sql = append(sql, " RETURNING "+learnt...)
	}
	return sql, next
}

// justInserted is the condition that finds the row that the previous statement inserted.
func (t *Table) justInserted(row NewRow) string {
	terms := make([]string, len(t.Key))
	for i, f := range t.Key {
		value := row.value(f.Name)
		if t.Column(f.Name).AutoIncrement() && (value == Default || value == values.Null || value == "0") {
			value = "LAST_INSERT_ID()"
		} else if value == Default {
			value = values.Literal("DEFAULT(" + f.Quoted() + ")")
		}
		terms[i] = f.Quoted() + "=" + string(value)
	}
	return strings.Join(terms, " AND ")
}
