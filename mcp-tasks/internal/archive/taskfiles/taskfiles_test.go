package taskfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
	"mcp-servers/shared/reply"
)

var samples = []string{"shrimp.json", "taskmaster.json", "beads.jsonl", "github.json", "tasks.md"}

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS("testdata"), name)
	testkit.Must(t, err)
	return string(text)
}

func parsed(t *testing.T, text string) *List {
	t.Helper()
	file, err := Parse("", []byte(text))
	testkit.Must(t, err)
	return file
}

// The snapshots hold each task's UUID too: if one changes, users' second imports double their lists.
func TestSamples(t *testing.T) {
	for _, name := range samples {
		file := parsed(t, sample(t, name))
		text := fmt.Sprintf("%s\n%q\n%v\n", file.Format, file.Notes, file.Dependencies)
		add := func(row any) {
			line, err := reply.Marshal(row)
			testkit.Must(t, err)
			text += string(line) + "\n"
		}
		for _, task := range file.Tasks {
			add(task)
		}
		for _, assignment := range file.Assignments {
			add(assignment)
		}
		for _, result := range file.Results {
			add(result)
		}
		testkit.CheckSnapshot(t, filepath.Join("testdata", name+".want"), text)
	}
}

// outline gives each task as "id title status", with ^parent and >dependency.
func outline(archive *List) string {
	var tasks []string
	for _, task := range archive.Tasks {
		line := fmt.Sprint(task.ID, " ", domain.Clip(task.Title, 20), " ", task.Status)
		if task.ParentTaskID != nil {
			line += fmt.Sprint(" ^", *task.ParentTaskID)
		}
		for _, link := range archive.Dependencies {
			if link.Task == task.ID {
				line += fmt.Sprint(" >", link.On)
			}
		}
		tasks = append(tasks, line)
	}
	return strings.Join(tasks, ", ")
}

func wantNote(t *testing.T, list *List, note string) {
	t.Helper()
	if notes := strings.Join(list.Notes, "\n"); !strings.Contains(notes, note) || note == "" && notes != "" {
		t.Errorf("the notes are %q, want %q", notes, note)
	}
}

