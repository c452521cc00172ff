package tools

import (
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/reply"
)

// omission says that a reply lists fewer findings than it counts.
type omission struct {
	Truncated bool   `json:"truncated,omitempty"`
	Note      string `json:"truncated_note,omitempty"`
}

// cutFindings gives copies of a report and of checks whose lists have the given size, so that a noisy tool hides
// no other.
func cutFindings(size reply.Size, report contract.Report, checks []quality.Check) (
	contract.Report, []quality.Check, omission,
) {
	report.Violations = reply.First(size, report.Violations)
	omitted := report.Total() - len(report.Violations)
	checks = slices.Clone(checks)
	for i, check := range checks {
		checks[i].Findings = reply.First(size, check.Findings)
		omitted += len(check.Findings) - len(checks[i].Findings)
	}
	if omitted == 0 {
		return report, checks, omission{}
	}
	return report, checks, omission{true, fmt.Sprintf("%d more are counted and not listed. "+
		"Fix these, or give contracts_validate or quality_check a narrower path.", omitted)}
}

func checkProgress(ctx context.Context) quality.Progress {
	return func(done, total int, name string) {
		caller.Progress(ctx, float64(done+1), float64(total+1), "running "+name)
	}
}
