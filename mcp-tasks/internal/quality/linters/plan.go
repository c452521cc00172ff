package linters

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// plan is what one tool will do.
type plan struct {
	*linter
	jobs []job
	// skipped says why some or all of the files have no job.
	skipped string
	// requested says that the caller named the tool, and missed that it can't run on files for which it is
	// requested or configured.
	requested, missed bool
	fixError          error
}

func (r Request) plans() []plan {
	var plans []plan
	for i := range table {
		c := &table[i]
		named := slices.Contains(r.Names, c.name)
		if !named && len(r.Names) > 0 {
			continue
		}
		files := slices.DeleteFunc(slices.Clone(r.Files), func(file string) bool { return !c.reads(file) })
		if len(files) > 0 || named && !r.Staged {
			plans = append(plans, r.plan(c, files, named))
		}
	}
	return plans
}

func (c *linter) reads(file string) bool {
	extension := strings.ToLower(path.Ext(file))
	if extension == ".go" && strings.Contains("/"+file, "/testdata/") { // Go's own tools never look there
		return false
	}
	return slices.Contains(c.extensions, extension)
}

func (r Request) plan(c *linter, files []string, requested bool) plan {
	p := plan{linter: c, requested: requested}
	if len(files) == 0 {
		p.skipped = "there are no files for it here"
	}
	configs, byConfig := map[string]string{}, map[string][]string{}
	for _, file := range files {
		config := r.nearestConfig(c, path.Dir(file), configs)
		byConfig[config] = append(byConfig[config], file)
	}
	for _, config := range slices.Sorted(maps.Keys(byConfig)) {
		files := byConfig[config]
		j := job{linter: c, tree: r.Tree, dir: path.Dir(config), config: config}
		switch _, found := j.find(c.program); {
		case !found:
			p.skipped = fmt.Sprintf("%s isn't in vendor/bin, node_modules/.bin, .venv or on PATH; to get it: %s",
				c.program, c.install)
			p.missed = p.missed || j.isConfigured() || requested && (config != "" || !c.needsConfig)
		case config == "" && c.needsConfig:
			p.skipped = fmt.Sprintf("no %s covers %d of the files, such as %s; add one to have them checked",
				c.configs[0], len(files), files[0])
		default:
			for _, j.targetArgs = range r.batches(j, files) {
				p.jobs = append(p.jobs, j)
			}
		}
	}
	return p
}

// isConfigured reports whether the project has settings that are this tool's own, at or above the job's folder.
func (j job) isConfigured() bool {
	if j.ownSettings == nil {
		return j.config != ""
	}
	for dir, child := j.dir, ""; dir != child; dir, child = path.Dir(dir), dir {
		for name, section := range j.ownSettings {
			if text, err := j.tree.ReadText(path.Join(dir, name)); err == nil && bytes.Contains(text, []byte(section)) {
				return true
			}
		}
	}
	return false
}

// nearestConfig returns the tool's config in or above a folder, or "".
func (r Request) nearestConfig(c *linter, dir string, known map[string]string) string {
	config, ok := known[dir]
	if ok {
		return config
	}
	if i := slices.IndexFunc(c.configs, func(name string) bool {
		return r.Tree.IsFile(path.Join(dir, name)) || r.Tree.IsDir(path.Join(dir, name))
	}); i >= 0 {
		config = path.Join(dir, c.configs[i])
	} else if dir != "." {
		config = r.nearestConfig(c, path.Dir(dir), known)
	}
	known[dir] = config
	return config
}

// batches turns files into the last arguments of one or more command lines. Each starts with ./, so
// that no file name reads as an option.
func (r Request) batches(j job, files []string) [][]string {
	whole := r.Folder == "." || r.Folder != "" && strings.HasPrefix(j.dir+"/", r.Folder+"/")
	relative := func(name string) string { return "./" + strings.TrimPrefix(name, j.dir+"/") }
	switch {
	case whole && j.configNamesTargets():
		return [][]string{nil}
	case whole && j.targets == goPackages:
		return [][]string{{"./..."}}
	case r.Folder != "" && j.targets == goPackages:
		return [][]string{{relative(r.Folder) + "/..."}}
	}
	names := make([]string, len(files))
	for i, file := range files {
		if names[i] = relative(file); j.targets == goPackages {
			names[i], _ = path.Split(names[i])
		}
	}
	slices.Sort(names)
	room := 100_000 // bytes of a command line
	if runtime.GOOS == "windows" {
		room = 7_000
	}
	var batches [][]string
	used := room
	for _, name := range slices.Compact(names) {
		if used += len(name) + 3; used > room {
			batches, used = append(batches, nil), len(name)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], name)
	}
	return batches
}

func (j job) configNamesTargets() bool {
	if j.ownTargets == "" || j.config == "" {
		return false
	}
	text, _ := os.ReadFile(j.tree.Abs(j.config)) // a folder of rules has no text
	return regexp.MustCompile(j.ownTargets).Match(text)
}

// find prefers the project's own copy of a program, nearest first, to the one on PATH.
func (j job) find(program string) (string, bool) {
	for _, dir := range j.tree.ProgramDirs(j.dir) {
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return found, true
		}
	}
	found, err := exec.LookPath(program)
	return found, err == nil
}
