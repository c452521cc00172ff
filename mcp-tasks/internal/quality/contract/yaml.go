package contract

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Fault is what is wrong with a contract, and where. Line is 0 when no line is to blame.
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

// savingFault finds the marks of saving and pasting, for which the YAML library gives no line or no useful cause.
func savingFault(lines []string) *Fault {
	const noBreakSpace = "\u00a0"
	for i, line := range lines {
		switch key, value, _ := strings.Cut(line, ":"); {
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			return &Fault{i + 1, "the text isn't UTF-8; save the file as UTF-8"}
		case strings.HasPrefix(line, "```"):
			return &Fault{i + 1, "this is a Markdown code fence; remove the lines with ```"}
		case strings.HasPrefix(strings.TrimLeft(key, " -"), noBreakSpace), strings.HasPrefix(value, noBreakSpace) && !strings.Contains(key, "#"):
			return &Fault{i + 1, "there is a no-break space, as text copied from a web page often has; replace it with an ordinary space"}
		}
	}
	return nil
}

// syntaxFault takes the line out of the YAML library's message, where alone it gives it.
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

// mapping reads the keys of one YAML mapping. The first fault is kept and reading goes on, so that
// a broken contract still has a name and a status.
type mapping struct {
	// subject starts each message, as in `rule "no-sql"`.
	subject string
	line    int
	unread  map[string]*yaml.Node
	known   []string
	*reading
}

// reading is what the mappings of one text share.
type reading struct {
	lines      []string
	fault      *Fault
	regexSteps int
}

func (r *reading) mapping(node *yaml.Node, subject string) *mapping {
	node = resolve(node)
	m := &mapping{subject: subject, line: node.Line, unread: map[string]*yaml.Node{}, reading: r}
	if node.Kind != yaml.MappingNode {
		m.fail(node.Line, "expected lines of the form `key: value`")
		return m
	}
	var values map[string]yaml.Node
	if err := node.Decode(&values); err != nil {
		syntax := syntaxFault(err, "")
		m.fail(max(syntax.Line, node.Line), "%s", syntax.Message)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if _, twice := m.unread[canonical(key)]; twice {
			m.fail(value.Line, "the key %q appears twice", canonical(key))
		}
		m.unread[canonical(key)] = resolve(&value)
	}
	return m
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// canonical spells a key or an enum value as the format does: `Line-Count` is line_count.
func canonical(word string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(word), "-", " ")), "_")
}

func (m *mapping) fail(line int, format string, args ...any) {
	if m.fault == nil {
		m.fault = &Fault{line, m.subject + ": " + fmt.Sprintf(format, args...)}
	}
}

// take returns the value of a key, or nil when it is absent or null.
func (m *mapping) take(key string) *yaml.Node {
	node := m.unread[key]
	delete(m.unread, key)
	m.known = append(m.known, key)
	if node == nil || node.ShortTag() == "!!null" {
		return nil
	}
	return node
}

// require faults when a key is absent, null or an empty list.
func (m *mapping) require(key string) {
	node := m.unread[key]
	if node == nil || node.ShortTag() == "!!null" || node.Kind != yaml.ScalarNode && len(node.Content) == 0 {
		m.fail(m.line, "%s is missing or empty", key)
	}
}

// scalar returns a value as it was written, so that `version: 1.0` stays "1.0", and its line.
func (m *mapping) scalar(key string) (string, int) {
	node := m.take(key)
	if node == nil {
		return "", m.line
	}
	if node.Kind != yaml.ScalarNode {
		m.fail(node.Line, "%s must be a single value; put it in quotes if it holds a colon or brackets", key)
	}
	return strings.TrimSpace(node.Value), node.Line
}

func (m *mapping) text(key string) string {
	value, _ := m.scalar(key)
	return value
}

// choice returns one of the allowed words, or the fallback for an absent key or a fault.
// Without a fallback the key is required.
func choice[T ~string](m *mapping, key string, allowed []T, fallback T) T {
	value, line := m.scalar(key)
	if word := T(canonical(value)); slices.Contains(allowed, word) {
		return word
	}
	if value != "" {
		m.fail(line, "unknown %s %q; use one of %v", key, value, allowed)
	} else if fallback == "" {
		m.fail(line, "%s is missing; use one of %v", key, allowed)
	}
	return fallback
}

// list returns the items of a list of texts. A single text counts as a list of one.
func (m *mapping) list(key string) []*yaml.Node {
	node := m.take(key)
	if node == nil {
		return nil
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	var texts []*yaml.Node
	for _, item := range items {
		switch item = resolve(item); {
		case item.Kind != yaml.ScalarNode || strings.Trim(item.Value, "\n") == "" || !strings.HasPrefix(item.ShortTag(), "!!"):
			m.fail(item.Line, "each item of %s must be a text that isn't empty; put it in 'single quotes'", key)
		case item.Style == 0 && (strings.HasPrefix(item.Value, "‘") || strings.HasPrefix(item.Value, "“")):
			m.fail(item.Line, "%.50s in %s has curly quotes, which would be searched for; use 'straight ones'", item.Value, key)
		case len(item.Value) > maxItemBytes:
			m.fail(item.Line, "an item of %s has %d bytes; the limit is %d", key, len(item.Value), maxItemBytes)
		case item.Style == yaml.DoubleQuotedStyle && strings.ContainsAny(item.Value, escapedLetters):
			m.fail(item.Line, "%q in %s: between double quotes, a backslash and a letter become a control character; use 'single quotes'", item.Value, key)
		case item.Style == 0 && item.Line <= len(m.lines) && !strings.Contains(m.lines[item.Line-1], item.Value),
			item == node && item.Style&blockStyles != 0 && strings.Contains(strings.TrimSpace(item.Value), "\n"):
			m.fail(item.Line, "several lines of %s read as the one text %q; start each item with `- `, all indented alike", key, item.Value)
		default:
			if item.Style&blockStyles != 0 {
				item.Value = strings.TrimSuffix(item.Value, "\n")
			}
			texts = append(texts, item)
		}
	}
	return texts
}

const (
	// escapedLetters is what YAML makes of "\bword" and "App\Persistence". \n and \t may be meant.
	escapedLetters = "\x00\a\b\v\f\r\x1b\u0085\u00a0\u2028\u2029"
	blockStyles    = yaml.LiteralStyle | yaml.FoldedStyle
)

func (m *mapping) globs(key string) Globs {
	var globs Globs
	for _, item := range m.list(key) {
		glob, err := parseGlob(item.Value)
		if err != nil {
			m.fail(item.Line, "%q in %s isn't a valid glob: %v", item.Value, key, err)
		}
		globs = append(globs, glob)
	}
	return globs
}

// refuseUnread faults on a key that nothing took, since a misspelt key would change the rule silently.
func (m *mapping) refuseUnread() {
	for _, key := range slices.Sorted(maps.Keys(m.unread)) {
		m.fail(m.unread[key].Line, "unknown key %q; the keys here are %s", key, strings.Join(m.known, ", "))
	}
}
