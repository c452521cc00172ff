package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-isatty"

	"mcp-servers/shared/reply"
)

// style is a parameter of the terminal's graphic rendition, or "" for plain text.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// cell is a piece of a line.
type cell struct {
	style style
	text  string
}

// page writes text for a person. Everything that it is given is made harmless, so no caller has to think of that.
type page struct {
	out    *bufio.Writer
	colour bool
}

func newPage(out io.Writer) *page {
	file, isFile := out.(*os.File)
	colour := isFile && isatty.IsTerminal(file.Fd()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &page{bufio.NewWriter(out), colour}
}

// write prints cells as one line. The writer keeps its first error for Flush.
func (p *page) write(cells ...cell) {
	for _, c := range cells {
		text := oneLine(c.text)
		if p.colour && c.style != plain && text != "" {
			text = "\x1b[" + string(c.style) + "m" + text + "\x1b[0m"
		}
		_, _ = p.out.WriteString(text)
	}
	_ = p.out.WriteByte('\n')
}

func (p *page) linef(format string, args ...any) { p.write(cell{plain, fmt.Sprintf(format, args...)}) }

func (p *page) hintf(format string, args ...any) { p.write(cell{faint, fmt.Sprintf(format, args...)}) }

// heading starts a section.
func (p *page) heading(format string, args ...any) {
	p.write()
	p.write(cell{bold, fmt.Sprintf(format, args...)})
}

// quote prints a text of several lines. It is indented, so none of them can pass for a line of ours.
func (p *page) quote(text string) {
	for line := range strings.Lines(visible(strings.TrimRight(text, " \r\n"))) {
		_, _ = p.out.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// table lines up the first columns of its rows. The cells after those follow on as they are.
func (p *page) table(columns int, rows [][]cell) {
	widths := make([]int, columns)
	width := func(c cell) int { return utf8.RuneCountInString(oneLine(c.text)) }
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], width(row[i]))
		}
	}
	for _, row := range rows {
		for i := range widths {
			row[i].text += strings.Repeat(" ", widths[i]-width(row[i])+2)
		}
		p.write(row...)
	}
}

func header(names ...string) []cell {
	cells := make([]cell, len(names))
	for i, name := range names {
		cells[i] = cell{faint, name}
	}
	return cells
}

// steersTerminal reports whether a character would move the cursor, start an escape sequence, or reorder the line.
func steersTerminal(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) && r != '\n' && r != '\t'
}

// visible writes out such characters as JSON does, as in \u001b.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if steersTerminal(r) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

var lineBreaks = strings.NewReplacer("\n", " ", "\t", " ")

func oneLine(text string) string { return lineBreaks.Replace(visible(text)) }

// writeJSON also escapes the control characters that JSON allows, since its output may go to a terminal too.
func writeJSON(out io.Writer, value any) error {
	encoded, err := reply.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintln(out, visible(string(encoded)))
	}
	return err
}

func clockTime(moment time.Time) string { return moment.Local().Format("2006-01-02 15:04") }
