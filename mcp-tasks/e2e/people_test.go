package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// asPerson calls a tool from the command line.
func (s *store) asPerson(t *testing.T, tool string, arguments ...string) testkit.Reply {
	t.Helper()
	outcome := s.run(t, append([]string{"call", tool}, arguments...)...)
	return testkit.Reply{Text: outcome.Stdout}.Want(t, "success", "true")
}

// connectWith starts a server whose client can ask the person.
func (s *store) connectWith(t *testing.T, person *testkit.Person) *testkit.Client {
	t.Helper()
	options := s.options("USER=ada")
	options.Person = person
	return testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), options)
}

func TestReviewedWorkWaitsForAPerson(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent, other := s.connect(t), s.connect(t)
		create(t, agent, "Reviewed", args{"review": true})
		create(t, agent, "Dependent", args{"depends_on": 1})
		agent.OK(t, "tasks_next", nil)
		agent.OK(t, "complete_task", args{"taskId": 1, "summary": "First try"}).
			Want(t, "task.status", "in_progress", "task.awaiting_review", "true", "unblocked", "[]")
		other.OK(t, "tasks_get", args{"id": 1}).Want(t, "claim", "null", "results.0.response", "First try")
		holds(t, other.OK(t, "tasks_next", nil).Want(t, "task", "null").Get("reason"), "review", "#1")

		before := s.dump(t)
		for _, client := range []*testkit.Client{agent, other} {
			for _, status := range []string{"pending", "in_progress", "completed", "failed", "cancelled"} {
				client.Refused(t, "tasks_status", args{"id": 1, "status": status, "result": "r"}, "only a person")
			}
			client.Refused(t, "complete_task", args{"taskId": 1}, "only a person")
			client.Refused(t, "execute_task", args{"taskId": 1}, "only a person")
			client.Refused(t, "tasks_update", args{"id": 1, "review": false}, "only a person")
			client.Refused(t, "tasks_delete", args{"id": 1, "force": true}, "only a person")
			client.Refused(t, "execute_task", args{"taskId": 2}, "blocked")
		}
		same(t, "the store after refusals", s.dump(t), before)

		s.asPerson(t, "tasks_status", "id=1", "status=pending", "result=Add a test").Want(t, "task.status", "pending")
		briefing := other.OK(t, "tasks_next", nil).Want(t, "task.id", "1", "task.awaiting_review", "")
		if !strings.HasPrefix(briefing.Text, `{"success":true,"return_note":`) {
			t.Errorf("the note does not lead the briefing: %s", briefing.Text)
		}
		briefing.Want(t, "return_note.text", "Add a test", "return_note.author_type", "human")
		other.Refused(t, "tasks_status", args{"id": 1, "status": "completed"}, "without a result")
		other.OK(t, "tasks_status", args{"id": 1, "status": "completed", "result": "Second try"}).
			Want(t, "awaiting_review", "true")

		s.asPerson(t, "tasks_status", "id=1", "status=completed", "result=Good").
			Want(t, "task.status", "completed", "task.awaiting_review", "", "unblocked.0.id", "2")
		agent.OK(t, "tasks_next", nil).Want(t, "task.id", "2", "dependencies.0.summary", "Second try")
		same(t, "the verdicts", each(agent.OK(t, "tasks_get", args{"id": 1}), "comments", "kind"), "approved,returned")
	})
}

func TestReviewIsForAgentsWorkOnly(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	agent := s.connect(t)
	create(t, agent, "By a person", args{"review": true})
	s.asPerson(t, "tasks_status", "id=1", "status=completed", "result=r").Want(t, "task.status", "completed")

	create(t, agent, "Straight from pending", nil)
	agent.OK(t, "tasks_update", args{"id": 2, "review": true}).Want(t, "task.review", "true")
	agent.OK(t, "tasks_status", args{"id": 2, "status": "completed", "result": "r"}).
		Want(t, "task.status", "in_progress", "task.awaiting_review", "true")
	holds(t, agent.OK(t, "clear_all_tasks", args{"confirm": true}).Want(t, "deleted", "0").Get("skipped"), "review")

	create(t, agent, "Let off", args{"review": true})
	s.asPerson(t, "tasks_update", "id=3", "review=false")
	agent.OK(t, "tasks_status", args{"id": 3, "status": "completed", "result": "r"}).Want(t, "task.status", "completed")
}

func TestAModelsWorkIsReviewedWhoeverStartsIt(t *testing.T) {
	t.Parallel()
	s, models := embeddedStore(t), startModels(t).env()
	agent := s.connect(t, models...)
	for range 3 {
		create(t, agent, "Summarise", args{"review": true})
	}
	agent.OK(t, "tasks_assign", args{"id": 3, "assignee": "ollama", "assignee_type": "ollama"})
	agent.OK(t, "tasks_execute", args{"id": 1, "auto_complete": true})
	for _, command := range [][]string{{"call", "tasks_execute", "id=2", "auto_complete=true"}, {"work"}} {
		options := s.options(models...)
		options.Args = command
		testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options)
	}
	same(t, "what awaits review", each(agent.OK(t, "tasks_list", nil), "tasks", "awaiting_review"), "true,true,true")
}

