package contract

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"mcp-servers/mcp-tasks/internal/quality/yamlfile"
)

// maxRegexMatches bounds the memory for one expression's matches in one file.
const maxRegexMatches = 100_000

// pattern is a literal text, or a regular expression in which ^ and $ match at every line.
type pattern struct {
	text    string
	literal []byte
	// anchor is the place of the literal's rarest byte, from which a search makes the fewest false starts.
	anchor int
	regex  *regexp.Regexp
}

func (p *parser) patterns(m *yamlfile.Mapping) []pattern {
	asRegex := m.Bool("regex")
	m.Require("patterns")
	var patterns []pattern
	for _, item := range m.List("patterns") {
		parsed := pattern{text: item.Value, literal: []byte(item.Value), anchor: rarest(item.Value)}
		if asRegex && m.Fault == nil {
			var err error
			if parsed.regex, err = p.compile(item.Value); err != nil {
				m.Fail(item.Line, "%v", err)
			}
		}
		patterns = append(patterns, parsed)
	}
	return patterns
}

func (p *parser) compile(expression string) (*regexp.Regexp, error) {
	if body, flags, ok := strings.Cut(strings.TrimPrefix(expression, "/"), "/"); ok && expression[0] == '/' &&
		strings.Trim(flags, "gimsu") == "" && (flags == "i" || strings.Contains(body, `\`)) {
		return nil, fmt.Errorf("the slashes of %s would be searched for; leave them out, with (?i) in front to ignore case, or write [/] for a slash that is meant", expression)
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w; patterns use RE2 syntax, which has no look-around or back-references", err)
	}
	if p.regexSteps += steps(tree); p.regexSteps > maxRegexSteps {
		return nil, fmt.Errorf("the regular expressions grow past %d steps; use smaller repeat counts", maxRegexSteps)
	}
	return regexp.Compile("(?m)" + expression)
}

// steps estimates the compiled size of an expression.
func steps(tree *syntax.Regexp) int {
	n := 1 + len(tree.Rune)
	for _, sub := range tree.Sub {
		n += steps(sub)
	}
	return n * max(1, tree.Min, tree.Max)
}

func rarest(literal string) (at int) {
	const commonestFirst = " \tetr\nnsaiolc,0u()dpf.m/=g_\"hx:b1$v;'y{}-*>2SATEw[]RCkI"
	rank := func(i int) int { return strings.IndexByte(commonestFirst+literal[i:i+1], literal[i]) }
	for i := range len(literal) {
		if rank(i) > rank(at) {
			at = i
		}
	}
	return at
}

// index is bytes.Index, started from the anchor.
func (p pattern) index(content []byte) int {
	for start := 0; start+len(p.literal) <= len(content); start++ {
		skip := bytes.Index(content[start+p.anchor:], p.literal[p.anchor:])
		if skip < 0 {
			break
		}
		if start += skip; bytes.HasPrefix(content[start:], p.literal) {
			return start
		}
	}
	return -1
}

// subject is the form of a file that the pattern is to search.
func (p pattern) subject(s *source) []byte {
	if p.regex != nil || strings.Contains(p.text, "\n") {
		return s.text()
	}
	return s.content
}

func (p pattern) occursIn(content []byte) bool {
	if p.regex != nil {
		return p.regex.Match(content)
	}
	return p.index(content) >= 0
}

// eachLine calls found once for each line on which a match starts.
func (p pattern) eachLine(content []byte, found func(line int)) {
	line, counted, reported := 1, 0, 0
	matchAt := func(offset int) {
		line += bytes.Count(content[counted:offset], newline)
		if counted = offset; line > reported && offset < len(content) {
			reported = line
			found(line)
		}
	}
	if p.regex != nil {
		for _, match := range p.regex.FindAllIndex(content, maxRegexMatches) {
			// `^\s*exit` starts matching on the blank lines above the one that is meant.
			if text := bytes.TrimLeft(content[match[0]:match[1]], " \t\n"); len(text) > 0 {
				match[0] = match[1] - len(text)
			}
			matchAt(match[0])
		}
		return
	}
	for from := 0; ; from += len(p.literal) {
		at := p.index(content[from:])
		if at < 0 {
			return
		}
		from += at
		matchAt(from)
	}
}
