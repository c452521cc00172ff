package mariadb

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/dbpool"
)

// Table describes a table or view as it is now. While its definition is unchanged, that takes one
// round trip. It may be called inside a transaction of the session.
func (s *Session) Table(ctx context.Context, database, table string) (*domain.Table, error) {
	name := domain.Name{Database: database, Name: table}
	definition, view, err := s.Definition(ctx, name)
	if dbpool.Number(err) == dbpool.ErrTableDenied {
		// An account with rights on some columns only, or without SHOW VIEW, can still list columns.
		view, err = s.isView(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	return s.TableAs(ctx, name, definition, view)
}

// TableAs is Table for a caller that has just read the definition itself.
func (s *Session) TableAs(
	ctx context.Context, name domain.Name, definition string, view bool,
) (_ *domain.Table, err error) {
	definition = WithoutCounter(definition)
	if known, _ := s.db.tables.get(name); known.Definition == definition && definition != "" && !view {
		return known.Table, nil // not for a view, whose columns follow its tables
	}
	t := &domain.Table{Database: name.Database, Name: name.Name, View: view}
	if t.Columns, err = s.columns(ctx, name); err == nil && !view {
		t.Indexes, err = s.indexes(ctx, name)
		readDefinition(t, definition)
	}
	if err == nil {
		s.db.tables.put(name, domain.Description{Table: t, Definition: definition}, time.Time{})
	}
	return t, err
}

// Definition returns the CREATE statement of a table or view.
func (s *Session) Definition(ctx context.Context, name domain.Name) (definition string, view bool, err error) {
	return scanDefinition(s.QueryRowxContext(ctx, "SHOW CREATE TABLE "+name.Quoted()))
}

func scanDefinition(result sqlx.ColScanner) (definition string, view bool, err error) {
	row, err := sqlx.SliceScan(result)
	if err != nil {
		return "", false, err
	}
	text, _ := row[1].([]byte)
	return string(text), len(row) > 2, nil
}

func (s *Session) isView(ctx context.Context, name domain.Name) (view bool, err error) {
	err = s.GetContext(ctx, &view, `SELECT COUNT(*) > 0 FROM information_schema.TABLES
		WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND TABLE_TYPE = 'VIEW'`, name.Database, name.Name)
	return view, err
}

// tableOptions starts the line that follows the columns and keys of a definition.
const tableOptions = "\n) "

// WithoutCounter drops the next AUTO_INCREMENT value, which every insert changes.
func WithoutCounter(definition string) string {
	options := max(strings.LastIndex(definition, tableOptions), 0)
	before, after, found := strings.Cut(definition[options:], " AUTO_INCREMENT=")
	if !found {
		return definition
	}
	return definition[:options] + before + strings.TrimLeft(after, "0123456789")
}

// columnRow is a column, as SHOW FULL COLUMNS names it.
type columnRow struct {
	Table     string         `db:"Table"`
	Field     string         `db:"Field"`
	Type      string         `db:"Type"`
	Collation sql.NullString `db:"Collation"`
	Null      string         `db:"Null"`
	Key       string         `db:"Key"`
	Default   *string        `db:"Default"`
	Extra     sql.NullString `db:"Extra"`
	Comment   string         `db:"Comment"`
}

func (r columnRow) column() domain.Column {
	t := domain.ParseType(r.Type)
	t.Charset, _, _ = strings.Cut(r.Collation.String, "_")
	return domain.Column{
		Name: r.Field, Type: t, Collation: r.Collation.String, Nullable: r.Null == "YES",
		Key: r.Key, Default: r.Default, Extra: r.Extra.String, Comment: r.Comment,
	}
}

func (s *Session) columns(ctx context.Context, name domain.Name) ([]domain.Column, error) {
	var rows []columnRow
	err := s.selectAll(ctx, &rows, "SHOW FULL COLUMNS FROM "+name.Quoted())
	columns := make([]domain.Column, len(rows))
	for i, row := range rows {
		columns[i] = row.column()
	}
	return columns, err
}

// indexRow is one part of an index, as SHOW INDEX names it. Servers add columns of their own.
type indexRow struct {
	Table      string         `db:"Table"`
	NonUnique  bool           `db:"Non_unique"`
	Name       string         `db:"Key_name"`
	Column     sql.NullString `db:"Column_name"`
	Collation  sql.NullString `db:"Collation"`
	Prefix     sql.NullInt64  `db:"Sub_part"`
	Type       string         `db:"Index_type"`
	Expression sql.NullString `db:"Expression"`
	Ignored    string         `db:"Ignored"` // on MariaDB
	Visible    string         `db:"Visible"` // on MySQL
}

func (s *Session) indexes(ctx context.Context, name domain.Name) ([]domain.Index, error) {
	var rows []indexRow
	if err := s.selectAll(ctx, &rows, "SHOW INDEX FROM "+name.Quoted()); err != nil {
		return nil, err
	}
	var indexes []domain.Index
	for _, row := range rows {
		indexes = row.addTo(indexes)
	}
	return indexes, nil
}

// addTo adds the part to the last index, or starts the next one.
func (r indexRow) addTo(indexes []domain.Index) []domain.Index {
	if len(indexes) == 0 || indexes[len(indexes)-1].Name != r.Name {
		indexes = append(indexes, domain.Index{
			Name: r.Name, Unique: !r.NonUnique, Type: r.Type, Ignored: r.Ignored == "YES" || r.Visible == "NO",
		})
	}
	index := &indexes[len(indexes)-1]
	index.Parts = append(index.Parts, domain.IndexPart{
		Column: r.Column.String, Expression: r.Expression.String, Prefix: int(r.Prefix.Int64),
		Descending: r.Collation.String == "D",
	})
	return indexes
}

// readDefinition takes the engine and the foreign keys from a CREATE TABLE statement, since
// information_schema is slow, and shows the keys' rules only to accounts that may write.
func readDefinition(t *domain.Table, definition string) {
	if at := strings.LastIndex(definition, tableOptions); at >= 0 {
		options, _, _ := strings.Cut(definition[at+len(tableOptions):], "\n") // partitions follow
		if c := lexer.Read(options); c.Find("ENGINE", "=") {                  // on MySQL, a TABLESPACE comes first
			t.Engine = c.Name(c.Next())
		}
		t.Versioned = strings.HasSuffix(options, " WITH SYSTEM VERSIONING")
	}
	t.ForeignKeys = ForeignKeysOf(definition, t.Database)
}
