package domain

// Surroundings walks the links, in both directions and nearest first, from each start that has any.
// It goes on only from tasks that are passable, and gives at most limit tasks.
func Surroundings(links []Link, starts []int64, passable func(id int64) bool, limit int) []int64 {
	neighbours := map[int64][]int64{}
	for _, link := range links {
		neighbours[link.Task] = append(neighbours[link.Task], link.On)
		neighbours[link.On] = append(neighbours[link.On], link.Task)
	}
	var found []int64
	seen := map[int64]bool{}
	reach := func(id int64) {
		if !seen[id] && len(found) < limit && len(neighbours[id]) > 0 {
			seen[id], found = true, append(found, id)
		}
	}
	next := 0
	for _, start := range starts {
		for reach(start); next < len(found); next++ {
			if passable(found[next]) {
				for _, id := range neighbours[found[next]] {
					reach(id)
				}
			}
		}
	}
	return found
}
