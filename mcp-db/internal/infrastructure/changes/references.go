package changes

import (
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// Reference is a foreign key, with the table that has it.
type Reference struct {
	domain.ForeignKey
	Child domain.Name
	// Hidden says that the account may not see the child, so the key's columns are unknown.
	Hidden bool
}

// The rules of a foreign key that change the child's rows.
const (
	ruleCascade = "CASCADE"
	ruleSetNull = "SET NULL"
)

func acts(rule string) bool { return rule == ruleCascade || rule == ruleSetNull }

// rule is what the key does to children when their parent is deleted or updated.
func (r Reference) rule(operation Operation) string {
	if operation == Delete {
		return r.OnDelete
	}
	return r.OnUpdate
}

// Follows reports whether the key deletes or updates children when the operation is applied to their parent.
func (r Reference) Follows(operation Operation) bool {
	return operation != Insert && acts(r.rule(operation))
}

// Touches reports whether the key refers to any of the parent's columns.
func (r Reference) Touches(columns []string) bool {
	return r.Hidden && len(columns) > 0 || Overlap(columns, r.ParentColumns)
}

// ID tells the key from every other.
func (r Reference) ID() string { return r.Child.Quoted() + "." + domain.QuoteName(r.Name) }

// matches is the condition that a row of "child" refers to one of "parent".
func (r Reference) matches() string {
	terms := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		terms[i] = "child." + domain.QuoteName(column) + "=parent." + domain.QuoteName(r.ParentColumns[i])
	}
	return strings.Join(terms, " AND ")
}

// joined is the FROM clause that leads from parents, found by their key, to their children.
func (r Reference) joined(parent, child *Table) string {
	return " FROM " + parent.Quoted() + " parent" + parent.Using(parent.Key.Names()) +
		" STRAIGHT_JOIN " + child.Quoted() + " child" + child.Using(r.Columns) + " ON " + r.matches()
}

// SameTable reports whether the server takes two names for one table.
func SameTable(s *mariadb.Session, a, b domain.Name) bool {
	return a == b || s.FoldsCase && strings.EqualFold(a.Quoted(), b.Quoted())
}

// References finds the foreign keys that point to a table, from any database.
func References(ctx context.Context, s *mariadb.Session, parent domain.Name) ([]Reference, error) {
	return newTx(s, true).ReferencesTo(ctx, parent)
}

// ReferencesTo is References, once for each transaction.
func (tx *Tx) ReferencesTo(ctx context.Context, parent domain.Name) ([]Reference, error) {
	const actsOnDelete, actsOnUpdate = 1 | 2, 4 | 8
	references, known := tx.references[parent]
	if known {
		return references, nil
	}
	links, err := tx.linksTo(ctx, parent)
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		table, err := tx.Table(ctx, link.Database, link.Child)
		child := domain.Name{Database: link.Database, Name: link.Child}
		switch {
		case dbpool.LacksPrivilege(err) || err == nil && table.Engine == "":
			hidden := Reference{Child: child, Hidden: true}
			if link.Rules&actsOnDelete != 0 {
				hidden.OnDelete = ruleCascade
			}
			if link.Rules&actsOnUpdate != 0 {
				hidden.OnUpdate = ruleCascade
			}
			references = append(references, hidden)
		case dbpool.Number(err) == dbpool.ErrUnknownTable: // the work table of an ALTER in progress
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(references, func(r Reference) bool { return r.Child == child }):
			for _, key := range table.ForeignKeys {
				if SameTable(tx.Session, key.Parent, parent) {
					references = append(references, Reference{ForeignKey: key, Child: child})
				}
			}
		}
	}
	tx.references[parent] = references
	return references, nil
}

// link is a foreign key as the catalogue lists it.
type link struct {
	Database string `db:"db"` // of the child
	Child    string `db:"child"`
	Parent   string `db:"parent"`
	Rules    int    `db:"rules"` // InnoDB's flags
}

// linksTo asks InnoDB, which answers at once and for every table. MariaDB's answers only an account with PROCESS.
func (tx *Tx) linksTo(ctx context.Context, parent domain.Name) (links []link, err error) {
	query := `SELECT SUBSTRING_INDEX(FOR_NAME, '/', 1) AS db, SUBSTRING(FOR_NAME, LOCATE('/', FOR_NAME) + 1) AS child,
		TYPE AS rules FROM information_schema.INNODB_FOREIGN WHERE LOWER(REF_NAME) = LOWER(CONCAT(?, '/', ?))`
	if tx.MariaDB { // it gives names as they are spelt on disk
		query = `SELECT CONVERT(BINARY SUBSTRING_INDEX(FOR_NAME, '/', 1) USING filename) AS db,
				CONVERT(BINARY SUBSTRING_INDEX(FOR_NAME, '/', -1) USING filename) AS child, TYPE AS rules
			FROM information_schema.INNODB_SYS_FOREIGN
			WHERE LOWER(REF_NAME) = LOWER(CONVERT(
				CONCAT(BINARY CONVERT(? USING filename), '/', BINARY CONVERT(? USING filename)) USING ascii))`
	}
	if !tx.lacksProcess {
		if err = tx.SelectContext(ctx, &links, query, parent.Database, parent.Name); !dbpool.LacksPrivilege(err) {
			return links, err
		}
		tx.lacksProcess = true
	}
	// The standard view shows only the tables that the account has rights to. MariaDB opens each to fill it,
	// so it is read once for a whole database.
	links, known := tx.links[parent.Database]
	if !known {
		if links, err = tx.visibleLinks(ctx, parent.Database); err != nil {
			return nil, err
		}
		tx.links[parent.Database] = links
	}
	return slices.DeleteFunc(slices.Clone(links), func(l link) bool {
		return !strings.EqualFold(l.Parent, parent.Name)
	}), nil
}

// visibleLinks lists the foreign keys into a database. MariaDB leaves out those of a table that is being altered.
func (tx *Tx) visibleLinks(ctx context.Context, database string) (links []link, err error) {
	err = tx.SelectContext(ctx, &links, `
		SELECT TABLE_SCHEMA AS db, TABLE_NAME AS child, REFERENCED_TABLE_NAME AS parent, 15 AS rules
		FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_SCHEMA = ? AND ORDINAL_POSITION = 1
			AND TABLE_SCHEMA NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`, database)
	return links, err
}

// checkLinksComplete returns errOvertaken if the catalogue now lists a foreign key that it had left out.
func (tx *Tx) checkLinksComplete(ctx context.Context) error {
	for database, known := range tx.links {
		links, err := tx.visibleLinks(ctx, database)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(links, func(l link) bool { return !slices.Contains(known, l) }) {
			return errOvertaken
		}
	}
	return nil
}
