package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/shared/dbpool"
)

// keptTable is a dropped or truncated table, as it was.
type keptTable struct {
	domain.Name
	Copy       int    `json:"copy"` // numbers the kept tables of one step, from 1
	Definition string `json:"definition"`
	// Copied says that the rows were copied. Otherwise the kept table is the table itself, renamed.
	Copied bool `json:"copied,omitempty"`
	// Triggers are those that the table must have when the undo ends.
	Triggers []keptTrigger `json:"triggers,omitempty"`
	// Dangling names the foreign keys that some row broke all along.
	Dangling []string `json:"dangling,omitempty"`
	unprinted
	// Children are the tables whose foreign keys go on naming a dropped table, with those keys' definitions.
	Children []keptChild `json:"children,omitempty"`
}

type keptChild struct {
	domain.Name
	Definition string `json:"definition"`
	unprinted
}

func (k *keptTable) table() *definition.Table { return definition.Parse(k.Definition, k.Database) }

// ReferencedError is the server's refusal to drop or empty a table that another refers to.
type ReferencedError struct{ Parent, Child domain.Name }

func (e *ReferencedError) Error() string {
	return fmt.Sprintf("a foreign key of another table refers to table %q", e.Parent.Name)
}

// children lists the other tables that have a foreign key to a table, and that the account can see.
func (s *session) children(ctx context.Context, parent domain.Name, columns []string) (names []domain.Name, err error) {
	references, err := changes.References(ctx, s.Session, parent)
	for _, r := range references {
		relevant := columns == nil || slices.ContainsFunc(r.ParentColumns, func(c string) bool {
			return domain.HasName(columns, c)
		})
		ours := strings.HasPrefix(r.Child.Name, config.UndoTable+"_")
		if relevant && !ours && !r.Hidden && !changes.SameTable(s.Session, r.Child, parent) &&
			!slices.Contains(names, r.Child) {
			names = append(names, r.Child)
		}
	}
	return names, err
}

// assessRemoval adds to an impact what it means to drop or empty a table, and returns the triggers that matter.
func (s *session) assessRemoval(
	ctx context.Context, verb domain.Verb, table domain.Name, impact *Impact,
) ([]keptTrigger, error) {
	losses := map[domain.Verb]string{domain.Drop: "drops", domain.Truncate: "empties", domain.Create: "replaces"}
	count, err := s.count(ctx, table, nil)
	if dbpool.LacksPrivilege(err) {
		return nil, changes.Obstaclef("the account may not read table %q; grant it SELECT", table.Name)
	} else if err != nil {
		return nil, err
	}
	impact.Rows += count
	impact.Losses = append(impact.Losses, fmt.Sprintf("%s the table (%q)", losses[verb], table.Name))
	t, err := s.printed(ctx, table)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(s.mayKeep(ctx, table), s.mayRefer(ctx, table, t.ForeignKeys),
		s.checkPrintable(definition.Alter(s.detached(table, t), t, nil)))
	if err != nil {
		return nil, err
	}
	triggers, err := s.triggers(ctx, table, onAny)
	recreated := triggers
	if verb == domain.Truncate && err == nil {
		if recreated, err = s.triggers(ctx, table, onInsert); err == nil && len(triggers) > 0 {
			err = s.checkCopy(ctx, table, t)
		}
	}
	impact.Caveat = cmp.Or(impact.Caveat, s.triggerCaveat(ctx, table, recreated))
	return triggers, err
}

// keep describes a table that is about to go, and returns its children, which only unchecked keys allow.
func (a *application) keep(ctx context.Context, name domain.Name) (k keptTable, children []domain.Name, err error) {
	k = keptTable{Name: name, Copy: len(a.Copies) + 1}
	if children, err = a.children(ctx, name, nil); err != nil {
		return k, nil, err
	}
	children = slices.DeleteFunc(children, func(child domain.Name) bool { return slices.Contains(a.Targets, child) })
	if len(children) > 0 && a.checksKeys {
		return k, nil, &ReferencedError{Parent: name, Child: children[0]}
	}
	if k.Triggers, err = a.assessRemoval(ctx, a.Verb, name, &a.impact); err != nil {
		return k, nil, err
	}
	describe := a.printed // a dropped table keeps its own columns
	if a.Verb == domain.Truncate {
		describe = a.exact
	}
	t, err := describe(ctx, name)
	if err != nil {
		return k, nil, err
	}
	k.Definition = t.String()
	if k.unprinted, err = a.readUnprinted(ctx, name, t); err != nil {
		return k, nil, err
	}
	k.Dangling, err = a.alreadyBroken(ctx, name, constraints{keys: t.ForeignKeys})
	return k, children, err
}

