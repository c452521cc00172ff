package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob matches slash-separated paths relative to the root. With a leading slash it starts at the
// root, and without one at any depth. When its last part has no wildcard it may name a folder,
// and then matches all that is in it.
type Glob struct {
	text    string
	pattern string
	// base is the folder, with a trailing slash, that holds every match; empty for the root.
	base string
	// suffix ends every match, which rules most files out without running the pattern.
	suffix string
}

// Globs matches what any of its members matches.
type Globs []Glob

const wildcards = "*?[]{}"

// parseGlob's error says what to write instead.
func parseGlob(text string) (Glob, error) {
	pattern := strings.ReplaceAll(strings.TrimSpace(text), `\`, "/")
	if pattern == "." || strings.HasPrefix(pattern, "./") {
		pattern = "/" + pattern[1:]
	}
	pattern = strings.ReplaceAll("/"+pattern, "/**.", "/**/*.")[1:] // as GitHub and editors read **.php
	anchored, folder := strings.HasPrefix(pattern, "/"), strings.HasSuffix(pattern, "/")
	pattern = strings.Trim(pattern, "/")
	switch last := pattern[strings.LastIndexByte(pattern, '/')+1:]; {
	case pattern == "":
		pattern = "**"
	case folder || !strings.ContainsAny(last, wildcards):
		pattern += "/**" // which matches the name itself too
	}
	if !anchored {
		pattern = "**/" + pattern
	}
	literal := pattern[:strings.IndexAny(pattern, wildcards)]
	return Glob{
		text:    text,
		pattern: pattern,
		base:    literal[:strings.LastIndexByte(literal, '/')+1],
		suffix:  pattern[strings.LastIndexAny(pattern, wildcards+"/")+1:],
	}, globFault(strings.TrimSpace(text), pattern)
}

// globFault also knows the notations of other programs, which would be taken for names and match nothing.
func globFault(text, pattern string) error {
	switch {
	case !doublestar.ValidatePattern(pattern),
		max(strings.Count(text, "{"), strings.Count(text, "**")) > maxGlobGroups:
		return fmt.Errorf("close each [ and {, and use at most %d each of { and **", maxGlobGroups)
	case strings.HasPrefix(text, "!"):
		return errors.New("drop the !, and put what to leave out under excludes or exclude_files")
	case strings.ContainsAny(text, "|\t\n"), strings.Contains(text, ", "),
		strings.Contains(text, ",") && !strings.Contains(text, "{"):
		return errors.New("give each glob as an item of its own, or write alternatives as *.{js,ts}")
	}
	return nil
}

// MarshalText gives the glob as it was written.
func (g Glob) MarshalText() ([]byte, error) { return []byte(g.text), nil }

func (gs Globs) match(file string) bool {
	return slices.ContainsFunc(gs, func(g Glob) bool {
		return strings.HasSuffix(file, g.suffix) && doublestar.MatchUnvalidated(g.pattern, file)
	})
}

// allow is match for a filter, which lets every file pass while it is empty.
func (gs Globs) allow(file string) bool { return len(gs) == 0 || gs.match(file) }

// matchSomeUnder reports whether a file under dir could match.
func (gs Globs) matchSomeUnder(dir string) bool {
	dir += "/"
	return slices.ContainsFunc(gs, func(g Glob) bool {
		return strings.HasPrefix(dir, g.base) || strings.HasPrefix(g.base, dir)
	})
}

// matchAllUnder reports whether every file under dir matches.
func (gs Globs) matchAllUnder(dir string) bool {
	return slices.ContainsFunc(gs, func(g Glob) bool {
		return strings.HasSuffix(g.pattern, "/**") && doublestar.MatchUnvalidated(g.pattern, dir)
	})
}
