package contract

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const everyKind = `contract:
  name: every
  scope: {paths: [/src], excludes: [Legacy]}
  rules:
    - {id: short, check_type: line_count, severity: minor, pattern: 'Controller/*.php', max_lines: 3}
    - {id: no-dump, check_type: forbidden_pattern, severity: critical, patterns: ['dump(', 'a.c'],
       exclude_files: [Debug, '*Test.php']}
    - {id: no-exit, check_type: forbidden_pattern, severity: major, regex: true, patterns: '^\s*exit;$'}
    - {id: strict, check_type: required_pattern, severity: info, in_files: '*.php', patterns: strict_types}
    - {id: layers, check_type: dependency_check, severity: major, forbidden_imports: ['App\Db', a]}
    - {id: layout, check_type: structure_check, severity: major, required_dirs: [/src/, docs]}
`

func validate(text string, files map[string]string) Report {
	v := NewValidation(Parse(text, "file", "file.yaml"), Whole)
	for name, content := range files {
		v.File(context.Background(), name, func() ([]byte, error) { return []byte(content), nil })
	}
	v.Structure(".", func(dir string) bool { return dir != "src" })
	return v.Report()
}

func TestEveryKindOfRule(t *testing.T) {
	report := validate(everyKind, map[string]string{
		"src/Controller/Long.php":  "<?php // strict_types\r\nuse App\\Db\\Conn;\r\n\r\n  exit;\r\n",
		"src/Controller/Exact.php": "<?php // strict_types\n\nabc;\n",
		"src/Model.php":            "<?php\ndump(1); dump(2);\n\ndump(3);",
		"src/DebugBar.php":         "<?php dump(); // strict_types",
		"src/ModelTest.php":        "<?php dump(); // strict_types",
		"src/Legacy/Old.php":       "dump()",
		"other/src/Far.php":        "dump()",
	})
	var got []string
	for _, v := range report.Violations {
		got = append(got, fmt.Sprintf("%s %s:%d", v.Rule, v.File, v.Line))
	}
	want := []string{
		"no-dump src/Model.php:2", "no-dump src/Model.php:4",
		"layout docs:0", "layers src/Controller/Long.php:2", "no-exit src/Controller/Long.php:4",
		"short src/Controller/Long.php:4", "strict src/Model.php:0",
	}
	if !slices.Equal(got, want) || report.Outcome != Rejected || report.FilesChecked != 5 ||
		report.Counts != (Counts{2, 3, 1, 1}) {
		t.Errorf("got %q in %+v", got, report)
	}
}

func forbidX(severity, more string) string {
	return "contract:\n  rules:\n    - {id: x, check_type: forbidden_pattern, patterns: x, " +
		"severity: " + severity + "}\n" + more
}

func TestOutcomes(t *testing.T) {
	const broken = "---\ncontract: {rules: 1}\n"
	for _, c := range []struct {
		contract string
		lines    int
		want     Outcome
		reason   string
	}{
		{forbidX("critical", ""), 0, Approved, ""},
		{forbidX("critical", ""), 1, Rejected, ""},
		{forbidX("major", ""), 2, ApprovedWithNotes, ""},
		{forbidX("major", ""), 3, RevisionRequired, ""},
		{forbidX("major", "---\n"+forbidX("major", "")), 2, RevisionRequired, ""},
		{forbidX("minor", ""), 9, ApprovedWithNotes, ""},
		{forbidX("info", ""), 1, ApprovedWithNotes, ""},
		{forbidX("critical", "  scope: {paths: /nowhere}\n"), 1, NotChecked, "scope matches no file"},
		{forbidX("critical, in_files: '*.go'", ""), 1, NotChecked, "none of its rules applies"},
		{forbidX("minor", broken), 1, NotChecked, "file.yaml: line 5"},
		{forbidX("critical", broken), 1, Rejected, "file.yaml: line 5"},
		{"contract: {rules: [{id: s, check_type: structure_check, severity: info, required_dirs: src}]}", 0, Approved,
			""},
	} {
		report := validate(c.contract, map[string]string{"a.txt": strings.Repeat("x\n", c.lines)})
		if report.Outcome != c.want || !strings.Contains(report.Reason, c.reason) ||
			(report.Reason == "") != (c.reason == "") {
			t.Errorf("%d lines under\n%s\ngave %s (%s), want %s", c.lines, c.contract, report.Outcome, report.Reason,
				c.want)
		}
	}
}

func TestLineCountNeedsBothPatternAndInFiles(t *testing.T) {
	report := validate("contract: {rules: [{id: r, check_type: line_count, severity: info, max_lines: 1, pattern: "+
		"'*.php', in_files: /src}]}",
		map[string]string{"src/a.php": "1\n2", "src/a.js": "1\n2", "a.php": "1\n2"})
	if report.Info != 1 || report.Violations[0].File != "src/a.php" {
		t.Errorf("got %+v", report)
	}
}

