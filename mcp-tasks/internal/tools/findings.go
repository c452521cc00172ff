package tools

import (
	"context"
	"fmt"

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

// fitFindings cuts the violations and findings inside answer until it fits the budget. The lists share
// the room, so that a noisy tool hides no other.
func fitFindings(budget int, answer any, report *contract.Report, checks []quality.Check) omission {
	const noteBytes = 250
	violations, lists := report.Violations, make([][]quality.Finding, len(checks))
	report.Violations = violations[:0]
	waiting := 0
	for i := range checks {
		lists[i], checks[i].Findings = checks[i].Findings, checks[i].Findings[:0]
		waiting += min(1, len(lists[i]))
	}
	room := func() int {
		encoded, _ := reply.Marshal(answer) // The toolkit reports what can't be encoded.
		return budget - noteBytes - len(encoded)
	}
	report.Violations = violations[:reply.Fit(violations, room()/(1+waiting))]
	omitted := report.Total() - len(report.Violations)
	for i, findings := range lists {
		if len(findings) > 0 {
			checks[i].Findings = findings[:reply.Fit(findings, room()/waiting)]
			omitted, waiting = omitted+len(findings)-len(checks[i].Findings), waiting-1
		}
	}
	if omitted == 0 {
		return omission{}
	}
	return omission{true, fmt.Sprintf("%d more are counted and not listed. Fix these, or give contracts_validate or quality_check a narrower path.", omitted)}
}

func checkProgress(ctx context.Context) quality.Progress {
	return func(done, total int, name string) {
		caller.Progress(ctx, float64(done+1), float64(total+1), "running "+name)
	}
}
