package changes

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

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

// Field is a column as it appears in an image. The journal stores it.
type Field struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Form     Form   `json:"form"`
	Charset  string `json:"charset,omitempty"`
	Computed bool   `json:"computed,omitempty"` // compared, but never written
}

func fieldOf(c *domain.Column) Field {
	f := Field{Name: c.Name, Type: c.Type.Declared, Form: formPrinted, Computed: c.Generated()}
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

// Quoted is the column's name as SQL.
func (f Field) Quoted() string { return domain.QuoteName(f.Name) }

// IsInstant reports whether the field is a TIMESTAMP.
func (f Field) IsInstant() bool { return f.Form == formInstant }

// MaxShortBytes bounds a value that is not text, JSON or bytes, together with its entry among the lengths.
const MaxShortBytes = 80

// bulk ranks fields by how long their values can be.
func (f Field) bulk() int {
	switch {
	case f.Form == formJSON, strings.HasSuffix(f.Type, "text"), strings.HasSuffix(f.Type, "blob"):
		return 2
	case f.Form == formText, f.Form == formBytes:
		return 1
	}
	return 0
}

// bytes is the SQL for the field's bytes.
func (f Field) bytes() string {
	value := f.Quoted()
	switch f.Form {
	case formBit:
		value = "CAST(" + value + " AS UNSIGNED)"
	case formFloat:
		value = "SUBSTRING(ST_AsWKB(POINT(" + value + ",0)),6,8)" // SQL has no other way to a number's bits
	case formInstant:
		value = "UNIX_TIMESTAMP(" + value + ")"
	case formText:
		value = f.inCharset(value)
	case formJSON, formPrinted:
		value = "CONVERT(" + value + " USING utf8mb4)"
	}
	return "CAST(" + value + " AS BINARY)"
}

func (f Field) inCharset(value string) string {
	return "CONVERT(" + value + " USING " + domain.QuoteName(f.Charset) + ")"
}

// FromBytes turns SQL that gives the bytes of a text, JSON or binary value into SQL that gives the value.
func (f Field) FromBytes(bytes string) string {
	switch f.Form {
	case formText:
		return f.inCharset(bytes)
	case formJSON:
		return "CAST(CONVERT(" + bytes + " USING utf8mb4) AS JSON)"
	}
	return bytes
}

// Literal is the SQL for a cell of this field.
func (f Field) Literal(cell Cell) string {
	switch {
	case cell.Null:
		return string(values.Null)
	case f.Form == formText, f.Form == formJSON, f.Form == formBytes:
		hexadecimal := "x'" + hex.EncodeToString([]byte(cell.Bytes)) + "'"
		if f.Form == formText && isWord(f.Charset) {
			return "_" + f.Charset + " " + hexadecimal // unlike CONVERT, it yields to the column's collation
		}
		return f.FromBytes("_binary " + hexadecimal)
	case f.Form == formFloat && len(cell.Bytes) == 8:
		return strconv.FormatFloat(math.Float64frombits(binary.LittleEndian.Uint64([]byte(cell.Bytes))), 'e', -1, 64)
	case f.Form == formPrinted, strings.Trim(cell.Bytes, "0123456789.-") != "":
		return string(values.Quote(cell.Bytes))
	case f.Form == formInstant && strings.Trim(cell.Bytes, "0.") == "":
		return "'0000-00-00 00:00:00'"
	case f.Form == formInstant:
		return "FROM_UNIXTIME(" + cell.Bytes + ")"
	}
	return cell.Bytes
}

func isWord(text string) bool {
	return strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// equals is the condition that the field holds the cell, in a form that can use an index.
func (f Field) equals(cell Cell) string {
	literal := f.Literal(cell)
	if !strings.HasPrefix(literal, "FROM_UNIXTIME(") {
		return f.Quoted() + "=" + literal
	}
	// Equality finds only one of the two instants that share a local time. For the other, the range widens.
	slack := "INTERVAL 2*ABS(UNIX_TIMESTAMP(" + literal + ")-" + cell.Bytes + ") SECOND"
	return fmt.Sprintf("UNIX_TIMESTAMP(%[1]s)=%[2]s AND %[1]s BETWEEN %[3]s - %[4]s AND %[3]s + %[4]s", f.Quoted(), cell.Bytes, literal, slack)
}

// Fields are the columns of an image, in order.
type Fields []Field

// Image is SQL that packs the fields of a row: their lengths, with commas between and -1 for NULL,
// then a semicolon, then their bytes. The server builds it, so big values never reach this process.
func (fields Fields) Image() string {
	lengths, contents := make([]string, len(fields)), make([]string, len(fields))
	for i, f := range fields {
		contents[i] = f.bytes()
		lengths[i] = "IFNULL(LENGTH(" + contents[i] + "),-1)"
	}
	return "CONCAT_WS('',CAST(CONCAT_WS(','," + strings.Join(lengths, ",") + ") AS BINARY),';'," + strings.Join(contents, ",") + ")"
}

// Digest is SQL for the SHA-256 of an image, in hexadecimal.
func Digest(image string) string { return "SHA2(" + image + ",256)" }

// Image is a packed row or key, or the start of one.
type Image string

// Cell is one value of an image.
type Cell struct {
	Null           bool
	Bytes          string // fewer than Length if the image was cut short
	Offset, Length int
}

// ErrDamaged means that an image is not what Fields.Image builds.
var ErrDamaged = errors.New("a row image in the undo journal is damaged")

// Cells unpacks an image of these fields.
func (fields Fields) Cells(image Image) ([]Cell, error) {
	head, _, _ := strings.Cut(string(image), ";")
	cells := make([]Cell, 0, len(fields))
	offset := len(head) + 1
	for text := range strings.SplitSeq(head, ",") {
		length, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return nil, ErrDamaged
		}
		cell := Cell{Null: length < 0, Offset: offset, Length: max(int(length), 0)}
		offset += cell.Length
		cell.Bytes = string(image[min(cell.Offset, len(image)):min(offset, len(image))])
		cells = append(cells, cell)
	}
	if len(cells) != len(fields) {
		return nil, ErrDamaged
	}
	return cells, nil
}

// Equal is the condition that a row has this key. A damaged key matches nothing.
func (fields Fields) Equal(key Image) string { return fields.equalAfter(key, nil) }

// equalAfter is Equal once the columns in set have taken their new values.
func (fields Fields) equalAfter(key Image, set map[string]values.Literal) string {
	cells, err := fields.Cells(key)
	if err != nil {
		return "FALSE"
	}
	terms := make([]string, len(fields))
	for i, f := range fields {
		if value, changed := set[f.Name]; changed {
			terms[i] = f.Quoted() + "=" + string(value)
		} else {
			terms[i] = f.equals(cells[i])
		}
	}
	return strings.Join(terms, " AND ")
}

// Show names a row by its key, for a message.
func (fields Fields) Show(key Image) string {
	const shown = 80
	cells, _ := fields.Cells(key) // a damaged key is shown empty
	terms := make([]string, len(cells))
	for i, cell := range cells {
		text := cell.Bytes
		if form := fields[i].Form; form == formInstant || form == formFloat {
			text = fields[i].Literal(cell)
		} else if form == formBytes || !utf8.ValidString(text) {
			text = "0x" + hex.EncodeToString([]byte(text))
		}
		terms[i] = fmt.Sprintf("%s=%.*s", fields[i].Name, shown, text)
	}
	return strings.Join(terms, ", ")
}

// Names lists the fields' columns.
func (fields Fields) Names() []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
