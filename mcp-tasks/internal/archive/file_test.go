package archive

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

// converted gives a file in our own format.
func converted(t *testing.T, text string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "any name")
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := Open(path)
	if err != nil {
		return "", err
	}
	defer func() { testkit.Must(t, file.Close()) }()
	if file.lists != nil {
		lists, err := json.Marshal(file.lists)
		return string(lists), err
	}
	source, err := file.rewind()
	testkit.Must(t, err)
	content, err := io.ReadAll(source)
	return strings.Join(strings.Fields(string(content)), ""), err
}

const export = `{"format":"mcp-tasks","version":2,"origin":"o",
"tasks":[{"id":1,"title":"é","extra_columns":{"b":{"base64":"AA=="}}}],
"results":[{"id":1,"task_id":1}],"spent":[{"task_uuid":"u"}],"log":[{"task_id":9}]}
`

func TestFilesAsEditorsSaveThem(t *testing.T) {
	samples := map[string]string{"an export": export}
	for _, name := range []string{"shrimp.json", "taskmaster.json", "beads.jsonl", "github.json", "tasks.md"} {
		text, err := os.ReadFile(filepath.Join("taskfiles", "testdata", name)) //nolint:gosec // our own samples
		testkit.Must(t, err)
		samples[name] = string(text)
	}
	for name, clean := range samples {
		want, err := converted(t, clean)
		testkit.Must(t, err)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		testkit.Must(t, err)
		for variant, text := range map[string]string{
			"BOM": "\ufeff" + clean, "UTF-16": utf16, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
			"trailing spaces": strings.ReplaceAll(clean, "\n", " \n"), "no last line end": strings.TrimSpace(clean),
		} {
			if got, err := converted(t, text); err != nil || got != want {
				t.Errorf("%s with %s gives %v:\n%s\nwant\n%s", name, variant, err, got, want)
			}
		}
	}
}

func TestDamagedExportsAreRefused(t *testing.T) {
	const start = `{"format":"mcp-tasks","version":1,`
	for text, want := range map[string]string{
		`{"format":"mcp-tasks","version":99,"tasks":{}}`:             "upgrade mcp-tasks",
		`{"format":"mcp-tasks","tasks":[]}`:                          "not an mcp-tasks backup",
		start + `"tasks":[{"id":1},{"id":"x"}]}`:                     `damaged in row 2 of "tasks"`,
		start + `"tasks":[{"id":1},{"id":1}]}`:                       "is repeated",
		start + `"tasks":[{"id":1,"uuid":"a"},{"id":2,"uuid":"A"}]}`: "two tasks have the uuid",
		start + `"tasks":[],"tasks":[]}`:                             `"tasks" twice`,
		start + `"tasks":[{"id":1,"title":"caf` + "\xe9\"}]}":        "not UTF-8",
		start + `"tasks":[{"id":1},`:                                 "cut short",
		start + `"tasks":[{"id":1}]`:                                 "cut short",
		export + export:                                              "more text follows",
	} {
		_, err := converted(t, text)
		if contracts.CodeOf(err) != contracts.Invalid || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

// FuzzSurvey checks that an export is refused with a reason, or can be read again section by section.
func FuzzSurvey(f *testing.F) {
	f.Add(export)
	f.Fuzz(func(t *testing.T, text string) {
		file := &File{rewind: func() (io.Reader, error) { return strings.NewReader(text), nil }}
		if err := file.survey(); err != nil {
			if contracts.CodeOf(err) != contracts.Invalid {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		tasks := 0
		count := rows(func(*skipped) error { tasks++; return nil })
		err := file.readInOrder(step{logSection, into(new(skipped))}, step{tasksSection, count})
		if err != nil || tasks != file.Tasks() {
			t.Fatalf("a second reading finds %d tasks of %d: %v", tasks, file.Tasks(), err)
		}
	})
}
