// Package contract reads code contracts and judges files against them. It touches no disk:
// its caller hands it the text of each contract and the content of each file.
package contract

import "slices"

// Status says whether a contract is enforced.
type Status string

// Only active contracts are validated unless another is asked for by name.
const (
	Draft      Status = "draft"
	Active     Status = "active"
	Deprecated Status = "deprecated"
)

// Enum lists the statuses.
func (Status) Enum() []string { return []string{string(Draft), string(Active), string(Deprecated)} }

// Severity is the weight of a rule.
type Severity string

// The severities, gravest first.
const (
	Critical Severity = "critical"
	Major    Severity = "major"
	Minor    Severity = "minor"
	Info     Severity = "info"
)

var severities = []Severity{Critical, Major, Minor, Info}

// Contract is a named set of rules over a part of a project.
type Contract struct {
	Name        string
	Version     string
	Status      Status
	Description string
	Scope       Scope
	Rules       []Rule
	// Source is the file or table row that the contract came from.
	Source string
	// Fault, when set, is why the contract can't be validated. The other fields then hold what could be read.
	Fault *Fault
	// Origin is zero for a text that could not be parsed.
	Origin Origin
}

// Scope selects the files that a contract covers: all of them when Paths is empty.
type Scope struct {
	Paths    Globs `json:"paths,omitempty"`
	Excludes Globs `json:"excludes,omitempty"`
}

func (s Scope) covers(file string) bool {
	return s.Paths.allow(file) && !s.Excludes.match(file)
}

func (s Scope) mayCoverUnder(dir string) bool {
	return (len(s.Paths) == 0 || s.Paths.matchSomeUnder(dir)) && !s.Excludes.matchAllUnder(dir)
}

// Outcome is the verdict on a contract, or on several.
type Outcome string

// The outcomes, best first.
const (
	Approved          Outcome = "approved"
	ApprovedWithNotes Outcome = "approved_with_notes"
	NotChecked        Outcome = "not_checked"
	RevisionRequired  Outcome = "revision_required"
	Rejected          Outcome = "rejected"
)

var outcomes = []Outcome{Approved, ApprovedWithNotes, NotChecked, RevisionRequired, Rejected}

// Passed reports whether the outcome is one of the two approvals.
func (o Outcome) Passed() bool { return o == Approved || o == ApprovedWithNotes }

// Worse returns the graver of two outcomes. What wasn't checked outweighs any approval.
func Worse(a, b Outcome) Outcome {
	return outcomes[max(slices.Index(outcomes, a), slices.Index(outcomes, b))]
}

// Counts is the number of violations of each severity.
type Counts struct {
	Critical int `json:"critical"`
	Major    int `json:"major"`
	Minor    int `json:"minor"`
	Info     int `json:"info"`
}

// Total is the number of violations of any severity.
func (c Counts) Total() int { return c.Critical + c.Major + c.Minor + c.Info }

func (c *Counts) add(severity Severity, n int) {
	switch severity {
	case Critical:
		c.Critical += n
	case Major:
		c.Major += n
	case Minor:
		c.Minor += n
	case Info:
		c.Info += n
	}
}

func (c Counts) outcome() Outcome {
	const toleratedMajor = 2
	switch {
	case c.Critical > 0:
		return Rejected
	case c.Major > toleratedMajor:
		return RevisionRequired
	case c.Total() > 0:
		return ApprovedWithNotes
	}
	return Approved
}
