// Package yamlfile reads the YAML that people write by hand: contracts, and the project's configuration.
// It refuses what YAML would change unnoticed, and every fault names its line.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds the keys and values of a text, with its aliases expanded.
const maxNodes = 10_000

// Fault is what is wrong with a text, and where. Line is 0 when no line is to blame.
type Fault struct {
	Line    int
	Message string
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Message
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Message)
}

// Document is one YAML document. It keeps the first fault while reading goes on,
// so that the rest of a broken document can still be shown.
type Document struct {
	Fault *Fault

	root  *yaml.Node
	lines []string
}

// Top gives the keys at the top of the document.
func (d *Document) Top(subject string) *Mapping { return d.Mapping(d.root, subject) }

// Parse gives the documents of a text that are not empty. After a fault it gives those that came before it.
// Quotable says what the reader should put in quotes if the text is not YAML.
func Parse(text, quotable string) ([]*Document, *Fault) {
	lines := strings.Split(text, "\n")
	if fault := pastingFault(lines); fault != nil {
		return nil, fault
	}
	var documents []*Document
	decoder, budget := yaml.NewDecoder(strings.NewReader(text)), maxNodes
	for {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			fault := syntaxFault(err, text)
			fault.Message += ". Indent with spaces, and put " + quotable + " in 'single quotes'"
			return documents, fault
		case !expandsWithin(&node, &budget):
			return documents, &Fault{node.Line, fmt.Sprintf(
				"more than %d keys and values once aliases are expanded; split the file or use fewer aliases",
				maxNodes)}
		case !isNull(node.Content[0]):
			documents = append(documents, &Document{root: node.Content[0], lines: lines})
		}
	}
}

// pastingFault finds what saving or pasting did to a text. The YAML library gives no line or no useful cause for these.
func pastingFault(lines []string) *Fault {
	const noBreakSpace = "\u00a0"
	for i, line := range lines {
		switch key, value, _ := strings.Cut(line, ":"); {
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			return &Fault{i + 1, "the text isn't UTF-8; save the file as UTF-8"}
		case strings.HasPrefix(line, "```"):
			return &Fault{i + 1, "this is a Markdown code fence; remove the lines with ```"}
		case strings.HasPrefix(strings.TrimLeft(key, " -"), noBreakSpace),
			strings.HasPrefix(value, noBreakSpace) && !strings.Contains(key, "#"):
			return &Fault{i + 1, "there is a no-break space, as text copied from a web page often has; " +
				"replace it with an ordinary space"}
		}
	}
	return nil
}

// syntaxFault takes the line number out of the YAML library's message, which has no field for it.
func syntaxFault(err error, text string) *Fault {
	message := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:"))
	message, _, _ = strings.Cut(message, "\n")
	line := 1
	if number, rest, ok := strings.Cut(strings.TrimPrefix(message, "line "), ": "); ok {
		if n, err := strconv.Atoi(number); err == nil {
			line, message = n, rest
		}
	}
	if anchor, ok := strings.CutPrefix(message, "unknown anchor '"); ok {
		anchor, _, _ = strings.Cut(anchor, "'")
		before, _, _ := strings.Cut(text, "*"+anchor)
		line = 1 + strings.Count(before, "\n")
	}
	return &Fault{line, "invalid YAML: " + message}
}

// expandsWithin reports whether the node has at most *budget nodes once its aliases are expanded.
// An alias that contains itself exhausts any budget.
func expandsWithin(node *yaml.Node, budget *int) bool {
	if *budget--; *budget < 0 {
		return false
	}
	if node.Alias != nil {
		return expandsWithin(node.Alias, budget)
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !expandsWithin(child, budget) })
}

// Resolve follows an alias.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

// Canonical spells a key or an enum value as the formats do: `Line-Count` is line_count.
func Canonical(word string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(word), "-", " ")), "_")
}
