package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// breach is a constraint that rows do not keep.
type breach struct {
	name  string
	words string // completes "a row ..."
}

// constraints are those to test some rows against.
type constraints struct {
	unique []definition.Index
	keys   []definition.ForeignKey
	checks []definition.Part
	// parents gives the rows of a foreign key's parent; "" leaves the key untested. Nil means the tables as they are.
	parents func(domain.Name) rows
}

// newConstraints are those of one definition that another lacks.
func newConstraints(of, beyond *definition.Table) constraints {
	unique := slices.DeleteFunc(definition.Missing(of.Indexes, beyond.Indexes),
		func(i definition.Index) bool { return !i.Unique() })
	return constraints{
		unique: unique,
		keys:   definition.Missing(of.ForeignKeys, beyond.ForeignKeys),
		checks: definition.Missing(of.Checks, beyond.Checks),
	}
}

// breaches finds the constraints that rows break. It also names those that need a column that the rows lack.
func (s *session) breaches(ctx context.Context, r rows, c constraints) (found []breach, untested []string, err error) {
	test := func(name, words, query string) {
		if err != nil {
			return
		}
		var broken bool
		switch broken, err = s.any(ctx, query); {
		case dbpool.Number(err) == dbpool.ErrUnknownColumn || dbpool.LacksPrivilege(err):
			untested, err = append(untested, name), nil
		case broken:
			found = append(found, breach{name, words})
		}
	}
	for _, index := range c.unique {
		parts := index.Values()
		filled := joined(parts, func(part string) string { return part + " IS NOT NULL" }, " AND ")
		test(index.Name, fmt.Sprintf("has a duplicate value for the unique key %q", index.Name),
			r.where(filled)+" GROUP BY "+strings.Join(parts, ",")+" HAVING COUNT(*)>1")
	}
	for _, check := range c.checks {
		if condition, _ := strings.CutPrefix(check.SQL, "CHECK "); !strings.HasSuffix(condition, "NOT ENFORCED") {
			test(check.Name, fmt.Sprintf("breaks the check %q", check.Name), r.where("NOT "+condition))
		}
	}
	for _, key := range c.keys {
		parent := rowsOf(key.Parent)
		if c.parents != nil {
			parent = c.parents(key.Parent)
		}
		if parent == "" {
			untested = append(untested, key.Name)
			continue
		}
		var filled, equal []string
		for i, column := range key.Columns {
			filled = append(filled, "t."+domain.QuoteName(column)+" IS NOT NULL")
			equal = append(equal, "p."+domain.QuoteName(key.ParentColumns[i])+"=t."+domain.QuoteName(column))
		}
		referring := r.where(strings.Join(filled, " AND "))
		words := fmt.Sprintf("refers by the foreign key %q to a row that is gone", key.Name)
		test(key.Name, words,
			referring+" AND NOT EXISTS (SELECT 1 FROM "+string(parent)+" AS p WHERE "+strings.Join(equal, " AND ")+")")
		if dbpool.Number(err) == dbpool.ErrUnknownTable {
			err = nil
			test(key.Name, words, referring)
		}
	}
	return found, untested, err
}

// alreadyBroken names the foreign keys and checks that a table's rows break, which an undo then need not mind.
func (s *session) alreadyBroken(ctx context.Context, table domain.Name, c constraints) ([]string, error) {
	c.unique = nil
	found, names, err := s.breaches(ctx, rowsOf(table), c)
	for _, b := range found {
		names = append(names, b.name)
	}
	return names, err
}

// checkConstraints refuses an undo that would leave rows in breach of constraints, other than the excused ones.
func (s *session) checkConstraints(
	ctx context.Context, table domain.Name, r rows, c constraints, excused []string,
) error {
	found, _, err := s.breaches(ctx, r, c)
	for _, b := range found {
		if !slices.Contains(excused, b.name) {
			return refusal("a row of table %q %s; correct that first", table.Name, b.words)
		}
	}
	return err
}

