package changes

import (
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
)

// target is a table that a statement writes, under one of its names.
type target struct {
	*Part
	source    int    // of an UPDATE: its place among the statement's Sources
	qualifier string // the alias or the name, as SQL
	aliased   bool
	partition string // the clause that confines its rows, before an update and after it
	key       Fields // with the qualifier
	set       []*assignment
	rows      []*Row                    // in the order found
	constants map[string]values.Literal // the new values that every row gets, of those by which rows are found
	pins      bool                      // its rows are updated one by one, with values that were computed beforehand
}

type assignment struct {
	column *domain.Column
	value  domain.Fragment
	pinned bool // its value is computed beforehand
}

// Opener describes a table.
type Opener func(ctx context.Context, name domain.Name) (*Table, error)

// Resolve finds and admits the tables that the statement writes, and reads no row.
func (p *Plan) Resolve(ctx context.Context, open Opener) error {
	switch p.Verb {
	case domain.Delete:
		for _, source := range p.Targets {
			if _, err := p.addTarget(ctx, open, p.Sources[source], Delete); err != nil {
				return err
			}
		}
		return nil
	case domain.Update:
		return p.resolveUpdate(ctx, open)
	}
	operations := []Operation{Insert}
	if p.Verb == domain.Replace {
		operations = append(operations, Delete)
	} else if len(p.OnDuplicate) > 0 {
		operations = append(operations, Update)
	}
	t, err := p.addTarget(ctx, open, domain.RowSource{Table: p.Table}, operations...)
	for _, a := range p.OnDuplicate {
		if err == nil {
			err = t.assign(a)
		}
	}
	return err
}

func (p *Plan) resolveUpdate(ctx context.Context, open Opener) error {
	bySource := map[int]*target{}
	for _, a := range p.Set {
		source, err := p.sourceOf(ctx, open, a)
		if err != nil {
			return err
		}
		if bySource[source] == nil {
			if bySource[source], err = p.addTarget(ctx, open, p.Sources[source], Update); err != nil {
				return err
			}
			bySource[source].source = source
		}
		if err := bySource[source].assign(a); err != nil {
			return err
		}
	}
	return nil
}

// sourceOf takes the first table that has the column. If another has it too, the server refuses the statement.
func (p *Plan) sourceOf(ctx context.Context, open Opener, a domain.Assignment) (int, error) {
	if a.Source >= 0 {
		return a.Source, nil
	}
	for i, source := range p.Sources {
		if source.Table.Name == "" {
			continue
		}
		if table, err := open(ctx, source.Table); err != nil || table.Column(a.Column) != nil {
			return i, err
		}
	}
	return 0, &UnknownColumnError{Column: a.Column}
}

// UnknownColumnError means that a statement sets a column that its table lacks.
type UnknownColumnError struct {
	Table  *domain.Table // nil if the statement joins several
	Column string
}

func (e *UnknownColumnError) Error() string { return "unknown column " + domain.QuoteName(e.Column) }

func (t *target) assign(a domain.Assignment) error {
	column := t.Column(a.Column)
	if column == nil {
		return &UnknownColumnError{Table: t.Table.Table, Column: a.Column}
	}
	t.set = append(t.set, &assignment{column: column, value: a.Value})
	t.change(column.Name)
	return nil
}

func (p *Plan) addTarget(
	ctx context.Context, open Opener, source domain.RowSource, does ...Operation,
) (*target, error) {
	if source.Table.Name == "" {
		return nil, contracts.Errorf(contracts.Invalid, "%q is a subquery, and only a table can be written",
			source.Alias)
	}
	part, err := p.partFor(ctx, open, source.Table)
	if err != nil {
		return nil, err
	}
	if part.View {
		return nil, RefuseView(part.Name)
	}
	part.Operations = does
	if part.setByTriggers, err = p.Admit(part.Table, does); err != nil {
		return nil, err
	}
	p.Obstruct(part.Obstacle())
	t := &target{Part: part, qualifier: qualifierOf(source), aliased: source.Alias != "", partition: source.Partition}
	t.key, p.targets = part.Key.Of(t.qualifier), append(p.targets, t)
	return t, nil
}

func qualifierOf(source domain.RowSource) string {
	if source.Alias != "" {
		return domain.QuoteName(source.Alias)
	}
	return source.Table.Quoted()
}

// RefuseView is the error for a write to a view.
func RefuseView(name string) error {
	return contracts.Errorf(contracts.Denied,
		"%q is a view, and the write tools refuse views; write to its table instead", name)
}

func (p *Plan) partFor(ctx context.Context, open Opener, name domain.Name) (*Part, error) {
	table, err := open(ctx, name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.Parts, func(part *Part) bool { return part.ID() == table.ID() }); i >= 0 {
		return p.Parts[i], nil
	}
	part := &Part{Table: table, byKey: map[Image]*Row{}}
	p.Parts = append(p.Parts, part)
	return part, nil
}

// stampEveryRow assigns the ON UPDATE columns, which the server sets only in the rows that change.
func (p *Plan) stampEveryRow() {
	p.RowStatement = new(*p.RowStatement)
	set := &p.Set
	if p.inserts() {
		set = &p.OnDuplicate
	}
	for _, t := range p.targets {
		for i, c := range t.Columns {
			if c.OnUpdate() && len(t.set) > 0 && !domain.HasName(t.Changed, c.Name) {
				now := domain.Fragment{SQL: fmt.Sprintf("NOW(%d)", c.Type.Scale)}
				t.set = append(t.set, &assignment{column: &t.Columns[i], value: now})
				*set = append(slices.Clip(*set),
					domain.Assignment{Qualifier: t.qualifier, Source: t.source, Column: c.Name, Value: now})
			}
		}
	}
}
