package changes

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// step is rows whose children have yet to be found.
type step struct {
	part *Part
	rows []*Row
}

// Cascade locks and adds the rows that foreign keys will delete or update, level by level.
// The server does the cascading; the plan only has to know every row beforehand.
func (p *Plan) Cascade(ctx context.Context, tx *Tx) error {
	target := p.Target()
	if p.Operation == Insert || p.Taken == 0 {
		return nil
	}
	if p.Operation == Update {
		if err := p.unforeseen(ctx, tx); err != nil || !target.Indexed(target.Changed) {
			return err
		}
	}
	if len(target.Key) == 0 {
		return p.beyond(ctx, tx, target.ID(), p.Operation == Delete, target.Changed)
	}
	for queue := []step{{target, p.named()}}; len(queue) > 0; queue = queue[1:] {
		references, err := p.referencesTo(ctx, tx, queue[0].part.ID())
		if err != nil {
			return err
		}
		for _, reference := range references {
			for _, operation := range []Operation{Delete, Update} {
				next, err := p.follow(ctx, tx, reference, queue[0], operation)
				if err != nil {
					return err
				}
				if len(next.rows) > 0 {
					queue = append(queue, next)
				}
			}
		}
	}
	return nil
}

// Indexed reports whether any of the columns is in an index, as the target of a foreign key must be.
func (t *Table) Indexed(columns []string) bool {
	return slices.ContainsFunc(t.Indexes, func(index domain.Index) bool {
		return slices.ContainsFunc(index.Parts, func(part domain.IndexPart) bool { return domain.HasName(columns, part.Column) })
	})
}

func (p *Plan) referencesTo(ctx context.Context, tx *Tx, table domain.Name) (references []Reference, err error) {
	references, known := p.references[table]
	if !known {
		references, err = References(ctx, tx.Session, table)
		if p.references == nil {
			p.references = map[domain.Name][]Reference{}
		}
		p.references[table] = references
	}
	return references, err
}

// follow adds the children that one foreign key ties to the parents with one operation.
// It returns those that the plan now changes in a new way.
func (p *Plan) follow(ctx context.Context, tx *Tx, r Reference, from step, operation Operation) (next step, err error) {
	rule := r.OnUpdate
	if operation == Delete {
		rule = r.OnDelete
	}
	parents := slices.DeleteFunc(slices.Clone(from.rows), func(row *Row) bool {
		return row.Operation != operation || operation == Update && !r.Touches(slices.Collect(maps.Keys(row.set)))
	})
	if len(parents) == 0 || !acts(rule) && (!tx.dry || r.Hidden) {
		return next, nil
	}
	if !acts(rule) {
		return next, p.findBlocker(ctx, tx, r, from.part, parents)
	}
	deletes := operation == Delete && rule == ruleCascade
	if r.Hidden {
		return next, p.giveUp(ctx, tx, r, deletes, "a foreign key cascades into a table that the account may not read")
	}
	if next.part, err = p.partFor(ctx, tx, r.Child); err != nil {
		return next, err
	}
	err = p.eachChild(ctx, tx, r, step{from.part, parents}, next.part.Table, func(parent *Row, key Image) error {
		if obstacle := next.part.Obstacle(); obstacle != "" {
			return obstacle
		}
		if p.Size() >= MaxRows && next.part.byKey[key] == nil {
			return Obstaclef("with its cascades it reaches more than %d rows", MaxRows)
		}
		if row := next.part.row(key); next.part.inherit(row, parent, r, rule) {
			next.rows = append(next.rows, row)
		}
		return nil
	})
	if obstacle, ok := errors.AsType[Obstacle](err); ok {
		return step{}, p.giveUp(ctx, tx, r, deletes, obstacle)
	}
	return next, err
}

func (p *Plan) partFor(ctx context.Context, tx *Tx, name domain.Name) (*Part, error) {
	if i := slices.IndexFunc(p.Parts, func(part *Part) bool { return SameTable(tx.Session, part.ID(), name) }); i >= 0 {
		return p.Parts[i], nil
	}
	table, err := tx.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	p.Parts = append(p.Parts, &Part{Table: table})
	return p.Parts[len(p.Parts)-1], nil
}

