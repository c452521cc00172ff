package journal

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// asFound has the server take back whatever a table once held, such as id 0 or an invalid date.
const asFound = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// restore writes each row by itself with foreign keys off, so that nothing cascades and order does not
// matter, and then checks the rows and the keys. That check also stands in for strict mode.
func (u *Undo) restore(ctx context.Context) error {
	u.tx.Retire()
	vanishing, err := u.vanishingParents(ctx)
	if err != nil {
		return err
	}
	if err := u.tx.Do(ctx, "SET foreign_key_checks=0,sql_mode='"+asFound+"';SAVEPOINT restoring"); err != nil {
		return err
	}
	for _, part := range u.parts {
		err := u.restorePart(ctx, part)
		// A TIMESTAMP from the hour that repeats can only be written in UTC. The session's own zone
		// comes first, since defaults, generated columns and triggers may depend on it.
		if contracts.CodeOf(err) == contracts.Conflict && slices.ContainsFunc(part.Fields, changes.Field.IsInstant) {
			if err = u.tx.Do(ctx, "ROLLBACK TO SAVEPOINT restoring;SET time_zone='+00:00'"); err == nil {
				err = u.restorePart(ctx, part)
			}
		}
		if err == nil {
			err = u.tx.Do(ctx, "SET time_zone=DEFAULT;SAVEPOINT restoring")
		}
		if err != nil {
			return err
		}
	}
	return u.checkForeignKeys(ctx, vanishing)
}

func (u *Undo) restorePart(ctx context.Context, p *undoPart) error {
	for _, step := range []func(context.Context, *undoPart) error{u.deleteRows, u.updateRows, u.insertRows} {
		if err := step(ctx, p); err != nil {
			return rejected(err, p.Name)
		}
	}
	differing, _, err := u.compare(ctx, p, slices.Concat(p.updates, p.inserts), p.before, func(e *entry) string { return e.beforeDigest })
	if differing == nil {
		return err
	}
	row := contracts.Private(p.Key.Show(differing.beforeKey))
	if triggers := p.triggers(); len(triggers) > 0 {
		return refusal("trigger %q would alter a restored row (%s) of table %q", triggers[0].Name, row, p.Name)
	}
	return refusal("table %q would not hold a restored row (%s) exactly%s", p.Name, row, p.retyped())
}

// rejected turns the server's objection to restored rows into a refusal.
func rejected(err error, table string) error {
	const notNull, signal, mySQLCheck, mariaDBCheck = 1048, 1644, 3819, 4025
	switch dbpool.Number(err) {
	case dbpool.ErrDuplicateKey:
		return refusal("table %q has changed since: another row now has a restored row's unique value (%w); change that row first", table, contracts.Private(err))
	case notNull, signal, mySQLCheck, mariaDBCheck:
		return refusal("a trigger or constraint of table %q rejects the undo (%w)", table, contracts.Private(err))
	}
	return err
}

func (u *Undo) deleteRows(ctx context.Context, p *undoPart) error {
	for entries := range slices.Chunk(p.deletes, changes.BatchSize) {
		if err := u.tx.Do(ctx, "DELETE FROM "+p.tableName.Quoted()+" WHERE "+changes.BatchOf(entries, p.after).Any()); err != nil {
			return err
		}
	}
	return nil
}

func (u *Undo) insertRows(ctx context.Context, p *undoPart) error {
	written := func(f changes.Field) bool { return !f.Computed }
	columns := slices.DeleteFunc(slices.Clone(p.Fields), func(f changes.Field) bool { return !written(f) }).Names()
	for entries := range slices.Chunk(p.inserts, changes.BatchSize) {
		rows, err := u.beforeValues(ctx, p, entries, written)
		if err != nil {
			return err
		}
		tuples := changes.BatchOf(entries, func(e *entry) string { return "(" + strings.Join(rows[e.seq], ",") + ")" })
		if err := u.tx.Do(ctx, "INSERT INTO "+p.tableName.Quoted()+" ("+domain.QuoteAll(columns)+") VALUES "+strings.Join(tuples, ",")); err != nil {
			return err
		}
	}
	return nil
}

