package linters

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

type files = projecttest.Files

func request(t *testing.T, root, path string, names ...string) Request {
	t.Helper()
	tree, err := project.Open(root)
	testkit.Must(t, err)
	r := Request{Tree: tree, Names: names, Timeout: 10 * time.Minute, Progress: func(string) {}}
	r.Files, err = tree.Sources(t.Context(), path)
	testkit.Must(t, err)
	if tree.IsDir(path) {
		r.Folder = path
	}
	return r
}

// expect runs one tool. The want is its status, then file:line:rule for each finding.
func expect(t *testing.T, r Request, want, reason string) {
	t.Helper()
	checks, err := Run(t.Context(), r)
	testkit.Must(t, err)
	got := string(checks[0].Status)
	for _, f := range checks[0].Findings {
		got += fmt.Sprintf(" %s:%d:%s", f.File, f.Line, f.Rule)
	}
	if got != want || !strings.Contains(checks[0].Reason, reason) {
		t.Errorf("got %q, want %q and a reason with %q, in %+v", got, want, reason, checks)
	}
}

// replay is a program that notes its arguments, prints a text and exits.
func replay(output string, code int) string {
	return fmt.Sprintf("#!/bin/sh\necho \"$@\" >>arguments\ncat <<'END'\n%s\nEND\nexit %d\n", output, code)
}

const (
	cleanXML = `<?xml version="1.0" encoding="UTF-8"?>` + "\n<checkstyle>\n</checkstyle>"
	stanXML  = `<checkstyle><file name="src/a.php">
		<error line="3" column="1" severity="error" message="Undefined variable: $x" source="variable.undefined"/>
		</file></checkstyle>`
	fixerXML = `<checkstyle><file name="src/a.php">
		<error severity="warning" source="PHP-CS-Fixer.braces" message="Found violation(s) of type: braces"/>
		</file></checkstyle>`
	sarif = `{"runs":[{"tool":{"driver":{"rules":[{"id":"no-eval","defaultConfiguration":{"level":"error"}}]}},
		"results":[{"ruleId":"waived","suppressions":[{"kind":"inSource"}]},
		{"ruleId":"no-eval","message":{"text":"eval"},
		"locations":[{"physicalLocation":{"artifactLocation":{"uri":"src/a.php"},"region":{"startLine":2}}}]}]}]}`
	unparsed = `{"runs":[{"results":[],"invocations":[{"executionSuccessful":true,
		"toolExecutionNotifications":[{"level":"warning","message":{"text":"Syntax error at line src/a.php:1"}}]}]}]}`
	withoutFinder = `#!/bin/sh
case "$*" in *intersection*) printf 'Cannot create intersection with not-fully defined Fi\n  nder' >&2; exit 16; esac`
)

func TestSeverityComesFromTheRule(t *testing.T) {
	findings, err := parseSARIF(process.Result{Stdout: []byte(sarif)})
	if err != nil || len(findings) != 1 || findings[0].Severity != "error" {
		t.Errorf("got %+v, %v", findings, err)
	}
}

func TestALinterThatIsAskedForOrConfiguredIsRequired(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, c := range []struct {
		config, content string
		names           []string
		want            string
	}{
		{"pyproject.toml", "[tool.black]", nil, ""},
		{"pyproject.toml", "[tool.ruff.lint]", nil, "ruff"},
		{".golangci.yml", "", nil, "golangci-lint"},
		{".semgrep.yml", "", nil, "semgrep"},
		{"README", "", []string{"semgrep", "ruff", "eslint"}, "semgrep ruff eslint"},
	} {
		root := projecttest.New(t, files{"a.py": "", "m/go.mod": "", "m/a.go": "", c.config: c.content})
		checks, err := Run(t.Context(), request(t, root, ".", c.names...))
		testkit.Must(t, err)
		var required []string
		for _, check := range checks {
			if check.Required && check.Name != "go-vet" { // Its configuration is go.mod.
				required = append(required, check.Name)
			}
		}
		if strings.Join(required, " ") != c.want {
			t.Errorf("with %s and %q, these are required: %q", c.config, c.names, required)
		}
	}
}

