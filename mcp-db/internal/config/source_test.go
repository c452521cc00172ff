package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

func newSource(t *testing.T) (source *Source, write func(text string, at time.Time)) {
	source = NewSource(Settings{PolicyFile: filepath.Join(t.TempDir(), "policy.json"), Databases: []string{"default"}})
	return source, func(text string, at time.Time) {
		testkit.Must(t, os.WriteFile(source.Path(), []byte(text), 0o600))
		testkit.Must(t, os.Chtimes(source.Path(), at, at))
	}
}

func wantDatabases(t *testing.T, source *Source, names ...string) *Policy {
	t.Helper()
	policy, err := source.Current()
	testkit.Must(t, err)
	if !slices.Equal(policy.Databases(), names) {
		t.Fatalf("the policy allows %v, want %v", policy.Databases(), names)
	}
	return policy
}

func wantClosed(t *testing.T, source *Source, reason string) {
	t.Helper()
	policy, err := source.Current()
	wantDenial(t, err, reason)
	if policy != nil {
		t.Errorf("got a policy along with %v", err)
	}
}

func TestSourceFollowsTheFile(t *testing.T) {
	source, write := newSource(t)
	wantClosed(t, source, source.Path())

	old := time.Now().Add(-time.Hour)
	write(`{"allowed_databases": ["a"]}`, old)
	if first, second := wantDatabases(t, source, "a"), wantDatabases(t, source, "a"); first != second {
		t.Error("an unchanged file was parsed again")
	}
	write("{\n\"allowed_databases\": [\"a\"", old.Add(time.Second))
	wantClosed(t, source, "line 2")
	write(`{}`, old.Add(2*time.Second))
	wantDatabases(t, source, "default")
	write(strings.Repeat(" ", maxPolicyBytes)+"{}", old)
	wantClosed(t, source, "larger than the limit")
}

func TestSourceSeesTwoEditsWithOneTimestamp(t *testing.T) {
	source, write := newSource(t)
	recent := time.Now().Add(time.Hour) // stays recent however slow the test is
	write(`{"allowed_databases": ["a"]}`, recent)
	wantDatabases(t, source, "a")
	write(`{"allowed_databases": ["b"]}`, recent)
	wantDatabases(t, source, "b")
}

func TestDefaultFileMayBeAbsentButNotVanish(t *testing.T) {
	source, write := newSource(t)
	source.required.Store(false) // as for the default path
	wantDatabases(t, source, "default")
	write(`{"allowed_databases": []}`, time.Now())
	wantDatabases(t, source)
	testkit.Must(t, os.Remove(source.Path()))
	wantClosed(t, source, "no such file")
	testkit.Must(t, os.Mkdir(source.Path(), 0o700))
	wantClosed(t, source, "not a regular file")
}

func TestDefaultFileMayNotBeABrokenLink(t *testing.T) {
	source, _ := newSource(t)
	source.required.Store(false)
	testkit.Must(t, os.Symlink("moved.json", source.Path()))
	wantClosed(t, source, "no such file")
}

func TestPolicySavedOnWindows(t *testing.T) {
	source, write := newSource(t)
	text := "{\r\n\"allowed_databases\": [\"a\"]\r\n}\r\n"
	for _, saved := range []string{
		"\xef\xbb\xbf" + text, "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
	} {
		write(saved, time.Now())
		wantDatabases(t, source, "a")
	}
}
