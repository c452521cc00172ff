package domain

import (
	"fmt"
	"slices"
	"strings"
)

// Link says that one task waits for another.
type Link struct {
	Task int64 `json:"task_id" db:"task_id"`
	// On is the task's dependency or, when Parent is set, its parent.
	On     int64 `json:"depends_on_id" db:"depends_on_id"`
	Parent bool  `json:"-" db:"is_parent"`
}

// Event is the start or the finish of a task. Links order events: a task
// starts after its dependencies finish and after its parent may start, and
// finishes after its subtasks. A cycle among events is work that can never
// be done, which a graph of whole tasks could not tell from a plain family.
type Event struct {
	Task   int64
	Finish bool
}

// Edge says that To can't happen before From.
type Edge struct {
	From, To Event
	// Link is the cause, or the zero Link from a task's start to its finish.
	Link Link
}

// Edges gives the order that the link imposes.
func (l Link) Edges() []Edge {
	if l.Parent {
		return []Edge{
			{Event{Task: l.On}, Event{Task: l.Task}, l},
			{Event{l.Task, true}, Event{l.On, true}, l},
		}
	}
	return []Edge{{Event{l.On, true}, Event{Task: l.Task}, l}}
}

// Describe gives the link in words.
func (l Link) Describe(name func(id int64) string) string { return Cycle(l.Edges()[:1]).Describe(name) }

// Cycle is a closed path: each edge waits for the next, and the last for the first.
type Cycle []Edge

// Number names a task by its number.
func Number(id int64) string { return fmt.Sprintf("#%d", id) }

// Describe gives the path in words. The middle of a long one is left out.
func (c Cycle) Describe(name func(id int64) string) string {
	const shownAtEachEnd = 8
	edges := slices.DeleteFunc(slices.Clone(c), func(edge Edge) bool { return edge.Link == Link{} })
	var steps []string
	for i, edge := range edges {
		if hidden := len(edges) - 2*shownAtEachEnd; i >= shownAtEachEnd && i < shownAtEachEnd+hidden {
			if i == shownAtEachEnd {
				steps = append(steps, fmt.Sprintf("… %d more links …", hidden))
			}
			continue
		}
		verb := "depends on"
		if edge.Link.Parent && edge.To.Finish {
			verb = "waits for its subtask"
		} else if edge.Link.Parent {
			verb = "is a subtask of"
		}
		steps = append(steps, name(edge.To.Task)+" "+verb+" "+name(edge.From.Task))
	}
	return strings.Join(steps, " → ")
}

// Broken is a link that was dropped, and the cycle that it closed.
type Broken struct {
	Link Link
	// Path is the cycle in words, or "" after the first describedCycles.
	Path string
}

// describedCycles keeps the work linear: each of many cycles may be as long as the whole list.
const describedCycles = 20

// BreakCycles drops links until no cycle has a droppable one, and reports each
// with its cycle, in which name names the tasks. It drops a dependency rather
// than a parent link. With limit > 0 it stops after that many.
func BreakCycles(links []Link, droppable func(Link) bool, name func(int64) string, limit int) []Broken {
	search := cycleSearch{nodes: map[Event]*eventNode{}, dropped: map[Link]bool{}, droppable: droppable}
	for _, link := range links {
		for _, edge := range link.Edges() {
			search.add(edge)
		}
	}
	var broken []Broken
	for _, root := range search.order {
		if root.done {
			continue
		}
		search.push(root)
		for from, weak := search.nextCycle(); weak >= 0; from, weak = search.nextCycle() {
			path := ""
			if len(broken) < describedCycles {
				path = search.cycle(from, weak).Describe(name)
			}
			broken = append(broken, Broken{search.drop(weak), path})
			if len(broken) == limit {
				return broken
			}
		}
	}
	return broken
}

type eventNode struct {
	waitsFor []Edge // not yet explored; the first is the one being followed
	depth    int    // place on the path, from 1; 0 when off it
	done     bool
}

// cycleSearch is a depth-first search with its own stack, since chains run deep.
type cycleSearch struct {
	nodes     map[Event]*eventNode
	order     []*eventNode
	path      []*eventNode
	dropped   map[Link]bool
	droppable func(Link) bool
}

func (s *cycleSearch) add(edge Edge) {
	s.node(edge.From)
	waiter := s.node(edge.To)
	waiter.waitsFor = append(waiter.waitsFor, edge)
}

func (s *cycleSearch) node(event Event) *eventNode {
	if s.nodes[event] == nil {
		start, finish := Event{Task: event.Task}, Event{event.Task, true}
		s.nodes[start], s.nodes[finish] = &eventNode{}, &eventNode{waitsFor: []Edge{{From: start, To: finish}}}
		s.order = append(s.order, s.nodes[start], s.nodes[finish])
	}
	return s.nodes[event]
}

func (s *cycleSearch) push(node *eventNode) {
	s.path = append(s.path, node)
	node.depth = len(s.path)
}

func (s *cycleSearch) popTo(depth int) {
	for _, node := range s.path[depth:] {
		node.depth = 0
	}
	s.path = s.path[:depth]
}

// nextCycle searches on until the path closes a cycle with a droppable link. It gives the places
// of the cycle's start and of that link, which is -1 when the path is exhausted.
func (s *cycleSearch) nextCycle() (from, weak int) {
	for len(s.path) > 0 {
		node := s.path[len(s.path)-1]
		if len(node.waitsFor) == 0 {
			node.done = true
			s.popTo(len(s.path) - 1)
			continue
		}
		next := s.nodes[node.waitsFor[0].From]
		switch {
		case next.done || s.dropped[node.waitsFor[0].Link]:
			node.waitsFor = node.waitsFor[1:]
		case next.depth == 0:
			s.push(next)
		default:
			if weak = s.weakest(next.depth - 1); weak >= 0 {
				return next.depth - 1, weak
			}
			node.waitsFor = node.waitsFor[1:]
		}
	}
	return 0, -1
}

// weakest gives the place of the link to drop in the cycle that the path forms from the given place, or -1.
// It looks from the end, and nearly always stops there.
func (s *cycleSearch) weakest(from int) int {
	place := -1
	for i := len(s.path) - 1; i >= from; i-- {
		switch link := s.path[i].waitsFor[0].Link; {
		case link == (Link{}) || !s.droppable(link):
		case !link.Parent:
			return i
		case place < 0:
			place = i
		}
	}
	return place
}

// cycle gives the cycle that the path forms from one place, starting at another.
func (s *cycleSearch) cycle(from, start int) (cycle Cycle) {
	for _, node := range slices.Concat(s.path[start:], s.path[from:start]) {
		cycle = append(cycle, node.waitsFor[0])
	}
	return cycle
}

// drop removes the link at a place of the path, and backs up to where it was taken.
func (s *cycleSearch) drop(place int) Link {
	link := s.path[place].waitsFor[0].Link
	s.dropped[link] = true
	if link.Parent {
		// A parent link has two edges, and the path may have taken both.
		place = slices.IndexFunc(s.path, func(node *eventNode) bool { return node.waitsFor[0].Link == link })
	}
	s.popTo(place + 1)
	return link
}