func TestAQuestionParksItsTask(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent, other := s.connect(t), s.connect(t)
		create(t, agent, "Pick a colour", nil)
		agent.OK(t, "tasks_next", nil)
		agent.OK(t, "tasks_comment", args{"id": 1, "text": "Begun"}).Want(t, "task.status", "in_progress")
		agent.OK(t, "tasks_comment", args{"id": 1, "text": "Red or blue?", "question": true}).
			Want(t, "task.status", "pending", "awaiting_answer", "true", "answer", "")

		// Nothing that an agent does answers it.
		other.OK(t, "tasks_comment", args{"id": 1, "text": "Red, I think"}).Want(t, "awaiting_answer", "true")
		other.OK(t, "tasks_status", args{"id": 1, "status": "cancelled"})
		other.Refused(t, "tasks_comment", args{"id": 1, "text": "And?", "question": true}, "is cancelled")
		other.OK(t, "tasks_status", args{"id": 1, "status": "pending"})
		before := s.dump(t)
		other.OK(t, "tasks_next", nil).Want(t, "task", "null")
		agent.Refused(t, "execute_task", args{"taskId": 1}, "until a person answers")
		agent.Refused(t, "tasks_status", args{"id": 1, "status": "completed", "result": "r"}, "until a person answers")
		agent.Refused(t, "tasks_comment", args{"id": 1, "text": " "}, "text")
		same(t, "the store after refusals", s.dump(t), before)

		s.asPerson(t, "tasks_comment", "id=1", "text=Blue").Want(t, "awaiting_answer", "")
		briefing := other.OK(t, "tasks_next", nil).Want(t, "task.id", "1")
		same(t, "the comments", each(briefing, "comments", "text"), "Blue,Red, I think,Red or blue?,Begun")
		same(t, "their authors", each(briefing, "comments", "author_type"), "human,ai,ai,ai")

		agent.OK(t, "tasks_comment", args{"id": 1, "text": "Which blue?", "question": true})
		other.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "in_progress", "claim.released", "false")
	})
}

func TestAQuestionIsPutToThePersonAtOnce(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	question := args{"id": 1, "text": "Red or blue?", "question": true}
	person := testkit.Answering("Blue")
	agent := s.connectWith(t, person)
	create(t, agent, "Pick a colour", nil)
	agent.OK(t, "tasks_next", nil)
	agent.OK(t, "tasks_comment", question).
		Want(t, "answer.text", "Blue", "answer.author", "ada", "awaiting_answer", "", "task.status", "in_progress")
	holds(t, strings.Join(person.Asked(), "|"), "Pick a colour", "Red or blue?")
	same(t, "the comments", each(agent.OK(t, "tasks_get", args{"id": 1}), "comments", "kind"), "comment,question")
	complete(t, agent, "1")

	for _, answer := range []any{nil, " "} {
		agent := s.connectWith(t, testkit.Answering(answer))
		question["id"] = create(t, agent, "Unanswered", nil)
		agent.OK(t, "tasks_next", nil)
		agent.OK(t, "tasks_comment", question).Want(t, "awaiting_answer", "true", "task.status", "pending")
		agent.OK(t, "tasks_get", args{"id": question["id"]}).Want(t, "comments.#", "1")
	}

	agent = s.connectWith(t, &testkit.Person{Answer: func(string) any {
		s.asPerson(t, "tasks_comment", fmt.Sprint("id=", question["id"]), "text=Green")
		return nil
	}})
	question["id"] = create(t, agent, "Answered elsewhere", nil)
	agent.OK(t, "tasks_next", nil)
	agent.OK(t, "tasks_comment", question).Want(t, "answer.text", "Green", "task.status", "in_progress")
}

func TestAnAgentNeedsAResultToCloseAHumanTask(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	agent := s.connect(t)
	create(t, agent, "Sign the contract", args{"type": "human_task"})
	agent.OK(t, "tasks_status", args{"id": 1, "status": "in_progress"})
	before := s.dump(t)
	agent.Refused(t, "tasks_status", args{"id": 1, "status": "completed"}, "without a result")
	agent.Refused(t, "complete_task", args{"taskId": 1}, "without a result")
	same(t, "the store after refusals", s.dump(t), before)
	agent.OK(t, "complete_task", args{"taskId": 1, "summary": "Ada says that it is signed"})
	agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "completed", "results.0.executor_type", "agent")

	create(t, agent, "Pay", args{"type": "human_task"})
	s.asPerson(t, "tasks_status", "id=2", "status=completed")
	agent.OK(t, "tasks_get", args{"id": 2}).Want(t, "results.0.executor_type", "human")
}

