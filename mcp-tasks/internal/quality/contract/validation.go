package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// MaxViolations is how many violations a report lists, gravest first. Its counts include all.
const MaxViolations = 1_000

// Violation is one place where a rule is broken. Line is 0 when the file as a whole breaks it.
type Violation struct {
	Contract string   `json:"contract"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Message  string   `json:"message"`
}

// Verdict is the result of one contract.
type Verdict struct {
	Name         string  `json:"name"`
	Outcome      Outcome `json:"outcome"`
	FilesChecked int     `json:"files_checked"`
	// Reason says what wasn't checked, and why.
	Reason string `json:"reason,omitempty"`
	// IdleRules applied to no file of the project, which often means a mistyped glob.
	IdleRules []string `json:"rules_without_files,omitempty"`
	// elsewhere marks a contract that doesn't concern the part of the project that was validated.
	elsewhere bool
}

// Report is the result of a validation.
type Report struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Counts
	FilesChecked int         `json:"files_checked"`
	Contracts    []Verdict   `json:"contracts"`
	Violations   []Violation `json:"violations"`
}

// Concerned reports whether any contract had something to judge, or might have had.
func (r Report) Concerned() bool {
	return slices.ContainsFunc(r.Contracts, func(v Verdict) bool { return !v.elsewhere })
}

// Validation judges files against contracts. Its methods may be called concurrently.
type Validation struct {
	tallies []*tally
	partial bool

	mu         sync.Mutex
	files      int
	counts     Counts
	violations []Violation
}

type tally struct {
	*Contract
	files      int
	counts     Counts
	ran        []bool // by rule
	unreadable string
}

// NewValidation starts a validation. It is partial when only some of the project's files will be
// offered: a contract that covers none of them then doesn't weigh on the outcome.
func NewValidation(contracts []Contract, partial bool) *Validation {
	v := &Validation{partial: partial}
	for i := range contracts {
		v.tallies = append(v.tallies, &tally{Contract: &contracts[i], ran: make([]bool, len(contracts[i].Rules))})
	}
	return v
}

// Enters reports whether a folder may hold a file that some contract covers.
func (v *Validation) Enters(dir string) bool {
	return slices.ContainsFunc(v.tallies, func(t *tally) bool { return t.Fault == nil && t.Scope.reaches(dir) })
}

// File judges one file. It calls read at most once, and only if a contract covers the file; read
// returns nil for a file that isn't text. The content isn't kept.
func (v *Validation) File(path string, read func() ([]byte, error)) {
	var covering []*tally
	for _, t := range v.tallies {
		if t.Fault == nil && t.Scope.covers(path) && path != t.Source {
			covering = append(covering, t)
		}
	}
	if len(covering) == 0 {
		return
	}
	content, err := read()
	if err != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		for _, t := range covering {
			if slices.ContainsFunc(t.Rules, func(r Rule) bool { return r.appliesTo(path) }) {
				t.missed(path, err)
			}
		}
		return
	}
	if content == nil {
		return
	}
	s := &source{path: path, content: content}
	for _, t := range covering {
		for i := range t.Rules {
			if t.Rules[i].appliesTo(path) {
				v.apply(t, i, s)
			}
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.files++
	for _, t := range covering {
		t.files++
	}
}

// Unlisted records a folder whose files couldn't be offered.
func (v *Validation) Unlisted(dir string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, t := range v.tallies {
		if dir == "." || t.Scope.reaches(dir) {
			t.missed(dir, err)
		}
	}
}

// missed keeps the first path in order, so that the reason doesn't depend on scheduling.
func (t *tally) missed(path string, err error) {
	reason := fmt.Sprintf("%s can't be read (%v); fix that or add it to scope.excludes", path, err)
	if t.unreadable == "" || reason < t.unreadable {
		t.unreadable = reason
	}
}

func (v *Validation) apply(t *tally, rule int, s *source) {
	var listed []Violation
	count := 0
	t.Rules[rule].judge(s, func(line int, message func() string) {
		if count++; count <= MaxViolations {
			listed = append(listed, t.violation(rule, s.path, line, message()))
		}
	})
	v.record(t, rule, count, listed)
}

func (t *tally) violation(rule int, file string, line int, message string) Violation {
	r := &t.Rules[rule]
	if r.Description != "" {
		message += ": " + r.Description
	}
	return Violation{Contract: t.Name, Rule: r.ID, Severity: r.Severity, File: file, Line: line, Message: message}
}

func (v *Validation) record(t *tally, rule, count int, listed []Violation) {
	v.mu.Lock()
	defer v.mu.Unlock()
	t.ran[rule] = true
	t.counts.add(t.Rules[rule].Severity, count)
	v.counts.add(t.Rules[rule].Severity, count)
	if v.violations = append(v.violations, listed...); len(v.violations) > 4*MaxViolations {
		v.keepGravest()
	}
}

func (v *Validation) keepGravest() {
	slices.SortFunc(v.violations, func(a, b Violation) int {
		if a.Severity != b.Severity {
			return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
		}
		if a.File != b.File {
			return strings.Compare(a.File, b.File)
		}
		return cmp.Or(a.Line-b.Line, strings.Compare(a.Contract, b.Contract), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Message, b.Message))
	})
	v.violations = v.violations[:min(len(v.violations), MaxViolations)]
}

// Structure checks the required folders that lie at or under a folder, which is "." for the root.
func (v *Validation) Structure(under string, isDir func(dir string) bool) {
	for _, t := range v.tallies {
		for i, r := range t.Rules {
			for _, dir := range r.dirs {
				switch {
				case t.Fault != nil, under != "." && !strings.HasPrefix(dir+"/", under+"/"):
				case isDir(dir):
					v.record(t, i, 0, nil)
				default:
					v.record(t, i, 1, []Violation{t.violation(i, dir, 0, "required folder is missing")})
				}
			}
		}
	}
}

// Report sums up what was judged. Call it once every other call has returned.
func (v *Validation) Report() Report {
	v.keepGravest()
	report := Report{
		Outcome: v.counts.outcome(), Counts: v.counts, FilesChecked: v.files,
		Contracts: []Verdict{}, Violations: append([]Violation{}, v.violations...),
	}
	for _, t := range v.tallies {
		verdict := t.verdict(v.partial)
		report.Contracts = append(report.Contracts, verdict)
		if verdict.Reason != "" && !verdict.elsewhere {
			report.Outcome = Worse(report.Outcome, NotChecked)
			report.Reason = cmp.Or(report.Reason, fmt.Sprintf("contract %q: %s", verdict.Name, verdict.Reason))
		}
	}
	if !report.Concerned() {
		report.Outcome, report.Reason = NotChecked, "no contract has a rule for these files"
	}
	return report
}

func (t *tally) verdict(partial bool) Verdict {
	verdict := Verdict{Name: t.Name, Outcome: t.counts.outcome(), FilesChecked: t.files}
	idle := !slices.Contains(t.ran, true)
	switch {
	case t.Fault != nil:
		verdict.Reason = t.Source + ": " + t.Fault.Error()
	case t.unreadable != "":
		verdict.Reason = t.unreadable
	case partial:
		if verdict.elsewhere = idle; idle {
			verdict.Reason = "it has no rule for these files"
		}
	case t.files == 0 && (idle || len(t.Scope.Paths) > 0):
		verdict.Reason = "its scope matches no file; a glob with a leading slash starts at the project's root"
	case idle:
		verdict.Reason = "none of its rules applies to a file in its scope; check in_files and pattern"
	default:
		for i, ran := range t.ran {
			if !ran {
				verdict.IdleRules = append(verdict.IdleRules, t.Rules[i].ID)
			}
		}
	}
	if verdict.Reason != "" {
		verdict.Outcome = Worse(verdict.Outcome, NotChecked)
	}
	return verdict
}
