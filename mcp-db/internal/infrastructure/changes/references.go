package changes

import (
	"cmp"
	"context"
	"database/sql"
	"regexp"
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

// Touches reports whether the key refers to any of the parent's columns.
func (r Reference) Touches(columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return r.Hidden || domain.HasName(r.ParentColumns, column) })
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
	query := `SELECT SUBSTRING_INDEX(FOR_NAME, '/', 1) AS db, SUBSTRING(FOR_NAME, LOCATE('/', FOR_NAME) + 1) AS name, BIT_OR(TYPE) AS rules
		FROM information_schema.INNODB_FOREIGN WHERE LOWER(REF_NAME) = LOWER(CONCAT(?, '/', ?)) GROUP BY BINARY FOR_NAME, FOR_NAME`
	if s.MariaDB { // it gives names as they are spelt on disk
		query = `SELECT CONVERT(BINARY SUBSTRING_INDEX(FOR_NAME, '/', 1) USING filename) AS db,
				CONVERT(BINARY SUBSTRING_INDEX(FOR_NAME, '/', -1) USING filename) AS name, BIT_OR(TYPE) AS rules
			FROM information_schema.INNODB_SYS_FOREIGN
			WHERE LOWER(REF_NAME) = LOWER(CONVERT(CONCAT(BINARY CONVERT(? USING filename), '/', BINARY CONVERT(? USING filename)) USING ascii))
			GROUP BY BINARY FOR_NAME`
	}
	if err = s.SelectContext(ctx, &children, query, parent.Database, parent.Name); !dbpool.LacksPrivilege(err) {
		return children, err
	}
	err = s.SelectContext(ctx, &children, `SELECT DISTINCT BINARY TABLE_SCHEMA AS db, BINARY TABLE_NAME AS name, 15 AS rules
		FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME = ?
			AND TABLE_SCHEMA NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`, parent.Database, parent.Name)
	return children, err
}

// Orphan looks among the child's rows that satisfy a condition for one whose parent is missing, and
// returns its foreign key as words, or "". The parents that it finds stay locked.
func (r Reference) Orphan(ctx context.Context, tx *Tx, child *domain.Table, condition string) (orphan string, err error) {
	var lock string
	if !tx.dry {
		lock = " LOCK IN SHARE MODE"
	}
	var joins []string
	for i, column := range r.Columns {
		condition += " AND " + domain.QuoteName(column) + " IS NOT NULL"
		joins = append(joins, "parent."+domain.QuoteName(r.ParentColumns[i])+"=child."+domain.QuoteName(column))
	}
	fields := FieldsOf(child, r.Columns)
	query := "SELECT " + fields.Image() + " FROM " + r.Child.Quoted() + " child WHERE " + condition
	visit := func(row []sql.RawBytes) error {
		orphan = fields.Show(Image(row[0]))
		return nil
	}
	err = tx.Each(ctx, query+" AND NOT EXISTS (SELECT 1 FROM "+r.Parent.Quoted()+" parent WHERE "+strings.Join(joins, " AND ")+lock+") LIMIT 1"+lock, visit)
	if dbpool.Number(err) == dbpool.ErrUnknownTable {
		err = tx.Each(ctx, query+" LIMIT 1"+lock, visit)
	}
	return orphan, err
}

// OrphanAmong is Orphan for the rows that the items name.
func OrphanAmong[Item any](ctx context.Context, tx *Tx, r Reference, child *domain.Table, items []Item, condition func(Item) string) (string, error) {
	for some := range slices.Chunk(items, BatchSize) {
		if orphan, err := r.Orphan(ctx, tx, child, BatchOf(some, condition).Any()); orphan != "" || err != nil {
			return orphan, err
		}
	}
	return "", nil
}

// TablesNamedBy returns the child and the parent of the foreign key that the server's error reports as broken.
func TablesNamedBy(err error) (tables []domain.Name, broken bool) {
	const rowIsReferenced, noReferencedRow = 1451, 1452
	const name = "`((?:[^`]|``)+)`"
	if number := dbpool.Number(err); number != rowIsReferenced && number != noReferencedRow {
		return nil, false
	}
	m := regexp.MustCompile(`\(` + name + `\.` + name + `, CONSTRAINT .* REFERENCES (?:` + name + `\.)?` + name).FindStringSubmatch(err.Error())
	if m == nil {
		return nil, true
	}
	for i := range m {
		m[i] = strings.ReplaceAll(m[i], "``", "`")
	}
	return []domain.Name{{Database: m[1], Name: m[2]}, {Database: cmp.Or(m[3], m[1]), Name: m[4]}}, true
}
