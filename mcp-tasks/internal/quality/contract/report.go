package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	// unconcerned marks a contract that has no rule for the part of the project that was validated.
	unconcerned bool
}

// Report is the result of a validation.
type Report struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	Note    string  `json:"note,omitempty"`
	// Since names what the files were compared with, if only new violations count. OldViolations is then how many
	// others the changed files have.
	Since         string `json:"since,omitempty"`
	Staged        bool   `json:"staged,omitempty"`
	OldViolations int    `json:"old_violations,omitempty"`
	Counts
	FilesChecked int         `json:"files_checked"`
	Contracts    []Verdict   `json:"contracts"`
	Violations   []Violation `json:"violations"`
}

// Concerned reports whether any contract had something to judge, or might have had.
func (r Report) Concerned() bool {
	return slices.ContainsFunc(r.Contracts, func(v Verdict) bool { return !v.unconcerned })
}

// Report sums up what was judged. Call it once every other call has returned.
func (v *Validation) Report() Report {
	v.keepGravest()
	report := Report{
		Outcome: v.counts.outcome(), Counts: v.counts, FilesChecked: v.files, OldViolations: v.old,
		Contracts: []Verdict{}, Violations: append([]Violation{}, v.violations...),
	}
	for _, t := range v.tallies {
		verdict := t.verdict(v.extent)
		report.Contracts = append(report.Contracts, verdict)
		if verdict.Reason != "" && !verdict.unconcerned {
			report.Outcome = Worse(report.Outcome, NotChecked)
			report.Reason = cmp.Or(report.Reason, fmt.Sprintf("contract %q: %s", verdict.Name, verdict.Reason))
		}
	}
	if !report.Concerned() && (v.extent != Changes || len(v.tallies) == 0) {
		report.Outcome, report.Reason = NotChecked, "no contract has a rule for these files"
	}
	return report
}

func (v *Validation) keepGravest() {
	slices.SortFunc(v.violations, func(a, b Violation) int {
		if a.Severity != b.Severity {
			return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
		}
		if a.File != b.File {
			return strings.Compare(a.File, b.File)
		}
		return cmp.Or(a.Line-b.Line, strings.Compare(a.Contract, b.Contract), strings.Compare(a.Rule, b.Rule),
			strings.Compare(a.Message, b.Message))
	})
	v.violations = v.violations[:min(len(v.violations), MaxViolations)]
}

func (t *tally) verdict(extent Extent) Verdict {
	verdict := Verdict{Name: t.Name, Outcome: t.counts.outcome(), FilesChecked: t.files}
	idle := !slices.Contains(t.ran, true)
	switch {
	case t.Fault != nil:
		verdict.Reason = t.Source + ": " + t.Fault.Error()
	case t.unreadable != "":
		verdict.Reason = t.unreadable
	case extent != Whole:
		if verdict.unconcerned = idle; idle && extent == Part {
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
