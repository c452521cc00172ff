package definition

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// Parse reads what SHOW CREATE TABLE or Table.String gave for a table in a database.
func Parse(printed, database string) *Table {
	p := parser{lexer.Read(printed)}
	t := &Table{}
	p.Find("(")
	for more := true; more; more = p.Accept(",") {
		switch {
		case p.Peek(0).Kind == lexer.Quoted:
			t.Columns = append(t.Columns, p.column())
		case p.Accept("CONSTRAINT"):
			if name := p.Name(p.Next()); p.Accept("FOREIGN", "KEY") {
				t.ForeignKeys = append(t.ForeignKeys, p.foreignKey(name, database))
			} else {
				t.Checks = append(t.Checks, Part{Name: name, SQL: p.until()})
			}
		case p.At("PERIOD"):
			t.Periods = append(t.Periods, p.until())
		default:
			t.Indexes = append(t.Indexes, p.index())
		}
	}
	p.Accept(")")
	p.options(t)
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Inherits && c.Collation == "" {
			c.Charset, c.Collation = t.encoding()
		}
	}
	return t
}

type parser struct{ *lexer.Cursor }

// since is the text of the tokens from start up to the next one, without the comments that mark a server's version.
func (p parser) since(start int) string {
	var text strings.Builder
	for i := start; i < p.Pos; i++ {
		if i > start && p.Tokens[i].Start > p.Tokens[i-1].End {
			text.WriteByte(' ')
		}
		text.WriteString(p.Raw(p.Tokens[i]))
	}
	return text.String()
}

// until returns the text up to one of the words, or else up to the end of the column, index or constraint.
func (p parser) until(words ...string) string {
	start := p.Pos
	for !p.AtEnd() && !p.At(",") && !p.At(")") && !slices.Contains(words, p.Peek(0).Key) {
		p.Skip()
	}
	return p.since(start)
}

func (p parser) column() Column {
	c := Column{Name: p.Name(p.Next())}
	start := p.Pos
	for p.Next(); p.At("(") || p.At("UNSIGNED") || p.At("ZEROFILL") || p.At("COMPRESSED") || p.At("."); p.Skip() {
		p.Accept(".") // as in mariadb_schema.date
	}
	c.Type = p.since(start)
	t := domain.ParseType(c.Type)
	c.Inherits = strings.HasSuffix(t.Name, "char") || strings.HasSuffix(t.Name, "text") ||
		t.Kind == domain.Enum || t.Kind == domain.Set
	if p.Accept("CHARACTER", "SET") {
		c.Charset, c.Inherits = p.Name(p.Next()), false
	}
	if p.Accept("COLLATE") {
		c.Collation = p.Name(p.Next())
		c.Charset, _, _ = strings.Cut(c.Collation, "_")
	}
	start = p.Pos
	if c.Leading = p.until("DEFAULT"); p.Accept("DEFAULT") {
		c.Default = p.until("ON", "AUTO_INCREMENT", "INVISIBLE", "COMMENT", "CHECK", "WITHOUT", "SRID", "COLUMN_FORMAT",
			"STORAGE", "REF_SYSTEM_ID")
		c.Trailing = p.until()
	}
	for words := (lexer.Cursor{Source: p.Source, Pos: start}); words.Pos < p.Pos; words.Skip() {
		c.NotNull = c.NotNull || words.At("NOT", "NULL")
		c.AutoIncrement = c.AutoIncrement || words.At("AUTO_INCREMENT")
		c.Generated = c.Generated || words.At("GENERATED")
		c.Virtual = c.Virtual || words.At("VIRTUAL")
	}
	return c
}

func (p parser) index() Index {
	index := Index{Part: Part{SQL: p.until()}}
	index.Name, index.Columns = primary, Mentioned(index.SQL)
	if !strings.HasPrefix(index.SQL, primary) && len(index.Columns) > 0 {
		index.Name, index.Columns = index.Columns[0], index.Columns[1:]
	}
	return index
}

// Mentioned lists the names in a piece of a definition.
func Mentioned(sql string) (names []string) {
	source := lexer.Printed(sql)
	for _, t := range source.Tokens {
		if t.Kind == lexer.Quoted {
			names = append(names, source.Name(t))
		}
	}
	return names
}

func (p parser) foreignKey(name, database string) ForeignKey {
	key := ForeignKey{Name: name}
	p.Accept("(")
	key.Columns = p.Names(",")
	p.Find("REFERENCES")
	parent := append([]string{database}, p.Names(".")...)
	key.Parent = domain.Name{Database: parent[max(len(parent)-2, 0)], Name: parent[len(parent)-1]}
	p.Accept("(")
	key.ParentColumns = p.Names(",")
	p.Accept(")")
	key.Rules = p.until()
	return key
}

func (p parser) options(t *Table) {
	for !p.AtEnd() {
		start := p.Pos
		switch {
		case p.At("PARTITION", "BY"):
			p.Pos = len(p.Tokens)
			t.Partitioning = p.since(start)
		case p.Accept("WITH", "SYSTEM", "VERSIONING"):
			t.Versioned = true
		case p.Accept("AUTO_INCREMENT", "="):
			t.Counter = p.Raw(p.Next())
		default:
			p.AcceptAny("DEFAULT", "DATA", "INDEX")
			p.Next()
			name := p.since(start)
			p.Accept("=")
			p.Skip()
			t.Options = append(t.Options, Part{Name: name, SQL: p.since(start)})
		}
	}
}

// Values returns SQL for what each part of the index holds of a row.
func (i Index) Values() (values []string) {
	p := parser{lexer.Read(i.SQL)}
	for more := p.Find("("); more; more = p.Accept(",") {
		start := p.Pos
		p.Skip()
		value := p.since(start)
		if p.Accept("(") {
			value = "LEFT(" + value + "," + p.Raw(p.Next()) + ")"
			p.Next()
		}
		values = append(values, value)
		p.until()
	}
	return values
}

// Expression is what a generated column is computed from, in brackets. It is "" for any other column.
func (c Column) Expression() string {
	p := parser{lexer.Read(c.Leading)}
	p.Find("ALWAYS", "AS")
	start := p.Pos
	p.Skip()
	return p.since(start)
}
