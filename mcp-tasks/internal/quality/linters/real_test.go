//go:build checkers

package linters

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

const (
	goMod     = "module example.com/app\n\ngo 1.22\n"
	cleanGo   = "// Package p is clean.\npackage p\n"
	badPrintf = "package p\n\nimport \"fmt\"\n\nfunc F() { fmt.Printf(\"%d\", \"x\") }\n"
	unchecked = "package p\n\nimport \"os\"\n\nfunc F() { os.Remove(\"x\") }\n"
	cleanPHP  = "<?php\n\necho 1;\n"
	upperPHP  = "<?php\n\necho TRUE;\n"
	eslintMJS = "export default [{ignores: ['dist/']}, {rules: {semi: 'error', 'no-unused-vars': 'warn'}}];\n"
	// awkward would be an option, or several commands, if it reached a tool carelessly.
	awkward = "--fix; é $(x) 100%"
)

func TestRealTools(t *testing.T) {
	for _, c := range []struct {
		tool, name, path string
		files            files
		want, reason     string
		afterFix         string
	}{
		{tool: "php-lint", name: "clean", files: files{"a.php": cleanPHP}, want: "passed"},
		{tool: "php-lint", name: "errors", files: files{"a.php": cleanPHP, awkward + ".php": "<?php\n\nif (;\n",
			"z.php": "<?php\nfunction f($a, $a) {}\n"},
			want: "failed " + awkward + ".php:3: z.php:2:"},

		{tool: "phpcs", name: "PSR-12 by default", files: files{"a.php": cleanPHP, awkward + ".php": upperPHP},
			want: "failed " + awkward + ".php:3:Generic.PHP.LowerCaseConstant.Found", afterFix: "passed"},
		{tool: "phpcs", name: "its own ruleset and paths",
			want: "failed src/a.php:3:Generic.PHP.LowerCaseConstant.Found", files: files{
				"phpcs.xml": `<ruleset name="x"><file>src</file><rule ref="Generic.PHP.LowerCaseConstant"/></ruleset>`,
				"src/a.php": upperPHP, "old/a.php": upperPHP}},
		{tool: "phpcs", name: "all excluded", path: "a.php", want: "skipped", reason: "ignores all", files: files{
			"phpcs.xml": `<ruleset name="x"><exclude-pattern>a.php</exclude-pattern><rule ref="PSR12"/></ruleset>`,
			"a.php":     upperPHP}},
		{tool: "phpcs", name: "a broken ruleset",
			files: files{"phpcs.xml": `<ruleset name="x"><rule ref="No.Such.Sniff"/></ruleset>`, "a.php": cleanPHP},
			want:  "error", reason: "No.Such.Sniff"},

		{tool: "gofmt", name: "unformatted", files: files{"a.go": cleanGo, awkward + ".go": "package   p\n"},
			want: "failed " + awkward + ".go:0:", afterFix: "passed"},
		{tool: "gofmt", name: "a syntax error", files: files{"a.go": "package p\n\nx\n"}, want: "failed a.go:3:"},

		{tool: "go-vet", name: "two modules", files: files{"a/go.mod": goMod, "a/a.go": cleanGo, "b/go.mod": goMod,
			"b/p/b.go": badPrintf}, want: "failed b/p/b.go:5:"},
		{tool: "go-vet", name: "one folder", path: "m/good",
			files: files{"m/go.mod": goMod, "m/good/a.go": cleanGo, "m/bad/b.go": badPrintf}, want: "passed"},
		{tool: "go-vet", name: "one file", path: "a.go",
			files: files{"go.mod": goMod, "a.go": badPrintf, "sub/b.go": badPrintf}, want: "failed a.go:5:"},
		{tool: "go-vet", name: "a compile error", files: files{"go.mod": goMod, "a.go": "package p\n\nvar _ = y\n"},
			want: "failed a.go:3:"},
		{tool: "go-vet", name: "no module", files: files{"a.go": cleanGo}, want: "skipped", reason: "no go.mod"},
		{tool: "go-vet", name: "only other build tags", files: files{"go.mod": goMod,
			"a.go": "//go:build other\n\n" + cleanGo}, want: "error", reason: "no packages"},

		{tool: "golangci-lint", name: "clean", files: files{"go.mod": goMod, "a.go": cleanGo}, want: "passed"},
		{tool: "golangci-lint", name: "a nested module", files: files{"m/go.mod": goMod, "m/p/a.go": unchecked},
			want: "failed m/p/a.go:5:errcheck"},
		{tool: "golangci-lint", name: "a config with output and fixes of its own", want: "failed m/a.go:1:gofmt",
			afterFix: "passed", files: files{
				".golangci.yml": "version: '2'\nformatters: {enable: [gofmt]}\nissues: {fix: true}\n" +
					"output: {formats: {text: {path: stdout}}}\n", "m/go.mod": goMod, "m/a.go": "package   p\n"}},
		{tool: "golangci-lint", name: "a broken config", files: files{".golangci.yml": "version: '0'\n",
			"go.mod": goMod, "a.go": cleanGo}, want: "error", reason: "version"},

		{tool: "ruff", name: "an unused import", files: files{"ruff.toml": "fix = true\nlint.select = ['F']\n",
			awkward + ".py": "\nimport os\n"}, want: "failed " + awkward + ".py:2:F401", afterFix: "passed"},
		{tool: "ruff", name: "all excluded", files: files{"ruff.toml": "exclude = ['*.py']\n", "a.py": "import os\n"},
			want: "skipped", reason: "ignores all"},
		{tool: "ruff", name: "a broken config", files: files{"ruff.toml": "nonsense = 1\n", "a.py": ""}, want: "error",
			reason: "nonsense"},

		{tool: "eslint", name: "a nested project", files: files{"web/eslint.config.mjs": eslintMJS,
			"web/" + awkward + ".js": "f()\n", "web/dist/b.js": "f()\n"},
			want: "failed web/" + awkward + ".js:1:semi", afterFix: "passed"},
		{tool: "eslint", name: "all ignored", path: "dist",
			files: files{"eslint.config.mjs": eslintMJS, "dist/b.js": "f()\n"}, want: "skipped", reason: "ignores all"},
		{tool: "eslint", name: "components without their plugin", want: "error", reason: "no entry for 2 of them",
			files: files{"eslint.config.mjs": eslintMJS, "a.vue": "<script>f()</script>", "a.svelte": "<p/>"}},
		{tool: "eslint", name: "components that it ignores", want: "passed",
			files: files{"eslint.config.mjs": eslintMJS, "dist/a.vue": "<script>f()</script>"}},
		{tool: "eslint", name: "a broken config", files: files{"eslint.config.mjs": "throw new Error('oops')"},
			want: "error", reason: "oops"},
	} {
		t.Run(c.tool+" with "+c.name, func(t *testing.T) {
			if c.path == "" {
				c.path = "."
			}
			r := request(t, projecttest.New(t, c.files), c.path, c.tool)
			expect(t, r, c.want, c.reason)
			for name, content := range c.files {
				if now, _ := os.ReadFile(r.Tree.Abs(name)); string(now) != content {
					t.Errorf("%s was changed without fix", name)
				}
			}
			if r.Fix = c.afterFix != ""; r.Fix {
				expect(t, r, c.afterFix, "")
			}
		})
	}
}

