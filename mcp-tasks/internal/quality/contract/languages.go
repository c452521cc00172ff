package contract

import (
	"path"
	"strings"
)

// importReader returns nil for a file in a language whose imports can't be read.
func importReader(file string) func(text string) []imported {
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

func goImports(text string) (found []imported) {
	l := newLexer(text, golang)
	for t := l.next(); t.kind != end && !t.is("func", "var", "const", "type"); t = l.next() {
		if t.kind == quoted { // before the first declaration, only import paths are quoted
			found = append(found, imported{child: t.text, line: t.line, language: golang})
		}
	}
	return found
}

func scriptImports(text string) (found []imported) {
	l := newLexer(text, script)
	var previous, earlier token
	var keyword token // the import, export or require whose module may yet follow
	for t := l.next(); t.kind != end; earlier, previous, t = previous, t, l.next() {
		switch {
		case t.is("import", "export", "require"):
			method := previous.is(".") && !earlier.is("module", "window")
			call := strings.HasPrefix(strings.TrimLeft(l.rest, " "), "(")
			jsxText := previous.line == t.line && (previous.kind == word || previous.is(">")) && !call
			if !method && !jsxText {
				keyword = t
			}
		case t.kind == quoted && keyword.kind == word && previous.is("from", "import", "("):
			found, keyword = append(found, imported{child: t.text, line: t.line, language: script}), token{}
		case t.is("(") && (previous != keyword || keyword.is("export")), t.is(")", "=", ";", "<", "."):
			keyword = token{}
		}
	}
	return found
}

// componentImports reads the script elements of a Vue or Svelte file.
func componentImports(text string) (found []imported) {
	l := newLexer(text, script)
	for l.through("<script"); l.rest != ""; l.through("<script") {
		l.through(">")
		code, _, _ := strings.Cut(l.rest, "</script")
		for _, i := range scriptImports(code) {
			i.line += l.line - 1
			found = append(found, i)
		}
		l.take(len(code))
	}
	return found
}

// phpImports reads use statements, and qualified names anywhere, which need no use statement.
func phpImports(text string) (found []imported) {
	l := newLexer(text, php)
	var previous token
	// The namespace, and each name that a use statement gave a short name, end with a backslash.
	namespace, aliases := "", map[string]string{}
	top := 0 // the depth of braces at which use imports; deeper, it names a trait
	for t := l.next(); t.kind != end; previous, t = t, l.next() {
		startsStatement := previous.kind == end || previous.is(";", "{", "}") || previous.isKeyword("php")
		switch first, rest, qualified := strings.Cut(t.text, `\`); {
		case t.kind != word:
		case startsStatement && t.isKeyword("namespace"):
			namespace, aliases = "", map[string]string{}
			if t = l.next(); t.kind == word {
				namespace, t = t.text+`\`, l.next()
			}
			top = l.braces
		case startsStatement && t.isKeyword("use") && l.braces <= top:
			found, t = append(found, phpUse(l, aliases)...), l.last
		case qualified:
			parent := aliases[strings.ToLower(first)]
			if parent == "" && first != "" {
				if parent = namespace; !strings.EqualFold(first, "namespace") {
					rest = t.text
				}
			}
			found = append(found, imported{parent: parent, child: rest, line: t.line, language: php, through: parent})
		}
	}
	return found
}

// phpUse reads the rest of a use statement, and notes the short name that each import goes by.
func phpUse(l *lexer, aliases map[string]string) (found []imported) {
	var previous token
	var last imported
	group := ""
	for t := l.next(); t.kind != end && !t.is(";"); previous, t = t, l.next() {
		switch {
		case t.kind != word, t.isKeyword("function"), t.isKeyword("const"), t.isKeyword("as"):
		case strings.HasSuffix(t.text, `\`):
			group = strings.TrimPrefix(t.text, `\`)
		default:
			if !previous.isKeyword("as") {
				last = imported{parent: group, child: strings.TrimPrefix(t.text, `\`), line: t.line, language: php}
				found = append(found, last)
			}
			aliases[strings.ToLower(t.text[strings.LastIndexByte(t.text, '\\')+1:])] = last.name() + `\`
		}
	}
	return found
}

// pythonImports gives `from a import b` as a.b, since b may be a module.
func pythonImports(text string) (found []imported) {
	l := newLexer(text, python)
	var previous, earlier token
	var from strings.Builder
	line := 0
	inFrom, inImport, inBrackets := false, false, false
	for t := l.next(); t.kind != end; earlier, previous, t = previous, t, l.next() {
		switch {
		case t.is("\n") && !inBrackets, t.is(";"):
			from.Reset()
			inFrom, inImport = false, false
		case t.is("from"):
			from.Reset()
			inFrom = true
		case t.is("import"):
			if from.Len() > 0 && !strings.HasSuffix(from.String(), ".") {
				from.WriteByte('.')
			}
			inFrom, inImport, line = false, true, t.line
		case inFrom && (t.kind == word || t.is(".")):
			from.WriteString(t.text)
		case inImport && t.is("(", ")"):
			inBrackets = t.is("(")
		case inImport && (t.kind == word || t.is("*")) && !t.is("as") && !previous.is("as"):
			found = append(found, imported{parent: from.String(), child: t.text, line: line, language: python})
		case t.kind == quoted && previous.is("(") &&
			earlier.is("importlib.import_module", "import_module", "__import__"):
			found = append(found, imported{child: t.text, line: t.line, language: python})
		}
	}
	return found
}
