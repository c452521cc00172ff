package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// projectInReview has task 1 handed in for review, with green checks and these files changed.
func projectInReview(t *testing.T, s *store, files map[string]string) (checkedProject, *testkit.Client) {
	p := newCheckedProject(t, s, stateCheck+"review: true\n")
	p.person(t, "trust")
	agent := p.agent(t)
	create(t, agent, "Greet", args{"verification_criteria": "It says hello"})
	agent.OK(t, "tasks_next", nil)
	for name, content := range files {
		p.write(t, name, content)
	}
	agent.OK(t, "tasks_result",
		args{"id": 1, "response": "r", "executor": "e", "executor_type": "agent", "cost_usd": 1.5})
	agent.OK(t, "complete_task", args{"taskId": 1, "summary": "Added a greeting"}).Want(t, "awaiting_review", "true")
	return p, agent
}

func TestBoardReview(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		p, agent := projectInReview(t, s, map[string]string{"hé llo.html": markup + "\ndiff --git a/x b/x\n"})
		create(t, agent, "Sign", args{"type": "human_task"})
		create(t, agent, "Sign later", args{"type": "human_task", "depends_on": 1})
		agent.OK(t, "tasks_comment", args{"id": create(t, agent, "Paint", nil), "text": "Red?", "question": true})
		b := startBoard(t, p.options("USER=ada"))
		b.send(t, "inbox", nil).want(t, http.StatusOK, "(3) Inbox", "#1 Greet", "Added a greeting", "Red?", "#2 Sign")

		page := b.send(t, "tasks/1/review", nil).want(t, http.StatusOK, "Added a greeting", "It says hello",
			"passed test", "green", "hé llo.html added +2", "+diff --git a/x b/x", "Cost $1.50", "✓ checked")
		if strings.Contains(page.body, "<img id=planted") {
			t.Error("a file's content became markup")
		}
		b.send(t, "tasks/1/status", url.Values{"status": {"completed"}, "from": {"in_progress"}}).
			want(t, http.StatusConflict, "is awaiting review now")
		form := page.inputs()
		form.Set("verdict", "return")
		b.send(t, "tasks/1/review", form).want(t, http.StatusBadRequest, "the note is empty")
		form.Set("text", "Louder")
		b.send(t, "tasks/1/review", form).want(t, http.StatusOK, "(2) Inbox")
		form.Set("verdict", "approve")
		b.send(t, "tasks/1/review", form).want(t, http.StatusConflict, "is pending now", "Louder")

		agent.OK(t, "execute_task", args{"taskId": 1}).Want(t, "return_note.text", "Louder", "return_note.author",
			"ada")
		p.write(t, "loud.txt", "HELLO\n")
		agent.OK(t, "complete_task", args{"taskId": 1, "summary": "Louder now"})
		b.send(t, "tasks/1/review", form).want(t, http.StatusConflict, "has changed since")

		form = b.send(t, "tasks/1/review", nil).want(t, http.StatusOK, "Louder now", "hé llo.html", "+HELLO").inputs()
		form.Set("verdict", "approve")
		b.send(t, "tasks/1/review", form).want(t, http.StatusOK, "#3 Sign later")
		agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "completed", "evidence.verdict", "checked")
		p.wantRuns(t, 2)
	})
}

func TestBoardShowsALargeDiffInParts(t *testing.T) {
	t.Parallel()
	p, _ := projectInReview(t, embeddedStore(t), map[string]string{
		"a.lock": strings.Repeat("a generated line\n", 60_000) + "its end\n", "z.go": "package small\n",
	})
	b := startBoard(t, p.options())
	page := b.send(t, "tasks/1/review", nil).want(t, http.StatusOK, "a.lock added +60,001", "+package small")
	if len(page.body) > 200_000 {
		t.Errorf("the page has %d bytes", len(page.body))
	}
	b.send(t, "tasks/1/review?file=z.go", nil).want(t, http.StatusOK, "+package small")
	b.send(t, "tasks/1/review?file=a.lock", nil).want(t, http.StatusOK, "+its end")
}

func TestBoardListsTheFilesThatDoNotFit(t *testing.T) {
	t.Parallel()
	files := map[string]string{"z.go": "package last\n"}
	for i := range 12 {
		files[fmt.Sprint("f", i)] = strings.Repeat("a generated line\n", 3_000)
	}
	p, _ := projectInReview(t, embeddedStore(t), files)
	page := startBoard(t, p.options()).send(t, "tasks/1/review", nil).want(t, http.StatusOK, "z.go added +1", "Done by")
	_, rest, _ := strings.Cut(page.body, "Choose a file")
	same(t, "the files left to choose", fmt.Sprint(strings.Count(rest, "?file=")), "3")
}

func TestAReviewerSeesWhatTheWorkerRewrote(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		p, agent := projectInReview(t, s, nil)
		agent.OK(t, "tasks_update", args{"id": 1, "verification_criteria": "It compiles"})
		holds(t, p.person(t, "show", "1"), "rewrote the verification criteria")
		b := startBoard(t, p.options())
		form := b.send(t, "tasks/1/review", nil).
			want(t, http.StatusOK, "It compiles", "verification criteria rewritten", "It says hello").inputs()

		agent.OK(t, "tasks_result", args{"id": 1, "response": "Unseen", "executor": "e", "executor_type": "agent"})
		form.Set("verdict", "approve")
		b.send(t, "tasks/1/review", form).want(t, http.StatusConflict, "has changed since")
		agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.awaiting_review", "true")
		form = b.send(t, "tasks/1/review", nil).want(t, http.StatusOK, "Unseen").inputs()
		form.Set("verdict", "approve")
		b.send(t, "tasks/1/review", form).want(t, http.StatusOK, "Nothing waits")
	})
}

func TestBoardFollowsAWorkersTask(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, embeddedStore(t), workConfig+"review: true\n")
	w.add(t, "Write", "echo thinking hard | tr a-z A-Z; await go; echo b >b.txt")
	b, worker := startBoard(t, w.with()), w.start(t)
	testkit.Eventually(t, "the output shows", func() bool {
		return strings.Contains(b.send(t, "tasks/1", nil).body, "THINKING HARD")
	})
	b.send(t, "tasks/1", nil).want(t, http.StatusOK, "Latest output of scripted running")
	w.sign(t, "go")
	finish(worker)

	form := b.send(t, "tasks/1/review", nil).want(t, http.StatusOK, "b.txt added +1").inputs()
	form.Set("verdict", "approve")
	b.send(t, "tasks/1/review", form).want(t, http.StatusOK, "approved, to be merged", "mcp-tasks work")
	w.work(t, 0)
	b.send(t, "", nil).want(t, http.StatusOK, "Completed 1 Write #1 ✓ checked")
}
