package tools

import (
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/reply"
)

// omission says that a reply lists fewer findings than it counts.
type omission struct {
	Truncated bool   `json:"truncated,omitempty"`
	Note      string `json:"truncated_note,omitempty"`
}

// cutFindings gives copies of a report and of linters' results whose lists have the given size, so that a noisy tool
// hides no other.
func cutFindings(size reply.Size, report contract.Report, linters []quality.Check) (
	contract.Report, []quality.Check, omission,
) {
	report.Violations = reply.First(size, report.Violations)
	omitted := report.Total() - len(report.Violations)
	linters = slices.Clone(linters)
	for i, check := range linters {
		linters[i].Findings = reply.First(size, check.Findings)
		omitted += len(check.Findings) - len(linters[i].Findings)
	}
	if omitted == 0 {
		return report, linters, omission{}
	}
	return report, linters, omission{true, fmt.Sprintf("%d more are counted and not listed. "+
		"Fix these, or give contracts_validate or quality_check a narrower path.", omitted)}
}

// cutOutcomes keeps the end of each red check's output. A green one's would only cost the reader tokens.
func cutOutcomes(size reply.Size, outcomes []domain.CheckOutcome) []domain.CheckOutcome {
	const outputBytes = 4_000
	outcomes = slices.Clone(outcomes)
	for i, outcome := range outcomes {
		outcomes[i].Command, outcomes[i].Output = size.Text(outcome.Command), ""
		if !outcome.Passed() {
			outcomes[i].Output = checks.End(outcome.Output, min(int(size), outputBytes))
		}
	}
	return outcomes
}
