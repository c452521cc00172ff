package taskfiles

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
)

// maxMarkdownBytes bounds the parser's memory, which can be 170 times the text.
const maxMarkdownBytes = 2 << 20

// checklist reads a Markdown file. Each list item that starts with a box is a task, the items nested in it are its
// subtasks, and its other text is its description. The headings above it are its labels.
type checklist struct {
	source []byte
	items  []*checklistItem
	// headings holds the heading in force at each level. A document's only first-level one is its title.
	headings [6]string
	title    string
	// owner is the item that the text from offset on belongs to, or nil.
	owner  *checklistItem
	offset int
	// strays counts the boxes that start a line but no list item.
	strays int

	box, strayBox *regexp.Regexp
}

type checklistItem struct {
	parent      *checklistItem
	tick, title string
	headings    []string
	description []byte
	entry       *entry
}

func readMarkdown(source []byte) (*taskList, error) {
	if len(source) > maxMarkdownBytes {
		return nil, invalid("it is no JSON, and a Markdown checklist may have at most %d MB; split it",
			maxMarkdownBytes>>20)
	}
	// The parser's time grows with the square of the nesting, so that is looked at first.
	if regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|(?:[-*+]|\d+[.)])[ \t])){100}`).Match(source) ||
		regexp.MustCompile(`(?m)^[ \t]{200,}(?:[-*+]|\d+[.)])[ \t]`).Match(source) {
		return nil, tooDeep()
	}
	source = bytes.ReplaceAll(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	frontMatter, bulletWithoutSpace := `^\s*--- *\n[\w-]+:(?:.*\n)+?--- *\n`, `(?m)^([ \t]*[-*+])(\[[ xX]?\] )`
	source = regexp.MustCompile(frontMatter).ReplaceAll(source, nil)
	source = regexp.MustCompile(bulletWithoutSpace).ReplaceAll(source, []byte("$1 $2"))
	// An empty line costs the parser as much as the nesting around it, so a long run of them is shortened.
	source = regexp.MustCompile(`(\n(?:[ \t>]*\n){10})[ \t>\n]*\n`).ReplaceAll(source, []byte("$1"))

	c := &checklist{
		source:   source,
		box:      regexp.MustCompile(`^\[([ \x{a0}xX✓✔/~-]?)\]\*?(?:[\s\x{a0}]+|$|\b)`),
		strayBox: regexp.MustCompile(`^\s*(?:[-*+•] *)?\[[ xX]\] `),
	}
	document := blockParser().Parse(source)
	var titles []string
	for block := range document.Children() {
		if heading, ok := block.(*ast.Heading); ok && heading.Level == 1 {
			titles = append(titles, c.firstLine(heading))
		}
	}
	if len(titles) == 1 {
		c.title = titles[0]
	}
	if err := c.walk(document, nil, 0); err != nil {
		return nil, err
	}
	c.handOver(nil, len(source))
	return c.tasks()
}

func tooDeep() error {
	return invalid("its lists are nested more than %d levels deep, which is the limit", maxDepth)
}

// blockParser leaves out the inline syntax, since the text is kept as it was written.
func blockParser() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 1),
		util.Prioritized(parser.NewThematicBreakParser(), 2),
		util.Prioritized(parser.NewListParser(), 3),
		util.Prioritized(parser.NewListItemParser(), 4),
		util.Prioritized(parser.NewCodeBlockParser(), 5),
		util.Prioritized(parser.NewATXHeadingParser(), 6),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
		util.Prioritized(parser.NewBlockquoteParser(), 8),
		util.Prioritized(parser.NewHTMLBlockParser(), 9),
		util.Prioritized(parser.NewParagraphParser(), 10),
	))
}

func (c *checklist) firstLine(node ast.Node) string {
	block, ok := node.(ast.BlockNode)
	if !ok || len(block.Source()) == 0 {
		return ""
	}
	line := block.Source()[0]
	return strings.TrimSpace(string(c.source[line.Start:line.Stop]))
}

// lineStart gives the offset of the line on which a block begins.
func (c *checklist) lineStart(node ast.Node) int {
	start := max(0, node.Pos())
	if block, ok := node.(ast.BlockNode); ok && len(block.Source()) > 0 {
		start = block.Source()[0].Start
	}
	return bytes.LastIndexByte(c.source[:start], '\n') + 1
}

// handOver ends the present owner's text at an offset.
func (c *checklist) handOver(next *checklistItem, offset int) {
	if c.owner != nil && offset > c.offset {
		c.owner.description = append(c.owner.description, c.source[c.offset:offset]...)
	}
	c.owner, c.offset = next, max(c.offset, offset)
}

// walk reads the blocks in a node, which lie within an item or, if that is nil, outside any.
func (c *checklist) walk(node ast.Node, within *checklistItem, depth int) error {
	if depth > 2*maxDepth { // A list and its item are a level each.
		return tooDeep()
	}
	for block := range node.Children() {
		if c.owner != within {
			c.handOver(within, c.lineStart(block))
		}
		owner := within
		switch block := block.(type) {
		case *ast.Heading:
			if within == nil {
				c.headings[block.Level-1] = c.firstLine(block)
				clear(c.headings[block.Level:])
			}
		case *ast.ListItem:
			owner = c.readItem(block, within)
		case *ast.Paragraph:
			c.countStrays(block.Source())
		case *ast.CodeBlock:
			if block.CodeBlockKind == ast.CodeBlockKindIndented {
				c.countStrays(block.Value.Segments())
			}
		}
		if err := c.walk(block, owner, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *checklist) countStrays(lines []text.Segment) {
	for _, line := range lines {
		if line.Start >= c.offset && c.strayBox.Match(c.source[line.Start:line.Stop]) {
			c.strays++
		}
	}
}

// readItem gives the task that a list item's text belongs to: its own if it starts with a box.
func (c *checklist) readItem(listItem *ast.ListItem, within *checklistItem) *checklistItem {
	// An item that a rule follows at once is parsed as a heading.
	first, _ := listItem.FirstChild().(ast.BlockNode)
	line := c.firstLine(first)
	box := c.box.FindStringSubmatch(line)
	if box == nil || len(box[0]) == len(line) {
		return within
	}
	item := &checklistItem{parent: within, tick: box[1], title: line[len(box[0]):]}
	item.headings = slices.DeleteFunc(slices.Clone(c.headings[:]), func(heading string) bool {
		return heading == "" || heading == c.title
	})
	c.items = append(c.items, item)
	c.handOver(item, c.lineStart(first))
	c.offset = first.Source()[0].Stop
	return item
}

func (c *checklist) tasks() (*taskList, error) {
	list := newTaskList(Markdown)
	// spec-kit numbers its tasks T001, T002 and so on, and writes "(depends on T001, T002)".
	number := regexp.MustCompile(`^\**(T\d{3,})\b\**:? *`)
	dependsOn, numbers := regexp.MustCompile(`(?i)\(depends on [^()]*\)`), regexp.MustCompile(`\bT\d{3,}\b`)
	for _, item := range c.items {
		id, name := "", item.title
		if match := number.FindStringSubmatch(item.title); match != nil {
			id, name = match[1], item.title[len(match[0]):]
		}
		e, err := list.add(item.fields(), key{id: id})
		if err != nil {
			return nil, err
		}
		item.entry = e
		e.Description = e.longText("description")
		e.readTitle("title")
		e.readLabels("labels")
		e.readStatus("status")
		for _, on := range numbers.FindAllString(dependsOn.FindString(item.title), -1) {
			list.references = append(list.references, reference{from: e, to: []string{on}})
		}
		// A task stays the same when it is renumbered, or moved under another heading such as "Done".
		if item.parent == nil {
			e.identify(c.title, name)
		} else {
			e.identify(item.parent.entry.UUID, name)
			list.references = append(list.references, reference{from: e, target: item.parent.entry, parent: true})
		}
		if err := e.seal(); err != nil {
			return nil, err
		}
	}
	if c.strays > 0 {
		list.note(`lines that have a box but are no list item, and so no task: %d; `+
			`start each with "- [ ]", without indentation`, c.strays)
	}
	return list, nil
}

func (item *checklistItem) fields() object {
	status := "completed"
	switch strings.TrimSpace(item.tick) {
	case "":
		status = "pending"
	case "/", "~":
		status = "in_progress"
	case "-":
		status = "cancelled"
	}
	var labels []any
	for _, heading := range item.headings {
		labels = append(labels, domain.Clip(heading, validators.MaxLabel))
	}
	title, description := item.title, unindent(string(item.description))
	if short := domain.Clip(title, validators.MaxTitle); short != title {
		title, description = short, strings.TrimSpace(title+"\n"+description)
	}
	return object{"title": title, "description": description, "status": status, "labels": labels}
}

// unindent takes the first line's indentation from every line.
func unindent(indented string) string {
	var indent string
	var plain strings.Builder
	for line := range strings.Lines(indented) {
		if line = strings.TrimRight(line, " \t\n") + "\n"; plain.Len() == 0 {
			indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		if plain.Len() > 0 || line != "\n" {
			plain.WriteString(strings.TrimPrefix(line, indent))
		}
	}
	return strings.TrimSpace(plain.String())
}
