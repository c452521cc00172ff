package advice

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// The server can't be asked how it would use an index that does not exist. So a join is costed here, in rows read,
// twice over: as the optimizer will see it, to foresee its plan, and as the data is, to judge that plan.
const (
	// sortCost is the cost of sorting a row. Grouping one in a temporary table costs 1.
	sortCost = 0.2
	// doubt is the factor within which the optimizer may take either of two plans for the cheaper.
	doubt = 1.5
	// maxReordered is the most tables of which other orders are considered.
	maxReordered = 10
)

// join is the steps of one SELECT, in the order that they are read.
type join []*step

// cost is what running a join takes.
type cost struct {
	effort, rows float64
	// byChance is the part of the effort that depends on how soon enough matching rows turn up.
	byChance float64
}

// currentCost is the true cost of the plan as it is.
func (j join) currentCost() cost {
	paths := make([]path, len(j))
	for i, s := range j {
		paths[i] = s.plannedPath(j[:i])
	}
	paths[0].sorted = !j.notes("Using filesort") && !j.notes("Using temporary")
	return view{prices: truePrices}.cost(j, paths, !j.notes("Using temporary"))
}

func (j join) notes(text string) bool {
	return slices.ContainsFunc(j, func(s *step) bool { return s.notes(text) })
}

// costWith is the true cost of the worst plan that the optimizer is likely to choose once the indexes exist.
func (j join) costWith(added []index, optimizers prices) (worst cost) {
	optimizer, truth := view{optimizers, added, true}, view{truePrices, added, false}
	orders := j.orders(optimizer)
	// The present plan shows what the optimizer prefers today.
	// So another order counts only by what the indexes gain it.
	without := view{optimizers, nil, true}
	relativeCost := slices.Repeat([]float64{math.Inf(1)}, len(orders))
	relativeCost[0] = 1
	for i, order := range orders {
		before := without.wholeEffort(order) / without.wholeEffort(j)
		if after := optimizer.wholeEffort(order) / optimizer.wholeEffort(j); after < before {
			relativeCost[i] = after / min(before, 1)
		}
	}
	for i, order := range orders {
		if relativeCost[i] > doubt*slices.Min(relativeCost) {
			continue
		}
		costFrom := func(v view, first path) cost {
			paths := optimizer.paths(order, first)
			return v.cost(order, paths, order.streams(paths))
		}
		first := slices.MinFunc(optimizer.pathsTo(order[0], nil), func(a, b path) int {
			return cmp.Compare(costFrom(optimizer, a).effort, costFrom(optimizer, b).effort)
		})
		if c := costFrom(truth, first); c.effort > worst.effort {
			worst = c
		}
	}
	return worst
}

// wholeEffort is what an optimizer chooses an order by. Only afterwards does it look for a way to stop early.
func (v view) wholeEffort(order join) float64 {
	return v.cost(order, v.paths(order, v.cheapest(order[0], nil)), false).effort
}

// orders lists the present order, and one that starts at each table and goes on to the one that is cheapest to add.
func (j join) orders(v view) []join {
	orders := []join{j}
	if len(j) > maxReordered || slices.ContainsFunc(j, func(s *step) bool { return s.table == nil || s.block.fixed }) {
		return orders
	}
	for _, first := range j {
		order := join{first}
		for first.mayFollow(nil) && len(order) < len(j) {
			var next *step
			least := math.Inf(1)
			for _, s := range j {
				if slices.Contains(order, s) || !s.mayFollow(order) {
					continue
				}
				p := v.cheapest(s, order)
				if effort := v.effort(p) + v.fanOut(s, order, p); effort < least {
					next, least = s, effort
				}
			}
			if next == nil {
				break
			}
			order = append(order, next)
		}
		if len(order) == len(j) {
			orders = append(orders, order)
		}
	}
	return orders
}

// mayFollow is false for the inner side of an outer join until the tables that it hangs on have been read.
func (s *step) mayFollow(earlier join) bool {
	return !s.block.optional[s.Alias] || len(earlier) > 0 &&
		!slices.ContainsFunc(s.terms(), func(t *term) bool {
			return t.outer == s.Alias && !s.decides(t, earlier)
		})
}

// decides reports whether a term can be tested on the step's rows, once the earlier tables have been read.
func (s *step) decides(t *term, earlier join) bool {
	return (t.outer == "" || t.outer == s.Alias) && !slices.ContainsFunc(t.columns, func(c column) bool {
		isRead := c.alias == s.Alias || slices.ContainsFunc(earlier, func(e *step) bool { return e.has(c) })
		_, isJoined := s.block.tables[c.alias]
		return !isRead && (isJoined || slices.ContainsFunc(s.join, func(other *step) bool { return other.has(c) }))
	})
}

// has reports whether a column may be the step's. The plan gives a subquery or CTE only a number.
func (s *step) has(c column) bool {
	return c.alias == s.Alias || c.derived && strings.HasPrefix(s.Alias, "<derived")
}

func (v view) paths(order join, first path) []path {
	paths := []path{first}
	for i := 1; i < len(order); i++ {
		paths = append(paths, v.cheapest(order[i], order[:i]))
	}
	return paths
}

// streams reports whether a join gives its rows one by one in the order wanted, at most after sorting its first table.
// One that scans a later table does not, as it gathers rows for each scan.
func (j join) streams(paths []path) bool {
	return !slices.ContainsFunc(j[0].block.order, func(key sortKey) bool { return key.alias != j[0].Alias }) &&
		(len(j[0].block.order) == 0 || !slices.ContainsFunc(paths[1:], func(p path) bool { return p.scans }))
}

func (v view) cost(order join, paths []path, streams bool) cost {
	var first, all cost
	flow := 1.0 // the rows that the tables so far give
	for i, s := range order {
		p, times := paths[i], flow
		if p.scans && i > 0 {
			times = 1 + flow/v.bufferedRows
		}
		all = cost{effort: all.effort + times*v.effort(p), rows: all.rows + times*p.rows}
		if flow *= v.fanOut(s, order[:i], p); i == 0 {
			first = all
		}
	}
	b := order[0].block
	sorts := len(b.order) > 0 && (!streams || !paths[0].sorted)
	if streams && b.wanted > 0 && b.wanted < flow {
		if !sorts { // then the first table too is read only in part
			first = cost{}
		}
		share := b.wanted / flow
		byChance := (all.effort - first.effort) * share
		all = cost{first.effort + byChance, first.rows + (all.rows-first.rows)*share, byChance}
		flow = first.rows
	}
	if sorts && b.grouped {
		all.effort += flow
	} else if sorts {
		all.effort += flow * sortCost
	}
	return all
}
