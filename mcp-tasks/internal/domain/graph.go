package domain

import (
	"fmt"
	"slices"
	"strings"
)

// Link says that one task waits for another.
type Link struct {
	Task int64 `json:"task_id"`
	// On is the task's dependency or, when Parent is set, its parent.
	On     int64 `json:"depends_on_id"`
	Parent bool  `json:"-"`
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
	// Path is the cycle in words.
	Path string
}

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
		for cycle := search.nextCycle(); cycle != nil; cycle = search.nextCycle() {
			broken = append(broken, Broken{cycle[0].Link, cycle.Describe(name)})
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

// nextCycle searches on until it has dropped a link, and gives the cycle that
// starts with that link, or nil when the path is exhausted.
func (s *cycleSearch) nextCycle() Cycle {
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
			if cycle := s.breakCycle(next.depth - 1); cycle != nil {
				return cycle
			}
			node.waitsFor = node.waitsFor[1:]
		}
	}
	return nil
}

// breakCycle drops a link of the cycle that the path forms from the given
// place, and backs up to where that link was taken.
func (s *cycleSearch) breakCycle(from int) Cycle {
	cycle := make(Cycle, 0, len(s.path)-from)
	weakest := -1
	for i, node := range s.path[from:] {
		link := node.waitsFor[0].Link
		cycle = append(cycle, node.waitsFor[0])
		if link != (Link{}) && s.droppable(link) && (weakest < 0 || !link.Parent || cycle[weakest].Link.Parent) {
			weakest = i
		}
	}
	if weakest < 0 {
		return nil
	}
	link := cycle[weakest].Link
	s.dropped[link] = true
	// A parent link has two edges, and the path may have taken both.
	s.popTo(1 + slices.IndexFunc(s.path, func(node *eventNode) bool { return node.waitsFor[0].Link == link }))
	return slices.Concat(cycle[weakest:], cycle[:weakest])
}
