package masking

import (
	"cmp"
	"errors"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
)

// ErrStale says that a table is not as it was a moment ago. Check the read again with Fresh.
var ErrStale = errors.New("a table changed while it was read")

// Read is the verdict on a read that was not refused.
type Read struct {
	// SQL is the statement to send. If the server refuses an index hint in it, check the read again with Fresh.
	SQL string
	// Hints are the texts that have been put into it, and may come back in a column's name or an error.
	Hints []string
	// Computes says that a view or a generated column computes with a masked one, so that an error could quote a value.
	Computes bool
	// Compares says that its literals may be values of a masked column.
	Compares bool
	// OnlyTables says that SQL cannot read a view.
	OnlyTables bool
	// Unconfirmed says that the verdict rests on remembered descriptions, and the result would not show a change
	// to them. Nothing that the server answers may be passed on until it has confirmed them.
	Unconfirmed bool

	result     *relation // nil for a report
	remembered bool
}

// Read checks a query, or a report: SHOW, DESCRIBE or EXPLAIN. The tables are those that the guard found in it.
func (c Checker) Read(source lexer.Source, tables []domain.Name) (Read, error) {
	read := Read{SQL: source.Text}
	t := c.runOnce(func(t *trace) {
		switch tr, all := t.readTokens(source); tr.key(0) {
		case "SHOW":
			all.first = tr.find(all, func(i int) bool { return tr.isAny(i, "WHERE", "LIKE") })
			tr.expression(all, &scope{})
		case "EXPLAIN", "DESCRIBE", "DESC", "ANALYZE":
			read.SQL = tr.explain(all, tables)
		default:
			tr.takesHints = true
			read.result, t.expected = tr.query(all, nil), tables
			read.SQL, read.Hints = tr.withHints()
			t.doubtful = t.doubtful || read.result.starred && read.result.unknown != nil
		}
	})
	if t.remembered && t.refusal() != nil {
		c.Fresh = true
		return c.Read(source, tables)
	}
	read.Computes, read.Compares, read.remembered = t.computes, t.compares || len(t.misuses) > 0, t.remembered
	read.OnlyTables, read.Unconfirmed = read.result != nil && !t.doubtful && !c.Fresh, t.remembered && t.doubtful
	return read, t.refusal()
}

// explain returns the statement to send for a plan. If the query uses a masked column, that must be the plain table of
// steps: the other forms print the query, with the values that the server has read from rows while it planned.
func (t *tracer) explain(all span, tables []domain.Name) string {
	start := t.find(all, func(i int) bool { return t.isAny(i, "SELECT", "WITH", "VALUES", "TABLE", "(") })
	if start == all.last {
		return t.Text
	}
	t.query(span{start, all.last}, nil)
	t.expected = tables
	switch {
	case t.used.mask == domain.Unmasked || len(t.misuses) > 0:
	case start == 1 && t.Policy.Server.MySQL: // whose default form is a setting
		return t.Raw(t.token(0)) + " FORMAT=TRADITIONAL " + t.Text[t.token(1).Start:]
	case start == 1, start == 2 && t.isAny(1, "EXTENDED", "PARTITIONS"):
	case start == 4 && t.UpperName(t.token(3)) == "TRADITIONAL":
	default:
		t.err = cmp.Or(t.err, contracts.Errorf(contracts.Denied, "this form of a plan could show values of the masked "+
			"column %s; use db_explain or a plain EXPLAIN, or leave the column out", t.used.origin))
	}
	return t.Text
}

// Hiders returns, given the names of the result's columns, a Hider for each that is masked, or nil if none is.
// It checks the names against those that were expected, as the masks are worth nothing in the wrong places.
func (r Read) Hiders(names []string) ([]Hider, error) {
	if r.result == nil {
		return nil, nil
	}
	masked := r.result.strongest()
	if masked.mask == domain.Unmasked && (!r.result.starred || !r.remembered) {
		return nil, nil
	}
	masks, expected := r.byPlace(names)
	if r.result.unordered {
		masks, expected = r.byName(names)
	}
	switch {
	case !expected && r.remembered:
		return nil, ErrStale
	case !expected:
		const how = "in a result whose columns are not the expected ones; list them"
		return nil, misuse{column: masked, how: how}.refusal()
	case masked.mask == domain.Unmasked:
		return nil, nil
	}
	hiders := make([]Hider, len(masks))
	for i, mask := range masks {
		hiders[i] = hiderFor(mask)
	}
	return hiders, nil
}

func (r Read) byPlace(names []string) (masks []domain.Mask, expected bool) {
	if len(names) != len(r.result.columns) {
		return nil, false
	}
	masks = make([]domain.Mask, len(names))
	for i, c := range r.result.columns {
		if masks[i] = c.mask; (c.from != nil || c.mask != domain.Unmasked) && c.name != "" && !c.answersTo(names[i]) {
			return nil, false
		}
	}
	return masks, true
}

// byName masks every column that has the name of a masked one.
func (r Read) byName(names []string) (masks []domain.Mask, expected bool) {
	masks = make([]domain.Mask, len(names))
	known, unnamed := make([]bool, len(names)), 0
	for _, c := range r.result.columns {
		if c.name == "" {
			unnamed++
		}
		if c.mask != domain.Unmasked && !slices.ContainsFunc(names, c.answersTo) {
			return nil, false
		}
		for i, name := range names {
			if c.answersTo(name) {
				masks[i], known[i] = max(masks[i], c.mask), true
			}
		}
	}
	for _, isKnown := range known {
		if !isKnown {
			unnamed--
		}
	}
	return masks, unnamed >= 0 || !r.remembered
}