func TestUntidyFiles(t *testing.T) {
	long := strings.Repeat("é", 300)
	for _, c := range []struct{ name, text, want, note, kept string }{
		{name: "no tasks", text: `{"tasks":[]}`},
		{
			name: "nulls", text: `{"tasks":[null,{"id":1,"title":"a","status":null,"dependencies":[null],
				"subtasks":null}]}`, want: "1 a pending",
		},
		{
			name: "ids as numbers, strings and floats",
			text: `{"tasks":[{"id":"1","title":"a"},{"id":2.0,"title":"b","dependencies":1},
				{"id":3,"title":"c","dependencies":[" 2"]}]}`,
			want: "1 a pending, 2 b pending >1, 3 c pending >2",
		},
		{
			name: "a subtask's dependency is a sibling, even a later one, else a task",
			text: `{"tasks":[{"id":1,"title":"a"},{"id":2,"title":"b"},{"id":3,"title":"c","subtasks":[
				{"id":1,"title":"x","dependencies":[2,1]},{"id":"3.2","title":"y"},{"id":10,"title":"z"}]},
					{"id":4,"title":"d","dependencies":[3.10]}]}`,
			want: "1 a pending, 2 b pending, 3 c pending, 5 x pending ^3 >6 >1, " +
				"6 y pending ^3, 7 z pending ^3, 4 d pending >7",
		},
		{
			name: "ids count within a tag",
			text: `{"x":{"tasks":[{"id":1,"title":"a","dependencies":[2]}]},"tasks":{"tasks":[{"id":2,"title":"b"}]}}`,
			want: "2 b pending, 1 a pending",
			note: `task 1 of tag "x": left out its link to "2", which is not in the file`,
		},
		{
			name: "repeated id",
			text: `{"tasks":[{"id":1,"title":"a"},{"id":1,"title":"a","subtasks":[{"id":1,"title":"x"}]},
				{"id":2,"title":"c","dependencies":[1]}]}`,
			want: "1 a pending, 3 a pending, 4 x pending ^3, 2 c pending >1", note: "both are kept",
		},
		{
			name: "repeated UUID",
			text: `{"tasks":[{"id":"11111111-1111-4111-8111-111111111111","name":"a"},
				{"id":"11111111-1111-4111-8111-111111111111","name":"b"}]}`,
			want: "1 a pending, 2 b pending", note: "both are kept",
		},
		{
			name: "statuses in any spelling",
			text: `{"tasks":[{"name":"a","status":"IN_PROGRESS"},{"name":"b","status":"進行中"},
				{"name":"c","status":"被阻擋"},{"name":"d","status":" Completed"}]}`,
			want: "1 a in_progress, 2 b in_progress, 3 c pending, 4 d completed",
		},
		{
			name: "unknown status", text: `{"id":"b-1","title":"a","status":"odd"}`, want: "1 a pending",
			note: `"odd" is unknown`, kept: `"status":"odd"`,
		},
		{
			name: "taken by an agent of beads", text: `{"id":"b-1","title":"a","status":"hooked"}`,
			want: "1 a in_progress",
		},
		{
			name: "unknown priority", text: `{"id":"b-1","title":"a","priority":9}`, want: "1 a pending",
			note: `"9" is unknown`, kept: `"priority":9`,
		},
		{
			name: "bad time", text: `{"id":"b-1","title":"a","created_at":"03/04/2027"}`, want: "1 a pending",
			note: "no ISO 8601 time", kept: "03/04/2027",
		},
		{
			name: "long title", text: `{"id":"b-1","title":"` + long + `"}`, want: "1 " + long[:38] + "… pending",
			note: "longer than 255", kept: long,
		},
		{
			name: "no title", text: `{"tasks":[{"id":1,"description":"Do\nthis"}]}`, want: "1 Do this pending",
			note: "it has no title",
		},
		{name: "NUL", text: `{"id":"b-1","title":"a\u0000b"}`, want: "1 ab pending", note: "NUL", kept: `a\u0000b`},
		{
			name: "record for a text", text: `{"tasks":[{"id":1,"title":"a","details":[{"x":1}]}]}`,
			want: "1 a pending", note: "details is not text", kept: `[{"x":1}]`,
		},
		{
			name: "lines for a text", text: `{"tasks":[{"id":1,"description":["Do","this"]}]}`,
			want: "1 Do this pending", note: "it has no title",
		},
		{
			name: "large number", text: `{"id":"b-1","title":"a","ref":12345678901234567891}`, want: "1 a pending",
			kept: "12345678901234567891",
		},
		{
			name: "malformed related file",
			text: `{"tasks":[{"name":"a","relatedFiles":[{"path":"x","lineStart":9,"lineEnd":2}]}]}`,
			want: "1 a pending", note: "relatedFiles are malformed", kept: `"lineStart":9`,
		},
		{
			name: "finished parent with an open child",
			text: `{"tasks":[{"id":1,"title":"a","status":"done","subtasks":[{"id":1,"title":"x"}]}]}`,
			want: "1 a completed, 2 x pending ^1", note: "open subtasks of completed tasks: 1",
		},
		{
			name: "two parents",
			text: `{"id":"a","title":"a"} {"id":"b","title":"b"}
				{"id":"c","title":"c","dependencies":[{"depends_on_id":"a","type":"parent-child"},
					{"depends_on_id":"b","type":"parent-child"}]}`,
			want: "1 a pending, 2 b pending, 3 c pending ^1", note: "left out its second parent, b",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := parsed(t, c.text)
			if got := outline(file); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			wantNote(t, file, c.note)
			if c.kept != "" && !strings.Contains(string(file.Tasks[0].Metadata), c.kept) {
				t.Errorf("the metadata %s lacks %s", file.Tasks[0].Metadata, c.kept)
			}
		})
	}
}

