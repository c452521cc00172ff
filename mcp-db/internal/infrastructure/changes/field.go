package changes

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// Form says how a column's value becomes bytes that depend on no session setting, and comes back exactly.
type Form string

const (
	formNumber  Form = "number"
	formBit     Form = "bit"
	formFloat   Form = "float"   // the eight bytes of a DOUBLE, little-endian, as the server's text can lack digits
	formInstant Form = "instant" // a TIMESTAMP as Unix time, as local time repeats when clocks go back
	formText    Form = "text"    // in the column's own character set
	formJSON    Form = "json"
	formBytes   Form = "bytes"
	formPrinted Form = "printed" // dates, times, UUID, INET6
)

const (
	// maxCellBytes is the longest value that passes through this process. A longer one stays on the server.
	maxCellBytes = 4 << 10
	// shownChars is how much of a long value a reply shows.
	shownChars = 200
	// MaxShortBytes bounds a value that is not text, JSON or bytes, together with its entry among the lengths.
	MaxShortBytes = 80
)

// Field is a column as it appears in an image. The journal stores it.
type Field struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Form     Form   `json:"form"`
	Charset  string `json:"charset,omitempty"`
	Computed bool   `json:"computed,omitempty"`  // a generated column, which is never written
	OnUpdate bool   `json:"on_update,omitempty"` // the server sets it to the present time when the row changes
	Long     bool   `json:"long,omitempty"`      // a value over maxCellBytes is read as a large Cell

	expression string // stands in for the column's bare name
}

func fieldOf(c *domain.Column) Field {
	f := Field{Name: c.Name, Type: c.Type.Declared, Form: formPrinted, Computed: c.Generated(), OnUpdate: c.OnUpdate()}
	switch c.Type.Kind {
	case domain.Integer, domain.Year, domain.Decimal:
		f.Form = formNumber
	case domain.Bit:
		f.Form = formBit
	case domain.Float, domain.Double:
		f.Form = formFloat
	case domain.JSON:
		f.Form = formJSON
	case domain.Binary:
		f.Form = formBytes
	default:
		if c.Type.Name == "timestamp" {
			f.Form = formInstant
		} else if c.Type.Charset != "" {
			f.Form, f.Charset = formText, c.Type.Charset
		}
	}
	return f
}

// Quoted is the column as SQL.
func (f Field) Quoted() string {
	if f.expression != "" {
		return f.expression
	}
	return domain.QuoteName(f.Name)
}

// IsInstant reports whether the field is a TIMESTAMP.
func (f Field) IsInstant() bool { return f.Form == formInstant }

func (f Field) isCoarseStamp() bool { return f.OnUpdate && !strings.HasSuffix(f.Type, "(6)") }

// mostBytes bounds the field's values, or is maxCellBytes+1 if they can be longer than that.
func (f Field) mostBytes() int {
	const bytesPerChar = 4
	if f.Form != formText && f.Form != formBytes && f.Form != formJSON {
		return MaxShortBytes
	}
	switch t := domain.ParseType(f.Type); {
	case t.Kind == domain.Enum || t.Kind == domain.Set:
		return min(len(f.Type), maxCellBytes)
	case t.Size > 0:
		return min(t.Size*bytesPerChar, maxCellBytes+1)
	}
	return maxCellBytes + 1
}

// Content is SQL for a string that has the field's bytes.
func (f Field) Content() string {
	value := f.Quoted()
	switch f.Form {
	case formBit:
		return "CAST(" + value + " AS UNSIGNED)"
	case formFloat:
		return "SUBSTRING(ST_AsWKB(POINT(" + value + ",0)),6,8)" // SQL has no other way to a number's bits
	case formInstant:
		return "UNIX_TIMESTAMP(" + value + ")"
	case formText:
		return f.inCharset(value)
	case formJSON, formPrinted:
		return "CONVERT(" + value + " USING utf8mb4)"
	case formBytes:
		if !strings.HasSuffix(f.Type, "blob") { // a cast gives NULL for more than max_allowed_packet
			return "CAST(" + value + " AS BINARY)"
		}
	}
	return value
}

// bytes is SQL for the field's bytes.
func (f Field) bytes() string { return "CAST(" + f.Content() + " AS BINARY)" }

// The first byte of what is read for a Long field.
const (
	markWhole      = 'W'
	markLarge      = 'L' // then its length in lengthDigits digits, its digest, and its start
	markUnreadable = '!'
	lengthDigits   = 10
	digestDigits   = 64
)

