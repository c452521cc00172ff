package contract

import (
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

var kinds = []kind{lineCount, forbiddenPattern, requiredPattern, dependencyCheck, structureCheck}

// Rule is one demand of a contract.
type Rule struct {
	ID          string
	Severity    Severity
	Description string

	kind         kind
	inFiles      Globs // empty for every file in scope
	countedFiles Globs // line_count's pattern, which narrows inFiles further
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
	r.kind = yamlfile.Choice(m, "check_type", kinds, "")
	r.Severity = yamlfile.Choice(m, "severity", severities, "")
	r.Description = m.Text("description")
	switch r.kind {
	case lineCount:
		r.countedFiles = parseGlobs(m, "pattern")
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
				m.Fail(item.Line, "%q in forbidden_imports can match no import; "+
					"give each name as an item of its own, with * only at its end", item.Value)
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
	case r.kind == structureCheck, r.excludeGlobs.match(file), !r.inFiles.allow(file), !r.countedFiles.allow(file):
		return false
	case r.kind == dependencyCheck && importReader(file) == nil:
		return false
	}
	return !slices.ContainsFunc(r.excludeFiles, func(part string) bool { return strings.Contains("/"+file, part) })
}
