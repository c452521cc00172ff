package domain

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Even a strict server cuts white space that a text column has no room for. It refuses any other excess.
const whiteSpace = " \t\n\v\f\r"

// Unit is what a column's room is counted in.
type Unit string

// The units.
const (
	Characters Unit = "characters"
	Bytes      Unit = "bytes"
)

// Room is the most text that the type holds. It is 0 for other types, and for LONGTEXT,
// which no statement can overfill.
func (t Type) Room() (int, Unit) {
	switch t.Name {
	case "char", "varchar":
		return t.Size, Characters
	case "tinytext":
		return 1<<8 - 1, Bytes
	case "text":
		return 1<<16 - 1, Bytes
	case "mediumtext":
		return 1<<24 - 1, Bytes
	}
	return 0, ""
}

// Overfills is the SQL condition that a value is longer than the type's Room.
func (t Type) Overfills(value string) string {
	room, unit := t.Room()
	if unit == Characters {
		return "CHAR_LENGTH(" + value + ")>" + strconv.Itoa(room)
	}
	return "LENGTH(CONVERT(" + value + " USING " + t.Charset + "))>" + strconv.Itoa(room)
}

// CutsSpaceOf is the SQL condition that a column of an old type would lose white space by changing to this one.
// It is empty if the old type holds no value that would.
func (t Type) CutsSpaceOf(column string, old Type) string {
	room, unit := t.Room()
	needed, oldUnit := old.Room()
	if unit == Bytes && oldUnit == Characters {
		needed *= utf8.UTFMax
	}
	if room == 0 || old.Kind != Text || old.Charset == "" || needed > 0 && needed <= room {
		return ""
	}
	t.Charset = old.Charset
	return t.Overfills(column) + " AND LOCATE(RIGHT(" + column + ",1),'" + whiteSpace + "')"
}

// CutsSpace reports whether a column of this type would drop white space from the end of the text.
func (t Type) CutsSpace(text string) bool {
	if t.Name == "char" { // it never keeps the spaces at the end
		text = strings.TrimRight(text, " ")
	}
	room, unit := t.Room()
	switch {
	case room == 0 || strings.TrimRight(text, whiteSpace) == text:
		return false
	case unit == Characters:
		return utf8.RuneCountInString(text) > room
	}
	for _, r := range text {
		room -= width(r, t.Charset)
	}
	return room < 0
}

// width is the bytes that a character takes. For East Asian sets it is the most that one can.
func width(r rune, charset string) int {
	beyondASCII := 1
	switch charset {
	case "utf8", "utf8mb3", "utf8mb4":
		return utf8.RuneLen(r)
	case "ucs2", "utf16", "utf16le":
		return 2 * utf16.RuneLen(r)
	case "utf32":
		return 4
	case "big5", "cp932", "euckr", "gb2312", "gbk", "sjis":
		beyondASCII = 2
	case "eucjpms", "ujis":
		beyondASCII = 3
	case "gb18030":
		beyondASCII = 4
	}
	if r < utf8.RuneSelf {
		return 1
	}
	return beyondASCII
}