// read is SQL for what Fields.Pack takes.
func (f Field) read() string {
	if !f.Long {
		return f.bytes()
	}
	return fmt.Sprintf("IF(%[1]s IS NULL,NULL,IFNULL(IF(LENGTH(%[2]s)>%[3]d,"+
		"CONCAT('%[4]c',LPAD(LENGTH(%[2]s),%[5]d,'0'),SHA2(%[2]s,256),CAST(LEFT(%[2]s,%[6]d) AS BINARY)),"+
		"CONCAT('%[7]c',CAST(%[2]s AS BINARY))),'%[8]c'))",
		f.Quoted(), f.Content(), maxCellBytes, markLarge, lengthDigits, shownChars, markWhole, markUnreadable)
}

func (f Field) inCharset(value string) string {
	return "CONVERT(" + value + " USING " + domain.QuoteName(f.Charset) + ")"
}

// Literal is the SQL for a cell of this field.
func (f Field) Literal(cell Cell) string {
	switch {
	case cell.Null:
		return string(values.Null)
	case cell.Stored != "":
		return f.fromBytes(cell.Stored)
	case f.Form == formText, f.Form == formJSON, f.Form == formBytes:
		hexadecimal := "x'" + hex.EncodeToString([]byte(cell.Bytes)) + "'"
		if f.Form == formText && isWord(f.Charset) {
			return "_" + f.Charset + " " + hexadecimal // unlike CONVERT, it yields to the column's collation
		}
		return f.fromBytes("_binary " + hexadecimal)
	case f.Form == formFloat && len(cell.Bytes) == 8:
		return strconv.FormatFloat(math.Float64frombits(binary.LittleEndian.Uint64([]byte(cell.Bytes))), 'e', -1, 64)
	case f.Form == formPrinted, strings.ContainsFunc(cell.Bytes, isNotInNumber):
		return string(values.Quote(cell.Bytes))
	case f.Form == formInstant && strings.Trim(cell.Bytes, "0.") == "":
		return "'0000-00-00 00:00:00'"
	case f.Form == formInstant:
		return "FROM_UNIXTIME(" + cell.Bytes + ")"
	}
	return cell.Bytes
}

// Text is a cell as a person would write it, apart from a TIMESTAMP, which stays Unix time. NULL is empty.
func (f Field) Text(cell Cell) string {
	if f.Form != formFloat || cell.Null {
		return cell.Bytes
	}
	bits := 64
	if strings.HasPrefix(f.Type, "float") {
		bits = 32
	}
	number, _ := strconv.ParseFloat(f.Literal(cell), 64) // a damaged one is 0
	return strconv.FormatFloat(number, 'f', -1, bits)
}

// fromBytes turns SQL that gives the bytes of a text, JSON or binary value into SQL that gives the value.
func (f Field) fromBytes(bytes string) string {
	switch f.Form {
	case formText:
		return f.inCharset(bytes)
	case formJSON:
		return "CAST(CONVERT(" + bytes + " USING utf8mb4) AS JSON)"
	}
	return bytes
}

func isNotInNumber(r rune) bool { return (r < '0' || r > '9') && r != '.' && r != '-' }

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') })
}

// equals is the condition that the field holds the cell, in a form that can use an index.
func (f Field) equals(cell Cell) string {
	literal := f.Literal(cell)
	if !strings.HasPrefix(literal, "FROM_UNIXTIME(") {
		return f.Quoted() + "=" + literal
	}
	// Equality finds only one of the two instants that share a local time. For the other, the range widens.
	// The cast is for MariaDB 11.8, whose FROM_UNIXTIME keeps the instant until something is added to it.
	slack := "INTERVAL 2*ABS(UNIX_TIMESTAMP(CAST(" + literal + " AS DATETIME(6)))-" + cell.Bytes + ") SECOND"
	return fmt.Sprintf("UNIX_TIMESTAMP(%[1]s)=%[2]s AND %[1]s BETWEEN %[3]s - %[4]s AND %[3]s + %[4]s",
		f.Quoted(), cell.Bytes, literal, slack)
}

// Fields are the columns of an image, in order.
type Fields []Field

// FieldsOf returns the fields of the named columns, all of which the table has. Their values are read whole.
func FieldsOf(t *domain.Table, names []string) Fields {
	fields := make(Fields, len(names))
	for i, name := range names {
		fields[i] = fieldOf(t.Column(name))
	}
	return fields
}

// Names lists the fields' columns.
func (fields Fields) Names() []string { return BatchOf(fields, func(f Field) string { return f.Name }) }

// Of returns the fields as those of a table or alias, for a statement that has several.
func (fields Fields) Of(qualifier string) Fields {
	qualified := slices.Clone(fields)
	for i, f := range fields {
		qualified[i].expression = qualifier + "." + domain.QuoteName(f.Name)
	}
	return qualified
}

// Where returns the fields that pass a test.
func (fields Fields) Where(test func(Field) bool) Fields {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return !test(f) })
}

// Select is the result columns, one for each field, that Pack makes an image of.
func (fields Fields) Select() string { return strings.Join(BatchOf(fields, Field.read), ",") }
