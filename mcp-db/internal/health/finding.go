// Package health judges what the server reports of its tables, its activity and our account. It runs no SQL.
package health

import (
	"cmp"
	"fmt"
	"slices"
)

// Severity is how soon a finding needs attention.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Finding is one result of a check.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Table    string   `json:"table,omitempty"`
	Query    string   `json:"query,omitempty"` // without its literals
	Evidence string   `json:"evidence"`
	Remedy   string   `json:"remedy"`
}

// Skipped says that the server refused a check its data.
func Skipped(check string, cause error) Finding {
	return Finding{
		Check: check, Severity: Info,
		Evidence: fmt.Sprintf("Not checked, for lack of a privilege: %v.", cause),
		Remedy:   "Grant that privilege if this check matters to you.",
	}
}

// maxPerCheck keeps one fault that is in a thousand tables from crowding out the other findings.
const maxPerCheck = 25

// Rank puts the gravest findings first, and sums up those of a check beyond maxPerCheck in one.
func Rank(findings []Finding) []Finding {
	order := []Severity{Critical, Warning, Info}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	total, seen := map[string]int{}, map[string]int{}
	for _, f := range findings {
		total[f.Check]++
	}
	ranked := []Finding{}
	for _, f := range findings {
		switch seen[f.Check]++; {
		case seen[f.Check] <= maxPerCheck:
			ranked = append(ranked, f)
		case seen[f.Check] == maxPerCheck+1:
			ranked = append(ranked, Finding{
				Check: f.Check, Severity: f.Severity,
				Evidence: fmt.Sprintf("%d more of this kind are not listed.", total[f.Check]-maxPerCheck),
				Remedy:   "Deal with the listed ones, then check again.",
			})
		}
	}
	return ranked
}
