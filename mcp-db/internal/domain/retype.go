package domain

import (
	"slices"
	"strconv"
	"strings"
)

// WrittenType is a type as a statement writes it: any of its names, and what it has in brackets.
func WrittenType(name string, arguments []string, mariaDB bool) Type {
	const floatPrecision = 24
	switch name {
	case "integer", "int4":
		name = "int"
	case "bool", "boolean", "int1":
		name = "tinyint"
	case "int2":
		name = "smallint"
	case "int3", "middleint":
		name = "mediumint"
	case "int8", "serial":
		name = "bigint"
	case "dec", "numeric", "fixed":
		name = "decimal"
	case "real", "double precision", "float8":
		name = "double"
	case "float4":
		name = "float"
	case "character", "nchar", "national char", "national character":
		name = "char"
	case "character varying", "char varying", "nvarchar", "national varchar":
		name = "varchar"
	case "json":
		if mariaDB {
			name = "longtext"
		}
	}
	if name == "float" && len(arguments) == 1 { // a precision in bits
		if bits, _ := strconv.Atoi(arguments[0]); bits > floatPrecision {
			name = "double"
		}
		arguments = nil
	}
	declared := name
	if len(arguments) > 0 {
		declared += "(" + strings.Join(arguments, ",") + ")"
	}
	t := ParseType(declared)
	if t.Kind == Enum || t.Kind == Set {
		t.Members = arguments
	}
	return t
}

// Keeps reports whether a strict server that converts values of an old type to this one keeps each or
// else fails. If not, it may round or cut some without a word.
func (t Type) Keeps(old Type) bool {
	const doubleDigits = 15
	whole := old.Kind == Integer || old.Kind == Year || old.Kind == Bit
	approximate := old.Kind == Float || old.Kind == Double
	// FLOAT(M,D) and DOUBLE(M,D) round to D digits.
	keepsScale := t.Size == 0 || old.Size > 0 && t.Scale >= old.Scale
	switch t.Kind {
	case Integer, Decimal:
		return whole || old.Kind == Decimal && t.Scale >= old.Scale
	case Bit:
		return whole
	case Float:
		return old.Kind == Float && keepsScale || old.Name == "tinyint" || old.Name == "smallint" || old.Name == "mediumint"
	case Double:
		return old.Kind == Integer && old.Name != "bigint" || (approximate || old.Kind == Decimal && old.Size <= doubleDigits) && keepsScale
	case DateTime, Time:
		return old.Kind == t.Kind && t.Scale >= old.Scale || t.Kind == DateTime && old.Kind == Date
	case Enum, Set:
		return old.Kind == t.Kind && !slices.ContainsFunc(old.Members, func(member string) bool { return !slices.Contains(t.Members, member) })
	case Text, Binary:
		switch t.Name {
		case "char": // it drops trailing spaces
			return !approximate && (old.Name == "char" || old.Kind != Text && old.Kind != Binary)
		case "binary": // it pads with zeros
			return old.Name == "binary" && old.Size == t.Size
		}
		return !approximate
	}
	return old.Kind == t.Kind
}
