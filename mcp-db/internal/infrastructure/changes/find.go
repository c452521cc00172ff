package changes

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// find gives an UPDATE or DELETE its rows. It searches without locks, so that the application never waits for a scan,
// then locks what it found by key, and checks those rows again.
func (p *Plan) find(ctx context.Context, tx *Tx) error {
	if slices.ContainsFunc(p.targets, func(t *target) bool { return len(t.Key) == 0 }) {
		return p.countOnly(ctx, tx)
	}
	if obstacle := p.variableObstacle(); obstacle != "" {
		p.Obstruct(obstacle)
		return p.countOnly(ctx, tx)
	}
	if p.Verb == domain.Update && p.From.Volatile {
		return p.findOnce(ctx, tx)
	}
	terms := conditions(p.Where)
	err := p.search(ctx, tx, terms)
	if errors.Is(err, errTooMany) && p.mayLeaveOutUnchanged() {
		terms = append(terms, p.changesSomething())
		err = p.search(ctx, tx, terms)
	}
	if errors.Is(err, errTooMany) {
		return p.tooMany(ctx, tx, terms)
	}
	if p.found = int64(p.size()); err == nil {
		err = p.CheckWarnings(ctx, tx)
	}
	for _, t := range p.targets {
		if err == nil {
			err = p.lock(ctx, tx, t)
		}
	}
	if err == nil && p.Verb == domain.Update {
		err = p.foreseeValues(ctx, tx)
	}
	for _, part := range p.Parts {
		part.Rows = slices.DeleteFunc(part.Rows, func(r *Row) bool {
			if !r.Named {
				delete(part.byKey, r.Key)
			}
			return !r.Named
		})
	}
	if p.Matched = int64(p.size()); err != nil {
		return err
	}
	return p.checkOwnCascade(ctx, tx)
}

// findOnce plans an update whose join would give other rows the second time. One query must lock the rows and
// compute their values.
func (p *Plan) findOnce(ctx context.Context, tx *Tx) error {
	if len(p.targets) > 1 {
		p.asWritten, p.Matched = true, 1
		p.Obstruct(Obstaclef("it updates several tables through a join that gives other rows each time"))
		return nil
	}
	err := p.foreseeValues(ctx, tx)
	if p.Matched = int64(p.size()); err == nil && p.Matched > int64(p.MaxRows) {
		return &TooManyError{Rows: p.Matched}
	}
	return err
}

var errTooMany = errors.New("too many rows")

func conditions(terms []domain.Fragment) []string {
	return BatchOf(terms, func(term domain.Fragment) string { return "(" + term.SQL + "\n)" })
}

// stableConditions leaves out those, such as RAND() < 0.5, that would pick other rows the second time.
func (p *Plan) stableConditions() []string {
	return conditions(slices.DeleteFunc(slices.Clone(p.Where), func(term domain.Fragment) bool {
		return term.Volatile
	}))
}

func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + text + "\n"
}

func where(terms ...string) string { return clause("WHERE", strings.Join(terms, " AND ")) }

// query selects from the statement's tables.
func (p *Plan) query(columns string, terms []string) string {
	return p.With + " SELECT " + columns + " FROM " + p.From.SQL + "\n" + where(terms...)
}

func (p *Plan) joins() bool { return len(p.Sources) > 1 }

// readsOtherRows reports whether the statement joins, or has a subquery on a table.
func (p *Plan) readsOtherRows() bool {
	reads := func(f domain.Fragment) bool { return len(f.Tables) > 0 }
	return p.joins() || p.With != "" || slices.ContainsFunc(p.Where, reads) || reads(p.OrderBy) ||
		slices.ContainsFunc(p.Set, func(a domain.Assignment) bool { return reads(a.Value) })
}

// limit is the statement's own, or most if that is lower.
func (p *Plan) limit(most int64) int64 {
	if own, err := strconv.ParseInt(strings.TrimSpace(p.Limit), 10, 64); err == nil {
		return min(own, most)
	}
	return most
}

func (p *Plan) search(ctx context.Context, tx *Tx, terms []string) error {
	columns := strings.Join(BatchOf(p.targets, func(t *target) string { return t.key.Select() }), ",")
	limit := p.Limit
	if !p.joins() {
		limit = strconv.FormatInt(p.limit(int64(p.MaxRows)+1), 10)
	} else if len(p.targets) == 1 && p.OrderBy.SQL == "" && limit == "" {
		columns, limit = "DISTINCT "+columns, strconv.Itoa(p.MaxRows+2) // an outer join may add a row of NULLs
	}
	for _, t := range p.targets {
		t.rows, t.Rows = nil, nil
		clear(t.byKey)
	}
	type pair struct {
		*target
		*Row
	}
	seen := map[pair]bool{} // only a join gives a row twice
	order := p.searchOrder()
	if p.picksByOrder() {
		order = p.OrderBy.SQL
	}
	query := p.query(columns, p.inWritingOrder(terms)) + clause("ORDER BY", order) + clause("LIMIT", limit)
	err := tx.Each(ctx, query+p.searchLock(tx), func(cells []sql.RawBytes) error {
		for _, t := range p.targets {
			if cells[0] != nil { // else an outer join found no row
				row := t.row(t.Key.PackKey(cells))
				if len(seen) == 0 || !seen[pair{t, row}] {
					row.Operation, t.rows = t.Operations[0], append(t.rows, row)
				}
				if p.joins() {
					seen[pair{t, row}] = true
				}
			}
			cells = cells[len(t.Key):]
		}
		if p.size() > p.MaxRows {
			return errTooMany
		}
		return nil
	})
	if p.Exact {
		return explainWhere(err)
	}
	return err
}

