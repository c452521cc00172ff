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

// generation is rows of one table whose children have yet to be found.
type generation struct {
	part *Part
	rows []*Row
}

// cascade locks and adds the rows that foreign keys will delete or update, level by level.
// The server does the cascading; the plan only has to know every row beforehand.
func (p *Plan) cascade(ctx context.Context, tx *Tx) error {
	var queue []generation
	for _, t := range p.targets {
		if len(t.rows) == 0 && !p.asWritten {
			continue
		}
		deletes := slices.Contains(t.Operations, Delete)
		if !deletes {
			if err := p.followServerSetColumns(ctx, tx, t); err != nil {
				return err
			}
		}
		if !deletes && !t.Indexed(t.Changed) {
			continue
		}
		hidden, err := tx.hiddenTables(ctx, t.ID())
		if p.Obstruct(hidden); err == nil && p.asWritten {
			err = p.addReachable(ctx, tx, t.ID(), deletes, t.Changed)
		} else {
			queue = append(queue, generation{t.Part, t.rows})
		}
		if err != nil {
			return err
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		references, err := tx.ReferencesTo(ctx, queue[0].part.ID())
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

var errTooManyCascades = Obstaclef("with its cascades it reaches more than %d rows", MaxRows)

// follow adds the children that one foreign key ties to the parents with one operation.
// It returns those that the plan now changes in a new way.
func (p *Plan) follow(ctx context.Context, tx *Tx, r Reference, parents generation, operation Operation,
) (next generation, err error) {
	rule := r.rule(operation)
	parents.rows = slices.DeleteFunc(slices.Clone(parents.rows), func(row *Row) bool {
		return row.Operation != operation || operation == Update && !r.Touches(slices.Collect(maps.Keys(row.set)))
	})
	if len(parents.rows) == 0 || !acts(rule) && (!tx.dry || r.Hidden) {
		return next, nil
	}
	if !acts(rule) {
		return next, p.findBlocker(ctx, tx, r, parents)
	}
	deletes := operation == Delete && rule == ruleCascade
	if r.Hidden {
		return next, p.giveUp(ctx, tx, r, deletes, Obstaclef(
			"a foreign key cascades into a table that the account may not read; grant it SELECT on %s.*",
			domain.QuoteName(r.Child.Database)))
	}
	if next.part, err = p.partFor(ctx, tx.Open, r.Child); err != nil {
		return next, err
	}
	err = eachChild(ctx, tx, r, parents, next.part.Table, func(parent *Row, key Image) error {
		if obstacle := next.part.Obstacle(); obstacle != "" {
			return obstacle
		}
		if p.size() >= MaxRows && next.part.byKey[key] == nil {
			return errTooManyCascades
		}
		if row := next.part.row(key); next.part.inherit(row, parent, r, rule) {
			next.rows = append(next.rows, row)
		}
		return nil
	})
	if obstacle, ok := errors.AsType[Obstacle](err); ok {
		return generation{}, p.giveUp(ctx, tx, r, deletes, obstacle)
	}
	return next, err
}

// eachChild visits the rows that refer to the parents. The server joins them, so its collations decide.
// The locks cover the gaps in the child's index, so no further child can be added.
func eachChild(ctx context.Context, tx *Tx, r Reference, parents generation, child *Table,
	visit func(parent *Row, key Image) error,
) error {
	const mostPairs = 2 * MaxRows
	if child.partial {
		return child.Obstacle()
	}
	part := parents.part
	parentKey := part.Key.Of("parent")
	query := "SELECT " + slices.Concat(parentKey, child.Key.Of("child")).Select() + r.joined(part.Table, child)
	batches := part.batches(parents.rows, nil)
	if parents.rows[0].Operation == Update {
		batches = slices.Chunk(parents.rows, BatchSize)
	}
	for rows := range batches {
		condition := part.span.Any(parentKey, keysOf(rows))
		if rows[0].Operation == Update {
			condition = BatchOf(rows, func(row *Row) string {
				return parentKey.Equal(row.Key) + part.differs(row, r.ParentColumns)
			}).Any()
		}
		pairs := 0
		limited := fmt.Sprintf("%s WHERE %s LIMIT %d%s", query, condition, mostPairs, tx.ForUpdate())
		err := tx.Each(ctx, limited, func(cells []sql.RawBytes) error {
			parent := part.byKey[part.Key.PackKey(cells)]
			if pairs++; pairs == mostPairs {
				return errTooManyCascades
			} else if parent == nil {
				return part.lostTrack()
			}
			return visit(parent, child.Key.PackKey(cells[len(parentKey):]))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// differs narrows a parent's condition to the case that its update really changes one of the columns.
// As in InnoDB, a change of letter case counts.
func (p *Part) differs(row *Row, columns []string) string {
	var same []string
	for _, f := range FieldsOf(p.Table.Table, columns).Of("parent") {
		value, assigned := row.set[f.Name]
		switch {
		case !assigned:
		case value == unknown || f.Form == formInstant:
			return ""
		case f.Form == formText:
			same = append(same, f.bytes()+"<=>CAST("+f.inCharset(string(value))+" AS BINARY)")
		default:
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
	set := map[string]values.Literal{}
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
			p.keyUnknown = p.keyUnknown || value == unknown && domain.HasName(p.Key.Names(), name)
		}
	}
	if row.set == nil && !row.Named {
		row.parent = parent
	}
	row.set = set
	return news
}

// findBlocker notes a child table with a row that forbids the change, unless the plan deletes that row too.
func (p *Plan) findBlocker(ctx context.Context, tx *Tx, r Reference, parents generation) error {
	child, err := p.partFor(ctx, tx.Open, r.Child)
	if err != nil {
		return err
	}
	const found = Obstacle("found")
	err = eachChild(ctx, tx, r, parents, child.Table, func(_ *Row, key Image) error {
		if row := child.byKey[key]; row == nil || row.Operation != Delete {
			return found
		}
		return nil
	})
	if errors.Is(err, found) {
		p.Blockers = domain.Union(p.Blockers, r.Child)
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
	return p.addReachable(ctx, tx, r.Child, deletes || r.Hidden, r.Columns)
}

// MayCascadeInto lists the tables that foreign keys could carry a resolved statement into, whichever rows it finds.
func (p *Plan) MayCascadeInto(ctx context.Context, tx *Tx) ([]domain.Name, error) {
	var reach Plan
	for _, t := range p.targets {
		if err := reach.addReachable(ctx, tx, t.ID(), slices.Contains(t.Operations, Delete), t.Changed); err != nil {
			return nil, err
		}
	}
	return reach.Unfollowed, nil
}

// addReachable adds to Unfollowed every table that deleted rows, or changed columns, of a table could cascade into.
func (p *Plan) addReachable(ctx context.Context, tx *Tx, table domain.Name, deletes bool, columns []string) error {
	type visit struct {
		table   domain.Name
		key     string
		deletes bool
	}
	seen := map[visit]bool{}
	var walk func(table domain.Name, deletes bool, columns []string) error
	walk = func(table domain.Name, deletes bool, columns []string) error {
		references, err := tx.ReferencesTo(ctx, table)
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

// followServerSetColumns handles the columns of an updated row that the server or a trigger sets.
// Their new values are unknown, so a cascade from them cannot be followed.
func (p *Plan) followServerSetColumns(ctx context.Context, tx *Tx, t *target) error {
	columns := slices.Clone(t.setByTriggers)
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Generated() && !t.Versioned || c.OnUpdate() && !domain.HasName(t.Changed, c.Name) {
			columns = append(columns, c.Name)
		}
	}
	if !t.Indexed(columns) {
		return nil
	}
	before := len(p.Unfollowed)
	err := p.addReachable(ctx, tx, t.ID(), false, columns)
	if len(p.Unfollowed) > before {
		p.Obstruct(Obstaclef("a foreign key cascades from a column of table %q that the server or a trigger sets",
			t.Name))
	}
	return err
}