// updateRows goes from the last row to the first. A row whose old unique value another row still
// holds waits for the next pass, which runs the other way.
func (u *Undo) updateRows(ctx context.Context, p *undoPart) error {
	for todo := p.updates; len(todo) > 0; {
		var waiting []*entry
		var duplicate error
		for entries := range slices.Chunk(todo, changes.BatchSize) {
			statements, err := u.updateStatements(ctx, p, entries)
			if err != nil {
				return err
			}
			if err = u.tx.Do(ctx, "SAVEPOINT batch;"+strings.Join(statements, ";")); err == nil {
				continue
			}
			if dbpool.Number(err) != dbpool.ErrDuplicateKey {
				return err
			}
			if err := u.tx.Do(ctx, "ROLLBACK TO SAVEPOINT batch"); err != nil {
				return err
			}
			for i, statement := range statements {
				if err := u.tx.Do(ctx, statement); dbpool.Number(err) == dbpool.ErrDuplicateKey {
					waiting, duplicate = append(waiting, entries[i]), err
				} else if err != nil {
					return err
				}
			}
		}
		if len(waiting) == len(todo) {
			return duplicate
		}
		slices.Reverse(waiting)
		todo = waiting
	}
	return nil
}

func (u *Undo) updateStatements(ctx context.Context, p *undoPart, entries []*entry) ([]string, error) {
	written := func(f changes.Field) bool { return !f.Computed && domain.HasName(p.Changed, f.Name) }
	columns := slices.DeleteFunc(slices.Clone(p.Fields), func(f changes.Field) bool { return !written(f) })
	var kept []string // left out, these would take the present time
	for i := range p.table.Columns {
		if c := &p.table.Columns[i]; c.OnUpdate() && !domain.HasName(p.Changed, c.Name) {
			kept = append(kept, domain.QuoteName(c.Name)+"="+domain.QuoteName(c.Name))
		}
	}
	rows, err := u.beforeValues(ctx, p, entries, written)
	return changes.BatchOf(entries, func(e *entry) string {
		terms := slices.Clone(kept)
		for i, value := range rows[e.seq] {
			terms = append(terms, columns[i].Quoted()+"="+value)
		}
		return "UPDATE " + p.tableName.Quoted() + " SET " + strings.Join(terms, ",") + " WHERE " + p.after(e)
	}), err
}

// beforeValues returns SQL for the wanted fields of each entry's image, by seq. It fetches only the
// start of an image. What lies beyond, the server takes from the journal itself.
func (u *Undo) beforeValues(ctx context.Context, p *undoPart, entries []*entry, wanted func(changes.Field) bool) (map[int][]string, error) {
	const fetched = 2 << 10
	from := fmt.Sprintf("FROM %s WHERE id=%d AND seq", u.journal.table.Quoted(), u.ID)
	seqs := strings.Join(changes.BatchOf(entries, func(e *entry) string { return strconv.Itoa(e.seq) }), ",")
	rows := make(map[int][]string, len(entries))
	query := fmt.Sprintf("SELECT seq,LEFT(before_image,%d) %s IN (%s)", fetched+changes.MaxShortBytes*len(p.Fields), from, seqs)
	err := u.tx.Each(ctx, query, func(row []sql.RawBytes) error {
		seq, _ := strconv.Atoi(string(row[0])) // an INT NOT NULL
		cells, err := p.Fields.Cells(changes.Image(row[1]))
		for i, cell := range cells {
			switch f := p.Fields[i]; {
			case !wanted(f):
			case len(cell.Bytes) == cell.Length:
				rows[seq] = append(rows[seq], f.Literal(cell))
			default:
				rows[seq] = append(rows[seq], f.FromBytes(fmt.Sprintf("(SELECT SUBSTRING(before_image,%d,%d) %s=%d)", cell.Offset+1, cell.Length, from, seq)))
			}
		}
		return err
	})
	return rows, err
}
