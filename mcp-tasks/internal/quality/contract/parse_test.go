package contract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/mcp-tasks/internal/quality/yamlfile"
)

const clean = `contract:
  name: layers
  version: "1.0"
  status: active
  scope:
    paths: ['/src/**/*.php']
  rules:
    - id: no-dump
      check_type: forbidden_pattern
      severity: critical
      patterns: ['var_dump(']
`

func TestSpellingsGiveTheCleanResult(t *testing.T) {
	files := map[string]string{"src/a.php": "<?php\nvar_dump(1);\n"}
	want := validate(clean, files)
	if want.Outcome != Rejected {
		t.Fatalf("the clean contract gave %+v", want)
	}
	for name, text := range map[string]string{
		"BOM":              "\uFEFF" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"document markers": "---\n" + clean + "---\n",
		"unquoted version": strings.Replace(clean, `"1.0"`, "1.0", 1),
		"letter case": strings.NewReplacer("active", "Active", "critical", "CRITICAL", "forbidden_pattern",
			"Forbidden-Pattern", "rules", "Rules").Replace(clean),
		"one value for list": strings.NewReplacer("['", "'", "']", "'").Replace(clean),
		"Windows separators": strings.Replace(clean, "/src/**/*.php", `.\src\**\*.php`, 1),
		"a block of text":    strings.Replace(clean, "['var_dump(']", "\n        - |\n          var_dump(", 1),
		"no status":          strings.Replace(clean, "  status: active\n", "", 1),
		"extra remarks": strings.Replace(clean, "  status", "  author: Ada\n  status",
			1) + "      rationale: it leaks\n",
		"merged defaults": "defaults: &d {severity: critical}\n" + strings.Replace(clean, "severity: critical",
			"<<: *d", 1),
	} {
		parsed := Parse(text, "file", "file.yaml")
		if len(parsed) != 1 || parsed[0].Version != "1.0" || parsed[0].Status != Active {
			t.Errorf("%s: got %+v", name, parsed)
		}
		if diff := cmp.Diff(want, validate(text, files), cmp.AllowUnexported(Verdict{})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFaultsNameLineAndCause(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(clean, old, replacement, 1) }
	rule := func(keys string) string {
		return "contract:\n  rules:\n    - {id: r, severity: minor, " + keys + "}\n"
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range []struct {
		text  string
		line  int
		cause string
	}{
		{"", 1, "no contract here"},
		{"openapi: 3.0.0\n", 1, "contract is missing"},
		{"- a\n", 1, "key: value"},
		{with("['/src/**/*.php']", "*.php"), 6, "single quotes"},
		{with("['/src/**/*.php']", "*php"), 6, "unknown anchor"},
		{with("  status", "\tstatus"), 4, "Indent with spaces"},
		{with("no-dump", "caf\xe9"), 8, "UTF-8"},
		{with("name: ", "name:\u00a0"), 2, "no-break space"},
		{with("  status", "\u00a0\u00a0status"), 4, "no-break space"},
		{with("'var_dump('", "‘var_dump(’"), 11, "curly quotes"},
		{"```yaml\n" + clean + "```\n", 1, "code fence"},
		{with("active", "live"), 4, `unknown status "live"`},
		{with("forbidden_pattern", "naming"), 9, `rule "no-dump": unknown check_type "naming"`},
		{with("critical", "high"), 10, `unknown severity "high"`},
		{with("      severity: critical\n", ""), 8, "severity is missing"},
		{with("paths", "path"), 6, `unknown key "path"`},
		{with("    paths", "  paths"), 6, "belongs under `scope:`"},
		{with("*.php", "[a.php"), 6, "valid glob"},
		{with("'var_dump('", ""), 8, "patterns is missing or empty"},
		{with("'var_dump('", "''"), 11, "isn't empty"},
		{with("'var_dump('", "color: red"), 11, "single quotes"},
		{with("'var_dump('", "!important x"), 11, "single quotes"},
		{with("'var_dump('", strings.Repeat("x", yamlfile.MaxItemBytes+1)), 11, "the limit is 1000"},
		{with("'var_dump('", `"\bdump"`), 11, "control character"},
		{with("['var_dump(']", "\n        - dump(\n          - print_r("), 12, "several lines"},
		{with("['var_dump(']", "|\n        dump(\n        print_r("), 11, "several lines"},
		{with("'/src/**/*.php'", "'*.php, *.js'"), 6, "an item of its own"},
		{with("*.php", "*.(php|js)"), 6, "*.{js,ts}"},
		{with("'/src/**/*.php'", "/src, '!/src/old'"), 6, "drop the !"},
		{rule(`check_type: forbidden_pattern, regex: true, patterns: '/dump\(/'`), 3, "slashes"},
		{rule(`check_type: dependency_check, forbidden_imports: "App\Persistence"`), 3, "control character"},
		{rule("check_type: dependency_check, forbidden_imports: 'os, sys'"), 3, "an item of its own"},
		{rule("check_type: dependency_check, forbidden_imports: 'app.*.db'"), 3, "* only at its end"},
		{clean + "      regexp: true\n", 12, `unknown key "regexp"`},
		{clean + "      regex: true\n", 11, "missing closing )"},
		{clean + "      severity: info\n", 12, "already defined"},
		{clean + "      Severity: info\n", 10, "appears twice"},
		{"contract:\n  name: x\n  rules: []\n", 2, "rules is missing or empty"},
		{"contract:\n  rules: {id: r}\n", 2, "must be a list"},
		{rule("check_type: line_count, max_lines: many"), 3, "max_lines must be a whole number"},
		{rule("check_type: structure_check, required_dirs: [../up]"), 3, "inside the root"},
		{rule("check_type: dependency_check"), 3, "forbidden_imports is missing"},
		{rule("check_type: required_pattern, regex: true, patterns: '" + strings.Repeat("a{1000}", 100) + "'"), 3,
			"smaller repeat counts"},
		{bomb + clean, 1, "aliases are expanded"},
		{"contract: &self\n  rules: [*self]\n", 1, "aliases are expanded"},
		{clean + strings.Repeat("#", MaxBytes), 0, "the limit is 262144"},
	} {
		fault := Parse(c.text, "file", "file.yaml")[0].Fault
		if fault == nil || fault.Line != c.line || !strings.Contains(fault.Message, c.cause) {
			t.Errorf("got %v, want line %d and %q, for:\n%.400s", fault, c.line, c.cause, c.text)
		}
	}
}

func TestEachDocumentIsAContract(t *testing.T) {
	parsed := Parse("contract: {status: draft, rules: 1}\n---\n"+clean, "file", "file.yaml")
	if len(parsed) != 2 || parsed[0].Fault == nil || parsed[0].Name != "file" || parsed[0].Status != Draft ||
		parsed[1].Fault != nil || parsed[1].Name != "layers" {
		t.Errorf("got %+v", parsed)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean, "<?php use A\\{B, C as D}; ?> 'x' <?= <<<E\nx\nE;")
	f.Add(everyKind, "from ..a import (b,\n c)\n'''x''' import y from `a` /[/]/ // z\n")
	f.Add("d: &d {severity: info}\ncontract:\n  rules:\n  - {<<: *d, id: r, check_type: forbidden_pattern, regex: "+
		"yes, patterns: ['^a*$']}\n---\n", "a\r\n\n")
	f.Fuzz(func(t *testing.T, text, content string) {
		parsed := Parse(text, "file", "file.yaml")
		report := validate(text,
			map[string]string{"src/a.php": content, "src/a.go": content, "src/b/a.py": content, "src/a.ts": content})
		if len(parsed) == 0 || len(report.Violations) != min(report.Total(), MaxViolations) {
			t.Fatalf("%d contracts gave %+v", len(parsed), report)
		}
		for _, c := range parsed {
			if (c.Fault != nil || len(c.Rules) == 0) && report.Outcome.Passed() {
				t.Fatalf("a broken or empty contract passed: %v", c.Fault)
			}
		}
		for _, v := range report.Violations {
			if v.Line < 0 || v.Line > strings.Count(content, "\n")+1 {
				t.Fatalf("a violation lies outside its file: %+v", v)
			}
		}
	})
}
