package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Sizes of the drawing, in CSS pixels.
const (
	nodeWidth  = 200
	nodeHeight = 58
	columnGap  = 56
	rowGap     = 14
	laneHeight = 4 // what an edge takes up in a column that it only passes
	groupGap   = 28
	margin     = 8
	sweeps     = 4
)

// edge joins two nodes, given by index. From is drawn to the left of To.
type edge struct{ From, To int }

type point struct{ X, Y int }

// drawing holds the top left corner of each node and the SVG path of each edge, in the order given.
type drawing struct {
	Width, Height int
	Nodes         []point
	Paths         []string
}

// slot is a place in a column: a node, or the lane of an edge that passes by.
type slot struct {
	column, y, height int
	before, after     []*slot
}

func (s *slot) middle() int { return s.y + s.height/2 }
func (s *slot) left() int   { return margin + s.column*(nodeWidth+columnGap) }

// layOut draws a graph in columns, so that edges point right and pass between nodes. Parts that no edge joins
// are stacked. An edge that closes a cycle, which only another program can have stored, points left.
func layOut(nodes int, edges []edge) drawing {
	slots := make([]*slot, nodes)
	for i, column := range columnsOf(nodes, edges) {
		slots[i] = &slot{column: column, height: nodeHeight}
	}
	routes := make([][]*slot, len(edges))
	for i, e := range edges {
		routes[i] = route(slots[e.From], slots[e.To])
	}

	var d drawing
	top := margin
	seen := map[*slot]bool{}
	for _, s := range slots {
		if !seen[s] {
			top = arrange(gather(s, seen), top) + groupGap
		}
	}
	d.Height = top - groupGap + margin
	for _, s := range slots {
		d.Nodes = append(d.Nodes, point{s.left(), s.y})
		d.Width = max(d.Width, s.left()+nodeWidth+margin)
	}
	for _, r := range routes {
		d.Paths = append(d.Paths, trace(r))
	}
	return d
}

// columnsOf puts each node after the longest chain that leads to it, then moves those with nothing before them
// up to their first follower.
func columnsOf(nodes int, edges []edge) []int {
	before, after := make([][]int, nodes), make([][]int, nodes)
	for _, e := range edges {
		before[e.To] = append(before[e.To], e.From)
		after[e.From] = append(after[e.From], e.To)
	}
	columns, visited := make([]int, nodes), make([]bool, nodes)
	var place func(node int) int
	place = func(node int) int {
		if !visited[node] {
			visited[node] = true
			for _, earlier := range before[node] {
				columns[node] = max(columns[node], place(earlier)+1)
			}
		}
		return columns[node]
	}
	for node := range nodes {
		place(node)
	}
	for node := range nodes {
		if len(before[node]) == 0 && len(after[node]) > 0 {
			first := slices.MinFunc(after[node], func(a, b int) int { return cmp.Compare(columns[a], columns[b]) })
			columns[node] = columns[first] - 1
		}
	}
	return columns
}

// route joins two nodes through a lane in each column between them.
func route(from, to *slot) []*slot {
	stops := []*slot{from}
	for column := from.column + 1; column < to.column; column++ {
		stops = append(stops, &slot{column: column, height: laneHeight})
	}
	stops = append(stops, to)
	for i, next := range stops[1:] {
		stops[i].after = append(stops[i].after, next)
		next.before = append(next.before, stops[i])
	}
	return stops
}

// gather returns, by column, every slot that is joined to start.
func gather(start *slot, seen map[*slot]bool) [][]*slot {
	var columns [][]*slot
	seen[start] = true
	for queue := []*slot{start}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		for len(columns) <= s.column {
			columns = append(columns, nil)
		}
		columns[s.column] = append(columns[s.column], s)
		for _, other := range slices.Concat(s.before, s.after) {
			if !seen[other] {
				seen[other] = true
				queue = append(queue, other)
			}
		}
	}
	return columns
}

// arrange sweeps back and forth, drawing each slot towards its neighbours, which untangles most crossings.
// It starts the group at top and returns where it ends.
func arrange(columns [][]*slot, top int) (bottom int) {
	for _, column := range columns {
		align(column, func(*slot) []*slot { return nil })
	}
	for range sweeps {
		for _, column := range slices.Backward(columns) {
			align(column, func(s *slot) []*slot { return s.after })
		}
		for _, column := range columns {
			align(column, func(s *slot) []*slot { return s.before })
		}
	}
	all := slices.Concat(columns...)
	shift := top - slices.MinFunc(all, func(a, b *slot) int { return cmp.Compare(a.y, b.y) }).y
	for _, s := range all {
		s.y += shift
		bottom = max(bottom, s.y+s.height)
	}
	return bottom
}

// align moves each slot of a column level with the mean of its neighbours, as nearly as the others leave room.
func align(column []*slot, neighbours func(*slot) []*slot) {
	if len(column) == 0 {
		return
	}
	for _, s := range column {
		if others := neighbours(s); len(others) > 0 {
			sum := 0
			for _, other := range others {
				sum += other.middle()
			}
			s.y = sum/len(others) - s.height/2
		}
	}
	slices.SortStableFunc(column, func(a, b *slot) int { return cmp.Compare(a.middle(), b.middle()) })
	pushed := 0
	for i, s := range column[1:] {
		overlap := max(0, column[i].y+column[i].height+rowGap-s.y)
		s.y += overlap
		pushed += overlap
	}
	for _, s := range column {
		s.y -= pushed / len(column)
	}
}

// trace curves between columns and runs straight through lanes.
func trace(stops []*slot) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M%d %d", stops[0].left()+nodeWidth, stops[0].middle())
	for i, to := range stops[1:] {
		from := stops[i]
		if i > 0 {
			fmt.Fprintf(&path, "h%d", nodeWidth)
		}
		fmt.Fprintf(&path, "C%d %d %d %d %d %d", from.left()+nodeWidth+columnGap/2, from.middle(),
			to.left()-columnGap/2, to.middle(), to.left(), to.middle())
	}
	return path.String()
}
