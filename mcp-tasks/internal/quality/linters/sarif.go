package linters

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
)

// sarifRun is the part of SARIF 2.1 that ruff and Semgrep fill.
type sarifRun struct {
	Tool struct {
		Driver struct {
			Rules []struct {
				ID                   string
				DefaultConfiguration struct{ Level string }
			}
		}
	}
	Invocations []struct {
		ExecutionSuccessful        *bool
		ToolExecutionNotifications []struct {
			Level   string
			Message struct{ Text string }
		}
	}
	Results []struct {
		RuleID       string
		Level        string
		Message      struct{ Text string }
		Suppressions []struct{}
		Locations    []struct {
			PhysicalLocation struct {
				ArtifactLocation struct{ URI string }
				Region           struct{ StartLine int }
			}
		}
	}
}

func parseSARIF(output process.Result) (findings []Finding, err error) {
	var report struct{ Runs []sarifRun }
	if err := json.Unmarshal(output.Stdout, &report); err != nil || len(report.Runs) == 0 {
		return nil, errors.New("no SARIF report")
	}
	for _, run := range report.Runs {
		findings, err = append(findings, run.findings()...), cmp.Or(err, run.trouble())
	}
	return findings, err
}

func (run sarifRun) findings() (findings []Finding) {
	ruleLevels := map[string]string{}
	for _, rule := range run.Tool.Driver.Rules {
		ruleLevels[rule.ID] = rule.DefaultConfiguration.Level
	}
	for _, result := range run.Results {
		severity := cmp.Or(result.Level, ruleLevels[result.RuleID], "warning")
		finding := Finding{Rule: result.RuleID, Severity: severity, Message: result.Message.Text}
		if len(result.Locations) > 0 {
			location := result.Locations[0].PhysicalLocation
			finding.File, finding.Line = uriPath(location.ArtifactLocation.URI), location.Region.StartLine
		}
		if len(result.Suppressions) == 0 {
			findings = append(findings, finding)
		}
	}
	return findings
}

// trouble gives what the tool says it could not do, such as parse a file or finish a rule in time.
// Semgrep exits with 0 all the same.
func (run sarifRun) trouble() error {
	for _, invocation := range run.Invocations {
		for _, notification := range invocation.ToolExecutionNotifications {
			if notification.Level != "note" && notification.Level != "none" {
				return fmt.Errorf("%w: %s", errIncomplete, clip(notification.Message.Text))
			}
		}
		if succeeded := invocation.ExecutionSuccessful; succeeded != nil && !*succeeded {
			return fmt.Errorf("%w: the tool reports that its run failed", errIncomplete)
		}
	}
	return nil
}

func uriPath(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri
	}
	if len(parsed.Path) > 2 && parsed.Path[2] == ':' { // file:///C:/...
		return parsed.Path[1:]
	}
	return parsed.Path
}
