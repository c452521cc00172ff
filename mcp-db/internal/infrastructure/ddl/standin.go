package ddl

import (
	"context"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// standIn is a name as a rehearsed script has left it, with the empty copy that takes the statements meant for it.
type standIn struct {
	name domain.Name
	kind kind
	// scratch is the copy's name, once it has one. made says that it exists, and attached that it has its constraints.
	scratch        domain.Name
	made, attached bool
	// changed says that the real table, if any, no longer shows what the script would find.
	changed bool
	// fresh says that the script created it, without foreign keys, and has not altered or renamed it since.
	fresh bool
	// obstacle says why there is no copy to rehearse on.
	obstacle changes.Obstacle

	// origin is the real table that holds its rows. It is zero for one that the script created.
	origin domain.Name
	// columns gives SQL on the origin for each column whose values are known. Nil means the origin's own.
	columns map[string]string
	emptied bool // by TRUNCATE, so that the origin's rows no longer count
}

func (t *standIn) hasOrigin() bool { return t.origin != domain.Name{} }

func (t *standIn) data() tableData {
	if t.columns == nil {
		return tableData{t.origin, rowsOf(t.origin)}
	}
	var terms []string
	for name, value := range t.columns {
		terms = append(terms, value+" AS "+domain.QuoteName(name))
	}
	return tableData{t.origin, rowsOf(t.origin).renamed(terms)}
}

// follow notes where the columns' values come from after a change.
func (t *standIn) follow(change definition.Change) {
	columns := map[string]string{}
	for _, c := range change.After.Columns {
		old, existed := change.Predecessor(c.Name)
		switch value, known := t.columns[old.Name]; {
		case existed && t.columns == nil:
			columns[c.Name] = inCollationOf(c, old, quoted(old))
		case existed && known:
			columns[c.Name] = inCollationOf(c, old, value)
		case existed || c.Generated || !c.ConstantDefault():
		case c.Default != "":
			columns[c.Name] = "COALESCE(" + c.Default + ")"
		case c.DataType().IsString():
			columns[c.Name] = "CONCAT('')"
		default:
			columns[c.Name] = "0+0"
		}
	}
	t.columns = columns
}

func (r *Rehearsal) key(name domain.Name) domain.Name {
	if r.lent.FoldsCase {
		return domain.Name{Database: strings.ToLower(name.Database), Name: strings.ToLower(name.Name)}
	}
	return name
}

// find returns what has a name at this point of the script.
func (r *Rehearsal) find(ctx context.Context, name domain.Name) (*standIn, error) {
	if t := r.current[r.key(name)]; t != nil {
		return t, nil
	}
	present, err := r.s.kindOf(ctx, name)
	if err != nil {
		return nil, err
	}
	t := r.add(name)
	if t.kind = present; present != nothing {
		t.origin = name
	}
	r.original[r.key(name)] = t
	return t, nil
}

func (r *Rehearsal) add(name domain.Name) *standIn {
	t := &standIn{name: name}
	r.current[r.key(name)], r.all = t, append(r.all, t)
	return t
}

// findOriginal returns what has become of a real table.
func (r *Rehearsal) findOriginal(ctx context.Context, name domain.Name) (*standIn, error) {
	if t := r.original[r.key(name)]; t != nil {
		return t, nil
	}
	return r.find(ctx, name)
}

// copy makes a table's empty copy if it has none yet, or gives an absent one a name that stays free.
func (r *Rehearsal) copy(ctx context.Context, t *standIn) (err error) {
	if t.obstacle != "" {
		return t.obstacle
	}
	if t.scratch == (domain.Name{}) {
		if t.scratch, err = r.s.newScratch(ctx); err != nil {
			return err
		}
	}
	if t.made || t.kind == nothing {
		return nil
	}
	statement := "CREATE TABLE " + t.scratch.Quoted() + " LIKE " + t.origin.Quoted()
	if t.kind == aView {
		statement = "CREATE VIEW " + t.scratch.Quoted() + " AS SELECT * FROM " + t.origin.Quoted() + " LIMIT 0"
	}
	err = r.s.do(ctx, statement)
	t.made = err == nil
	return r.asObstacle(t, err)
}

func (r *Rehearsal) asObstacle(t *standIn, err error) error {
	if dbpool.IsVerdict(err) {
		return changes.Obstaclef("no empty copy of %q could be made to rehearse on (%v)", t.name.Name,
			r.realError(err))
	}
	return err
}

// copyWhole is copy with the constraints, whose parents are copies too.
func (r *Rehearsal) copyWhole(ctx context.Context, t *standIn) error {
	if err := r.copy(ctx, t); err != nil || t.attached || !t.kind.isTable() {
		return err
	}
	real, err := r.s.printed(ctx, t.origin)
	if err != nil {
		return r.asObstacle(t, err)
	}
	aliased := real.Clone()
	for i, key := range real.ForeignKeys {
		parent, err := r.findOriginal(ctx, key.Parent)
		if err == nil {
			err = r.copy(ctx, parent)
		}
		if err != nil {
			return err
		}
		name, _ := definition.FollowTable(key.Name, t.origin.Name, t.name.Name)
		aliased.ForeignKeys[i].Name, aliased.ForeignKeys[i].Parent = r.constraintAlias(t, name, true), parent.scratch
	}
	for i, check := range real.Checks {
		name, _ := definition.FollowTable(check.Name, t.origin.Name, t.name.Name)
		aliased.Checks[i].Name = r.constraintAlias(t, name, !r.s.MariaDB)
	}
	err = r.s.attach(ctx, t.scratch, aliased)
	t.attached = err == nil
	return r.asObstacle(t, err)
}