func TestFixChangesNothingOutsideTheRoot(t *testing.T) {
	for _, c := range []struct {
		tool, file, content, want string
		files                     files
	}{
		{"phpcs", "link.php", upperPHP, "error link.php:3:Generic.PHP.LowerCaseConstant.Found", files{
			"phpcs.xml": `<ruleset name="x"><file>.</file><rule ref="Generic.PHP.LowerCaseConstant"/></ruleset>`,
			"a.php":     cleanPHP}},
		{"golangci-lint", "link.go", "package   p\n", "error link.go:1:gofmt", files{
			".golangci.yml": "version: '2'\nformatters: {enable: [gofmt]}\n", "go.mod": goMod, "a.go": cleanGo}},
	} {
		root, outside := projecttest.New(t, c.files),
			filepath.Join(projecttest.New(t, files{c.file: c.content}), c.file)
		testkit.Must(t, os.Symlink(outside, filepath.Join(root, c.file)))
		r := request(t, root, ".", c.tool)
		r.Fix = true
		expect(t, r, c.want, "outside the project's root")
		if now, _ := os.ReadFile(outside); string(now) != c.content { //nolint:gosec // the test's own file
			t.Errorf("%s rewrote a file outside the root", c.tool)
		}
	}
}

func TestALinkedWorkTreeUsesTheMainOnesPackages(t *testing.T) {
	eslint, err := exec.LookPath("eslint")
	testkit.Must(t, err)
	main := gittest.New(t, files{
		".gitignore":                   "node_modules\n",
		"eslint.config.mjs":            "import rules from 'shared';\nexport default [{files: ['src/*.js'], rules}];\n",
		"src/a.js":                     "f();\n",
		"node_modules/shared/index.js": "module.exports = {semi: 'error'};\n",
		"node_modules/.bin/eslint":     "#!/bin/sh\nexec '" + eslint + "' \"$@\"\n",
	})
	linked := filepath.Join(projecttest.New(t, nil), "linked")
	gittest.Run(t, main, "worktree", "add", "--quiet", linked)
	projecttest.Write(t, linked, files{"src/a.js": "f()\n"})
	expect(t, request(t, linked, "src/a.js", "eslint"), "failed src/a.js:1:semi", "")
}
