package contract

import (
	"path"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/quality/yamlfile"
)

// imported is one name that a file depends on.
type imported struct {
	// The name is parent followed by child. They are kept apart because one long parent can have many children,
	// as in `from parent import a, b`.
	parent, child string
	line          int
	language      language
	// through is the PHP import or namespace that the name was spelt from.
	// A rule that forbids it has counted it already, and does not count this name too.
	through string
}

// name is cut where no entry of forbidden_imports can reach.
func (i imported) name() string {
	const longest = yamlfile.MaxItemBytes + 1
	if len(i.parent) >= longest {
		return i.parent[:longest]
	}
	return i.parent + i.child[:min(len(i.child), longest)]
}

// Aliases gives the paths from the root that a JavaScript or TypeScript file may mean by an import
// that is not relative.
type Aliases func(file, name string) ([]string, error)

// otherNames gives what else an import in a file stands for, such as the full name of a relative one.
func (i imported) otherNames(file, name string, aliases Aliases) ([]string, error) {
	switch {
	case i.language == python:
		return resolvePython(file, name), nil
	case i.language != script:
		return nil, nil
	case strings.HasPrefix(name, "."):
		return []string{path.Join(path.Dir(file), name)}, nil
	case strings.HasPrefix(name, "node:"):
		return []string{strings.TrimPrefix(name, "node:")}, nil
	case aliases != nil:
		return aliases(file, name)
	}
	return nil, nil
}

// resolvePython spells a relative name out from each of the file's folders, since any of them may
// be the top package.
func resolvePython(file, name string) (names []string) {
	rest := strings.TrimLeft(name, ".")
	dots := len(name) - len(rest)
	if dots == 0 {
		return nil
	}
	if folders := strings.Split(file, "/"); dots < len(folders) {
		for folders = folders[:len(folders)-dots]; len(folders) > 0; folders = folders[1:] {
			names = append(names, strings.Join(folders, ".")+"."+rest)
		}
	}
	return names
}

const separators = `/\.:`

// prefix is an entry of forbidden_imports. It covers whole name parts, so `os` covers os/exec and
// os.path but not osquery, unless it is open, as `os*` is.
type prefix struct {
	text string
	open bool
}

// parsePrefix takes the ways in which people write "and all below": app/db/**, App\\Db\\, app.db.*, app/db/...
// and app*. It reports false for what no import could match.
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

// covers reports whether the prefix forbids an import, by its name or by one of its other names.
func (p prefix) covers(i imported, name string, others []string) bool {
	switch i.language {
	case php:
		p.text = strings.ReplaceAll(p.text, "/", `\`)
	case python:
		// A lone name such as `http` means the library, and not a folder of that name around the file.
		if p.text = strings.ReplaceAll(p.text, "/", "."); !strings.Contains(p.text, ".") {
			others = nil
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
	return (starts(name) || slices.ContainsFunc(others, starts)) && (i.through == "" || !starts(i.through))
}
