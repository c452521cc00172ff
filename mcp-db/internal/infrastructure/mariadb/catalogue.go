package mariadb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// selectAll is SelectContext for a session that may still hold the limit on rows of a caller's query.
func (s *Session) selectAll(ctx context.Context, rows any, query string, args ...any) error {
	if s.MariaDB && s.conn.limits.rows > 0 { // which saves a round trip now, and one for the next query
		query = "SET STATEMENT sql_select_limit = " + everyRow + " FOR " + query
	} else if err := s.conn.limit(ctx, limits{timeout: s.conn.limits.timeout}); err != nil {
		return err
	}
	return s.SelectContext(ctx, rows, query, args...)
}

// DatabaseNames lists the databases that the account can see.
func (s *Session) DatabaseNames(ctx context.Context) (names []string, err error) {
	err = s.SelectContext(ctx, &names, "SHOW DATABASES")
	return names, err
}

// TableNames lists a database's tables and views in order, without opening any.
func (s *Session) TableNames(ctx context.Context, database string) (names []string, err error) {
	err = s.selectAll(ctx, &names, "SHOW TABLES FROM "+domain.QuoteName(database))
	slices.Sort(names)
	return names, err
}

// ReadsEveryTable reports whether the account may read all of a database. Only such an account is told that a table
// does not exist.
func (s *Session) ReadsEveryTable(ctx context.Context, database string) (bool, error) {
	_, err := s.ExecContext(ctx, "SELECT 1 FROM "+domain.Name{Database: database, Name: "mcp_undo_0"}.Quoted())
	if missing := dbpool.Number(err) == dbpool.ErrUnknownTable; missing || dbpool.LacksPrivilege(err) {
		return missing, nil
	}
	return err == nil, err
}

// TablesWithColumn returns the tables that have a column whose name contains text, in any letter case.
func (s *Session) TablesWithColumn(ctx context.Context, database, text string) (map[string]bool, error) {
	var names []string
	err := s.SelectContext(ctx, &names, `SELECT DISTINCT BINARY TABLE_NAME FROM information_schema.COLUMNS
		WHERE TABLE_SCHEMA = ? AND INSTR(LOWER(COLUMN_NAME), LOWER(?))`, database, text)
	tables := make(map[string]bool, len(names))
	for _, name := range names {
		tables[name] = true
	}
	return tables, err
}

// selectAbout runs a query whose placeholders are a database and a list of its tables. Filtering by
// name keeps the server from opening the others.
func (s *Session) selectAbout(ctx context.Context, rows any, query, database string, tables []string) error {
	if len(tables) == 0 {
		return nil
	}
	query, args, err := sqlx.In(query, database, tables)
	if err != nil {
		return err
	}
	return s.selectAll(ctx, rows, query, args...)
}

// Statuses returns the status of each named table.
func (s *Session) Statuses(
	ctx context.Context, database string, tables []string,
) (map[string]domain.TableStatus, error) {
	return s.statuses(ctx, database, tables,
		", TABLE_ROWS, CREATE_TIME, AUTO_INCREMENT, COALESCE(DATA_LENGTH + INDEX_LENGTH, 0) AS bytes")
}

// Types is Statuses with names and types alone, for which the server need not ask the storage engine.
func (s *Session) Types(ctx context.Context, database string, tables []string) (map[string]domain.TableStatus, error) {
	return s.statuses(ctx, database, tables, "")
}

func (s *Session) statuses(
	ctx context.Context, database string, tables []string, more string,
) (map[string]domain.TableStatus, error) {
	var rows []domain.TableStatus
	err := s.selectAbout(ctx, &rows, "SELECT TABLE_NAME, TABLE_TYPE"+more+
		" FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME IN (?)", database, tables)
	statuses := make(map[string]domain.TableStatus, len(rows))
	for _, row := range rows {
		statuses[row.Name] = row
	}
	return statuses, err
}

// CountRows counts the rows of each table in one query, reading no more than limit rows of any.
func (s *Session) CountRows(ctx context.Context, database string, tables []string, limit int64) ([]int64, error) {
	if len(tables) == 0 {
		return nil, nil
	}
	parts := make([]string, len(tables))
	for i, table := range tables {
		parts[i] = fmt.Sprintf("SELECT %d AS place, COUNT(*) AS n FROM (SELECT 1 FROM %s LIMIT %d) t", i,
			domain.Name{Database: database, Name: table}.Quoted(), limit)
	}
	var counts []int64
	err := s.SelectContext(ctx, &counts, "SELECT n FROM ("+strings.Join(parts, " UNION ALL ")+") counts ORDER BY place")
	return counts, err
}

