package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

func TestBoardAdmitsOnlyItsOwnPages(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	create(t, s.connect(t), "Secret plan", nil)
	b, before := s.board(t), s.dump(t)
	if !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/\w{26}/$`).MatchString(b.address) {
		t.Errorf("the address is %s", b.address)
	}
	otherToken := strings.TrimPrefix(s.board(t).address, "http://127.0.0.1:")
	for name, c := range map[string]struct {
		tamper func(*http.Request)
		reason string
	}{
		"no token": {func(r *http.Request) { r.URL.Path = "/new" }, "token"},
		"another token": {func(r *http.Request) { r.URL.Path = otherToken[strings.Index(otherToken, "/"):] + "new" },
			"token"},
		"a longer token": {func(r *http.Request) { r.URL.Path = strings.Replace(r.URL.Path, "/new", "X/new", 1) },
			"token"},
		"another host":   {func(r *http.Request) { r.Host = "localhost.example" }, "only as 127.0.0.1"},
		"another origin": {func(r *http.Request) { r.Header.Set("Origin", "http://example.test") }, "Origin"},
		"another port":   {func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") }, "Origin"},
		"a null origin":  {func(r *http.Request) { r.Header.Set("Origin", "null") }, "Origin"},
	} {
		t.Log(name)
		b.send(t, "new", nil, c.tamper).want(t, http.StatusForbidden, c.reason)
		b.send(t, "new", url.Values{"title": {"x"}}, c.tamper).want(t, http.StatusForbidden, c.reason)
	}
	b.send(t, "new", url.Values{"title": {"x"}}, func(r *http.Request) { r.Header.Del("Origin") }).want(t,
		http.StatusForbidden, "Origin")
	b.send(t, "tasks/1/status?status=cancelled", nil).want(t, http.StatusMethodNotAllowed)
	same(t, "the store", s.dump(t), before)

	page := b.send(t, "", nil,
		func(r *http.Request) {
			r.Host, r.URL.Path = "localhost:9",
				strings.TrimSuffix(r.URL.Path, "/")
		}).want(t, http.StatusOK, "Secret plan")
	same(t, "the policy", page.header.Get("Content-Security-Policy"), "default-src 'none'; style-src 'self'; "+
		"script-src 'self'; img-src 'self'; "+
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	same(t, "the referrer policy", page.header.Get("Referrer-Policy"), "same-origin")

	holds(t, s.run(t, "board", "--port", strings.TrimPrefix(b.origin, "http://127.0.0.1:")).Stderr,
		"choose another --port")
	testkit.Must(t, b.Signal(os.Interrupt))
	same(t, "the exit code", fmt.Sprint(b.Wait()), "0")
}

const markup = `"'></textarea></title><img id=planted src=planted onerror=alert(1)><script>alert(2)</script>`

// markupEverywhere puts markup in every text that the board shows, and gives the pages that show it.
func markupEverywhere(t *testing.T, s *store) []string {
	t.Helper()
	client := s.connect(t, "MCP_TASKS_AGENT="+markup)
	text := markup + "\n\n![x](planted.png) [y](javascript:alert(3))\n\n" + markup
	client.OK(t, "create_document", args{"doc_id": markup, "content": text})
	client.OK(t, "split_tasks", args{"isOverwrite": false, "doc_id": markup, "tasks": []args{{
		"name": markup, "description": text, "notes": text, "verificationCriteria": text,
		"relatedFiles": []args{{"path": markup, "type": "OTHER", "description": markup}},
	}}})
	create(t, client, markup, args{"depends_on": []int{1}, "labels": []string{markup}})
	client.OK(t, "tasks_assign",
		args{"id": 1, "assignee": markup, "assignee_type": "claude", "model_name": markup, "notes": markup})
	client.OK(t, "execute_task", args{"taskId": 1})
	client.OK(t, "tasks_result",
		args{"id": 1, "response": text, "executor": markup, "executor_type": "claude", "model_name": markup,
			"error_message": markup})
	client.OK(t, "tasks_update", args{"id": 1, "notes": "new", "review": true})
	client.OK(t, "complete_task", args{"taskId": 1, "summary": text})
	client.OK(t, "tasks_comment", args{"id": 1, "text": text, "question": true})
	client.Stop() // This flushes mcp_log.
	query := url.QueryEscape(markup)
	return []string{
		"", "?search=" + query, "tasks/1", "tasks/2", "tasks/1/edit", "tasks/1/results/1", "graph", "usage",
		"inbox", "tasks/1/review", "tasks/1/comments", "tasks/1/history", "?label=" + query, "documents",
		"document?id=" + query, "log",
	}
}

func TestBoardKeepsTextAsText(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	b := s.board(t)
	paths := append(markupEverywhere(t, s), "tasks/"+url.PathEscape(markup), "new?title="+url.QueryEscape(markup))
	for _, path := range paths {
		body := b.send(t, path, nil).body
		holds(t, body, "&lt;img id=planted")
		if live := regexp.MustCompile(`<img id=planted|<script>|src="planted|href="javascript| style=`).
			FindString(body); live != "" {
			t.Errorf("/%s has %s", path, live)
		}
	}
}

func TestBoardChangesTasksByTheRules(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		b, agent := s.board(t), s.connect(t)
		b.send(t, "new",
			url.Values{"title": {"First"}, "description": {"a\r\nb"}, "labels": {"x, y"}, "priority": {"1"},
				"due": {"2031-02-03"}}).
			want(t, http.StatusOK, "#1 First", "due 3 Feb 2031")
		agent.OK(t, "tasks_get", args{"id": 1}).
			Want(t, "task.description", "a\nb", "task.labels", `["x","y"]`,
				"task.created_by", "ada", "task.created_by_type", "human")
		b.send(t, "new", url.Values{"title": {"Second"}, "depends_on": {"#1"}}).want(t, http.StatusOK,
			"Blocked by #1 First")
		b.send(t, "tasks/2/assign", url.Values{"assignee": {"bo"}, "assignee_type": {"human"}}).want(t, http.StatusOK,
			"@bo")
		agent.OK(t, "execute_task", args{"taskId": 1})

		before := s.dump(t)
		b.send(t, "tasks/2/status", url.Values{"status": {"completed"}, "result": {"My words"}}).want(t,
			http.StatusConflict, "is blocked", "My words")
		b.send(t, "tasks/1/status", url.Values{"status": {"in_progress"}, "result": {"My words"}}).want(t,
			http.StatusConflict, "already", "My words")
		b.send(t, "tasks/1/edit", url.Values{"depends_on": {"2"}}).want(t, http.StatusConflict, "cycle")
		b.send(t, "new", url.Values{"title": {" "}, "notes": {"My words"}}).want(t, http.StatusBadRequest,
			"title is empty", "My words")
		b.send(t, "tasks/9/status", url.Values{"status": {"failed"}}).want(t, http.StatusNotFound, "task 9 not found")
		same(t, "the store after refusals", s.dump(t), before)

		b.send(t, "", nil).want(t, http.StatusOK, "Held by mcp-tasks (testkit on", "Blocked by #1")
		b.send(t, "tasks/1/status", url.Values{"status": {"completed"}}).want(t, http.StatusOK,
			"Closed by ada (board on", "from in progress to completed")
		b.send(t, "tasks/1/edit", url.Values{"depends_on": {"2"}}).want(t, http.StatusConflict, "can't be edited")
		b.send(t, "tasks/2", nil).want(t, http.StatusOK, "Pending ready")
	})
}

