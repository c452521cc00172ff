package contract

import (
	"path"
	"slices"
	"strings"
)

// source is a file being judged. Its imports are read at most once, however many rules ask.
type source struct {
	path    string
	content []byte
	read    bool
	found   []imported
}

func (s *source) imports() []imported {
	if !s.read {
		s.read, s.found = true, importReader(s.path)(s.path, string(s.content))
	}
	return s.found
}

// imported is one name that a file depends on.
type imported struct {
	name string
	line int
	// resolved holds the full names that a relative name may stand for.
	resolved []string
	anyCase  bool
}

// under reports whether the import is the prefix or lies below it: `os` covers os/exec and
// os.path but not osquery. A prefix that ends in * covers every name that starts with it.
func (i imported) under(prefix string) bool {
	prefix, open := strings.CutSuffix(prefix, "*")
	covers := func(name string) bool {
		if len(name) < len(prefix) {
			return false
		}
		head, rest := name[:len(prefix)], name[len(prefix):]
		if head != prefix && (!i.anyCase || !strings.EqualFold(head, prefix)) {
			return false
		}
		return open || rest == "" || strings.ContainsAny(rest[:1], `/\.:`) || strings.TrimRight(prefix, `/\.:`) != prefix
	}
	return covers(i.name) || slices.ContainsFunc(i.resolved, covers)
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
	}
	return nil
}

func goImports(_, text string) (found []imported) {
	l := newLexer(text, golang)
	for t := l.next(); t.kind != end && !t.is("func") && !t.is("var") && !t.is("const") && !t.is("type"); t = l.next() {
		if t.kind == quoted { // before the first declaration, only import paths are quoted
			found = append(found, imported{name: t.text, line: t.line})
		}
	}
	return found
}

func scriptImports(file, text string) (found []imported) {
	l := newLexer(text, script)
	var previous, earlier token
	for t := l.next(); t.kind != end; earlier, previous, t = previous, t, l.next() {
		called := previous.is("(") && (earlier.is("require") || earlier.is("import"))
		if t.kind == quoted && (called || previous.is("from") || previous.is("import")) {
			i := imported{name: t.text, line: t.line}
			if strings.HasPrefix(t.text, ".") {
				i.resolved = []string{path.Join(path.Dir(file), t.text)}
			} else if builtin, ok := strings.CutPrefix(t.text, "node:"); ok {
				i.resolved = []string{builtin}
			}
			found = append(found, i)
		}
	}
	return found
}

// phpImports reads use statements, and fully qualified names anywhere, which need no use statement.
func phpImports(_, text string) (found []imported) {
	l := newLexer(text, php)
	add := func(name string, line int) {
		found = append(found, imported{name: strings.TrimPrefix(name, `\`), line: line, anyCase: true})
	}
	var previous token
	inUse, group := false, ""
	for t := l.next(); t.kind != end; previous, t = t, l.next() {
		switch {
		case t.is(";"), t.is("("), t.is("{") && group == "":
			inUse, group = false, ""
		case t.kind != word:
		case strings.EqualFold(t.text, "use"):
			inUse = !previous.is(">") && !previous.is(":") && !previous.is("$")
		case !inUse:
			if t.text[0] == '\\' {
				add(t.text, t.line)
			}
		case strings.HasSuffix(t.text, `\`):
			group = t.text
		case !t.is("function") && !t.is("const") && !t.is("as") && !previous.is("as"):
			add(group+t.text, t.line)
		}
	}
	return found
}

// pythonImports gives `from a import b` as a.b, since b may be a module.
func pythonImports(file, text string) (found []imported) {
	l := newLexer(text, python)
	var previous token
	from, inFrom, inImport := "", false, false
	for t := l.next(); t.kind != end; previous, t = t, l.next() {
		switch {
		case t.is("\n"), t.is(";"):
			from, inFrom, inImport = "", false, false
		case t.is("from"):
			from, inFrom = "", true
		case t.is("import"):
			inFrom, inImport = false, true
		case inFrom && t.kind == word:
			from += t.text
		case inImport && (t.kind == word || t.is("*")) && !t.is("as") && !previous.is("as"):
			name := from + t.text
			if from != "" && !strings.HasSuffix(from, ".") {
				name = from + "." + t.text
			}
			found = append(found, imported{name: name, line: t.line, resolved: resolvePython(file, name)})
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