// mayLeaveOutUnchanged reports whether nobody could tell if an update passed over the rows that it would not change.
func (p *Plan) mayLeaveOutUnchanged() bool {
	isVolatile := func(f domain.Fragment) bool { return f.Volatile || isDefault(f) }
	return p.Verb == domain.Update && !p.Exact && !p.Conceal && p.Limit == "" && len(p.Fires()) == 0 &&
		!p.From.Volatile && !slices.ContainsFunc(p.Where, isVolatile) &&
		!slices.ContainsFunc(p.Set, func(a domain.Assignment) bool { return isVolatile(a.Value) })
}

// changesSomething is the condition that an update may change a row.
func (p *Plan) changesSomething() string {
	var same []string
	for _, t := range p.targets {
		for _, a := range t.set {
			column, value := t.qualifier+"."+domain.QuoteName(a.column.Name), "("+a.value.SQL+"\n)"
			same = append(same, column+"<=>"+value)
			if form := fieldOf(a.column).Form; form == formText || form == formBytes || form == formJSON {
				same = append(same, "CAST("+column+" AS BINARY)<=>CAST("+value+" AS BINARY)")
			}
		}
	}
	return "NOT (" + strings.Join(same, " AND ") + ")"
}

func (p *Plan) tooMany(ctx context.Context, tx *Tx, terms []string) error {
	rows, err := p.count(ctx, tx, terms)
	if err != nil {
		return err
	}
	return &TooManyError{Rows: max(p.limit(rows), int64(p.MaxRows)+1)}
}

// ReachedLimit reports whether the statement's LIMIT may have left rows out.
func (p *Plan) ReachedLimit() bool { return p.asWritten || p.limit(p.found+1) == p.found }

// CountMatches counts the rows that an UPDATE or DELETE would find without its LIMIT.
func (p *Plan) CountMatches(ctx context.Context, tx *Tx) (int64, error) {
	return p.count(ctx, tx, conditions(p.Where))
}

func (p *Plan) count(ctx context.Context, tx *Tx, terms []string) (rows int64, err error) {
	counts := BatchOf(p.targets, func(t *target) string {
		if !p.joins() || len(t.key) == 0 {
			return "COUNT(*)"
		}
		return "COUNT(DISTINCT " + strings.Join(BatchOf(t.key, Field.Quoted), ",") + ")"
	})
	err = tx.GetContext(ctx, &rows, p.query(strings.Join(counts, "+"), terms))
	return rows, err
}

// CountNow counts the rows that a statement matches or offers, without opening its tables. So the columns that it
// sets need not exist yet. It reports false where that cannot tell the count.
func CountNow(ctx context.Context, tx *Tx, statement *domain.RowStatement) (rows int64, counted bool) {
	p := &Plan{Request: Request{RowStatement: statement}}
	switch {
	case p.inserts() && p.Select.SQL == "":
		return int64(len(p.Values)), true
	case p.inserts():
		err := tx.GetContext(ctx, &rows, "SELECT COUNT(*) FROM ("+p.Select.SQL+"\n) mcp_source")
		return rows, err == nil
	case p.joins(): // it may give a row many times
		return 0, false
	}
	err := tx.GetContext(ctx, &rows, p.query("COUNT(*)", conditions(p.Where)))
	return p.limit(rows), err == nil
}

// countOnly plans a statement whose rows cannot be named, as in a table without a key.
func (p *Plan) countOnly(ctx context.Context, tx *Tx) error {
	p.asWritten = true
	if slices.ContainsFunc(p.Where, func(term domain.Fragment) bool { return term.Volatile }) ||
		Overlap(p.From.Sets, p.From.Reads) {
		p.Matched = 1 // counting could change the result, so Apply checks the number
		return nil
	}
	rows, err := p.CountMatches(ctx, tx)
	if p.Matched = p.limit(rows); err == nil && p.Matched > int64(p.MaxRows) {
		return &TooManyError{Rows: p.Matched}
	}
	if err == nil && p.Exact {
		return p.checkRounding(ctx, tx, p.targets[0])
	}
	return explainWhere(err)
}

// CheckWarnings spares a statement with IGNORE, and one whose values have been checked already.
func (p *Plan) CheckWarnings(ctx context.Context, tx *Tx) error {
	if p.Ignore || p.Exact {
		return nil
	}
	return CheckWarnings(ctx, tx.Session)
}