// eachChild visits the rows that refer to the parents. The server joins them, so its collations decide.
func (p *Plan) eachChild(ctx context.Context, tx *Tx, r Reference, parents step, child *Table, visit func(parent *Row, key Image) error) error {
	if child.partial {
		return child.Obstacle()
	}
	key := "''"
	if len(child.Key) > 0 {
		key = child.Key.Image()
	}
	var columns, joins []string
	for i, column := range r.ParentColumns {
		columns = append(columns, fmt.Sprintf("%s AS `mcp parent %d`", domain.QuoteName(column), i))
		joins = append(joins, fmt.Sprintf("%s=`mcp parent %d`", domain.QuoteName(r.Columns[i]), i))
	}
	for rows := range slices.Chunk(parents.rows, BatchSize) {
		batch := BatchOf(rows, func(row *Row) string { return parents.part.Before(row) + parents.part.differs(row, r.ParentColumns) })
		query := fmt.Sprintf("SELECT `mcp place`,%s FROM (SELECT %s AS `mcp place`,%s FROM %s WHERE %s LIMIT %d%s) `mcp parents` STRAIGHT_JOIN %s ON %s LIMIT %d%[7]s",
			key, batch.Place(), strings.Join(columns, ","), parents.part.Quoted(), batch.Any(), len(batch), tx.ForUpdate(),
			child.Quoted(), strings.Join(joins, " AND "), maxPairs)
		pairs := 0
		err := tx.Each(ctx, query, func(row []sql.RawBytes) error {
			if pairs++; pairs == maxPairs {
				return Obstaclef("with its cascades it reaches more than %d rows", MaxRows)
			}
			return visitPlace(rows, row, func(parent *Row, row []sql.RawBytes) error { return visit(parent, Image(row[0])) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// maxPairs bounds the result of one join of parents and children.
const maxPairs = 2 * MaxRows

// differs narrows a row's condition to the case that its update really changes one of the columns.
// As in InnoDB, a change of letter case counts.
func (p *Part) differs(row *Row, columns []string) string {
	var same []string
	for _, f := range FieldsOf(p.Table.Table, columns) {
		value, assigned := row.set[f.Name]
		switch {
		case row.Operation == Delete || assigned && f.Form == formInstant:
			return ""
		case assigned && f.Form == formText:
			same = append(same, f.bytes()+"<=>CAST("+f.inCharset(string(value))+" AS BINARY)")
		case assigned:
			same = append(same, f.Quoted()+"<=>"+string(value))
		}
	}
	return " AND NOT (" + strings.Join(same, " AND ") + ")"
}

// inherit applies a foreign key's rule to a child row, and reports whether that is news.
func (p *Part) inherit(row, parent *Row, r Reference, rule string) (news bool) {
	if row.Operation == Delete {
		return false
	}
	if parent.Operation == Delete && rule == ruleCascade {
		row.Operation = Delete
		return true
	}
	set := map[string]values.Literal{} // rows may share a map
	maps.Copy(set, row.set)
	for i, name := range r.Columns {
		name = p.Column(name).Name
		p.change(name) // a server may copy the whole key, with the parent's letter case
		value, changes := values.Null, rule == ruleSetNull
		for column, inherited := range parent.set {
			if rule == ruleCascade && strings.EqualFold(column, r.ParentColumns[i]) {
				value, changes = inherited, true
			}
		}
		if _, known := set[name]; changes && !known {
			set[name], news = value, true
		}
	}
	row.set = set
	return news
}

func (p *Part) change(column string) {
	if !domain.HasName(p.Changed, column) {
		p.Changed = append(p.Changed, column)
	}
}

// findBlocker notes a child table with a row that forbids the change, unless the plan deletes that row too.
func (p *Plan) findBlocker(ctx context.Context, tx *Tx, r Reference, part *Part, parents []*Row) error {
	child, err := p.partFor(ctx, tx, r.Child)
	if err != nil {
		return err
	}
	const found = Obstacle("found")
	err = p.eachChild(ctx, tx, r, step{part, parents}, child.Table, func(_ *Row, key Image) error {
		if row := child.byKey[key]; row == nil || row.Operation != Delete {
			return found
		}
		return nil
	})
	if errors.Is(err, found) && !slices.Contains(p.Blockers, r.Child) {
		p.Blockers = append(p.Blockers, r.Child)
	}
	if _, stopped := errors.AsType[Obstacle](err); stopped {
		return nil
	}
	return err
}

// giveUp stops following rows into a child table.
func (p *Plan) giveUp(ctx context.Context, tx *Tx, r Reference, deletes bool, why Obstacle) error {
	p.Obstruct(why)
	p.Unfollowed = append(p.Unfollowed, r.Child)
	return p.beyond(ctx, tx, r.Child, deletes || r.Hidden, r.Columns)
}

// beyond adds to Unfollowed every table that could be reached from deleted rows, or changed columns, of a table.
func (p *Plan) beyond(ctx context.Context, tx *Tx, table domain.Name, deletes bool, columns []string) error {
	type visit struct {
		table   domain.Name
		key     string
		deletes bool
	}
	seen := map[visit]bool{}
	var walk func(table domain.Name, deletes bool, columns []string) error
	walk = func(table domain.Name, deletes bool, columns []string) error {
		references, err := p.referencesTo(ctx, tx, table)
		for _, r := range references {
			next := visit{r.Child, r.Name, r.Hidden || deletes && r.OnDelete == ruleCascade}
			reached := deletes && acts(r.OnDelete) || !deletes && acts(r.OnUpdate) && r.Touches(columns)
			if err == nil && reached && !seen[next] {
				seen[next] = true
				p.Unfollowed = append(p.Unfollowed, r.Child)
				err = walk(r.Child, next.deletes, r.Columns)
			}
		}
		return err
	}
	return walk(table, deletes, columns)
}

// unforeseen handles the columns of an updated row that the server or a trigger sets. Their new
// values are unknown, so a cascade from them cannot be followed.
func (p *Plan) unforeseen(ctx context.Context, tx *Tx) error {
	target := p.Target()
	columns := slices.Clone(target.Moved)
	for i := range target.Columns {
		if c := &target.Columns[i]; c.Generated() && !target.Versioned || c.OnUpdate() && !p.assigns(c.Name) {
			columns = append(columns, c.Name)
		}
	}
	if !target.Indexed(columns) {
		return nil
	}
	before := len(p.Unfollowed)
	err := p.beyond(ctx, tx, target.ID(), false, columns)
	if len(p.Unfollowed) > before {
		p.Obstruct(Obstaclef("a foreign key cascades from a column of table %q that the server or a trigger sets", target.Name))
	}
	return err
}
