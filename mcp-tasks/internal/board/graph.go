package board

import (
	"net/http"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
)

// More tasks or arrows than this make a picture that nobody can read.
const drawnTasks, drawnArrows = 100, 400

type graphView struct {
	Width, Height         int
	NodeWidth, NodeHeight int
	Nodes                 []nodeView
	Arrows                []arrow
	Cut                   bool
}

type nodeView struct {
	service.Card
	point
	Focus bool
}

// arrow leads to the task that waits.
type arrow struct {
	From, To int64
	// Kind is "dependency", "part" from a subtask to its parent, or "inherited" for a block through an ancestor.
	Kind string
	// Focus is set if it touches the chosen task.
	Focus bool
	Path  string
}

func (b *board) graph(r *http.Request) (page, error) {
	p := page{Template: "graph", Title: "Graph", Section: "Graph", Data: graphView{}}
	graph, err := b.tasks.Graph(r.Context(), domain.Ref(strings.TrimSpace(r.Form.Get("task"))), drawnTasks)
	if err == nil {
		p.Data = draw(graph)
	}
	return p, err
}

func draw(graph *service.Graph) graphView {
	places := map[int64]int{}
	for i, card := range graph.Cards {
		places[card.ID] = i
	}
	arrows := slices.DeleteFunc(arrowsOf(graph), func(a arrow) bool {
		_, hasFrom := places[a.From]
		_, hasTo := places[a.To]
		return !hasFrom || !hasTo
	})
	view := graphView{NodeWidth: nodeWidth, NodeHeight: nodeHeight, Cut: graph.Cut || len(arrows) > drawnArrows}
	view.Arrows = arrows[:min(len(arrows), drawnArrows)]
	edges := make([]edge, len(view.Arrows))
	for i, a := range view.Arrows {
		edges[i] = edge{places[a.From], places[a.To]}
	}
	d := layOut(len(graph.Cards), edges)
	view.Width, view.Height = d.Width, d.Height
	for i, card := range graph.Cards {
		view.Nodes = append(view.Nodes, nodeView{card, d.Nodes[i], card.ID == graph.Focus})
	}
	for i, path := range d.Paths {
		view.Arrows[i].Path = path
	}
	return view
}

// arrowsOf puts the chosen task's arrows first, so that they are never the ones left out.
func arrowsOf(graph *service.Graph) []arrow {
	var own, others []arrow
	add := func(from, to int64, kind string) {
		if from == graph.Focus || to == graph.Focus {
			own = append(own, arrow{From: from, To: to, Kind: kind, Focus: true})
		} else {
			others = append(others, arrow{From: from, To: to, Kind: kind})
		}
	}
	for _, link := range graph.Links {
		if link.Parent {
			add(link.Task, link.On, "part")
		} else {
			add(link.On, link.Task, "dependency")
		}
	}
	for _, card := range graph.Cards {
		for _, blocker := range card.Blockers {
			if blocker.Via != 0 {
				add(blocker.ID, card.ID, "inherited")
			}
		}
	}
	return append(own, others...)
}
