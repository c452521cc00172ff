package contract

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Extent says which files a validation will be given.
type Extent int

const (
	// Whole is all of the project. A contract that meets no file is then no pass.
	Whole Extent = iota
	// Part is some files. A contract that has no rule for them is left out of the outcome, but one must have.
	Part
	// Changes is the files that changed. If no contract has a rule for them, there is no new violation, and they pass.
	Changes
)

// Validation judges files against contracts. Its methods may be called concurrently.
type Validation struct {
	// Aliases may be nil. Set it before the first file.
	Aliases Aliases

	tallies   []*tally
	extent    Extent
	baselines map[baselineKey]baseline

	mu         sync.Mutex
	files, old int
	counts     Counts
	violations []Violation
}

// tally is what one contract has found so far.
type tally struct {
	*Contract
	files      int
	counts     Counts
	ran        []bool // by rule
	unreadable string
}

// NewValidation starts a validation.
func NewValidation(contracts []Contract, extent Extent) *Validation {
	v := &Validation{extent: extent, baselines: map[baselineKey]baseline{}}
	for i := range contracts {
		v.tallies = append(v.tallies, &tally{Contract: &contracts[i], ran: make([]bool, len(contracts[i].Rules))})
	}
	return v
}

// Enters reports whether a folder may hold a file that some contract covers.
func (v *Validation) Enters(dir string) bool {
	return slices.ContainsFunc(v.tallies, func(t *tally) bool { return t.Fault == nil && t.Scope.mayCoverUnder(dir) })
}

// Covers reports whether some contract has a file in its scope.
func (v *Validation) Covers(path string) bool { return len(v.covering(path)) > 0 }

func (v *Validation) covering(path string) (tallies []*tally) {
	for _, t := range v.tallies {
		if t.Fault == nil && t.Scope.covers(path) && path != t.Source {
			tallies = append(tallies, t)
		}
	}
	return tallies
}

// File judges one file. It calls read at most once, and only if a contract covers the file; read
// returns nil for a file that isn't text. Once ctx has ended, the result is incomplete.
func (v *Validation) File(ctx context.Context, path string, read func() ([]byte, error)) {
	covering := v.covering(path)
	if len(covering) == 0 {
		return
	}
	content, readErr := read()
	if readErr == nil && content == nil {
		return
	}
	s := newSource(path, content, v.Aliases)
	for _, t := range covering {
		for i := range t.Rules {
			if !t.Rules[i].appliesTo(path) {
				continue
			}
			err := readErr
			if err == nil {
				err = v.apply(ctx, t, i, s)
			}
			if err != nil {
				v.miss(t, path, err)
			}
		}
	}
	if readErr != nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.files++
	for _, t := range covering {
		t.files++
	}
}

// Unlisted records a folder whose files couldn't be listed.
func (v *Validation) Unlisted(dir string, err error) {
	for _, t := range v.tallies {
		if dir == "." || t.Scope.mayCoverUnder(dir) {
			v.miss(t, dir, err)
		}
	}
}

// miss records what could not be judged. It keeps the first path in order, so that the reason doesn't depend
// on scheduling.
func (v *Validation) miss(t *tally, path string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	reason := fmt.Sprintf("%s can't be read (%v); fix that or add it to scope.excludes", path, err)
	if t.unreadable == "" || reason < t.unreadable {
		t.unreadable = reason
	}
}

func (v *Validation) apply(ctx context.Context, t *tally, index int, s *source) error {
	rule := &t.Rules[index]
	known := v.baselines[baselineKey{rule, s.path}]
	var listed []Violation
	count, old := 0, 0
	// The findings of one entry on one line, as in `from db import a, b`, are one violation.
	newLines, oldLines := lastLines{}, lastLines{}
	err := rule.judge(ctx, s, func(f finding) {
		switch isOld := known.excuses(f); {
		case isOld && oldLines.advance(f):
			old++
		case !isOld && newLines.advance(f):
			if count++; count <= MaxViolations {
				listed = append(listed, t.violation(index, s.path, f.line, rule.describe(s, f)))
			}
		}
	})
	v.record(t, index, count, old, listed)
	return err
}

// lastLines holds the line of the latest finding, for each entry of a rule.
type lastLines map[int]int

// advance reports whether a finding is its entry's first on its line.
func (l lastLines) advance(f finding) bool {
	line, seen := l[f.entry]
	l[f.entry] = f.line
	return !seen || line != f.line
}

func (t *tally) violation(rule int, file string, line int, message string) Violation {
	r := &t.Rules[rule]
	if r.Description != "" {
		message += ": " + r.Description
	}
	return Violation{Contract: t.Name, Rule: r.ID, Severity: r.Severity, File: file, Line: line, Message: message}
}

func (v *Validation) record(t *tally, rule, count, old int, listed []Violation) {
	v.mu.Lock()
	defer v.mu.Unlock()
	t.ran[rule] = true
	t.counts.add(t.Rules[rule].Severity, count)
	v.counts.add(t.Rules[rule].Severity, count)
	v.old += old
	if v.violations = append(v.violations, listed...); len(v.violations) > 4*MaxViolations {
		v.keepGravest()
	}
}

// Structure checks the required folders that lie at or under a folder, which is "." for the root.
func (v *Validation) Structure(under string, missing func(dir string) bool) {
	for _, t := range v.tallies {
		for i, r := range t.Rules {
			for _, dir := range r.dirs {
				switch {
				case t.Fault != nil, under != "." && !strings.HasPrefix(dir+"/", under+"/"):
				case missing(dir):
					v.record(t, i, 1, 0, []Violation{t.violation(i, dir, 0, "required folder is missing")})
				default:
					v.record(t, i, 0, 0, nil)
				}
			}
		}
	}
}
