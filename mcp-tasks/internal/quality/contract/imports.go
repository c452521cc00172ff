package contract

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// source is a file being judged. Its imports are read at most once, however many rules ask.
type source struct {
	path    string
	content []byte
	unix    bool
	read    bool
	found   []imported
}

// text is the content with LF for each CRLF. That takes a pass over the file, which most rules don't need.
func (s *source) text() []byte {
	if !s.unix && bytes.IndexByte(s.content, '\r') >= 0 {
		s.content = bytes.ReplaceAll(s.content, []byte("\r\n"), newline)
	}
	s.unix = true
	return s.content
}

func (s *source) imports() []imported {
	if !s.read {
		s.read, s.found = true, importReader(s.path)(s.path, string(s.text()))
	}
	return s.found
}

// imported is one name that a file depends on.
type imported struct {
	name     string
	line     int
	language language
	// resolved holds the other names that it may stand for, such as the full ones of a relative name.
	resolved []string
	// through is the PHP import or namespace that the name was spelt from. What covers that doesn't count the name too.
	through string
}

const separators = `/\.:`

// prefix is an entry of forbidden_imports. It covers whole name parts, so `os` covers os/exec and
// os.path but not osquery, unless it is open.
type prefix struct {
	text string
	open bool
}

// parsePrefix takes the ways in which people write "and all below": app/db/**, App\\Db\\, app.db.*, app/db/... and app*.
// It reports false for what no import could match.
func parsePrefix(written string) (prefix, bool) {
	text := strings.TrimLeft(strings.ReplaceAll(strings.TrimSpace(written), `\\`, `\`), `/\`)
	stem := strings.TrimRight(text, "*")
	name := strings.TrimRight(stem, separators)
	p := prefix{name, name == stem && stem != text}
	if name == "" { // such as ../
		p = prefix{stem, true}
	}
	p.text = strings.TrimPrefix(p.text, "node:")
	return p, text != "" && !strings.ContainsAny(stem, wildcards+",;| \t\n")
}

func (p prefix) covers(i imported) bool {
	switch i.language {
	case php:
		p.text = strings.ReplaceAll(p.text, "/", `\`)
	case python:
		// A lone name such as `http` means the library, and not a folder of that name around the file.
		if p.text = strings.ReplaceAll(p.text, "/", "."); !strings.Contains(p.text, ".") {
			i.resolved = nil
		}
	}
	starts := func(name string) bool {
		if len(name) < len(p.text) {
			return false
		}
		head, rest := name[:len(p.text)], name[len(p.text):]
		return (head == p.text || i.language == php && strings.EqualFold(head, p.text)) &&
			(p.open || rest == "" || strings.Contains(separators, rest[:1]))
	}
	return (starts(i.name) || slices.ContainsFunc(i.resolved, starts)) && (i.through == "" || !starts(i.through))
}

// importReader returns nil for a file in a language whose imports can't be read.
func importReader(file string) func(file, text string) []imported {
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return goImports
	case ".php", ".phtml":
		return phpImports
	case ".py", ".pyi":
		return pythonImports
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return scriptImports
	case ".vue", ".svelte":
		return componentImports
	}
	return nil
}

func goImports(_, text string) (found []imported) {
	l := newLexer(text, golang)
	for t := l.next(); t.kind != end && !t.is("func") && !t.is("var") && !t.is("const") && !t.is("type"); t = l.next() {
		if t.kind == quoted { // before the first declaration, only import paths are quoted
			found = append(found, imported{name: t.text, line: t.line, language: golang})
		}
	}
	return found
}

func scriptImports(file, text string) (found []imported) {
	l := newLexer(text, script)
	var previous, earlier token
	var keyword token // the import, export or require whose module may yet follow
	for t := l.next(); t.kind != end; earlier, previous, t = previous, t, l.next() {
		switch {
		case t.is("import"), t.is("export"), t.is("require"):
			method := previous.is(".") && !earlier.is("module") && !earlier.is("window")
			jsxText := previous.line == t.line && (previous.kind == word || previous.is(">")) && !strings.HasPrefix(strings.TrimLeft(l.rest, " "), "(")
			if !method && !jsxText {
				keyword = t
			}
		case t.kind == quoted && keyword.kind == word && (previous.is("from") || previous.is("import") || previous.is("(")):
			i := imported{name: t.text, line: t.line, language: script}
			if strings.HasPrefix(t.text, ".") {
				i.resolved = []string{path.Join(path.Dir(file), t.text)}
			} else if builtin, ok := strings.CutPrefix(t.text, "node:"); ok {
				i.resolved = []string{builtin}
			}
			found, keyword = append(found, i), token{}
		case t.is("(") && (previous != keyword || keyword.is("export")), t.is(")"), t.is("="), t.is(";"), t.is("<"), t.is("."):
			keyword = token{}
		}
	}
	return found
}

// componentImports reads the script elements of a Vue or Svelte file.
func componentImports(file, text string) (found []imported) {
	l := newLexer(text, script)
	for l.through("<script"); l.rest != ""; l.through("<script") {
		l.through(">")
		code, _, _ := strings.Cut(l.rest, "</script")
		for _, i := range scriptImports(file, code) {
			i.line += l.line - 1
			found = append(found, i)
		}
		l.take(len(code))
	}
	return found
}

// phpImports reads use statements, and qualified names anywhere, which need no use statement.
func phpImports(_, text string) (found []imported) {
	l := newLexer(text, php)
	var previous token
	namespace, aliases := "", map[string]string{}
	top := 0 // the depth of braces at which use imports; deeper, it names a trait
	for t := l.next(); t.kind != end; previous, t = t, l.next() {
		startsStatement := previous.kind == end || previous.is(";") || previous.is("{") || previous.is("}") || previous.isKeyword("php")
		switch first, rest, qualified := strings.Cut(t.text, `\`); {
		case t.kind != word:
		case startsStatement && t.isKeyword("namespace"):
			namespace, aliases = "", map[string]string{}
			if t = l.next(); t.kind == word {
				namespace, t = t.text, l.next()
			}
			top = l.braces
		case startsStatement && t.isKeyword("use") && l.braces <= top:
			found, t = append(found, phpUse(l, aliases)...), l.last
		case qualified:
			through := aliases[strings.ToLower(first)]
			if through == "" && first != "" {
				if through = namespace; !strings.EqualFold(first, "namespace") {
					rest = t.text
				}
			}
			found = append(found, imported{name: strings.TrimPrefix(through+`\`+rest, `\`), line: t.line, language: php, through: through})
		}
	}
	return found
}

// phpUse reads the rest of a use statement, and notes the short name that each import goes by.
func phpUse(l *lexer, aliases map[string]string) (found []imported) {
	var previous token
	group, name := "", ""
	for t := l.next(); t.kind != end && !t.is(";"); previous, t = t, l.next() {
		switch {
		case t.kind != word, t.isKeyword("function"), t.isKeyword("const"), t.isKeyword("as"):
		case strings.HasSuffix(t.text, `\`):
			group = t.text
		default:
			if !previous.isKeyword("as") {
				name = strings.TrimPrefix(group+t.text, `\`)
				found = append(found, imported{name: name, line: t.line, language: php})
			}
			aliases[strings.ToLower(t.text[strings.LastIndexByte(t.text, '\\')+1:])] = name
		}
	}
	return found
}

// pythonImports gives `from a import b` as a.b, since b may be a module.
func pythonImports(file, text string) (found []imported) {
	l := newLexer(text, python)
	add := func(name string, line int) {
		found = append(found, imported{name: name, line: line, language: python, resolved: resolvePython(file, name)})
	}
	var previous, earlier token
	from, line := "", 0
	inFrom, inImport, inBrackets := false, false, false
	for t := l.next(); t.kind != end; earlier, previous, t = previous, t, l.next() {
		switch {
		case t.is("\n") && !inBrackets, t.is(";"):
			from, inFrom, inImport = "", false, false
		case t.is("from"):
			from, inFrom = "", true
		case t.is("import"):
			inFrom, inImport, line = false, true, t.line
		case inFrom && (t.kind == word || t.is(".")):
			from += t.text
		case inImport && (t.is("(") || t.is(")")):
			inBrackets = t.is("(")
		case inImport && (t.kind == word || t.is("*")) && !t.is("as") && !previous.is("as"):
			if from == "" || strings.HasSuffix(from, ".") {
				add(from+t.text, line)
			} else {
				add(from+"."+t.text, line)
			}
		case t.kind == quoted && previous.is("(") && (earlier.is("importlib.import_module") || earlier.is("import_module") || earlier.is("__import__")):
			add(t.text, t.line)
		}
	}
	return found
}

// resolvePython spells a relative name out from each of the file's folders, since any of them may
// be the top package.
func resolvePython(file, name string) (names []string) {
	rest := strings.TrimLeft(name, ".")
	folders := strings.Split(file, "/")
	if dots := len(name) - len(rest); dots > 0 && dots < len(folders) {
		for folders = folders[:len(folders)-dots]; len(folders) > 0; folders = folders[1:] {
			names = append(names, strings.Join(folders, ".")+"."+rest)
		}
	}
	return names
}