func TestAPersonsTaskIsNotCreditedWithAnAgentsFiles(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck)
	p.person(t, "trust")
	agent := p.agent(t)
	p.write(t, "other.txt", "of another task\n")
	complete(t, agent, create(t, agent, "Sign the contract", args{"type": "human_task"}))
	shown := p.person(t, "show", "1")
	holds(t, shown, "Done by "+filepath.Base(p.root))
	if strings.Contains(shown, "other.txt") {
		t.Errorf("show printed %s", shown)
	}
}

func TestTheTasksFamilyIsEnoughByItself(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent := s.connect(t, "MCP_TASKS_TOOLSETS=tasks")
		holds(t, agent.Instructions[:240], "Use it when")
		holds(t, agent.Instructions, "tasks_comment")
		agent.OK(t, "tasks_create", args{"title": "Fix café 🐛", "notes": "n", "verification_criteria": "c"}).
			Want(t, "task.notes", "n", "task.verification_criteria", "c", "same_title", "")
		agent.OK(t, "tasks_update", args{"id": 1, "notes": "m", "clear": "verification_criteria"}).
			Want(t, "task.notes", "m", "task.verification_criteria", "null")

		agent.Refused(t, "tasks_create", args{"title": "x", "discovered_from": 9}, "discovered_from")
		again := agent.OK(t, "tasks_create", args{"title": " FIX café 🐛", "discovered_from": 1}).
			Want(t, "task.discovered_from", "1", "same_title.0.id", "1")
		holds(t, again.Get("note"), "same title", "#1")
		agent.OK(t, "tasks_list", args{"ready": true}).Want(t, "total", "2")
		agent.OK(t, "tasks_create", args{"title": "Fix cafe 🔥"}).Want(t, "same_title", "")
		complete(t, agent, "1")
		same(t, "the namesakes", each(agent.OK(t, "tasks_create", args{"title": "Fix café 🐛"}), "same_title", "id"),
			"2")
	})
}

func TestManyLongCommentsAreReadInParts(t *testing.T) {
	t.Parallel()
	agent := embeddedStore(t).connect(t)
	create(t, agent, "Discussed", nil)
	long := strings.Repeat("長", 50_000)
	agent.Refused(t, "tasks_comment", args{"id": 1, "text": long + "!"}, "50000")
	for range 25 {
		within(t, agent, "tasks_comment", args{"id": 1, "text": long})
	}
	holds(t, within(t, agent, "tasks_next", nil).Get("truncated"), "part=comments")
	holds(t, within(t, agent, "tasks_get", args{"id": 1}).Get("comments.0.truncated"), "row_id=25 part=comment")
	var text, ids strings.Builder
	pages(t, agent, "tasks_get", args{"id": 1, "part": "comment", "row_id": 3}, func(page testkit.Reply) {
		text.WriteString(page.Get("content"))
	})
	same(t, "the comment", text.String(), long)
	pages(t, agent, "tasks_get", args{"id": 1, "part": "comments"}, func(page testkit.Reply) {
		ids.WriteString(each(page, "items", "id") + ",")
	})
	same(t, "the number of comments", fmt.Sprint(strings.Count(ids.String(), ",")), "25")
}

func TestSearchCoversEveryText(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent, elsewhere := s.connect(t), s.connect(t, "MCP_TASKS_PROJECT=elsewhere")
		create(t, agent, "Noted", args{"notes": "A NEEDLE here"})
		create(t, agent, "Verified", args{"verification_criteria": "needle"})
		agent.OK(t, "tasks_status",
			args{"id": create(t, agent, "Done", nil), "status": "completed", "result": "Needles"})
		agent.OK(t, "tasks_comment", args{"id": create(t, agent, "Discussed", nil), "text": "İĞNE, or needle [.*]"})
		create(t, agent, "Hay", args{"description": "nee", "notes": "dle " + strings.Repeat("iksİ", 250)})
		elsewhere.OK(t, "tasks_comment", args{"id": create(t, elsewhere, "Other", nil), "text": "needle"})
		for _, c := range []struct {
			query args
			want  string
		}{
			{args{"search": "Needle"}, "4,3,2,1"},
			{args{"search": "needle", "status": "completed"}, "3"},
			{args{"search": "needle", "limit": 2, "offset": 1}, "3,2"},
			{args{"search": "needle", "offset": 9}, ""},
			{args{"search": "iğne"}, "4"},
			{args{"search": "[.*]"}, "4"},
			{args{"search": strings.Repeat("IKSI", 250)}, "5"},
		} {
			same(t, fmt.Sprint(c.query), each(agent.OK(t, "tasks_list", c.query), "tasks", "id"), c.want)
		}
	})
}
