package contract

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"

	"mcp-servers/mcp-tasks/internal/quality/yamlfile"
)

// pattern is a literal text, or a regular expression in which ^ and $ match at every line.
type pattern struct {
	text string
	// regex searches from the start of a file, and laterRegex from the start of a later line, where \A can't match.
	// Both are nil for a literal.
	regex, laterRegex *regexp.Regexp
}

func (p *parser) patterns(m *yamlfile.Mapping) []pattern {
	asRegex := m.Bool("regex")
	m.Require("patterns")
	var patterns []pattern
	for _, item := range m.List("patterns") {
		parsed := pattern{text: item.Value}
		if asRegex && m.Fault == nil {
			if err := p.compile(&parsed); err != nil {
				m.Fail(item.Line, "%v", err)
			}
		}
		patterns = append(patterns, parsed)
	}
	return patterns
}

func (p *parser) compile(into *pattern) error {
	if hasDelimiters(into.text) {
		return fmt.Errorf("the slashes of %s would be searched for; leave them out, "+
			"with (?i) in front to ignore case, or write [/] for a slash that is meant", into.text)
	}
	tree, err := syntax.Parse(into.text, syntax.Perl&^syntax.OneLine)
	if err != nil {
		return fmt.Errorf("%w; patterns use RE2 syntax, which has no look-around or back-references", err)
	}
	if p.regexSteps += steps(tree); p.regexSteps > maxRegexSteps {
		return fmt.Errorf("the regular expressions grow past %d steps; use smaller repeat counts", maxRegexSteps)
	}
	skipOptionalParts(tree)
	if into.regex, err = regexp.Compile(tree.String()); err != nil {
		return err
	}
	if into.laterRegex = into.regex; disableTextStart(tree) {
		into.laterRegex, err = regexp.Compile(tree.String())
	}
	return err
}

// hasDelimiters recognises an expression that is written as in JavaScript or PHP: /dump\(/i.
func hasDelimiters(expression string) bool {
	body, flags, closed := strings.Cut(strings.TrimPrefix(expression, "/"), "/")
	return closed && expression[0] == '/' && strings.Trim(flags, "gimsu") == "" &&
		(flags == "i" || strings.Contains(body, `\`))
}

// steps estimates the compiled size of an expression.
func steps(tree *syntax.Regexp) int {
	n := 1 + len(tree.Rune)
	for _, sub := range tree.Sub {
		n += steps(sub)
	}
	return n * max(1, tree.Min, tree.Max)
}

// skipOptionalParts makes a part such as (.*password)? lazy. That does not change where a match starts,
// and trying it first would read the rest of the file again for every match.
func skipOptionalParts(tree *syntax.Regexp) {
	if tree.Op == syntax.OpQuest || tree.Op == syntax.OpStar || tree.Op == syntax.OpRepeat && tree.Min == 0 {
		tree.Flags |= syntax.NonGreedy
	}
	for _, sub := range tree.Sub {
		skipOptionalParts(sub)
	}
}

// disableTextStart makes \A match nowhere, and reports whether the expression has it.
func disableTextStart(tree *syntax.Regexp) bool {
	found := tree.Op == syntax.OpBeginText
	if found {
		tree.Op = syntax.OpNoMatch
	}
	for _, sub := range tree.Sub {
		found = disableTextStart(sub) || found
	}
	return found
}

// find gives the bounds of the first match at or after from, which is the start of a line. Start is -1 for none.
func (p pattern) find(text []byte, from int) (start, end int) {
	if p.regex == nil {
		at := bytes.Index(text[from:], []byte(p.text))
		if at < 0 {
			return -1, -1
		}
		return from + at, from + at + len(p.text)
	}
	regex := p.regex
	if from > 0 {
		regex = p.laterRegex
	}
	match := regex.FindIndex(text[from:])
	if match == nil {
		return -1, -1
	}
	start, end = from+match[0], from+match[1]
	// `^\s*exit` starts matching on the blank lines above the one that is meant.
	if visible := bytes.TrimLeft(text[start:end], " \t\n"); len(visible) > 0 {
		start = end - len(visible)
	}
	return start, end
}

func (p pattern) occursIn(text []byte) bool {
	start, _ := p.find(text, 0)
	return start >= 0
}

// lines gives the number and the text of each line on which a match starts. It looks for one match on a line,
// so a minified file is read once.
func (p pattern) lines(ctx context.Context, text []byte) iter.Seq2[int, []byte] {
	lineStart := func(offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }
	return func(yield func(int, []byte) bool) {
		number, counted := 1, 0
		for from := 0; from < len(text) && ctx.Err() == nil; {
			start, end := p.find(text, from)
			if start < 0 || start == len(text) {
				return
			}
			start = lineStart(start)
			number, counted = number+bytes.Count(text[counted:start], newline), start
			line, _, _ := bytes.Cut(text[start:], newline)
			if !yield(number, line) {
				return
			}
			from = max(start+len(line)+1, lineStart(end))
		}
	}
}
