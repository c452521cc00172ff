package checks

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sample = `checks:                # name: shell command
  types: mypy src
  test: pytest -q
review: true
agents:
  scripted: [sh, agent.sh]
setup: npm ci
`

func TestSpellingsGiveTheSameConfiguration(t *testing.T) {
	want := Config{
		Checks: []Check{{"types", "mypy src"}, {"test", "pytest -q"}}, Review: true,
		Agents: map[string]Agent{"scripted": {[]string{"sh", "agent.sh"}, `["sh" "agent.sh"]`}},
		Setup:  []string{"npm ci"},
	}
	for name, text := range map[string]string{
		"as in the manual": sample,
		"document markers": "---\n" + sample + "...\n",
		"letter case":      strings.NewReplacer("checks", "Checks", "true", "Yes").Replace(sample),
		"quotes":           strings.NewReplacer("mypy src", `"mypy src"`, "pytest -q", "'pytest -q'").Replace(sample),
		"a block":          strings.Replace(sample, "pytest -q", "|\n    pytest -q", 1),
		"the next line":    strings.Replace(sample, " pytest -q", "\n    pytest -q", 1),
		"a list for setup": strings.Replace(sample, "npm ci", "\n  - npm ci", 1),
	} {
		got, err := Parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestCommandsStayAsTheyWereWritten(t *testing.T) {
	for written, want := range map[string]string{
		"true": "true", "'! grep -r TODO src'": "! grep -r TODO src",
		"test -f a && echo 'a b'":      "test -f a && echo 'a b'",
		"|\n    make\n    make test\n": "make\nmake test", "echo héllo # why": "echo héllo",
	} {
		if got, err := Parse("checks:\n  a: " + written); err != nil || got.Checks[0].Command != want {
			t.Errorf("%q gave %+v, %v", written, got, err)
		}
	}
}

func TestFaultsNameLineAndCause(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(sample, old, replacement, 1) }
	for _, c := range []struct{ text, want string }{
		{with("checks", "check"), `line 2: unknown key "check"`},
		{with("  types: mypy src\n  test:", "  - mypy src\n  -"), "line 2: checks must be indented lines"},
		{with("  types", "types"), "line 3: invalid YAML"},
		{with("  test", "test"), `line 3: unknown key "test"`},
		{with("types", "test"), `line 3: "test" appears twice`},
		{with("pytest -q", ""), `line 3: the command of "test" must be a text`},
		{with("pytest -q", "! grep TODO"), "line 3: the command of \"test\" must be a text"},
		{with("pytest -q", "[ -f a ]"), "single quotes"},
		{with("pytest -q", "echo\n    exit 1"), "several lines"},
		{with("pytest -q", "“pytest”"), "curly quotes"},
		{with("pytest -q", "a\u202eb"), "invisible character U+202E"},
		{with("review", "  review"), "line 4: review belongs beside"},
		{with("true", "maybe"), `line 4: unknown review "maybe"`},
		{with("[sh, agent.sh]", "[]"), `the agent "scripted"`},
		{sample + "---\n" + sample, "more than one YAML document"},
		{"pytest -q\n", "key: value"},
	} {
		if _, err := Parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q, for:\n%s", err, c.want, c.text)
		}
	}
}

// FuzzParse checks that a person who reads the configuration's text form sees every command that would run.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("setup: [&a x, *a]\nchecks: {a: *a, 'b': \"c\\n\", d: !!str e}\nagents: {a: b c, d: [e, '']}\n")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := Parse(text)
		if err != nil {
			return
		}
		shown := config.String()
		if strings.ContainsFunc(shown, func(r rune) bool { return !isVisible(r) }) {
			t.Fatalf("a character is hidden in %q", shown)
		}
		for _, check := range config.Checks {
			if check.Name == "" || check.Command == "" {
				t.Fatalf("a check is empty: %+v", check)
			}
		}
		for name, agent := range config.Agents {
			if len(agent.Arguments) == 0 || agent.Arguments[0] == "" {
				t.Fatalf("the agent %q has no program", name)
			}
		}
	})
}
