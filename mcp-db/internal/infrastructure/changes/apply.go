package changes

import (
	"context"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// Apply runs the statement on the planned rows, and returns how many it changed, without cascades.
func (p *Plan) Apply(ctx context.Context, tx *Tx) (changed int64, err error) {
	tx.Lasting = tx.Lasting || !p.Transactional() || !p.Undoable() && len(p.Fires()) > 0
	p.noteViews(tx)
	first := p.targets[0]
	switch {
	case p.inserts():
		changed, err = p.insert(ctx, tx)
	case p.asWritten && !p.Exact:
		changed, err = p.exec(ctx, tx, p.Written())
	case p.asWritten:
		changed, err = p.exec(ctx, tx, p.statement(conditions(p.Where))+" LIMIT "+strconv.FormatInt(p.Matched, 10))
	case p.Matched == 0:
		_, err = p.exec(ctx, tx, p.statement([]string{matchesNothing})) // the server may still have an objection
	case first.pins:
		changed, err = p.updatePinned(ctx, tx)
	case !p.readsOtherRows() || p.From.Volatile:
		changed, err = p.applyByKey(ctx, tx)
	default:
		changed, err = p.exec(ctx, tx, p.statement(append(p.stableConditions(), p.foundRows()...))+p.stableOrder())
	}
	if p.Verb == domain.Delete && changed == p.Matched {
		for _, t := range p.targets {
			for _, row := range t.rows {
				row.gone = true
			}
		}
	}
	if p.Conceal && len(first.set) > 0 {
		if changed = max(changed, p.Matched); p.inserted == 0 {
			p.InsertedID = nil // the server gives that of an overwritten row
		}
	}
	if err == nil && changed > int64(p.MaxRows) {
		err = &TooManyError{Rows: changed}
	}
	return changed, err
}

func (p *Plan) exec(ctx context.Context, tx *Tx, statement string) (int64, error) {
	changed, _, err := tx.Exec(ctx, statement)
	if err == nil {
		err = p.CheckWarnings(ctx, tx)
	}
	return changed, err
}

// Written is the statement as its caller gave it.
func (p *Plan) Written() string {
	if p.inserts() {
		return p.given.insertStatement(p.given.Values)
	}
	return p.statement(conditions(p.Where)) + clause("ORDER BY", p.OrderBy.SQL) + clause("LIMIT", p.Limit)
}

func (p *Plan) verb() string {
	if p.Ignore {
		return string(p.Verb) + " IGNORE "
	}
	return string(p.Verb) + " "
}

// statement is the UPDATE or DELETE up to the end of its WHERE.
func (p *Plan) statement(terms []string) string {
	sql := p.With + " " + p.verb()
	switch {
	case p.Verb == domain.Update:
		sql += p.From.SQL + "\nSET " + p.assignments(p.Set)
	case p.joins() || p.Sources[0].Alias != "" && p.OrderBy.SQL == "" && p.Limit == "":
		sql += strings.Join(BatchOf(p.targets, func(t *target) string { return t.qualifier }), ",") + " FROM " +
			p.From.SQL
	default:
		sql += "FROM " + p.From.SQL
	}
	return sql + "\n" + where(terms...)
}

func (p *Plan) assignments(set []domain.Assignment) string {
	return strings.Join(BatchOf(set, func(a domain.Assignment) string {
		column := domain.QuoteName(a.Column)
		if a.Qualifier != "" && p.Verb == domain.Update {
			column = qualifierOf(p.Sources[a.Source]) + "." + column
		}
		return column + "=" + a.Value.SQL + "\n"
	}), ",")
}

// stableOrder keeps the order in which rows are changed, which unique keys and variables can tell.
func (p *Plan) stableOrder() string {
	if p.Exact { // its order is that of the key
		return ""
	}
	return clause("ORDER BY", p.OrderBy.SQL)
}

// foundRows are the conditions that hold each target to its planned rows.
func (p *Plan) foundRows() []string {
	return BatchOf(p.targets, func(t *target) string {
		found := t.span.Any(t.key, keysOf(t.rows))
		if len(p.targets) > 1 { // an outer join may give it no row
			return Batch{found, t.key[0].Quoted() + " IS NULL"}.Any()
		}
		return found
	})
}

// applyByKey changes rows whose conditions have been checked under their locks.
func (p *Plan) applyByKey(ctx context.Context, tx *Tx) (changed int64, err error) {
	for _, t := range p.targets {
		for rows := range t.batches(t.rows, nil) {
			statement := p.verb() + "FROM " + t.Quoted() + where(t.Any(rows)) + ForceRange(len(rows))
			if p.Verb == domain.Update {
				statement = t.update(p, nil) + where(t.Any(rows)) + p.stableOrder()
			} else if order := p.stableOrder(); order != "" {
				statement = p.statement([]string{t.Any(rows)}) + order + ForceRange(len(rows))
			}
			n, err := p.exec(ctx, tx, statement)
			if err != nil {
				return 0, err
			}
			changed += n
		}
	}
	if p.Verb == domain.Delete && p.Exact {
		return p.Matched, nil // the server does not count a row that a cascade within the table reached first
	}
	return changed, nil
}

// ForceRange ends a DELETE of so many rows by key. It takes no index hint, but with a LIMIT the server avoids a scan.
func ForceRange(rows int) string { return " LIMIT " + strconv.Itoa(rows) }

// update is an UPDATE of the target alone, without its WHERE. Given a row, it uses that row's pinned values.
func (t *target) update(p *Plan, row *Row) string {
	table := t.Quoted() + " " + t.partition
	if t.aliased {
		table += " " + t.qualifier
	}
	return p.verb() + table + t.Using(t.Key.Names()) + " SET " +
		strings.Join(BatchOf(t.set, func(a *assignment) string {
			if a.pinned {
				return domain.QuoteName(a.column.Name) + "=" + string(row.set[a.column.Name])
			}
			return domain.QuoteName(a.column.Name) + "=" + a.value.SQL + "\n"
		}), ",")
}

// updatePinned gives each row a statement of its own, and sends them in batches.
func (p *Plan) updatePinned(ctx context.Context, tx *Tx) (changed int64, err error) {
	perTrip := BatchSize
	if !p.Exact && !p.Ignore && p.mayWarn() {
		perTrip = 1 // the server keeps only the last statement's warnings
	}
	for _, t := range p.targets {
		statement := func(row *Row) string { return t.update(p, row) + where(t.Key.Equal(row.Key)) }
		for rows := range Chunks(t.rows, perTrip, func(row *Row) int { return len(statement(row)) }) {
			counts, _, err := tx.execEach(ctx, strings.Join(BatchOf(rows, statement), ";"))
			if err == nil {
				err = p.CheckWarnings(ctx, tx)
			}
			if err != nil {
				return 0, err
			}
			for i, n := range counts {
				changed, rows[i].skipped = changed+n, n == 0
			}
		}
	}
	return changed, nil
}

// mayWarn reports whether a strict server could store a value of the update with a mere warning.
func (p *Plan) mayWarn() bool {
	for _, t := range p.targets {
		for _, a := range t.set {
			if a.column.Type.Kind != domain.Integer && !a.value.Constant {
				return true
			}
		}
	}
	return false
}