func TestRuleWithoutFilesIsNamed(t *testing.T) {
	report := validate(everyKind, map[string]string{"src/a.php": "strict_types"})
	if got := report.Contracts[0].IdleRules; !slices.Equal(got, []string{"short"}) {
		t.Errorf("got %q", got)
	}
}

func TestFileIsReadOnceAndUnreadableIsNoPass(t *testing.T) {
	v := NewValidation(Parse(forbidX("info", "---\n"+forbidX("info", "")), "file", "file.yaml"), Whole)
	reads := 0
	v.File(t.Context(), "good", func() ([]byte, error) { reads++; return []byte("y"), nil })
	v.File(t.Context(), "bad", func() ([]byte, error) { return nil, errors.New("permission denied") })
	if report := v.Report(); reads != 1 || report.Outcome != NotChecked ||
		!strings.Contains(report.Reason, "bad can't be read (permission denied)") {
		t.Errorf("%d reads gave %+v", reads, report)
	}
}

func TestGravestViolationsAreListedAndAllCounted(t *testing.T) {
	files := map[string]string{"z": "y"}
	for i := range 9 {
		files[fmt.Sprint(i)] = strings.Repeat("x\n", 1_500)
	}
	report := validate(forbidX("info",
		"    - {id: y, check_type: forbidden_pattern, patterns: y, severity: critical}\n"), files)
	last := report.Violations[len(report.Violations)-1]
	if report.Info != 13_500 || report.Violations[0].File != "z" || last.File != "0" || last.Line != MaxViolations-1 {
		t.Errorf("got %+v, from %+v to %+v", report.Counts, report.Violations[0], last)
	}
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct{ glob, matches, misses string }{
		{"/src/**/*.php", "src/a.php src/x/y/a.php", "lib/src/a.php src/a.phpx"},
		{"Controller/*.php", "Controller/a.php src/Controller/a.php", "Controller/x/a.php MyController/a.php"},
		{"*.js", "a.js x/a.js", "chart.js/README"},
		{"/src", "src src/a src/x/a", "srcs/a x/src/a"},
		{"./main.go", "main.go", "x/main.go"},
		{"build*/", "build2/a x/build/a", "rebuild/a"},
		{"/{a,b}/*.{go,py}", "a/x.go b/x.py", "c/x.go a/x.js"},
		{"/src/**.php", "src/a.php src/x/a.php", "a.php"},
		{"/src/**/**", "src/a src/x/a", "a"},
		{"/", "a x/a", ""},
		{".", "a x/a", ""},
	} {
		glob, err := parseGlob(c.glob)
		globs := Globs{glob}
		for file := range strings.FieldsSeq(c.matches) {
			dir, _, nested := strings.Cut(file, "/")
			if err != nil || !globs.match(file) || nested && !globs.matchSomeUnder(dir) {
				t.Errorf("%s should match %s", c.glob, file)
			}
		}
		for file := range strings.FieldsSeq(c.misses) {
			if globs.match(file) {
				t.Errorf("%s shouldn't match %s", c.glob, file)
			}
		}
	}
}

func TestLinesOfAnExpression(t *testing.T) {
	for _, c := range []struct{ expression, text, want string }{
		{`log(.*password)?`, "log log\nx\nlog password log", "1 3"},
		{`(?s)log(.*password)?`, "log\nlog\npassword", "1 2"},
		{`\Aa`, "a\na\n", "1"},
		{`\Aa|b`, "b\na\nb", "1 3"},
		{`^a|\bb$`, "xa\na\ncb\nb", "2 4"},
		{`\n{3,}`, "a\n\n\n\n\n\n\nb\n\n\nc", "1 8"},
		{`a\nb`, "a\nb a\nb", "1 2"},
		{`x*`, "a\nb\n", "1 2"},
	} {
		p := pattern{text: c.expression}
		if err := new(parser).compile(&p); err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range p.lines(t.Context(), []byte(c.text)) {
			got = append(got, fmt.Sprint(line))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s is on the lines %s of %q, want %s", c.expression, got, c.text, c.want)
		}
	}
}

// With quadratic work this would take hours.
func TestManyMatchesAreReadOnce(t *testing.T) {
	const contract = `contract: {rules: [{id: r, check_type: forbidden_pattern, severity: info, regex: true,
  patterns: ['console\.log(.*password)?', '(?s)debugger(.*password)?', '(?s)debug(.*password)?ger',
    '(?s)debug.*password|ger$', '(?s)debug(.+password|ger)', 'd[^x]*x|r\n\z|^d']}]}`
	report := validate(contract, map[string]string{
		"minified.js": strings.Repeat("console.log(a);", 100_000), "long.js": strings.Repeat("debugger\n", 100_000),
	})
	if report.Info != 500_001 {
		t.Errorf("got %+v", report.Counts)
	}
}

