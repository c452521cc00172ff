package board

import (
	"math/rand/v2"
	"testing"
)

func TestLayoutKeepsNodesApartAndEdgesPointingRight(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // The test needs the same graphs each time.
		nodes := 1 + random.IntN(40)
		rank := random.Perm(nodes)
		var edges []edge
		for range random.IntN(2 * nodes) {
			if from, to := random.IntN(nodes), random.IntN(nodes); rank[from] < rank[to] {
				edges = append(edges, edge{from, to})
			}
		}
		d := layOut(nodes, edges)
		checkNodesApart(t, d)
		for _, e := range edges {
			if d.Nodes[e.From].X+nodeWidth >= d.Nodes[e.To].X {
				t.Fatalf("seed %d: edge %v does not point right", seed, e)
			}
		}
	}
}

func TestLayoutDrawsACycle(t *testing.T) {
	d := layOut(4, []edge{{0, 1}, {1, 2}, {2, 0}, {3, 3}})
	checkNodesApart(t, d)
	if len(d.Paths) != 4 {
		t.Errorf("drew %d of 4 edges", len(d.Paths))
	}
}

func checkNodesApart(t *testing.T, d drawing) {
	t.Helper()
	for i, a := range d.Nodes {
		if a.X < 0 || a.Y < 0 || a.X+nodeWidth > d.Width || a.Y+nodeHeight > d.Height {
			t.Fatalf("node %d at %v is outside %dx%d", i, a, d.Width, d.Height)
		}
		for j, b := range d.Nodes[:i] {
			if a.X == b.X && max(a.Y-b.Y, b.Y-a.Y) < nodeHeight {
				t.Fatalf("nodes %d at %v and %d at %v overlap", i, a, j, b)
			}
		}
	}
}
