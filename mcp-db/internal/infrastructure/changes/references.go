package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/lexer"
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

// child is a table that may have a foreign key to a parent.
type child struct {
	Database string `db:"db"`
	Name     string `db:"name"`
	Rules    int    `db:"rules"` // InnoDB's flags
}

// References finds the foreign keys that point to a table, from any database.
func References(ctx context.Context, s *mariadb.Session, parent domain.Name) ([]Reference, error) {
	const actsOnDelete, actsOnUpdate = 1 | 2, 4 | 8
	children, err := childrenOf(ctx, s, parent)
	if err != nil {
		return nil, err
	}
	var references []Reference
	for _, c := range children {
		name := domain.Name{Database: c.Database, Name: c.Name}
		table, err := s.Table(ctx, c.Database, c.Name)
		switch {
		case dbpool.LacksPrivilege(err) || err == nil && table.Engine == "":
			hidden := Reference{Child: name, Hidden: true}
			if c.Rules&actsOnDelete != 0 {
				hidden.OnDelete = ruleCascade
			}
			if c.Rules&actsOnUpdate != 0 {
				hidden.OnUpdate = ruleCascade
			}
			references = append(references, hidden)
		case dbpool.Number(err) == dbpool.ErrUnknownTable: // the work table of an ALTER in progress
		case err != nil:
			return nil, err
		default:
			for _, key := range table.ForeignKeys {
				if SameTable(s, key.Parent, parent) {
					references = append(references, Reference{ForeignKey: key, Child: name})
				}
			}
		}
	}
	return references, nil
}

// SameTable reports whether the server takes two names for one table.
func SameTable(s *mariadb.Session, a, b domain.Name) bool {
	return a == b || s.FoldsCase && strings.EqualFold(a.Quoted(), b.Quoted())
}

// childrenOf asks InnoDB, which answers at once and for every table, but only to an account with PROCESS.
// The standard view shows only tables that the account has rights to, and MariaDB opens each to fill it.
func childrenOf(ctx context.Context, s *mariadb.Session, parent domain.Name) (children []child, err error) {
	query := `SELECT SUBSTRING_INDEX(FOR_NAME, '/', 1) AS db, SUBSTRING(FOR_NAME, LOCATE('/', FOR_NAME) + 1) AS name,
			BIT_OR(TYPE) AS rules
		FROM information_schema.INNODB_FOREIGN WHERE LOWER(REF_NAME) = LOWER(CONCAT(?, '/', ?))
		GROUP BY BINARY FOR_NAME, FOR_NAME`
	if s.MariaDB { // it gives names as they are spelt on disk
		query = `SELECT CONVERT(BINARY SUBSTRING_INDEX(FOR_NAME, '/', 1) USING filename) AS db,
				CONVERT(BINARY SUBSTRING_INDEX(FOR_NAME, '/', -1) USING filename) AS name, BIT_OR(TYPE) AS rules
			FROM information_schema.INNODB_SYS_FOREIGN
			WHERE LOWER(REF_NAME) = LOWER(CONVERT(
				CONCAT(BINARY CONVERT(? USING filename), '/', BINARY CONVERT(? USING filename)) USING ascii))
			GROUP BY BINARY FOR_NAME`
	}
	if err = s.SelectContext(ctx, &children, query, parent.Database, parent.Name); !dbpool.LacksPrivilege(err) {
		return children, err
	}
	err = s.SelectContext(ctx, &children, `
		SELECT DISTINCT BINARY TABLE_SCHEMA AS db, BINARY TABLE_NAME AS name, 15 AS rules
		FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME = ?
			AND TABLE_SCHEMA NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`,
		parent.Database, parent.Name)
	return children, err
}

// ReferencesTo is References, once for each transaction.
func (tx *Tx) ReferencesTo(ctx context.Context, parent domain.Name) (references []Reference, err error) {
	references, known := tx.references[parent]
	if !known {
		if references, err = References(ctx, tx.Session, parent); err == nil {
			tx.references[parent] = references
		}
	}
	return references, err
}

// Orphans selects from the child's rows that satisfy a condition and whose parent is missing, at most limit of them.
// The parents that it finds stay locked. Hint is an index hint for the child, or "".
func (r Reference) Orphans(ctx context.Context, tx *Tx, columns, hint, condition string, limit int,
	visit func(row []sql.RawBytes) error,
) error {
	var lock string
	if !tx.dry {
		lock = " LOCK IN SHARE MODE"
	}
	for _, column := range r.Columns {
		condition += " AND " + domain.QuoteName(column) + " IS NOT NULL"
	}
	query := "SELECT " + columns + " FROM " + r.Child.Quoted() + " child" + hint + " WHERE " + condition
	// As a value, unlike NOT EXISTS, the subquery is never turned into a scan of the parent.
	parent := "(SELECT 1 FROM " + r.Parent.Quoted() + " parent WHERE " + r.matches() + " LIMIT 1" + lock + ")"
	end := " LIMIT " + strconv.Itoa(limit) + lock
	err := tx.Each(ctx, query+" AND "+parent+" IS NULL"+end, visit)
	if dbpool.Number(err) == dbpool.ErrUnknownTable {
		err = tx.Each(ctx, query+end, visit)
	}
	return err
}

// TablesNamedBy returns the child and the parent of the foreign key that the server's error reports as broken.
func TablesNamedBy(err error) (tables []domain.Name, broken bool) {
	const rowIsReferenced, noReferencedRow = 1451, 1452
	if number := dbpool.Number(err); number != rowIsReferenced && number != noReferencedRow {
		return nil, false
	}
	// The message holds the child, and then the key's definition: (`db`.`child`, CONSTRAINT ... REFERENCES `parent`
	_, details, _ := strings.Cut(err.Error(), " fails (")
	c := lexer.Read(details)
	child := c.Names(".")
	c.Find("REFERENCES")
	parent := slices.Concat(child[:min(len(child), 1)], c.Names("."))
	if len(child) != 2 || len(parent) < 2 {
		return nil, true
	}
	return []domain.Name{
		{Database: child[0], Name: child[1]}, {Database: parent[len(parent)-2], Name: parent[len(parent)-1]},
	}, true
}

// WithoutValues is the server's objection to a row. Of a duplicate it names only the index.
func WithoutValues(objection error) string {
	text := objection.Error()
	if at := strings.LastIndex(text, " for key "); at >= 0 && dbpool.Number(objection) == dbpool.ErrDuplicateKey {
		return text[at+len(" for "):]
	}
	return text
}
