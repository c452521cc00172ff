package values

import (
	"bytes"
	"database/sql/driver"
	"slices"
	"sort"
	"strconv"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/reply"
)

const (
	// shortestCell is how much of each long cell a page keeps before it drops rows instead.
	shortestCell = 500
	// cutOverhead is the most that the object around a shortened cell adds.
	cutOverhead = len(`{"_truncated":"","length":4294967295}`)
)

// Column is one column of a result.
type Column struct {
	Name string
	Kind domain.Kind
}

// Start stands in a row for a text or binary value of which the server sent only the first part.
type Start struct {
	Bytes  []byte
	Length int // of the whole value: characters of text, bytes of binary
}

// Page encodes rows as a JSON array within a budget of bytes. When they do not fit, it first
// shortens the longest cells, evenly, and then leaves out rows.
type Page struct {
	columns  []Column
	prefixes []string // what precedes each cell of a row
	names    []byte   // the JSON array of column names, when rows are arrays
	closer   byte
	budget   int
	hiders   []func(value []byte) string // see Hide

	body  []byte // the rows, without their long cells
	long  []longCell
	rows  int
	least int // the size of the long cells when shortened to shortestCell
}

// longCell is a value that may have to be shortened.
type longCell struct {
	at      int    // its place in the body
	encoded []byte // a JSON string
	partial bool   // encoded holds only the value's start
	binary  bool
	length  int
}

// NewPage starts a page whose rows are objects, or else arrays beside a list of names.
func NewPage(columns []Column, objects bool, budget int) *Page {
	p := &Page{columns: columns, prefixes: make([]string, len(columns)), budget: budget, closer: ']'}
	p.body = append(make([]byte, 0, 512), '[')
	separator := "["
	if objects {
		separator, p.closer = "{", '}'
	}
	for i, name := range distinctNames(columns) {
		p.prefixes[i] = separator
		if objects {
			p.prefixes[i] = string(append(reply.AppendString([]byte(separator), name), ':'))
		} else {
			p.names = reply.AppendString(append(p.names, separator...), name)
		}
		separator = ","
	}
	if !objects {
		p.names = append(p.names, ']')
	}
	p.budget -= len(p.names) + len("]")
	return p
}

// Hide masks columns. Given their names, choose returns nil for each that is shown, and for
// each other the function that turns a value's JSON into the text that stands in for it.
func (p *Page) Hide(choose func(columns []string) ([]func(value []byte) string, error)) (err error) {
	names := make([]string, len(p.columns))
	for i, column := range p.columns {
		names[i] = column.Name
	}
	p.hiders, err = choose(names)
	for _, name := range p.Hidden() { // which the reply lists
		p.budget -= len(reply.AppendString(nil, name)) + len(",")
	}
	return err
}

// Hidden lists the masked columns, as the rows name them.
func (p *Page) Hidden() (names []string) {
	if p.hiders == nil {
		return nil
	}
	for i, name := range distinctNames(p.columns) {
		if p.hiders[i] != nil {
			names = append(names, name)
		}
	}
	return names
}

func (p *Page) addHidden(column int, value driver.Value) {
	if start, isStart := value.(Start); isStart {
		value = start.Bytes
	}
	at := len(p.body)
	if p.body = AppendJSON(p.columns[column].Kind, p.body, value); string(p.body[at:]) != "null" {
		p.body = reply.AppendString(p.body[:at], p.hiders[column](p.body[at:]))
	}
}

// distinctNames gives a repeated name the first suffix that no other column has.
func distinctNames(columns []Column) []string {
	names := make([]string, len(columns))
	next := make(map[string]int, len(columns)) // 1 until a name is handed out, then the suffix to try
	for _, c := range columns {
		next[c.Name] = 1
	}
	for i, c := range columns {
		names[i] = c.Name
		for n := next[c.Name]; n > 1 && next[names[i]] > 0; n++ {
			names[i], next[c.Name] = c.Name+"_"+strconv.Itoa(n), n
		}
		next[names[i]] = 2
	}
	return names
}