// approveLocked asks again, now that the tables are locked, if they were empty before.
func (a *application) approveLocked(ctx context.Context) error {
	if a.impact.Rows > 0 {
		return nil
	}
	for _, k := range a.Copies {
		count, err := a.count(ctx, k.Name, nil)
		if err != nil {
			return err
		}
		a.impact.Rows += count
	}
	return a.approve(a.impact)
}

func (a *application) drop(ctx context.Context) error {
	var present []domain.Name
	for _, name := range a.Targets {
		switch k, err := a.kindOf(ctx, name); {
		case err != nil:
			return err
		case k == sequence || k.isTable() && a.Object == domain.TableObject:
			present = append(present, name)
		case !a.IfExists:
			return unknownTable(name)
		}
	}
	if len(present) == 0 {
		return nil
	}
	err := a.setAside(ctx, present)
	a.rows = a.impact.Rows
	return err
}

// setAside takes tables away by renaming them, so that nothing is copied and nothing can change on the way.
func (a *application) setAside(ctx context.Context, names []domain.Name) error {
	var printed []*definition.Table
	for _, name := range names {
		t, err := a.printed(ctx, name)
		if err != nil {
			return err
		}
		k, children, err := a.keep(ctx, name)
		if err != nil {
			return err
		}
		for _, child := range children {
			t, err := a.printed(ctx, child)
			if err != nil {
				return err
			}
			kept := keptChild{Name: child, Definition: t.String()}
			if kept.unprinted, err = a.readUnprinted(ctx, child, t); err != nil {
				return err
			}
			k.Children = append(k.Children, kept)
		}
		// MariaDB moves no table with triggers to another database, and lets only those drop them who may create them.
		if k.Copied = a.MariaDB && len(k.Triggers) > 0 && a.impact.Caveat != ""; k.Copied {
			if err := a.checkCopy(ctx, name, t); err != nil {
				return err
			}
		}
		a.Copies, printed = append(a.Copies, k), append(printed, t)
	}
	if err := a.approve(a.impact); err != nil {
		return err
	}
	if err := a.save(ctx, journal.StepStarted); err != nil {
		return err
	}
	for i, k := range a.Copies {
		if names = slices.Concat(names, printed[i].Sequences()); k.Copied {
			if err := a.do(ctx, "CREATE TABLE "+a.copyName(k.Copy).Quoted()+" LIKE "+k.Quoted()); err != nil {
				return err
			}
			names = append(names, a.copyName(k.Copy))
		}
	}
	err := a.locked(ctx, names, nil, func() error {
		if err := a.approveLocked(ctx); err != nil {
			return err
		}
		var loosening, renaming []string
		for i, k := range a.Copies {
			if err := a.unchanged(ctx, k.Name, printed[i]); err != nil {
				return err
			}
			if k.Copied {
				written := slices.DeleteFunc(stored(printed[i]), func(c definition.Column) bool { return c.Generated })
				loosening = append(loosening, copyRows(k.Name, a.copyName(k.Copy), written))
				renaming = append(renaming, "DROP TABLE "+k.Quoted())
				continue
			}
			loosening = slices.Concat(loosening,
				alterTable(k.Name, definition.Alter(printed[i], a.detached(k.Name, printed[i]), nil)),
				dropTriggers(k.Database, k.Triggers))
			renaming = append(renaming, a.renameLocked(k.Name, a.copyName(k.Copy)))
		}
		return a.do(ctx, append(loosening, renaming...)...)
	})
	for i := 0; i < len(a.Copies) && err == nil; i++ {
		k := &a.Copies[i]
		// The children's keys have followed the table.
		if err = a.repointChildren(ctx, k); err == nil {
			err = a.checkUnreferenced(ctx, a.copyName(k.Copy), printed[i])
		}
	}
	return err
}

// renameLocked renames a locked table, for which each server has its own statement.
func (s *session) renameLocked(from, to domain.Name) string {
	if s.MariaDB {
		return "ALTER TABLE " + from.Quoted() + " RENAME TO " + to.Quoted()
	}
	return renameTables(domain.Renaming{From: from, To: to})
}

// repointChildren makes the children's foreign keys name the table as they did.
func (c *change) repointChildren(ctx context.Context, k *keptTable) error {
	for _, child := range k.Children {
		now, err := c.printed(ctx, child.Name)
		if err != nil {
			return err
		}
		want, before := now.Clone(), definition.Parse(child.Definition, child.Database)
		want.ForeignKeys = before.ForeignKeys
		if err := c.reshape(ctx, child.Name, now, want, nil); err != nil {
			return err
		}
		if err := child.restore(ctx, c.session, child.Name, before); err != nil {
			return err
		}
	}
	return nil
}
