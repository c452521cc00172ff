package board

import (
	"net/http"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// A column shows its first cards beside the others, and pages through all of them when it is alone.
const cardsBeside, cardsAlone = 25, 100

// offeredLabels bounds the labels that the filter suggests.
const offeredLabels = 200

type columnsView struct {
	Columns []service.Column
	// Named is the task whose number was typed as the search.
	Named *service.Card
	// Filtered is set when a filter hides some tasks.
	Filtered bool
	Labels   []string
	Pager    *pager
}

func (b *board) columns(r *http.Request) (page, error) {
	filter, err := filterOf(r)
	if err != nil {
		return page{}, err
	}
	view := columnsView{Filtered: filter != domain.Filter{}}
	if filter.Label != "" {
		labels, err := b.tasks.Labels(r.Context())
		if err != nil {
			return page{}, err
		}
		view.Labels = matchLabel(&filter, labels)
	}
	shown := domain.Page{Limit: cardsBeside}
	if filter.Status != "" {
		shown = pageOf(r, cardsAlone)
	}
	if view.Columns, err = b.tasks.Columns(r.Context(), filter, shown); err != nil {
		return page{}, err
	}
	if view.Labels == nil {
		view.Labels = labelsOn(view.Columns)
	}
	// Most searches name no task, which is no fault.
	if named, err := b.tasks.Profile(r.Context(), domain.Ref(filter.Search), 0); err == nil {
		view.showNamed(named.Card)
	}
	if filter.Status != "" {
		view.Pager = new(pagerOf(r.Form, shown, view.Columns[0].Total))
	}
	return page{Template: "columns", Title: "Board", Section: "Board", Data: view}, nil
}

// matchLabel lets a typed text that is no whole label match a part of one. It gives the labels to suggest.
func matchLabel(filter *domain.Filter, labels []string) []string {
	typed := domain.Fold(filter.Label)
	labels = slices.DeleteFunc(labels, func(label string) bool { return !strings.Contains(domain.Fold(label), typed) })
	if !slices.ContainsFunc(labels, func(label string) bool { return domain.Fold(label) == typed }) {
		filter.Label, filter.LabelPart = "", filter.Label
	}
	return labels[:min(len(labels), offeredLabels)]
}

// labelsOn gives the labels to suggest before one is typed. Those of the cards on the page cost no query.
func labelsOn(columns []service.Column) (labels []string) {
	for _, column := range columns {
		for _, card := range column.Cards {
			labels = append(labels, card.Labels...)
		}
	}
	slices.Sort(labels)
	return domain.CleanLabels(labels)
}

// showNamed puts a card first in its column, whether or not its text matches the search.
func (v *columnsView) showNamed(card service.Card) {
	v.Named = &card
	for i, column := range v.Columns {
		if column.Status == card.Status {
			others := slices.DeleteFunc(column.Cards, func(other service.Card) bool { return other.ID == card.ID })
			v.Columns[i].Total += 1 + len(others) - len(column.Cards)
			v.Columns[i].Cards = slices.Insert(others, 0, card)
		}
	}
}

func filterOf(r *http.Request) (filter domain.Filter, err error) {
	typed := func(name string) string { return strings.TrimSpace(r.Form.Get(name)) }
	filter = domain.Filter{
		Search: typed("search"), Label: typed("label"), Assignee: typed("assignee"),
		Parent: domain.Ref(typed("parent")),
		Status: contracts.TaskStatus(typed("status")), Type: contracts.TaskType(typed("type")),
	}
	if ready := typed("ready"); ready != "" {
		filter.Ready = new(ready == "yes")
	}
	if filter.Status != "" && filter.Status != domain.UnknownStatus {
		err = validators.OneOf("status", filter.Status)
	}
	return filter, err
}