// checkNamesFree refuses if another table has taken the name of a constraint, which must be unique in its database.
func (s *session) checkNamesFree(ctx context.Context, table domain.Name, c constraints) error {
	taken := func(kind, name string) error {
		found, err := s.any(ctx, fmt.Sprintf("SELECT 1 FROM information_schema.TABLE_CONSTRAINTS WHERE "+
			"TABLE_SCHEMA=%s AND TABLE_NAME<>%s AND CONSTRAINT_TYPE='%s' AND CONSTRAINT_NAME=%s "+
			"AND TABLE_NAME NOT LIKE '%s%%'",
			values.Quote(table.Database), values.Quote(table.Name), kind, values.Quote(name), config.UndoTable))
		if found {
			return refusal("another table now has a constraint named %q, which table %q needs back; "+
				"drop that constraint or give it another name first", name, table.Name)
		}
		return err
	}
	var err error
	for _, key := range c.keys {
		if err == nil && (!s.MariaDB || s.Release() < 120100) { // from then on, each table has names of its own
			err = taken("FOREIGN KEY", key.Name)
		}
	}
	for _, check := range c.checks {
		if err == nil && !s.MariaDB {
			err = taken("CHECK", check.Name)
		}
	}
	return err
}

// reshape gives a table another definition. It does not check the foreign keys that it adds.
func (s *session) reshape(
	ctx context.Context, table domain.Name, now, want *definition.Table, sources definition.Sources,
) error {
	err := s.do(ctx, alterTable(table, definition.Alter(now, want, sources))...)
	keys := definition.Missing(want.ForeignKeys, now.ForeignKeys)
	if err != nil || len(keys) == 0 {
		return err
	}
	return s.addKeys(ctx, keys, alterTable(table, definition.AddForeignKeys(want, keys)))
}

// addKeys sends the statements that add some foreign keys.
func (s *session) addKeys(ctx context.Context, keys []definition.ForeignKey, statements []string) error {
	for _, key := range keys {
		if err := s.openParents(ctx, key.Parent); err != nil {
			return err
		}
	}
	return s.do(ctx, statements...)
}

// openParents goes before an ALTER TABLE that may add a foreign key unchecked. MariaDB does not hold on to the parent
// meanwhile. If InnoDB, with over table_definition_cache tables, then evicts it, the statement fails or the server
// crashes. An open table is never evicted, and this way of opening one also works under LOCK TABLES.
func (s *session) openParents(ctx context.Context, parents ...domain.Name) (err error) {
	for i := 0; i < len(parents) && s.MariaDB && err == nil; i++ {
		_, err = s.any(ctx, fmt.Sprintf("SELECT 1 FROM information_schema.STATISTICS "+
			"WHERE TABLE_SCHEMA=%s AND TABLE_NAME=%s AND CARDINALITY IS NOT NULL",
			values.Quote(parents[i].Database), values.Quote(parents[i].Name)))
	}
	return err
}

// attach gives a table the checks of a definition, and those of its foreign keys that the table lacks.
func (s *session) attach(ctx context.Context, table domain.Name, as *definition.Table) error {
	now, err := s.printed(ctx, table)
	if err != nil {
		return err
	}
	want := now.Clone()
	want.ForeignKeys = append(want.ForeignKeys, definition.Missing(as.ForeignKeys, now.ForeignKeys)...)
	if !s.MariaDB {
		want.Checks = as.Checks
	}
	return s.reshape(ctx, table, now, want, nil)
}

// detached is a definition without what would tie a kept table to others: its foreign keys, and on MySQL the checks
// whose names would stay taken.
func (s *session) detached(table domain.Name, t *definition.Table) *definition.Table {
	t = t.Clone()
	t.ForeignKeys = nil
	t.Checks = slices.DeleteFunc(t.Checks, func(check definition.Part) bool {
		_, follows := definition.FollowTable(check.Name, table.Name, "")
		return !s.MariaDB && !follows
	})
	return t
}

func (s *session) detach(ctx context.Context, table domain.Name) error {
	now, err := s.printed(ctx, table)
	if err != nil {
		return err
	}
	return s.reshape(ctx, table, now, s.detached(table, now), nil)
}

// checkUnreferenced fails if a foreign key refers to a table that has none of its own, even from a table that the
// account cannot see. It sends a change of engine that must fail, as the server looks for such keys first.
func (s *session) checkUnreferenced(ctx context.Context, table domain.Name, t *definition.Table) error {
	const rowIsReferenced, rowIsReferencedBy, engineHasKeys = 1217, 1451, 3776
	if t.Option("ENGINE") != "InnoDB" || t.Partitioning != "" {
		return nil
	}
	err := s.checking(ctx, true, alterTable(table, "ENGINE=MyISAM, ADD twice INT, ADD twice INT")...)
	switch number := dbpool.Number(err); {
	case number == rowIsReferenced || number == rowIsReferencedBy || number == engineHasKeys:
		return contracts.Errorf(contracts.Failed,
			"a foreign key of a table that the account cannot see refers to the table; have that key dropped first")
	case dbpool.IsVerdict(err):
		return nil
	}
	return err
}
