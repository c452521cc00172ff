package changes

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// Permits remembers for a while what an account was found to be allowed. A right can be revoked at any time
// between a write and its undo anyway.
type Permits struct{ known sync.Map }

func (p *Permits) check(what string, test func() error) error {
	const remembered = time.Minute
	if _, known := p.known.Load(what); known {
		return nil
	}
	err := test()
	if err == nil {
		p.known.Store(what, nil)
		time.AfterFunc(remembered, func() { p.known.Delete(what) })
	}
	return err
}

// CheckUndoRights returns an Obstacle if the account may make the change, but not take it back.
func (p *Plan) CheckUndoRights(ctx context.Context, tx *Tx, permits *Permits) error {
	for _, part := range p.Parts {
		for _, operation := range part.undoOperations() {
			err := permits.check(string(operation)+part.Quoted(), func() error {
				if err := Try(ctx, tx.Session, part.harmless(operation)); !dbpool.LacksPrivilege(err) {
					return nil
				}
				return Obstaclef("the account lacks a right that the undo needs; grant it %s on table %q",
					strings.ToUpper(string(operation)), part.Name)
			})
			if err == nil && (operation == Delete || operation == Update && part.Indexed(part.Changed)) {
				err = permits.check("children on "+string(operation)+part.Quoted(), func() error {
					_, err := part.CheckChildren(ctx, tx, operation)
					return err
				})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// harmless is a statement that needs the rights for an operation on every column, and changes nothing.
// Rights to some columns would not do for an update either, as MariaDB then hides the table's triggers.
func (t *Table) harmless(operation Operation) string {
	written := t.Fields.Where(func(f Field) bool { return !f.Computed })
	switch columns := domain.QuoteAll(written.Names()); operation {
	case Insert:
		return "INSERT INTO " + t.Quoted() + " (" + columns + ") SELECT " + columns + " FROM " + t.Quoted() +
			" WHERE FALSE"
	case Update:
		same := BatchOf(written, func(f Field) string { return f.Quoted() + "=" + f.Quoted() })
		return "UPDATE " + t.Quoted() + " SET " + strings.Join(same, ",") + " WHERE FALSE"
	}
	return "DELETE FROM " + t.Quoted() + " WHERE FALSE"
}

// HiddenFrom returns an Obstacle if the account's rights hide triggers of a table, or tables that may refer to it.
func HiddenFrom(ctx context.Context, s *mariadb.Session, table domain.Name) (Obstacle, error) {
	if obstacle, err := hiddenTriggers(ctx, s, table); obstacle != "" || err != nil {
		return obstacle, err
	}
	return newTx(s, true).hiddenTables(ctx, table)
}

// hiddenTriggers is about MySQL, which shows an account without the TRIGGER privilege no sign of a trigger.
func hiddenTriggers(ctx context.Context, s *mariadb.Session, table domain.Name) (Obstacle, error) {
	if s.MariaDB {
		return "", nil
	}
	grants, err := s.Grants(ctx)
	for _, grant := range grants {
		inDatabase, _ := path.Match(strings.NewReplacer("%", "*", "_", "?").Replace(grant.Database), table.Database)
		if (inDatabase || grant.Database == table.Database) && (grant.Table == "*" || grant.Table == table.Name) &&
			(slices.Contains(grant.Privileges, "TRIGGER") || slices.Contains(grant.Privileges, "ALL PRIVILEGES")) {
			return "", nil
		}
	}
	return Obstaclef("the account cannot see whether table %q has a trigger; grant it TRIGGER on %s.*",
		table.Name, domain.QuoteName(table.Database)), err
}
