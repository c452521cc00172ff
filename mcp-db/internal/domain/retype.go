package domain

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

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
		return old.Kind == Float && keepsScale || old.Name == "tinyint" || old.Name == "smallint" ||
			old.Name == "mediumint"
	case Double:
		return old.Kind == Integer && old.Name != "bigint" ||
			(approximate || old.Kind == Decimal && old.Size <= doubleDigits) && keepsScale
	case DateTime, Time:
		return old.Kind == t.Kind && t.Scale >= old.Scale || t.Kind == DateTime && old.Kind == Date
	case Enum, Set:
		lost := func(member string) bool { return !slices.Contains(t.Members, member) }
		return old.Kind == t.Kind && !slices.ContainsFunc(old.Members, lost)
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

// IsString reports whether the type holds any text or bytes, unlike an ENUM, a UUID or a geometry.
func (t Type) IsString() bool {
	return slices.ContainsFunc([]string{"char", "text", "binary", "blob"}, func(family string) bool {
		return strings.HasSuffix(t.Name, family)
	})
}

// ConvertsBack reports, for a type that Keeps an old one, whether the server turns each value into the old one again.
func (t Type) ConvertsBack(old Type) bool {
	switch {
	case t.IsString() && old.IsString():
		return t.Charset == old.Charset || mapsToUnicode(t.Charset) && mapsToUnicode(old.Charset)
	case old.Kind == Integer:
		return t.Kind == Integer || t.Kind == Decimal || t.IsString()
	}
	return t.Name == old.Name
}

// mapsToUnicode is true for bytes, and for the character sets in which no two characters are the same in Unicode.
func mapsToUnicode(charset string) bool {
	return charset == "" || charset == "latin1" || strings.HasPrefix(charset, "utf")
}

// Misfit is the SQL condition that a value of an old type would not be the same as this one. It is not known for
// every pair of types.
func (t Type) Misfit(value string, old Type) (condition string, known bool) {
	if t.Kind == Integer && old.Kind == Integer {
		bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}[t.Name]
		if t.Unsigned {
			return fmt.Sprintf("%s NOT BETWEEN 0 AND %d", value, uint64(math.MaxUint64)>>(64-bits)), true
		}
		most := int64(math.MaxInt64) >> (64 - bits)
		return fmt.Sprintf("%s NOT BETWEEN %d AND %d", value, -most-1, most), true
	}
	switch {
	case t.Kind == Decimal && (old.Kind == Decimal || old.Kind == Integer) && !t.Unsigned:
		return fmt.Sprintf("%[1]s<>CAST(%[1]s AS DECIMAL(%d,%d))", value, t.Size, t.Scale), true
	case t.Name == "double" && t.Size == 0 && !t.Unsigned && old.Kind == Float,
		t.Name == "datetime" && (old.Name == "datetime" && t.Scale >= old.Scale || old.Kind == Date):
		return "FALSE", true
	case t.Name == "varbinary" && old.Kind == Binary && old.IsString():
		return fmt.Sprintf("LENGTH(%s)>%d", value, t.Size), true
	}
	if t.Charset == "" || old.Charset == "" || !t.IsString() || !old.IsString() || !t.Keeps(old) {
		return "", false
	}
	condition = "FALSE"
	if room, _ := t.Room(); room > 0 {
		condition = t.Overfills(value)
	}
	if t.Charset != old.Charset {
		there := "CONVERT(" + value + " USING " + t.Charset + ")"
		condition += fmt.Sprintf(" OR CAST(CONVERT(%s USING %s) AS BINARY)<>CAST(%s AS BINARY)", there, old.Charset,
			value)
	}
	return condition, true
}
