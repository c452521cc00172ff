package contract

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-tasks/internal/quality/yamlfile"
)

type kind string

const (
	lineCount        kind = "line_count"
	forbiddenPattern kind = "forbidden_pattern"
	requiredPattern  kind = "required_pattern"
	dependencyCheck  kind = "dependency_check"
	structureCheck   kind = "structure_check"
)

// Rule is one demand of a contract.
type Rule struct {
	ID          string
	Severity    Severity
	Description string

	kind         kind
	inFiles      Globs // empty for every file in scope
	measured     Globs // line_count's pattern, which narrows inFiles further
	excludeFiles []string
	excludeGlobs Globs
	maxLines     int
	patterns     []pattern
	imports      []prefix
	dirs         []string
}

func (p *parser) rule(m *yamlfile.Mapping) Rule {
	m.Require("id")
	r := Rule{ID: m.Text("id")}
	m.Subject = fmt.Sprintf("rule %q", r.ID)
	r.kind = yamlfile.Choice(m, "check_type", []kind{lineCount, forbiddenPattern, requiredPattern, dependencyCheck, structureCheck}, "")
	r.Severity = yamlfile.Choice(m, "severity", severities, "")
	r.Description = m.Text("description")
	switch r.kind {
	case lineCount:
		r.measured = parseGlobs(m, "pattern")
		value, line := m.Scalar("max_lines")
		if r.maxLines, _ = strconv.Atoi(value); r.maxLines < 1 {
			m.Fail(line, "max_lines must be a whole number of at least 1, not %q", value)
		}
	case forbiddenPattern, requiredPattern:
		r.patterns = p.patterns(m)
	case dependencyCheck:
		m.Require("forbidden_imports")
		for _, item := range m.List("forbidden_imports") {
			forbidden, ok := parsePrefix(item.Value)
			if !ok {
				m.Fail(item.Line, "%q in forbidden_imports can match no import; give each name as an item of its own, with * only at its end", item.Value)
			}
			r.imports = append(r.imports, forbidden)
		}
	case structureCheck:
		r.dirs = parseDirs(m)
	}
	if r.kind != structureCheck {
		r.parseFiles(m)
	}
	for _, remark := range []string{"name", "message", "rationale"} {
		m.Take(remark)
	}
	m.RefuseUnread()
	return r
}

func (r *Rule) parseFiles(m *yamlfile.Mapping) {
	r.inFiles = parseGlobs(m, "in_files")
	for _, glob := range parseGlobs(m, "exclude_files") {
		r.excludeFiles = append(r.excludeFiles, strings.ReplaceAll(glob.text, `\`, "/"))
		r.excludeGlobs = append(r.excludeGlobs, glob)
	}
}

func parseDirs(m *yamlfile.Mapping) []string {
	m.Require("required_dirs")
	var dirs []string
	for _, item := range m.List("required_dirs") {
		dir := path.Clean(strings.TrimLeft(strings.ReplaceAll(strings.TrimSpace(item.Value), `\`, "/"), "/"))
		if !filepath.IsLocal(dir) || strings.Contains(dir, "*") {
			m.Fail(item.Line, "%q in required_dirs must be a folder inside the root, without wildcards", item.Value)
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// appliesTo reports whether the rule judges a file that is in its contract's scope.
func (r *Rule) appliesTo(file string) bool {
	switch {
	case r.kind == structureCheck, !r.inFiles.admit(file), !r.measured.admit(file), r.excludeGlobs.match(file):
		return false
	case r.kind == dependencyCheck && importReader(file) == nil:
		return false
	}
	return !slices.ContainsFunc(r.excludeFiles, func(fragment string) bool { return strings.Contains("/"+file, fragment) })
}

// judge calls violated for each place where the source breaks the rule. Line 0 is the whole file.
// The message is a function because most violations in a large run are only counted.
func (r *Rule) judge(s *source, violated func(line int, message func() string)) {
	switch r.kind {
	case lineCount:
		if lines := countLines(s.content); lines > r.maxLines {
			violated(r.maxLines+1, func() string { return fmt.Sprintf("%d lines; the limit is %d", lines, r.maxLines) })
		}
	case forbiddenPattern:
		for _, p := range r.patterns {
			p.eachLine(p.subject(s), func(line int) {
				violated(line, func() string { return "forbidden pattern `" + p.text + "`" })
			})
		}
	case requiredPattern:
		for _, p := range r.patterns {
			if !p.occursIn(p.subject(s)) {
				violated(0, func() string { return "required pattern `" + p.text + "` is missing" })
			}
		}
	case dependencyCheck:
		reported := make([]int, len(r.imports)) // `from db import a, b` is one violation
		for _, i := range s.imports() {
			if n := slices.IndexFunc(r.imports, func(p prefix) bool { return p.covers(i) }); n >= 0 && reported[n] != i.line {
				reported[n] = i.line
				violated(i.line, func() string { return "forbidden import `" + i.name + "`" })
			}
		}
	}
}

var newline = []byte{'\n'}

func countLines(content []byte) int {
	lines := bytes.Count(content, newline)
	if len(content) > 0 && !bytes.HasSuffix(content, newline) {
		lines++
	}
	return lines
}