// Add encodes a row. It reports false, and keeps nothing of the row, when the page is full.
func (p *Page) Add(row []driver.Value) bool {
	const usualRows = 100
	body, long, least := len(p.body), len(p.long), p.least
	if p.rows == 1 { // Growing step by step would write the page three times.
		p.body = slices.Grow(p.body, min(usualRows*body*5/4, p.room()))
	}
	if p.rows > 0 {
		p.body = append(p.body, ',')
	}
	for i, value := range row {
		p.body = append(p.body, p.prefixes[i]...)
		if p.hiders != nil && p.hiders[i] != nil {
			p.addHidden(i, value)
		} else {
			p.addCell(p.columns[i].Kind, value)
		}
	}
	p.body = append(p.body, p.closer)
	// The first row is kept even if its cells must be shorter than shortestCell.
	if len(p.body)+p.least > p.budget && (p.rows > 0 || p.size(0) > p.budget) {
		p.body, p.long, p.least = p.body[:body], p.long[:long], least
		return false
	}
	p.rows++
	return true
}

func (p *Page) addCell(kind domain.Kind, value driver.Value) {
	raw, _ := value.([]byte)
	start, isStart := value.(Start)
	if isStart {
		raw, value = start.Bytes, start.Bytes
	}
	// No number or date is longer than this, so what remains is a string.
	if max(len(raw), start.Length) <= maxDigits+len("-0.") {
		p.body = AppendJSON(kind, p.body, value)
		return
	}
	cell := longCell{at: len(p.body), binary: kind == domain.Binary, length: len(raw)}
	if !cell.binary {
		cell.length = utf8.RuneCount(raw)
	}
	cell.partial = len(raw) > p.budget || start.Length > cell.length
	cell.length = max(cell.length, start.Length)
	cell.encoded = AppendJSON(kind, make([]byte, 0, min(len(raw), p.room())+2), raw[:min(len(raw), p.room())])
	p.long = append(p.long, cell)
	p.least += cell.size(shortestCell)
}

// room is more of one value than a page can show.
func (p *Page) room() int { return max(p.budget, 0) }

// size is the page's length if long cells keep this many bytes.
func (p *Page) size(keep int) int {
	size := len(p.body)
	for i := range p.long {
		size += p.long[i].size(keep)
	}
	return size
}

func (c *longCell) whole(keep int) bool { return !c.partial && len(c.encoded) <= keep+cutOverhead }

func (c *longCell) size(keep int) int {
	if c.whole(keep) {
		return len(c.encoded)
	}
	return min(keep, len(c.encoded)) + cutOverhead
}

// Len is the number of rows on the page.
func (p *Page) Len() int { return p.rows }

// Names returns the JSON array of column names, or nil when rows are objects.
func (p *Page) Names() []byte { return p.names }

// Finish returns the JSON array of rows, and whether any cell was shortened.
func (p *Page) Finish() (rows []byte, shortened bool) {
	if len(p.long) == 0 {
		return append(p.body, ']'), false
	}
	keep := sort.Search(p.room(), func(keep int) bool { return p.size(keep+1) > p.budget })
	rows = make([]byte, 0, p.size(keep)+1)
	from := 0
	for _, cell := range p.long {
		rows, from = append(rows, p.body[from:cell.at]...), cell.at
		if cell.whole(keep) {
			rows = append(rows, cell.encoded...)
			continue
		}
		shortened = true
		rows = append(append(rows, `{"_truncated":"`...), cell.start(keep)...)
		rows = append(strconv.AppendInt(append(rows, `","length":`...), int64(cell.length), 10), '}')
	}
	return append(append(rows, p.body[from:]...), ']'), shortened
}

// start returns at most keep bytes of the encoded string's content, ending between two characters.
func (c *longCell) start(keep int) []byte {
	content := c.encoded[1 : len(c.encoded)-1]
	end := 0
	for end < len(content) {
		_, width := utf8.DecodeRune(content[end:])
		switch {
		case bytes.HasPrefix(content[end:], []byte(`\u`)):
			width = len(`\u0000`)
		case c.binary || content[end] == '\\':
			width = 2
		}
		if end+width > keep {
			break
		}
		end += width
	}
	return content[:end]
}
