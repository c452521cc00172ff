package project

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"
)

// Aliases resolves the imports that a tsconfig.json or jsconfig.json maps to folders of the project, as with
// "paths": {"@/*": ["./src/*"]}. It reads each configuration once, and is safe for concurrent use.
type Aliases struct {
	tree Tree

	mu       sync.Mutex
	byFolder map[string]folderAliases
	// names holds the entries of the folders that were looked into, without their extensions.
	names map[string]map[string]bool
}

type folderAliases struct {
	configs []compilerOptions
	err     error
}

// compilerOptions holds the options of one configuration that concern imports, with paths from the root.
type compilerOptions struct {
	baseURL string
	paths   map[string][]string
	// pathsDir is the folder of the file that has the paths. They start there unless baseURL is set.
	pathsDir string
}

// Aliases starts with nothing read.
func (t Tree) Aliases() *Aliases {
	return &Aliases{tree: t, byFolder: map[string]folderAliases{}, names: map[string]map[string]bool{}}
}

// Resolve gives the paths from the root that a file may mean by an imported name.
func (a *Aliases) Resolve(file, name string) (targets []string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	nearest := a.nearest(path.Dir(file))
	for _, options := range nearest.configs {
		targets = append(targets, a.resolve(options, name)...)
	}
	return targets, nearest.err
}

func (a *Aliases) resolve(options compilerOptions, name string) (targets []string) {
	base := options.baseURL
	if base == "" {
		base = options.pathsDir
	}
	pattern, rest, matched := bestPattern(options.paths, name)
	templates := options.paths[pattern]
	if !matched && options.baseURL != "" {
		pattern, rest, templates = "*", name, []string{"*"}
	}
	for _, template := range templates {
		from := base
		if strings.HasPrefix(template, "/") { // It began with ${configDir}.
			from = "."
		}
		// A pattern that matches every name leaves those of packages to node_modules.
		first, _, _ := strings.Cut(rest, "/")
		if pattern != "*" || a.exists(path.Join(from, strings.Replace(template, "*", first, 1))) {
			targets = append(targets, path.Join(from, strings.Replace(template, "*", rest, 1)))
		}
	}
	return targets
}

// bestPattern picks as TypeScript does: the name itself, or else the pattern with the longest text before its *.
// Rest is what the * stands for.
func bestPattern(paths map[string][]string, name string) (best, rest string, found bool) {
	if _, exact := paths[name]; exact {
		return name, "", true
	}
	longest := -1
	for pattern := range paths {
		before, after, wild := strings.Cut(pattern, "*")
		middle, starts := strings.CutPrefix(name, before)
		middle, ends := strings.CutSuffix(middle, after)
		if wild && starts && ends && (len(before) > longest || len(before) == longest && pattern < best) {
			best, rest, longest = pattern, middle, len(before)
		}
	}
	return best, rest, longest >= 0
}

// exists reports whether there is a folder or a file of that name, with any extension.
func (a *Aliases) exists(name string) bool {
	dir := path.Dir(name)
	if a.names[dir] == nil {
		a.names[dir] = map[string]bool{}
		entries, _ := os.ReadDir(a.tree.Abs(dir))
		for _, entry := range entries {
			a.names[dir][withoutExtension(entry.Name())] = true
		}
	}
	return a.names[dir][withoutExtension(path.Base(name))]
}

func withoutExtension(name string) string {
	stem, _, _ := strings.Cut(name, ".")
	return stem
}

// nearest gives the configuration in or above a folder, followed by those in its folder that it refers to.
// Vite's projects keep their paths in one of those.
func (a *Aliases) nearest(dir string) (found folderAliases) {
	if known, ok := a.byFolder[dir]; ok {
		return known
	}
	candidates := []string{path.Join(dir, "tsconfig.json"), path.Join(dir, "jsconfig.json")}
	if i := slices.IndexFunc(candidates, a.tree.IsFile); i >= 0 {
		found.configs, found.err = a.readWithReferences(candidates[i])
	} else if dir != "." {
		found = a.nearest(path.Dir(dir))
	}
	a.byFolder[dir] = found
	return found
}

func (a *Aliases) readWithReferences(file string) ([]compilerOptions, error) {
	top, err := a.parse(file)
	if err != nil {
		return nil, err
	}
	dir, files := path.Dir(file), []string{file}
	for _, reference := range top.References {
		if referred := path.Join(dir, reference.Path); path.Dir(referred) == dir && a.tree.IsFile(referred) {
			files = append(files, referred)
		}
	}
	configs := make([]compilerOptions, len(files))
	for i, file := range files {
		if err := a.read(file, dir, &configs[i], map[string]bool{}); err != nil {
			return nil, err
		}
	}
	return configs, nil
}

type tsconfig struct {
	Extends         json.RawMessage // a name, or a list of them
	References      []struct{ Path string }
	CompilerOptions struct {
		BaseURL *string
		Paths   map[string][]string
	}
}

func (a *Aliases) parse(file string) (config tsconfig, err error) {
	text, err := a.tree.ReadText(file)
	if err == nil && strings.TrimSpace(string(text)) == "" {
		return config, nil
	}
	if err == nil {
		text, err = hujson.Standardize(append(text, '\n')) // The format allows comments and trailing commas.
	}
	if err == nil {
		err = json.Unmarshal(text, &config)
	}
	if err != nil {
		return config, fmt.Errorf("its imports depend on %s: %w", file, err)
	}
	return config, nil
}

// read applies a file to the options, after the files that it extends. ConfigDir is the folder of the first file.
func (a *Aliases) read(file, configDir string, options *compilerOptions, seen map[string]bool) error {
	if seen[file] {
		return nil
	}
	seen[file] = true
	config, err := a.parse(file)
	if err != nil {
		return err
	}
	dir := path.Dir(file)
	bases := []string{""}
	if json.Unmarshal(config.Extends, &bases[0]) != nil {
		_ = json.Unmarshal(config.Extends, &bases) // Without the key, it extends nothing.
	}
	for _, name := range bases {
		if base := a.findBase(dir, name); base != "" {
			if err := a.read(base, configDir, options, seen); err != nil {
				return err
			}
		}
	}
	expand := func(written string) string { return strings.Replace(written, "${configDir}", "/"+configDir, 1) }
	if written := config.CompilerOptions.BaseURL; written != nil {
		if options.baseURL = path.Join(dir, *written); expand(*written) != *written {
			options.baseURL = path.Join(".", expand(*written))
		}
	}
	if paths := config.CompilerOptions.Paths; paths != nil {
		for _, templates := range paths {
			for i := range templates {
				templates[i] = expand(templates[i])
			}
		}
		options.paths, options.pathsDir = paths, dir
	}
	return nil
}

// findBase gives the file that a configuration in dir extends, or "" if the project lacks it,
// as it lacks a package that is not installed.
func (a *Aliases) findBase(dir, name string) string {
	if name == "" {
		return ""
	}
	places := []string{path.Join(dir, name)}
	for folder, child := dir, ""; name[0] != '.' && folder != child; folder, child = path.Dir(folder), folder {
		places = append(places, path.Join(folder, "node_modules", name))
	}
	for _, place := range places {
		for _, file := range []string{place, place + ".json", place + "/tsconfig.json"} {
			if resolved, err := a.tree.Resolve(file); err == nil && a.tree.IsFile(resolved) {
				return resolved
			}
		}
	}
	return ""
}