func TestBoardRefusalsNameNoTool(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	b, agent := s.board(t), s.connect(t)
	complete(t, agent, create(t, agent, "Done", nil))
	agent.OK(t, "tasks_status", args{"id": create(t, agent, "Dropped", nil), "status": "cancelled"})
	create(t, agent, "Stuck", args{"depends_on": 2})
	create(t, agent, "Waits", args{"depends_on": 3})
	start := url.Values{"status": {"in_progress"}}
	for _, c := range []struct {
		path   string
		form   url.Values
		status int
		remedy string
	}{
		{"tasks/4/status", start, http.StatusConflict, "Complete those first"},
		{"tasks/3/status", start, http.StatusConflict, "edit the task to drop the link"},
		{"tasks/1/edit", url.Values{"depends_on": {"2"}}, http.StatusConflict, "set it back to pending first"},
		{"tasks/9", nil, http.StatusNotFound, "check its number"},
		{"new", url.Values{"title": {"a"}, "depends_on": {"x"}}, http.StatusBadRequest, "shows the numbers"},
	} {
		if body := b.send(t, c.path, c.form).want(t, c.status, c.remedy).body; strings.Contains(body, "tasks_") {
			t.Errorf("/%s names a tool: %s", c.path, body)
		}
	}
	agent.Refused(t, "execute_task", args{"taskId": 4}, "tasks_next gives")
}

