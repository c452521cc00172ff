package board

import (
	"net/http"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
)

// More tasks or links than this make a picture that nobody can read.
const drawnTasks, drawnLinks = 100, 400

type graphView struct {
	Width, Height         int
	NodeWidth, NodeHeight int
	Nodes                 []nodeView
	Edges                 []edgeView
	Cut                   bool
}

type nodeView struct {
	service.Card
	point
	Focus bool
}

type edgeView struct {
	domain.Link
	Path string
}

func (b *board) graph(r *http.Request) (page, error) {
	focus := domain.Ref(strings.TrimSpace(r.Form.Get("task")))
	p := page{Template: "graph", Title: "Graph", Section: "Graph", Data: graphView{}}
	graph, err := b.tasks.Graph(r.Context(), focus, drawnTasks)
	if err == nil {
		id, _, _ := focus.Parse()
		p.Data = draw(graph, id)
	}
	return p, err
}

// draw points each link at the task that waits: a dependent, or the parent of a subtask.
func draw(graph *service.Graph, focus int64) graphView {
	view := graphView{NodeWidth: nodeWidth, NodeHeight: nodeHeight, Cut: graph.Cut || len(graph.Links) > drawnLinks}
	places := map[int64]int{}
	for i, card := range graph.Cards {
		places[card.ID] = i
	}
	var edges []edge
	for _, link := range graph.Links {
		from, hasFrom := places[link.On]
		to, hasTo := places[link.Task]
		if link.Parent {
			from, to = to, from
		}
		if hasFrom && hasTo && len(edges) < drawnLinks {
			edges, view.Edges = append(edges, edge{from, to}), append(view.Edges, edgeView{Link: link})
		}
	}
	d := layOut(len(graph.Cards), edges)
	view.Width, view.Height = d.Width, d.Height
	for i, card := range graph.Cards {
		view.Nodes = append(view.Nodes, nodeView{card, d.Nodes[i], card.ID == focus})
	}
	for i, path := range d.Paths {
		view.Edges[i].Path = path
	}
	return view
}