func TestLongImportLinesTakeLittleMemory(t *testing.T) {
	const contract = "contract: {rules: [{id: r, check_type: dependency_check, severity: info, forbidden_imports: a}]}"
	long, many := strings.Repeat("a.", 20_000)+"a", strings.Repeat("b,", 20_000)+"b"
	longPHP := strings.ReplaceAll(long, ".", `\`)
	for file, text := range map[string]string{
		"from.py":       "from " + long + " import " + many,
		"dots.py":       "from a" + strings.Repeat(" .", 40_000) + " import b",
		"group.php":     "<?php use " + longPHP + `\{` + many + "};",
		"namespace.php": "<?php use a; namespace x" + longPHP + ";" + strings.Repeat(`b\c;`, 10_000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		report := validate(contract, map[string]string{file: text})
		runtime.ReadMemStats(&after)
		if megabytes := (after.TotalAlloc - before.TotalAlloc) >> 20; report.Info != 1 || megabytes > 80 {
			t.Errorf("%s gave %+v, and allocated %d MB", file, report.Counts, megabytes)
		}
	}
}

func TestOnlyNewViolationsCount(t *testing.T) {
	const head = "<?php // strict_types\n"
	for _, c := range []struct{ name, before, after, want string }{
		{"a comment above", head + "dump(1);", head + "// why\n\ndump(1);", ""},
		{"a comment beside", head + "dump(1);", head + "dump(1); // why", ""},
		{"another comment", head + "dump(1); // why", head + "dump(1);# because", ""},
		{"a second one beside", head + "dump(1);", head + "dump(1); dump($secret);", "no-dump:2"},
		{"another address", head + "dump('http://a');", head + "dump('http://b');", "no-dump:2"},
		{"other spacing and line ends", head + "dump(1,2);\n", head + "\tdump(1, 2);\r\n", ""},
		{"a second one above", head + "dump(1);", head + "dump(2);\ndump(1);", "no-dump:2"},
		{"a copy", head + "dump(1);", head + "dump(1);\ndump(1);", "no-dump:3"},
		{"one for another", head + "dump(1);", head + "dump(2);", "no-dump:2"},
		{"a pattern that was missing", "<?php", "<?php // why", ""},
		{"a pattern that went", head, "<?php", "strict:0"},
		{"another import", head + `use App\Db\A;`, head + "use App\\Db\\B;\nuse App\\Db\\A;", "layers:2"},
		{"sorted imports", head + `use App\Db\{B, A};`, head + `use App\Db\{A, B};`, ""},
		{"split imports", head + `use App\Db\{A, B};`, head + "use App\\Db\\A;\nuse App\\Db\\B;", ""},
		{"more imports on the line", head + `use App\Db\A;`, head + `use App\Db\{A, B, C};`, "layers:2"},
		{"a file that was long", head + "\n\n\n", head + "\n\n\n\n", ""},
		{"a file that grew long", head, head + "\n\n\n", "short:4"},
	} {
		const file = "src/Controller/a.php"
		text := everyKind
		if !strings.Contains(c.name, "long") {
			text = strings.Replace(text, "max_lines: 3", "max_lines: 30", 1)
		}
		v := NewValidation(Parse(text, "file", "file.yaml"), Changes)
		v.Earlier(t.Context(), file, file, []byte(c.before))
		v.File(t.Context(), file, func() ([]byte, error) { return []byte(c.after), nil })
		var got []string
		for _, violation := range v.Report().Violations {
			got = append(got, fmt.Sprint(violation.Rule, ":", violation.Line))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// FuzzNearbySearch holds that a search in growing windows finds a match if, and only if, there is one.
func FuzzNearbySearch(f *testing.F) {
	f.Add(`(?s)a.*z|b$`, "x\na\nb\nz")
	f.Add(`\Ab|c\z|\n\n`, "x\nb\nc\n\nc")
	f.Fuzz(func(t *testing.T, expression, text string) {
		p := pattern{text: expression}
		from := strings.IndexByte(text, '\n') + 1
		if from == 0 || len(expression) > 50 || new(parser).compile(&p) != nil {
			return
		}
		first, _ := p.find([]byte(text), from, len(text))
		if near, _ := p.findNearby([]byte(text), from); (near < 0) != (first < 0) {
			t.Errorf("the search in windows gives %d, and the whole one %d", near, first)
		}
	})
}
