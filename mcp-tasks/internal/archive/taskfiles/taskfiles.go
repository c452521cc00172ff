// Package taskfiles reads other tools' task lists: Shrimp Task Manager, Task Master, beads, GitHub's issues and
// Markdown checklists.
package taskfiles

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Limits on a file.
const (
	MaxBytes = 1 << 30
	maxTasks = 500_000
	// maxDepth keeps a task's metadata within the 32 levels that MariaDB accepts as JSON.
	maxDepth = 24
)

// Format names the tool that wrote a file.
type Format string

// The formats that Parse tells apart by content.
const (
	Shrimp     Format = "Shrimp Task Manager"
	TaskMaster Format = "Task Master"
	Beads      Format = "beads"
	GitHub     Format = "GitHub"
	Markdown   Format = "Markdown"
)

// List is a file's tasks in our terms. Their ids need only be positive and distinct.
type List struct {
	Format       Format
	Tasks        []domain.ArchivedTask
	Dependencies []domain.Link
	Assignments  []domain.ArchivedAssignment
	Results      []domain.ArchivedResult
	// Notes say what could not be taken over as it was.
	Notes []string
}

// ErrExport says that the text is an export of mcp-tasks, which is not read here.
var ErrExport = errors.New("the file is an export of mcp-tasks")

// Parse reads a task list in any of the formats. The file's name serves only to say what else it is.
func Parse(name string, text []byte) (*List, error) {
	list, err := parse(strings.ToLower(filepath.Ext(name)), text)
	if err != nil {
		return nil, err
	}
	return list.finish(), nil
}

func parse(extension string, text []byte) (*taskList, error) {
	// A Markdown file may start with a bracket too, as of a badge.
	isJSON := regexp.MustCompile(`^\s*(\{|\[\s*([\[{"]|\]\s*$))`).Match(text)
	if kind := otherKind(extension, text); kind != "" && !isJSON {
		return nil, unsupported(kind)
	}
	if err := checkUTF8(text); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, invalid("the file is empty")
	}
	if isJSON {
		return readJSON(text)
	}
	list, err := readMarkdown(text)
	switch {
	case err == nil && len(list.entries) > 0:
		return list, nil
	case strings.HasPrefix(extension, ".json"):
		return readJSON(text) // This names the line at fault.
	case err != nil:
		return nil, err
	}
	return nil, unsupported(`text or Markdown without a checklist, whose lines start with "- [ ]"`)
}

// otherKind names the kinds of files that people keep tasks in, and that are not read.
func otherKind(extension string, text []byte) string {
	for start, kind := range map[string]string{
		"SQLite format 3\x00": "an SQLite database", "PK\x03\x04": "a ZIP archive or an office document",
		"\x1f\x8b": "compressed with gzip", "%PDF-": "a PDF document", "<?xml": "XML",
	} {
		if bytes.HasPrefix(text, []byte(start)) {
			return kind
		}
	}
	return map[string]string{
		".csv": "a CSV table", ".tsv": "a TSV table", ".xls": "a spreadsheet", ".yaml": "YAML", ".yml": "YAML",
		".toml": "TOML", ".xml": "XML", ".html": "HTML", ".htm": "HTML", ".org": "an Org file", ".ics": "a calendar",
	}[extension]
}

func unsupported(kind string) error {
	return invalid("it is %s, and no task list that can be imported. Give a Markdown checklist, the output of "+
		"`%s`, the tasks.json of %s or %s, the issues.jsonl of %s, or an export of mcp-tasks",
		kind, gitHubCommand, Shrimp, TaskMaster, Beads)
}

func invalid(format string, args ...any) error {
	return contracts.Errorf(contracts.Invalid, format, args...)
}

// checkUTF8 refuses what a decoder would silently turn into replacement characters.
func checkUTF8(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return invalid("line %d is not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return nil
}

func readJSON(text []byte) (*taskList, error) {
	values, err := newStream(text)
	if err != nil {
		return nil, err
	}
	first, err := values.next()
	if err != nil {
		return nil, err
	}
	fields, isObject := first.(object)
	switch {
	case fields["format"] == "mcp-tasks":
		return nil, ErrExport
	case !isObject || fields["tasks"] == nil && (isGitHubIssue(fields) || isBead(fields)):
		return readIssues(first, values)
	}
	tags, err := taskMasterTags(fields)
	if err != nil {
		return nil, err
	}
	if len(tags) == 0 {
		return nil, unsupported(`JSON with neither a "tasks" list nor issues that have an id or a number`)
	}
	if _, err := values.next(); !errors.Is(err, io.EOF) {
		return nil, invalid("line %d: more text follows the task list; "+
			"remove it, or import each list from a file of its own", values.line)
	}
	if tasks, ok := fields["tasks"].([]any); ok && isShrimp(tasks) {
		return readShrimp(tasks)
	}
	return readTaskMaster(tags)
}

// readIssues reads the issues of GitHub or beads, which come one to a line, in a list, or in a list for each page.
func readIssues(first any, rest *stream) (*taskList, error) {
	var issues []object
	format, isIssue := Beads, isBead
	var err error
	for value := first; err == nil; value, err = rest.next() {
		_, inList := value.([]any)
		for _, item := range items(value) {
			fields, _ := item.(object)
			if issues == nil && isGitHubIssue(fields) {
				format, isIssue = GitHub, isGitHubIssue
			} else if issues == nil && inList && fields["issue_type"] == nil {
				return nil, unsupported("a JSON list whose items lack the number and title of a GitHub issue")
			}
			if !isIssue(fields) {
				return nil, invalid("line %d is no %s issue: it lacks an id or a title; correct or remove it",
					rest.line, format)
			}
			issues = append(issues, fields)
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, err
	case format == GitHub || issues == nil:
		return readGitHub(issues)
	}
	return readBeads(issues)
}
