package domain

import (
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/lexer"
)

// Kind is a family of column types that share one JSON form.
type Kind uint8

// The kinds. Text is also the kind of any type that the server prints as text, such as UUID and INET6.
const (
	Text Kind = iota
	Integer
	Year
	Bit
	Decimal
	Float
	Double
	Date
	DateTime // DATETIME and TIMESTAMP
	Time
	Binary // binary strings, geometry and vectors
	JSON   // MySQL's own type; MariaDB's JSON is Text
	Enum
	Set
)

// KindOf classifies a bare type name, as a table declares it or the driver reports it.
func KindOf(name string) Kind {
	switch strings.TrimPrefix(strings.ToUpper(name), "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT":
		return Integer
	case "YEAR":
		return Year
	case "BIT":
		return Bit
	case "DECIMAL":
		return Decimal
	case "FLOAT":
		return Float
	case "DOUBLE":
		return Double
	case "DATE":
		return Date
	case "DATETIME", "TIMESTAMP":
		return DateTime
	case "TIME":
		return Time
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "VECTOR",
		"GEOMETRY", "POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON",
		"GEOMETRYCOLLECTION", "GEOMCOLLECTION":
		return Binary
	case "JSON":
		return JSON
	case "ENUM":
		return Enum
	case "SET":
		return Set
	}
	return Text
}

// Type is a column's type.
type Type struct {
	Declared string // as SHOW COLUMNS prints it, such as "decimal(10,2) unsigned"
	Name     string // "decimal"
	Kind     Kind
	Size     int // the first number in brackets: a length or a precision
	Scale    int // digits after the point, of a decimal or a time
	Unsigned bool
	Members  []string // of an ENUM or SET, with their backslash escapes as printed
	Charset  string   // of a column that holds text; ParseType cannot tell it
}

// ParseType reads a type as SHOW COLUMNS prints it.
func ParseType(declared string) Type {
	name, rest := declared, ""
	if end := strings.IndexAny(declared, "( "); end >= 0 {
		name, rest = declared[:end], declared[end:]
	}
	t := Type{Declared: declared, Name: strings.ToLower(name), Kind: KindOf(name)}
	if t.Kind == Enum || t.Kind == Set {
		source := lexer.Printed(rest)
		for _, token := range source.Tokens {
			if token.Kind == lexer.String {
				t.Members = append(t.Members, source.Name(token))
			}
		}
		return t
	}
	t.Unsigned = strings.Contains(rest, "unsigned")
	if inside, ok := strings.CutPrefix(rest, "("); ok {
		inside, _, _ = strings.Cut(inside, ")")
		size, scale, _ := strings.Cut(inside, ",")
		t.Size, _ = strconv.Atoi(size)
		t.Scale, _ = strconv.Atoi(scale)
	}
	if t.Kind == DateTime || t.Kind == Time {
		t.Size, t.Scale = 0, t.Size
	}
	return t
}

// Select returns the expression that reads a quoted column exactly over the text protocol,
// which prints a FLOAT to six digits only.
func (t Type) Select(column string) string {
	if t.Kind == Float {
		return column + " + 0e0"
	}
	return column
}