func TestWhatMakesATaskTheSame(t *testing.T) {
	for _, c := range []struct {
		name, first, second string
		same                bool
	}{
		{"progress", `{"tasks":[{"id":1,"title":"a"}]}`, `{"tasks":[{"id":"1","title":"a","status":"done"}]}`, true},
		{"renumbered and moved", "# A\n- [ ] T001 a", "# A\n## Done\n- [x] T002 a", true},
		{"another feature's checklist", "# A\n- [ ] T001 a", "# B\n- [ ] T001 a", false},
		{"upgrade to tags", `{"tasks":[{"id":1,"title":"a"}]}`, `{"master":{"tasks":[{"id":1,"title":"a"}]}}`, true},
		{"another tag", `{"x":{"tasks":[{"id":1,"title":"a"}]}}`, `{"y":{"tasks":[{"id":1,"title":"a"}]}}`, false},
		{"another list's task 1", `{"tasks":[{"id":1,"title":"a"}]}`, `{"tasks":[{"id":1,"title":"b"}]}`, false},
		{
			"renamed issue", `{"id":"b-1","title":"a","created_at":"2025-01-01T00:00:00Z"}`,
			`{"id":"b-1","title":"b","created_at":"2025-01-01T01:00:00.2+01:00"}`, true,
		},
		{
			"another repository's issue", `{"id":"b-1","title":"a","created_at":"2025-01-01T00:00:00Z"}`,
			`{"id":"b-1","title":"a","created_at":"2025-02-01T00:00:00Z"}`, false,
		},
	} {
		if same := parsed(t, c.first).Tasks[0].UUID == parsed(t, c.second).Tasks[0].UUID; same != c.same {
			t.Errorf("%s: the same task is %v, want %v", c.name, same, c.same)
		}
	}
}

func TestRefusals(t *testing.T) {
	const issue = `{"id":"b-1","title":"a"}` + "\n"
	for _, c := range []struct{ text, want string }{
		{" \n", "the file is empty"},
		{`{"name":"a package"}`, "no task list"},
		{"{\n\"tasks\": [\n{\"id\":1,},\n]}", "line 3 is not valid JSON"},
		{issue + "\n\n<<<<<<< HEAD\n" + issue, "line 4 is not valid JSON"},
		{issue + `{"id":"b-2","ti`, "ends inside the JSON that starts on line 2"},
		{issue + `{"id":"b-2","title":"caf` + "\xe9\"}", "line 2 is not UTF-8"},
		{issue + `{"tasks":[]}`, "line 2 is no beads issue"},
		{`{"tasks":[]}` + "\n" + `{"tasks":[]}`, "line 2: more text follows"},
		{`{"tasks":[{"id":1,"title":"a","subtasks":["b"]}]}`, `item 1 of the subtasks of task 1 is "b"`},
		{`{"a":{"tasks":[]},"b":{"tasks":{"1":{}}}}`, `"tasks" of tag "b" is not a list`},
		{`{"id":"b-1","title":"a","x":` + strings.Repeat("[", 30) + strings.Repeat("]", 30) + "}",
			"more than 24 levels"},
		{`{"tasks":[` + strings.Repeat("{},", maxContainers) + "{}]}", "more than 5000000 objects"},
	} {
		_, err := Parse("", []byte(c.text))
		if contracts.CodeOf(err) != contracts.Invalid || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.80q gives %v, want %q", c.text, err, c.want)
		}
	}
}

// FuzzParse checks that whatever is accepted from another tool can be stored, links only its own tasks,
// and is read the same again.
func FuzzParse(f *testing.F) {
	for _, name := range samples {
		f.Add([]byte(sample(f, name)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := Parse("", text)
		if err != nil {
			if contracts.CodeOf(err) != contracts.Invalid && !errors.Is(err, ErrExport) {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		for _, task := range file.Tasks {
			testkit.Must(t, errors.Join(validators.Required("title", task.Title, validators.MaxTitle),
				validators.Labels(task.Labels), validators.Text("created_by", task.CreatedBy, validators.MaxName)))
		}
		for _, link := range file.Dependencies {
			if !slices.ContainsFunc(file.Tasks, func(task domain.ArchivedTask) bool { return task.ID == link.On }) {
				t.Fatalf("%v dangles", link)
			}
		}
		if again, err := Parse("", text); err != nil || !reflect.DeepEqual(file, again) {
			t.Fatalf("a second reading differs: %v", err)
		}
	})
}
