package contract

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"mcp-servers/mcp-tasks/internal/domain"
)

var newline = []byte{'\n'}

// source is a file being judged.
type source struct {
	path string
	// text has LF for each CRLF.
	text []byte
	// imports are read at most once, however many rules ask.
	imports func() []imported
	aliases Aliases
}

func newSource(path string, content []byte, aliases Aliases) *source {
	if bytes.IndexByte(content, '\r') >= 0 {
		content = bytes.ReplaceAll(content, []byte("\r\n"), newline)
	}
	imports := sync.OnceValue(func() []imported { return importReader(path)(string(content)) })
	return &source{path: path, text: content, imports: imports, aliases: aliases}
}

// finding is one place where a source breaks a rule.
type finding struct {
	// line is 0 for the whole file.
	line int
	// entry is the position of the pattern or the forbidden import in the rule's list.
	entry int
	// subject is the pattern or the import, and code the line that holds a forbidden pattern. Unlike the line's number,
	// they tell a finding from the rule's others when the file around it changes.
	subject string
	code    []byte
}

// judge calls found for each place where the source breaks the rule.
func (r *Rule) judge(ctx context.Context, s *source, found func(finding)) error {
	switch r.kind {
	case lineCount:
		if countLines(s.text) > r.maxLines {
			found(finding{line: r.maxLines + 1})
		}
	case forbiddenPattern:
		for entry, p := range r.patterns {
			for line, code := range p.lines(ctx, s.text) {
				found(finding{line: line, entry: entry, subject: p.text, code: code})
			}
		}
	case requiredPattern:
		for entry, p := range r.patterns {
			if ctx.Err() == nil && !p.occursIn(s.text) {
				found(finding{entry: entry, subject: p.text})
			}
		}
	case dependencyCheck:
		return r.judgeImports(ctx, s, found)
	}
	return nil
}

func (r *Rule) judgeImports(ctx context.Context, s *source, found func(finding)) error {
	for _, i := range s.imports() {
		name := i.name()
		others, err := i.otherNames(s.path, name, s.aliases)
		if err != nil || ctx.Err() != nil {
			return err
		}
		if entry := slices.IndexFunc(r.imports, func(p prefix) bool { return p.covers(i, name, others) }); entry >= 0 {
			found(finding{line: i.line, entry: entry, subject: name})
		}
	}
	return nil
}

func (r *Rule) describe(s *source, f finding) string {
	switch r.kind {
	case lineCount:
		return fmt.Sprintf("%d lines; the limit is %d", countLines(s.text), r.maxLines)
	case requiredPattern:
		return "required pattern `" + f.subject + "` is missing"
	case dependencyCheck:
		return "forbidden import `" + domain.Clip(f.subject, 200) + "`"
	}
	return "forbidden pattern `" + f.subject + "`"
}

func countLines(text []byte) int {
	lines := bytes.Count(text, newline)
	if len(text) > 0 && !bytes.HasSuffix(text, newline) {
		lines++
	}
	return lines
}
