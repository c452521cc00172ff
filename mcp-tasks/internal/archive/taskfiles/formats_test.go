package taskfiles

import (
	"fmt"
	"strings"
	"testing"
)

// shape gives each task as outline does, with ~deferral, @assignee and a mark on a person's task.
func shape(list *List) string {
	tasks := strings.Split(outline(list), ", ")
	for i, task := range list.Tasks {
		if task.DeferUntil != nil {
			tasks[i] += fmt.Sprint(" ~", task.DeferUntil)
		}
		if task.Type != "ai_task" {
			tasks[i] += " " + string(task.Type)
		}
		for _, assignment := range list.Assignments {
			if assignment.TaskID == task.ID {
				tasks[i] += fmt.Sprintf(" @%s/%s", assignment.Assignee, assignment.AssigneeType)
			}
		}
	}
	return strings.Join(tasks, ", ")
}

func TestWhatIsWorkAndWhatWaits(t *testing.T) {
	for _, c := range []struct{ name, text, want, note string }{
		{
			name: "deferred, and blocked with and without a blocker",
			text: `{"tasks":[{"id":1,"title":"a","status":"deferred"},{"id":2,"title":"b","status":"done"},
				{"id":3,"title":"c","status":"blocked","dependencies":[2]},
				{"id":4,"title":"d","status":"blocked","dependencies":[1],
					"subtasks":[{"title":"e","status":"blocked"}]}]}`,
			want: "1 a pending ~later, 2 b completed, 3 c pending >2 ~later, 4 d pending >1, 5 e pending ^4",
		},
		{
			name: "beads' own deferrals",
			text: `{"id":"a","title":"a","status":"deferred","defer_until":"2040-01-02T03:04:05Z"}
				{"id":"b","title":"b","pinned":true} {"id":"c","title":"c","status":"closed",
					"defer_until":"2040-01-02"}`,
			want: "1 a pending ~2040-01-02T03:04:05Z, 2 b pending ~later, 3 c completed",
		},
		{
			name: "every link that blocks in beads, and the assignee",
			text: `{"id":"a","title":"a","assignee":"ada"} {"id":"b","title":"b","assignee":"Claude"}
				{"id":"c","title":"c","dependencies":[{"depends_on_id":"a","type":"waits-for"},
					{"depends_on_id":"b","type":"conditional-blocks"}]}`,
			want: "1 a pending @ada/human, 2 b pending @Claude/claude, 3 c pending >1 >2", note: "count as people",
		},
		{
			name: "records are no work, but a gate still blocks",
			text: `{"id":"a","title":"a","issue_type":"agent"} {"id":"m","title":"m","issue_type":"message"}
				{"id":"g","title":"g","issue_type":"gate"} {"id":"t","title":"t",
					"dependencies":[{"depends_on_id":"g"}]}`,
			want: "1 g pending human_task, 2 t pending >1", note: "such as agents and messages: 2",
		},
		{
			name: "the newer of two copies, wherever it stands",
			text: `{"id":"a","title":"stale","updated_at":"2025-01-01T12:00:00+05:00"}
				{"id":"a","title":"a","status":"closed","updated_at":"2025-01-01T08:00:00Z"}
				{"id":"b","title":"gone","status":"tombstone","updated_at":"2025-01-02T00:00:00Z"}
				{"id":"b","title":"stale","updated_at":"2025-01-01T00:00:00Z"}`,
			want: "1 a completed", note: "older copies of issues that stand more than once: 2",
		},
		{
			name: "two issues that got one id",
			text: `{"id":"a","title":"a","created_at":"2025-01-01"} {"id":"a","title":"b","created_at":"2025-01-02"}`,
			want: "1 a pending, 2 b pending", note: "both are kept",
		},
		{
			name: "GitHub's issues on lines, and from the REST API",
			text: `{"id":"I_kw","number":5,"title":"a","state":"CLOSED"}
				{"id":9,"number":6,"title":"b","state":"closed","state_reason":"not_planned"}
				{"number":8,"title":"c","pull_request":{}}`,
			want: "5 a completed, 6 b cancelled", note: "skipped pull requests: 1",
		},
		{
			name: "the rest of a task that was ticked off", text: "- [x] a\n" + strings.Repeat("\n", 50) + "  - [ ] b",
			want: "1 a completed, 2 b pending ^1 ~later", note: "they are deferred",
		},
		{
			name: "the rest of a closed epic, which beads still offers",
			text: `{"id":"a","title":"a","status":"closed"}
				{"id":"b","title":"b","dependencies":[{"depends_on_id":"a","type":"parent-child"}]}`,
			want: "1 a completed, 2 b pending ^1",
		},
		{name: "no issues", text: "[]\n"},
		{
			name: "a checklist as people type it",
			text: "[![badge](x)](y)\nTODO\n====\n* [] a\n\t+ [✓] b\n-[x] c\n- [ ]d\n- [ ]\n\n> - [ ] e\n---\n",
			want: "1 a pending, 2 b completed ^1, 3 c completed, 4 d pending, 5 e pending",
		},
		{name: "a box without a bullet", text: "- [ ] a\n\n[ ] b\n", want: "1 a pending", note: "no list item"},
		{
			name: "an indented list", text: "# To do\n\n    - [ ] a\n    - [x] b\n- [ ] c", want: "1 c pending",
			note: ": 2",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			list := parsed(t, c.text)
			if got := shape(list); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			wantNote(t, list, c.note)
		})
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"README.md", "# Shop\n\n- no, box\n", "Markdown without a checklist"},
		{"tasks.csv", "title,notes\na,\"\n- [ ] b\"\n", "a CSV table"},
		{"tasks.YML", "- title: a\n", "YAML"},
		{"beads.db", "SQLite format 3\x00\x10", "an SQLite database"},
		{"issues.json", `[{"iid":1,"title":"a"}]`, "lack the number and title"},
		{"issues.jsonl", `{"id":"I_kw","title":"a","state":"OPEN"}`, "gh issue list --json number,title"},
		{"issues.jsonl", "<<<<<<< HEAD\n{}\n", "line 1 is not valid JSON"},
		{"indented.md", "- [ ] a\n" + strings.Repeat(" ", 200) + "- [ ] b", "nested more than"},
		{"deep.md", strings.Repeat("- ", 100_000) + "[ ] a", "nested more than"},
	} {
		if _, err := Parse(c.name, []byte(c.text)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s gives %v, want %q", c.name, err, c.want)
		}
	}
}
