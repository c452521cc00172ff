package advice

import (
	"cmp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// prices are what it costs to read a row in each way, where a scan of its table costs 1.
type prices struct {
	byKey   float64 // through the primary key, or an index that has every column needed
	jump    float64 // through another index, for the first table of a join
	lookup  float64 // through another index, for a later table
	inOrder float64 // through another index that only gives the order
	// bufferedRows is how many earlier rows one scan of a joined table is compared with for the same cost again.
	bufferedRows float64
	// guesses are the shares that an optimizer takes filters to keep that no index tells it about.
	guesses map[comparison]float64
}

// The optimizers' prices are not theirs in detail, but foresee their plans on generated joins.
var (
	truePrices    = prices{byKey: 1, jump: 3, lookup: 2, inOrder: 3, bufferedRows: 200}
	mariaDBPrices = prices{byKey: 1, jump: 3, lookup: 1, inOrder: 3, bufferedRows: 200}
	mySQLPrices   = prices{byKey: 3, jump: 4, lookup: 3.5, inOrder: 150, bufferedRows: 5, guesses: mySQLGuesses}
	mySQLGuesses  = map[comparison]float64{equal: 0.1, isNull: 0.1, oneOf: 0.2, inRange: 0.33, leadingWildcard: 0.11}
)

// view is how a join is costed: as an optimizer sees it, or as it is.
type view struct {
	prices
	added []index // beyond the real ones
	// optimizer knows the share that a term keeps only where an index tells it.
	optimizer bool
}

// effort is the cost of following a path once.
func (v view) effort(p path) float64 {
	rows := v.rowsOf(p)
	switch {
	case p.direct && p.scans:
		return rows
	case p.direct:
		return rows * v.byKey
	case p.scans:
		return rows * v.inOrder
	case p.later:
		return rows * v.lookup
	}
	return rows * v.jump
}

func (v view) rowsOf(p path) float64 {
	if v.optimizer {
		return max(p.rows, p.expectedRows)
	}
	return p.rows
}

// fanOut is how many rows of a step's table join each row of the earlier ones, when it is read by a path.
func (v view) fanOut(s *step, earlier join, p path) float64 {
	if s.table == nil {
		return max(float64(s.rows()), 1)
	}
	rows := s.size
	for _, t := range s.terms() {
		if s.decides(t, earlier) {
			rows *= v.share(s, t, p)
		}
	}
	if rows = min(rows, v.rowsOf(p)); s.block.optional[s.Alias] || v.optimizer && len(earlier) == 0 {
		return max(rows, 1)
	}
	return rows
}

func (v view) share(s *step, t *term, p path) float64 {
	if !v.optimizer {
		return t.share
	}
	for _, c := range s.conditions() {
		switch {
		case c.term != t:
		case slices.Contains(p.terms, t) && (c.joins() || !p.later), len(c.needs) == 0 && v.leadsIndex(s, c):
			return t.share
		default:
			return cmp.Or(v.guesses[c.comparison], 1)
		}
	}
	return 1
}

func (v view) leadsIndex(s *step, c condition) bool {
	return s.obstacle(c) == "" && slices.ContainsFunc(v.indexesOf(s), func(parts []domain.IndexPart) bool {
		return strings.EqualFold(parts[0].Column, c.name)
	})
}
