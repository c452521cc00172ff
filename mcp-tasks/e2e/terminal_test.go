package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// typed runs a command that must succeed, and gives what it printed.
func (s *store) typed(t *testing.T, arguments ...string) string {
	t.Helper()
	outcome := s.run(t, arguments...)
	if outcome.ExitCode != 0 {
		t.Fatalf("%v exited with %d: %s", arguments, outcome.ExitCode, outcome.Stderr)
	}
	return outcome.Stdout
}

// typedIn runs a command in a folder, with default settings.
func typedIn(t *testing.T, dir string, arguments ...string) testkit.Outcome {
	t.Helper()
	return testkit.Run(t, testkit.Binary(t, "mcp-tasks"), testkit.Options{Dir: dir, Args: arguments})
}

func TestAPersonWorksFromTheTerminal(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		holds(t, s.typed(t, "list"), "No task matches", `project "default"`)
		same(t, "add", s.typed(t, "add", "Fix", "the", "login", "--review", "-l", "a, b"), "Added #1 Fix the login\n")
		s.typed(t, "add", "Ship it", "--depends-on", "#1", "-p", "0")
		s.typed(t, "add", "Sign the contract", "--type", "human_task")
		s.typed(t, "add", "Some day", "--defer-until", "later")
		same(t, "the list", s.typed(t, "list"), `ID  STATE     PRI  TITLE
#1  ready     2    Fix the login  · labels: a, b
#3  ready     2    Sign the contract  · for a person
#2  blocked   0    Ship it  · waits for #1 (pending)
#4  deferred  2    Some day  · deferred until later
`)
		holds(t, s.typed(t, "next"), "#1 Fix the login", "ready")

		agent := s.connect(t)
		agent.OK(t, "tasks_next", `{}`).Want(t, "task.id", "1")
		agent.OK(t, "tasks_comment", `{"id":1,"text":"Which form?","question":true}`)
		holds(t, s.typed(t, "inbox"), "Questions", "Which form?", "#3 Sign the contract")
		s.typed(t, "comment", "1", "The", "short one")
		complete(t, agent, agent.OK(t, "tasks_next", `{}`).Get("task.id"))
		holds(t, s.typed(t, "inbox"), "Reviews", "#1 Fix the login", "done 1")

		before := s.dump(t)
		for reason, arguments := range map[string][]string{
			"the note is empty": {"return", "1"}, "review": {"approve", "2"}, "blocked": {"done", "2"},
			"not found": {"show", "99"}, "yesterday": {"log", "--since", "soon"}, "one of": {"list", "--status", "x"},
		} {
			if refusal := s.run(t, arguments...); refusal.ExitCode < 2 || !strings.Contains(refusal.Stderr, reason) {
				t.Errorf("%v gave %+v", arguments, refusal)
			}
		}
		same(t, "the store after the refusals", s.dump(t), before)

		s.typed(t, "return", "1", "Add a test")
		holds(t, agent.OK(t, "tasks_next", `{}`).Text, "Add a test")
		complete(t, agent, "1")
		holds(t, s.typed(t, "approve", "1"), "Approved #1", "Unblocked #2 Ship it")
		agent.OK(t, "tasks_next", `{}`).Want(t, "task.id", "2")
		holds(t, s.typed(t, "done", "2"), "Completed #2", "was working on it")
		holds(t, s.typed(t, "show", "1"), "completed", "Question by", "The short one", "Returned by",
			"before a reopening")
		holds(t, s.typed(t, "log", "--since", "1h"), `Created "Ship it"`, "Returned", "to in progress")
		holds(t, s.typed(t, "log", "--since", "2999-01-01"), "no such entry")
		holds(t, s.typed(t, "list", "--all", "--limit", "3"), "completed", "and 1 more")
	})
}

func TestTaskTextCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "a\x1b[2J\x1b]0;x\a\u009b1m\r\b\u202e\x7f\n#9  ready  0  forged"
	s := embeddedStore(t)
	options := s.options()
	options.ClientName = hostile
	agent := testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), options)
	create(t, agent, hostile, args{"description": hostile, "labels": []string{hostile}, "review": true})
	agent.OK(t, "tasks_update", args{"id": 1, "description": "new"})
	agent.OK(t, "tasks_status", args{"id": 1, "status": "completed", "result": hostile})
	agent.OK(t, "tasks_comment", args{"id": create(t, agent, hostile, nil), "text": hostile, "question": true})
	create(t, agent, hostile, nil)
	agent.OK(t, "tasks_next", `{}`)
	create(t, agent, hostile, args{"description": hostile})
	for _, command := range []string{"list", "show 1", "show 2", "show 3", "next", "inbox", "log", "log 1", "prime"} {
		text := s.typed(t, strings.Fields(command)...)
		encoded := s.typed(t, append(strings.Fields(command), "--json")...)
		if strings.ContainsAny(text+encoded, "\x1b\a\u009b\r\b\u202e\x7f") || strings.Contains(text, "\n#9") {
			t.Errorf("%s printed %q and %q", command, text, encoded)
		}
		holds(t, text, `\u001b[2J`)
		if !json.Valid([]byte(encoded)) {
			t.Errorf("%s --json printed %s", command, encoded)
		}
	}
	var shown struct{ Task struct{ Title string } }
	testkit.Must(t, json.Unmarshal([]byte(s.typed(t, "show", "1", "--json")), &shown))
	same(t, "the title in JSON", shown.Task.Title, hostile)
}

func TestPrimeIsShortAndKnowsTheWorkTree(t *testing.T) {
	t.Parallel()
	dir := emptyRepository(t, "shop")
	holds(t, typedIn(t, dir, "prime").Stdout, "nothing ready")
	if _, err := os.Stat(filepath.Join(dir, ".git", "mcp-tasks")); err == nil {
		t.Error("prime made a store")
	}
	agent, long := serverIn(t, dir), strings.Repeat("界\"\x1b", 80)
	for i := range 8 {
		agent.OK(t, "execute_task", args{"taskId": create(t, agent, fmt.Sprint("begun ", i, long), nil)})
		create(t, agent, fmt.Sprint("ready ", i, long), nil)
		create(t, agent, fmt.Sprint("theirs ", i, long), args{"type": "human_task", "priority": 0})
	}
	agent.Stop()
	primer := typedIn(t, dir, "prime").Stdout
	holds(t, primer, "not finished (8)", "[in_progress] begun", "Ready (8)", "- #2 ready 0", "not for you (8)")
	if size := max(len(primer), len(typedIn(t, dir, "prime", "--json").Stdout)); size >= 2000 {
		t.Errorf("prime printed %d bytes", size)
	}
}

func TestShowListsOnlyTheFirstOfManyFiles(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 32 {
		files[fmt.Sprintf("f%02d", i)] = "text\n"
	}
	p, _ := projectInReview(t, embeddedStore(t), files)
	holds(t, p.person(t, "show", "1"), "f29 (+1 -0)\n    and 2 more")
	holds(t, p.person(t, "show", "1", "--diff"), "+++ b/f31")
}

func TestErrorsSpeakOfWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	s.typed(t, "add", "Given up")
	s.typed(t, "add", "Stuck", "--depends-on", "1")
	s.asPerson(t, "tasks_status", "id=1", "status=cancelled")
	apiName, long := regexp.MustCompile(`[a-z]_[a-z]|[a-z][A-Z]`), strings.Repeat("x", 50_001)
	for command, want := range map[string]string{
		"add a --parent 9": "--parent: task 9", "add a --depends-on x": "--depends-on:", "add a --due soon": "--due ",
		"add a --defer-until soon": "--defer-until ", "add a -p 9": "--priority is 9",
		"add a --criteria " + long: "--criteria is too long", "add a -l " + long: "--label is too long",
		"add " + long: "TITLE is too long", "comment 2": "TEXT is empty", "list -s " + long: "--search is too long",
		"show x": "`mcp-tasks list`", "transcript 9": "check its number", "done 2": "on the board",
		"next": "`mcp-tasks list` shows what the pending tasks wait for",
	} {
		outcome := s.run(t, strings.Fields(command)...)
		holds(t, outcome.Stdout+outcome.Stderr, want)
		same(t, "a name of the API near "+want, apiName.FindString(outcome.Stdout+outcome.Stderr), "")
	}
	holds(t, s.run(t, "add", "a", "--due", "tasks_list").Stderr, `--due "tasks_list"`)
	holds(t, s.run(t, "import", "tasks_list.json").Stderr, "open tasks_list.json")
}