func TestBoardEditKeepsWhatAnAgentChangedMeanwhile(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		b, agent := s.board(t), s.connect(t)
		create(t, agent, "Old dependency", nil)
		create(t, agent, "New dependency", nil)
		create(t, agent, "Task", args{"depends_on": []int{1}, "due_date": "2031-02-03T10:00:00Z"})
		form := b.send(t, "tasks/3/edit", nil).inputs()
		due := agent.OK(t, "tasks_update",
			args{"id": 3, "labels": []string{"theirs"}, "add_depends_on": []int{2}}).Get("task.due_date")
		form.Set("title", "Mine")
		form.Set("depends_on", "")
		b.send(t, "tasks/3/edit", form).want(t, http.StatusOK)
		agent.OK(t, "tasks_get", args{"id": 3}).
			Want(t, "task.title", "Mine", "task.labels", `["theirs"]`, "task.due_date", due,
				"depends_on.#", "1", "depends_on.0.id", "2")

		form = b.send(t, "tasks/3/edit", nil).inputs()
		agent.OK(t, "tasks_update", args{"id": 3, "title": "Theirs"})
		form.Set("title", "Mine again")
		warned := b.send(t, "tasks/3/edit", form).want(t, http.StatusConflict, "someone else changed the title")
		agent.OK(t, "tasks_get", args{"id": 3}).Want(t, "task.title", "Theirs")
		b.send(t, "tasks/3/edit", warned.inputs()).want(t, http.StatusOK, "#3 Mine again")
	})
}

func TestBoardFiltersAndReports(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		b, agent := s.board(t), s.connect(t)
		for _, path := range []string{"", "graph", "usage", "documents", "log"} {
			b.send(t, path, nil).want(t, http.StatusOK, "No ")
		}
		complete(t, agent, create(t, agent, "Done", nil))
		create(t, agent, "Über", args{"depends_on": []int{1}, "labels": []string{"api"}})
		create(t, agent, "Waits", args{"depends_on": []int{2}, "priority": 0})
		create(t, agent, "Part", args{"parent_task_id": 2, "type": "human_task", "priority": 1})
		create(t, agent, "Alone", nil)
		agent.OK(t, "tasks_assign", args{"id": 5, "assignee": "bo", "assignee_type": "human"})
		for path, want := range map[string]string{
			"": "4,5,3,2,1", "?search=%C3%BCber": "2", "?label=API": "2", "?assignee=bo": "5", "?type=human_task": "4",
			"?ready=yes":        "4,5",
			"?status=completed": "1", "?parent=2": "4", "?status=pending&offset=3": "2", "graph": "1,2,3,4",
			"graph?task=5": "",
		} {
			same(t, "the tasks of /"+path, b.send(t, path, nil).want(t, http.StatusOK).ids(), want)
		}
		b.send(t, "?search=%235", nil).want(t, http.StatusOK, "Open #5 Alone")
		b.send(t, "?status=soon", nil).want(t, http.StatusBadRequest, "use one of pending")

		for _, executor := range []string{"one", "two", "three"} {
			agent.OK(t, "tasks_result", args{
				"id": 2, "response": "r", "executor": executor, "executor_type": "claude", "model_name": "big",
				"tokens_input": 1000, "tokens_output": 1, "cost_usd": 0.1,
			})
		}
		yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
		s.exec(t, "UPDATE task_results SET created_at = ? WHERE executor <> 'one'", yesterday+" 12:00:00")
		s.exec(t, "UPDATE task_results SET created_at = '2020-01-01 12:00:00' WHERE executor = 'one'")
		b.send(t, "usage", nil).want(t, http.StatusOK, "Cost $0.30", "big 3,000 3 3 $0.30",
			"Results Cost "+yesterday+" 2,000 2 3 $0.20")
		b.send(t, "tasks/2", nil).want(t, http.StatusOK, "Cost $0.30 Tokens 3,000 in, 3 out", "0/1 subtasks",
			"Needed by #3 Waits")

		agent.Refused(t, "tasks_delete", args{"id": 1})
		agent.Stop()
		b.send(t, "log?status=denied", nil).want(t, http.StatusOK, "tasks_delete id=1", "is completed")
	})
}

// longChain imports tasks that each depend on the one before.
func longChain(t *testing.T, s *store, length int) {
	t.Helper()
	tasks := []string{`{"id":1,"title":"Step 1"}`}
	for id := 2; id <= length; id++ {
		tasks = append(tasks, fmt.Sprintf(`{"id":%d,"title":"Step %d","dependencies":[%d]}`, id, id, id-1))
	}
	s.succeed(t, "import", taskFile(t, `{"tasks":[`+strings.Join(tasks, ",")+"]}"))
}

func TestBoardShowsALongListInParts(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		longChain(t, s, 250)
		b := s.board(t)
		for _, c := range []struct{ path, cards, says string }{
			{"", "25", "Show all 250"},
			{"?status=pending&offset=200", "50", "Previous 201–250 of 250"},
			{"graph", "100", "part of the graph"},
			{"graph?task=200", "100", "#240 · Blocked"},
		} {
			same(t, "the cards of /"+c.path,
				fmt.Sprint(1+strings.Count(b.send(t, c.path, nil).want(t, http.StatusOK, c.says).ids(), ",")), c.cards)
		}
	})
}
