package linters

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
)

// A parser reads a tool's output. File names stay as the tool wrote them.
type parser func(process.Result) ([]Finding, error)

// errAllIgnored is a parser's answer when the tool looked at none of the files.
var errAllIgnored = errors.New("its configuration ignores all of these files")

// errIncomplete comes with the findings when the tool could not check some of the files.
var errIncomplete = errors.New("not every file was checked")

func parseCheckstyle(output process.Result) (findings []Finding, err error) {
	var report struct {
		Files []struct {
			Name   string `xml:"name,attr"`
			Errors []struct {
				Line     int    `xml:"line,attr"`
				Severity string `xml:"severity,attr"`
				Message  string `xml:"message,attr"`
				Source   string `xml:"source,attr"`
			} `xml:"error"`
		} `xml:"file"`
	}
	start := bytes.Index(output.Stdout, []byte("<checkstyle")) // PHP prints its notices first
	if start < 0 {
		return nil, errors.New("no Checkstyle report")
	}
	err = xml.Unmarshal(bytes.ToValidUTF8(output.Stdout[start:], []byte("\uFFFD")), &report)
	for _, file := range report.Files {
		for _, e := range file.Errors {
			findings = append(findings, Finding{
				File: file.Name, Line: e.Line, Rule: e.Source, Severity: e.Severity, Message: e.Message,
			})
		}
	}
	return findings, err
}

// parsePHPCS reads PHP_CodeSniffer's own JSON, since its Checkstyle is the same for clean files and for none.
func parsePHPCS(output process.Result) (findings []Finding, err error) {
	var report struct {
		Files map[string]struct {
			Messages []struct {
				Message, Source, Type string
				Line                  int
			}
		}
	}
	start := bytes.Index(output.Stdout, []byte(`{"totals"`))
	if start < 0 || json.NewDecoder(bytes.NewReader(output.Stdout[start:])).Decode(&report) != nil {
		return nil, errors.New("no JSON report")
	}
	if len(report.Files) == 0 {
		return nil, errAllIgnored
	}
	for name, file := range report.Files {
		for _, m := range file.Messages {
			findings = append(findings, Finding{
				File: name, Line: m.Line, Rule: m.Source, Severity: strings.ToLower(m.Type), Message: m.Message,
			})
		}
	}
	return findings, nil
}

// parseESLint reads ESLint's own JSON, since version 9 ships neither SARIF nor Checkstyle.
func parseESLint(output process.Result) (findings []Finding, err error) {
	var files []struct {
		FilePath string
		Messages []struct {
			RuleID, Message string
			Severity, Line  int
		}
	}
	if err := json.Unmarshal(output.Stdout, &files); err != nil {
		return nil, errors.New("no JSON report")
	}
	ignored := 0
	var unmatched []string
	for _, file := range files {
		for _, m := range file.Messages {
			if m.RuleID == "" && strings.HasPrefix(m.Message, "File ignored") {
				if ignored++; strings.Contains(m.Message, "no matching configuration") {
					unmatched = append(unmatched, filepath.Base(file.FilePath))
				}
				continue
			}
			severity := "warning"
			if m.Severity > 1 {
				severity = "error"
			}
			findings = append(findings, Finding{
				File: file.FilePath, Line: m.Line, Rule: m.RuleID, Severity: severity, Message: m.Message,
			})
		}
	}
	if len(unmatched) > 0 {
		return findings, fmt.Errorf("%w: ESLint's configuration has no entry for %d of them, such as %s; "+
			"add the plugin for such files, or list them under ignores", errIncomplete, len(unmatched), unmatched[0])
	}
	if ignored == len(files) {
		return nil, errAllIgnored
	}
	return findings, nil
}

var (
	phpError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?m)(?:Parse|Fatal) error: +(?P<message>.+) in (?P<file>.+) on line (?P<line>\d+)`)
	})
	goError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?m)^(?:vet(?:\.exe)?: )?(?P<file>\S.*?\.go):(?P<line>\d+)(?::\d+)?: (?P<message>.+)`)
	})
)

func parsePHPLint(output process.Result) ([]Finding, error) {
	return matchErrors(phpError(), output.Stdout), nil
}

func parseGoVet(output process.Result) ([]Finding, error) {
	if bytes.Contains(output.Stderr, []byte("GOPROXY=off")) {
		return nil, errors.New("modules are missing, and checks download nothing; run `go mod download`")
	}
	return matchErrors(goError(), output.Stderr), nil
}

func parseGofmt(output process.Result) ([]Finding, error) {
	findings := matchErrors(goError(), output.Stderr)
	for file := range strings.Lines(string(output.Stdout)) {
		findings = append(findings, Finding{
			File: strings.TrimRight(file, "\r\n"), Severity: "error", Message: "not formatted as gofmt would",
		})
	}
	return findings, nil
}

func matchErrors(format *regexp.Regexp, output []byte) (findings []Finding) {
	for _, match := range format.FindAllStringSubmatch(string(output), -1) {
		part := func(name string) string { return strings.TrimSpace(match[format.SubexpIndex(name)]) }
		line, _ := strconv.Atoi(part("line"))
		findings = append(findings,
			Finding{File: part("file"), Line: line, Severity: "error", Message: part("message")})
	}
	return findings
}
