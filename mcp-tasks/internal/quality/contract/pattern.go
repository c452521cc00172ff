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
	// rarest is the position of the byte at which a search for a literal starts.
	rarest int
	// The expressions are nil for a literal. They are for a whole file, for its rest from a later line, where \A
	// can't match, and for some of its later lines, where \z can't either.
	whole, rest, part *regexp.Regexp
}

func (p *parser) patterns(m *yamlfile.Mapping) []pattern {
	asRegex := m.Bool("regex")
	m.Require("patterns")
	var patterns []pattern
	for _, item := range m.List("patterns") {
		parsed := pattern{text: item.Value, rarest: rarestByte(item.Value)}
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
	if into.whole, err = regexp.Compile(tree.String()); err != nil {
		return err
	}
	if into.rest = into.whole; disable(tree, syntax.OpBeginText) {
		into.rest, err = regexp.Compile(tree.String())
	}
	if into.part = into.rest; err == nil && disable(tree, syntax.OpEndText) {
		into.part, err = regexp.Compile(tree.String())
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

// disable makes an anchor match nowhere, and reports whether the expression has it.
func disable(tree *syntax.Regexp, anchor syntax.Op) bool {
	found := tree.Op == anchor
	if found {
		tree.Op = syntax.OpNoMatch
	}
	for _, sub := range tree.Sub {
		found = disable(sub, anchor) || found
	}
	return found
}

// find gives the bounds of the first match in text[from:to], which holds whole lines. Start is -1 for none.
func (p pattern) find(text []byte, from, to int) (start, end int) {
	if p.whole == nil {
		return p.findLiteral(text[:to], from)
	}
	regex := p.part
	if from == 0 {
		regex = p.whole
	} else if to == len(text) {
		regex = p.rest
	}
	match := regex.FindIndex(text[from:to])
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

func (p pattern) findLiteral(text []byte, from int) (start, end int) {
	for start = from; start+len(p.text) <= len(text); start++ {
		skip := bytes.Index(text[start+p.rarest:], []byte(p.text[p.rarest:]))
		if skip < 0 {
			break
		}
		if start += skip; bytes.HasPrefix(text[start:], []byte(p.text)) {
			return start, start + len(p.text)
		}
	}
	return -1, -1
}

// rarestByte finds the byte of a literal that source code has least often. bytes.Index stops at each occurrence of
// the first byte that it is given, so it is several times faster from there.
func rarestByte(literal string) (at int) {
	const commonestFirst = " \tetr\nnsaiolc,0u()dpf.m/=g_\"hx:b1$v;'y{}-*>2SATEw[]RCkI"
	rank := func(i int) int { return strings.IndexByte(commonestFirst+literal[i:i+1], literal[i]) }
	for i := range len(literal) {
		if rank(i) > rank(at) {
			at = i
		}
	}
	return at
}

// findNearby looks for a match in twice as many lines each time, so it reads little more than up to the match's end.
// Where a long match encloses a short one, it may give the short one.
func (p pattern) findNearby(text []byte, from int) (start, end int) {
	for to := from; ; {
		to = lineEnd(text, min(len(text), to+max(1, to-from)))
		if start, end = p.find(text, from, to); start >= 0 || to == len(text) {
			return start, end
		}
	}
}

func lineStart(text []byte, offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }

func lineEnd(text []byte, offset int) int {
	line, _, _ := bytes.Cut(text[offset:], newline)
	return offset + len(line)
}

func (p pattern) occursIn(text []byte) bool {
	start, _ := p.find(text, 0, len(text))
	return start >= 0
}

// maxRereadBytes bounds the searches to the end of a file. `(?s)log.*password|debug` reads that far before it settles
// on each debug, which would take quadratic time.
const maxRereadBytes = 256 << 10

// lines gives the number and the text of each line on which a match starts. It looks for one match on a line,
// so a minified file is read once.
func (p pattern) lines(ctx context.Context, text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number, counted, searched := 1, 0, 0
		for from := 0; from < len(text) && ctx.Err() == nil; {
			var start, end int
			if searched < maxRereadBytes {
				start, end = p.find(text, from, len(text))
				searched += len(text) - from
			} else {
				start, end = p.findNearby(text, from)
			}
			if start < 0 || start == len(text) {
				return
			}
			start = lineStart(text, start)
			number, counted = number+bytes.Count(text[counted:start], newline), start
			line := text[start:lineEnd(text, start)]
			if !yield(number, line) {
				return
			}
			from = max(start+len(line)+1, lineStart(text, end))
		}
	}
}