// Outlines describes many tables in at most three queries: their columns' names, types, keys and extras, and
// their foreign keys without the rules.
func (s *Session) Outlines(ctx context.Context, database string, tables []string) (map[string]*domain.Table, error) {
	outlines, err := s.columnsOfMany(ctx, database, tables)
	if err == nil && len(tables) > 0 {
		err = s.CheckNoneSkipped(ctx)
	}
	if err != nil {
		return nil, err
	}
	var parts []struct {
		Table          string `db:"TABLE_NAME"`
		Name           string `db:"CONSTRAINT_NAME"`
		Column         string `db:"COLUMN_NAME"`
		ParentDatabase string `db:"REFERENCED_TABLE_SCHEMA"`
		Parent         string `db:"REFERENCED_TABLE_NAME"`
		ParentColumn   string `db:"REFERENCED_COLUMN_NAME"`
	}
	err = s.selectAbout(ctx, &parts, `SELECT TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA,
			REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME
		FROM information_schema.KEY_COLUMN_USAGE
		WHERE TABLE_SCHEMA = ? AND TABLE_NAME IN (?) AND REFERENCED_TABLE_NAME IS NOT NULL
		ORDER BY CONSTRAINT_NAME, ORDINAL_POSITION`, database, tables)
	for _, part := range parts {
		t := outlines[part.Table]
		if t == nil {
			continue
		}
		if len(t.ForeignKeys) == 0 || t.ForeignKeys[len(t.ForeignKeys)-1].Name != part.Name {
			parent := domain.Name{Database: part.ParentDatabase, Name: part.Parent}
			t.ForeignKeys = append(t.ForeignKeys, domain.ForeignKey{Name: part.Name, Parent: parent})
		}
		key := &t.ForeignKeys[len(t.ForeignKeys)-1]
		key.Columns, key.ParentColumns = append(key.Columns, part.Column), append(key.ParentColumns, part.ParentColumn)
	}
	if err != nil {
		return nil, err
	}
	return outlines, s.MarkJSON(ctx, database, outlines)
}

// columnsOfMany describes the columns of many tables in one query, without defaults and comments.
// Every named table has an entry.
func (s *Session) columnsOfMany(
	ctx context.Context, database string, tables []string,
) (map[string]*domain.Table, error) {
	var rows []columnRow
	err := s.selectAbout(ctx, &rows, "SELECT TABLE_NAME AS `Table`, COLUMN_NAME AS Field, COLUMN_TYPE AS Type,"+
		" IS_NULLABLE AS `Null`, COLUMN_KEY AS `Key`, EXTRA AS Extra FROM information_schema.COLUMNS"+
		" WHERE TABLE_SCHEMA = ? AND TABLE_NAME IN (?) ORDER BY ORDINAL_POSITION", database, tables)
	described := make(map[string]*domain.Table, len(tables))
	for _, name := range tables {
		described[name] = &domain.Table{Database: database, Name: name}
	}
	for _, row := range rows {
		// The server's IN ignores letter case, so it can return a table that was not asked for.
		if t := described[row.Table]; t != nil {
			t.Columns = append(t.Columns, row.column())
		}
	}
	return described, err
}

// Survey describes those of the named tables that hold rows, in three queries.
func (s *Session) Survey(ctx context.Context, database string, tables []string) ([]domain.Survey, error) {
	statuses, err := s.Statuses(ctx, database, tables)
	if err != nil {
		return nil, err
	}
	described, err := s.columnsOfMany(ctx, database, tables)
	if err != nil {
		return nil, err
	}
	var rows []indexRow
	err = s.selectAbout(ctx, &rows, "SELECT TABLE_NAME AS `Table`, NON_UNIQUE AS Non_unique, INDEX_NAME AS Key_name,"+
		" COLUMN_NAME AS Column_name, COLLATION AS Collation, SUB_PART AS Sub_part, INDEX_TYPE AS Index_type"+
		" FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = ? AND TABLE_NAME IN (?)"+
		" ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX", database, tables)
	for _, row := range rows {
		if t := described[row.Table]; t != nil {
			t.Indexes = row.addTo(t.Indexes)
		}
	}
	var surveys []domain.Survey
	for _, name := range tables {
		if status := statuses[name]; status.Type == "BASE TABLE" || status.Type == "SYSTEM VERSIONED" {
			surveys = append(surveys, domain.Survey{Table: described[name], Status: status})
		}
	}
	return surveys, err
}

// UnknownName returns the name in the server's error for an unknown table ("database.table") or column.
func UnknownName(err error) (name string, isTable, found bool) {
	serverErr, _ := errors.AsType[*mysql.MySQLError](err)
	number := dbpool.Number(err)
	if number != dbpool.ErrUnknownTable && number != dbpool.ErrUnknownColumn {
		return "", false, false
	}
	_, name, _ = strings.Cut(serverErr.Message, "'")
	name, _, found = strings.Cut(name, "' ")
	return name, number == dbpool.ErrUnknownTable, found
}
