package scaffold

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Check is a proposed entry under checks.
type Check struct {
	Name    string `json:"name"`
	Command string `json:"command"`
}

// proposeChecks names each check for what it does. Where two tools do the same, the later one gets a number.
func (p *Plan) proposeChecks() []Check {
	found := slices.Concat(p.pythonChecks(), p.nodeChecks())
	for _, tool := range []struct {
		Check
		files []string
	}{
		{Check{"test", "go test ./..."}, []string{"go.mod"}},
		{Check{"vet", "go vet ./..."}, []string{"go.mod"}},
		{Check{"test", "cargo test"}, []string{"Cargo.toml"}},
		{Check{"test", "vendor/bin/phpunit"}, []string{"phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"}},
		{Check{"types", "vendor/bin/phpstan analyse"},
			[]string{"phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon"}},
		{Check{"test", "mvn -q test"}, []string{"pom.xml"}},
		{Check{"test", "./gradlew test"}, []string{"gradlew"}},
		{Check{"test", "bundle exec rspec"}, []string{".rspec"}},
	} {
		if p.has(tool.files...) {
			found = append(found, tool.Check)
		}
	}
	hasTest := slices.ContainsFunc(found, func(check Check) bool { return check.Name == "test" })
	if !hasTest && p.mentions(`(?m)^test\s*:`, "Makefile") {
		found = append(found, Check{"test", "make test"})
	}
	uses := map[string]int{}
	for i, check := range found {
		if uses[check.Name]++; uses[check.Name] > 1 {
			found[i].Name += strconv.Itoa(uses[check.Name])
		}
	}
	return append([]Check{}, found...)
}

// mentions reports whether one of the files matches a regular expression. One that can't be read doesn't.
func (p *Plan) mentions(pattern string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		text, _ := p.read(path)
		return regexp.MustCompile(pattern).MatchString(text)
	})
}

func (p *Plan) pythonChecks() (found []Check) {
	runner := ""
	if p.has("uv.lock") {
		runner = "uv run "
	} else if p.has("poetry.lock") {
		runner = "poetry run "
	}
	settings := []string{"pyproject.toml", "setup.cfg", "tox.ini"}
	if p.has("pytest.ini", "conftest.py", "test_*.py", "test*/test_*.py", "test*/*/test_*.py") ||
		p.mentions(`\bpytest\b`, append(settings, "requirements.txt", "requirements-dev.txt")...) {
		found = append(found, Check{"test", runner + "pytest -q"})
	}
	if p.has("mypy.ini", ".mypy.ini") || p.mentions(`(?m)^\[(tool\.)?mypy\]`, settings...) {
		found = append(found, Check{"types", runner + "mypy ."})
	}
	if p.has("ruff.toml", ".ruff.toml") || p.mentions(`(?m)^\[tool\.ruff\b`, settings...) {
		found = append(found, Check{"lint", runner + "ruff check ."})
	}
	return found
}

func (p *Plan) nodeChecks() (found []Check) {
	var manifest struct{ Scripts map[string]string }
	if text, _ := p.read("package.json"); json.Unmarshal([]byte(text), &manifest) != nil {
		return nil
	}
	manager := "npm"
	for _, other := range [][2]string{{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock*"}} {
		if p.has(other[1]) {
			manager = other[0]
		}
	}
	for _, name := range []string{"test", "lint", "typecheck", "type-check"} {
		// npm init writes a test script that only fails.
		if script := manifest.Scripts[name]; script == "" || strings.Contains(script, "no test specified") {
			continue
		} else if name == "test" && manager != "bun" {
			found = append(found, Check{name, manager + " test"})
		} else {
			found = append(found, Check{name, manager + " run " + name})
		}
	}
	return found
}
