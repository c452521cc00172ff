package yamlfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxItemBytes is the size limit of one item of a List.
const MaxItemBytes = 1_000

// Mapping reads the keys of one YAML mapping, in any letter case.
type Mapping struct {
	*Document
	// Subject starts each message, as in `rule "no-sql"`. It may be empty.
	Subject string

	line   int
	unread map[string]*yaml.Node
	known  []string
}

// Mapping starts to read a node of the document.
func (d *Document) Mapping(node *yaml.Node, subject string) *Mapping {
	node = Resolve(node)
	m := &Mapping{Document: d, Subject: subject, line: node.Line, unread: map[string]*yaml.Node{}}
	if node.Kind != yaml.MappingNode {
		m.Fail(node.Line, "expected lines of the form `key: value`")
		return m
	}
	var values map[string]yaml.Node
	if err := node.Decode(&values); err != nil {
		syntax := syntaxFault(err, "")
		m.Fail(max(syntax.Line, node.Line), "%s", syntax.Message)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if _, twice := m.unread[Canonical(key)]; twice {
			m.Fail(value.Line, "the key %q appears twice", Canonical(key))
		}
		m.unread[Canonical(key)] = Resolve(&value)
	}
	return m
}

// Fail records a fault, unless the document has one already.
func (m *Mapping) Fail(line int, format string, args ...any) {
	if m.Fault == nil {
		m.Fault = &Fault{line, strings.TrimPrefix(m.Subject+": ", ": ") + fmt.Sprintf(format, args...)}
	}
}

// Take returns the value of a key, or nil when it is absent or null.
func (m *Mapping) Take(key string) *yaml.Node {
	node := m.unread[key]
	delete(m.unread, key)
	m.known = append(m.known, key)
	if isNull(node) {
		return nil
	}
	return node
}

// Require faults when a key is absent, null or an empty list.
func (m *Mapping) Require(key string) {
	if node := m.unread[key]; isNull(node) || node.Kind != yaml.ScalarNode && len(node.Content) == 0 {
		m.Fail(m.line, "%s is missing or empty", key)
	}
}

// RefuseUnread faults on a key that nothing took, since a misspelt key would change the meaning silently.
func (m *Mapping) RefuseUnread() {
	for _, key := range slices.Sorted(maps.Keys(m.unread)) {
		m.Fail(m.unread[key].Line, "unknown key %q; the keys here are %s", key, strings.Join(m.known, ", "))
	}
}

// Scalar returns a value as it was written, so that `version: 1.0` stays "1.0", and its line.
func (m *Mapping) Scalar(key string) (string, int) {
	node := m.Take(key)
	if node == nil {
		return "", m.line
	}
	if node.Kind != yaml.ScalarNode {
		m.Fail(node.Line, "%s must be a single value; put it in quotes if it holds a colon or brackets", key)
	}
	return strings.TrimSpace(node.Value), node.Line
}

// Text is Scalar without the line.
func (m *Mapping) Text(key string) string {
	value, _ := m.Scalar(key)
	return value
}

// Bool is false for an absent key.
func (m *Mapping) Bool(key string) bool {
	yes, no := []string{"true", "yes", "on"}, []string{"false", "no", "off"}
	return slices.Contains(yes, Choice(m, key, slices.Concat(yes, no), "false"))
}

// Choice returns one of the allowed words, or the fallback for an absent key or a fault.
// Without a fallback the key is required.
func Choice[T ~string](m *Mapping, key string, allowed []T, fallback T) T {
	value, line := m.Scalar(key)
	if word := T(Canonical(value)); slices.Contains(allowed, word) {
		return word
	}
	if value != "" {
		m.Fail(line, "unknown %s %q; use one of %v", key, value, allowed)
	} else if fallback == "" {
		m.Fail(line, "%s is missing; use one of %v", key, allowed)
	}
	return fallback
}

// Items gives the items of a list. Any other value counts as a list of one, and nil as an empty list.
func Items(node *yaml.Node) []*yaml.Node {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

const (
	// escapedLetters is what YAML makes of "\bword" and "App\Persistence". \n and \t may be meant.
	escapedLetters = "\x00\a\b\v\f\r\x1b\u0085\u00a0\u2028\u2029"
	blockStyles    = yaml.LiteralStyle | yaml.FoldedStyle
)

// CheckText reports whether a node is a text that means what it looks like. If not, it faults, naming it as what.
func (m *Mapping) CheckText(node *yaml.Node, what string) bool {
	plain := node.Style&^yaml.TaggedStyle == 0
	switch {
	case node.Kind != yaml.ScalarNode || strings.Trim(node.Value, "\n") == "" || m.hasTag(node):
		m.Fail(node.Line, "%s must be a text that isn't empty; put it in 'single quotes'", what)
	case plain && (strings.HasPrefix(node.Value, "‘") || strings.HasPrefix(node.Value, "“")):
		m.Fail(node.Line, "%s has curly quotes, which are read as part of %.50s; use 'straight ones'", what, node.Value)
	case node.Style == yaml.DoubleQuotedStyle && strings.ContainsAny(node.Value, escapedLetters):
		m.Fail(node.Line, "%s is %.100q: between double quotes, a backslash and a letter become a control character; "+
			"use 'single quotes'", what, node.Value)
	case plain && node.Line <= len(m.lines) && !strings.Contains(m.lines[node.Line-1], node.Value):
		m.failOnJoinedLines(node, what)
	default:
		return true
	}
	return false
}

// hasTag reports whether a value starts with !, which YAML drops. The library keeps no trace of a lone one.
func (m *Mapping) hasTag(node *yaml.Node) bool {
	if node.Line < 1 || node.Line > len(m.lines) {
		return false
	}
	line := []rune(m.lines[node.Line-1])
	return !strings.HasPrefix(node.ShortTag(), "!!") ||
		node.Column <= len(line) && line[node.Column-1] == '!' && !strings.HasPrefix(string(line[node.Column:]), "!")
}

func (m *Mapping) failOnJoinedLines(node *yaml.Node, what string) {
	m.Fail(node.Line, "several lines of %s read as the one text %.200q; give each item a line of its own, "+
		"all indented alike", what, node.Value)
}

// List returns the items of a list of short texts. A single text counts as a list of one.
func (m *Mapping) List(key string) []*yaml.Node {
	node := m.Take(key)
	var texts []*yaml.Node
	for _, item := range Items(node) {
		switch item = Resolve(item); {
		case len(item.Value) > MaxItemBytes:
			m.Fail(item.Line, "an item of %s has %d bytes; the limit is %d", key, len(item.Value), MaxItemBytes)
		case !m.CheckText(item, "an item of "+key):
		case item == node && item.Style&blockStyles != 0 && strings.Contains(strings.TrimSpace(item.Value), "\n"):
			m.failOnJoinedLines(item, key)
		default:
			if item.Style&blockStyles != 0 {
				item.Value = strings.TrimSuffix(item.Value, "\n")
			}
			texts = append(texts, item)
		}
	}
	return texts
}