// These tools aren't among those that `make test-checkers` runs; the outputs follow their documentation.
func TestReplayedTools(t *testing.T) {
	for _, c := range []struct {
		name, tool, program, config string
		want, reason, arguments     string
	}{
		{"findings", "phpstan", replay(stanXML, 1), "", "failed src/a.php:3:variable.undefined", "",
			"--no-interaction ./src/a.php\n"},
		{"its own paths", "phpstan", replay("Deprecated: <b>x</b>\n"+cleanXML, 0), "phpstan.neon", "passed", "",
			"--no-interaction\n"},
		{"a crash", "phpstan", replay("Allowed memory size exhausted", 255), "", "error", "memory size exhausted", ""},
		{"a failure without findings", "phpstan", replay(cleanXML, 1), "", "error", "exited with code 1", ""},
		{"success without a report", "phpstan", replay("", 0), "", "error", "no Checkstyle report", ""},
		{"only excluded files", "phpstan", replay(" [ERROR] No files found to analyse.", 1), "", "skipped",
			"ignores all", ""},
		{"clean files", "php-cs-fixer", replay(cleanXML+"\n'./src/a.php'", 0), ".php-cs-fixer.php", "passed", "",
			"list-files --config=/"},
		{"only excluded files", "php-cs-fixer", replay(cleanXML+"\n'./lib/a.php'", 0), ".php-cs-fixer.php", "skipped",
			"ignores all", ""},
		{"only excluded files", "semgrep",
			replay(`{"runs":[{}]}`+"\nEND\ncat >&2 <<'END'\nRan 2 rules on 0 files: 0 findings.", 0), ".semgrep.yml",
			"skipped", "ignores all", ""},
		{"findings", "php-cs-fixer", replay(fixerXML, 8), ".php-cs-fixer.php", "failed src/a.php:0:PHP-CS-Fixer.braces",
			"", "fix --dry-run"},
		{"a bad configuration", "php-cs-fixer", replay("unknown fixer", 16), ".php-cs-fixer.php", "error",
			"unknown fixer", ""},
		{"findings", "semgrep", replay(sarif, 1), ".semgrep.yml", "failed src/a.php:2:no-eval", "",
			"--metrics=off --disable-version-check --config=/"},
		{"broken rules", "semgrep", replay("Ran 0 rules on 0 files: 0 findings.", 7), ".semgrep.yml", "error",
			"exited with code 7", ""},
		{"a file it could not parse", "semgrep", replay(unparsed, 0), ".semgrep.yml", "error", "Syntax error", ""},
		{"no Finder", "php-cs-fixer", withoutFinder + replay(fixerXML, 8)[len("#!/bin/sh"):], ".php-cs-fixer.php",
			"failed src/a.php:0:PHP-CS-Fixer.braces", "", "checkstyle --using-cache"},
		{"no local rules", "semgrep", replay(sarif, 1), "", "skipped", "no .semgrep.yml", ""},
	} {
		t.Run(c.tool+" with "+c.name, func(t *testing.T) {
			tree := files{"src/a.php": "<?php\n", "vendor/bin/" + c.tool: c.program, "arguments": "",
				c.config: "parameters:\n\tpaths:\n\t\t- src\n"}
			maps.DeleteFunc(tree, func(name, _ string) bool { return name == "" })
			r := request(t, projecttest.New(t, tree), ".", c.tool)
			expect(t, r, c.want, c.reason)
			if arguments, _ := os.ReadFile(r.Tree.Abs("arguments")); !strings.Contains(string(arguments), c.arguments) {
				t.Errorf("the arguments were %q, want %q in them", arguments, c.arguments)
			}
		})
	}
}

func TestFilesPickTheToolsAndMissingOnesAreSkipped(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	root := projecttest.New(t, files{"a.py": "", "testdata/a.go": "", "node_modules/a.js": ""})
	checks, err := Run(t.Context(), request(t, root, "."))
	if err != nil || len(checks) != 2 || checks[0].Name != "semgrep" || checks[1].Name != "ruff" {
		t.Errorf("got %+v, %v", checks, err)
	}
	expect(t, request(t, root, ".", "ruff"), "skipped", "pipx install ruff")
	expect(t, request(t, root, ".", "gofmt"), "skipped", "no files")
}

func TestTimeout(t *testing.T) {
	r := request(t, projecttest.New(t, files{"a.php": "", "vendor/bin/phpstan": "#!/bin/sh\nsleep 9999\n"}), ".",
		"phpstan")
	r.Timeout = 50 * time.Millisecond
	expect(t, r, "error", "MCP_TASKS_CHECK_TIMEOUT")
}

func TestManyFilesAreSplitOverCommandLines(t *testing.T) {
	r := request(t, projecttest.New(t, files{"vendor/bin/phpstan": replay("<checkstyle/>", 0)}), ".", "phpstan")
	for i := range 30_000 {
		r.Files = append(r.Files, fmt.Sprintf("%0100d.php", i))
	}
	expect(t, r, "passed", "")
	if arguments, _ := os.ReadFile(r.Tree.Abs("arguments")); strings.Count(string(arguments), ".php") != len(r.Files) {
		t.Error("some files were left out, or given twice")
	}
}
