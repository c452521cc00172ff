package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestBoardMovesOnlyWhatThePersonSaw(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		b, agent := s.board(t), s.connect(t)
		create(t, agent, "Task", nil)
		holder := agent.OK(t, "tasks_next", nil).Get("claim.holder")
		before := s.dump(t)
		for _, change := range []struct{ path, status string }{
			{"status", "cancelled"}, {"status", "in_progress"}, {"delete", ""},
		} {
			path, form := "tasks/1/"+change.path, url.Values{"status": {change.status}, "from": {"pending"}}
			b.send(t, path, form).want(t, http.StatusConflict, "is in progress now, and was pending")
			form.Set("from", "in_progress")
			b.send(t, path, form).want(t, http.StatusConflict, "is working on it", "Take it from its holder")
			form.Set("take_from", "an earlier holder")
			b.send(t, path, form).want(t, http.StatusConflict, "is working on it")
		}
		same(t, "the store after refusals", s.dump(t), before)
		b.send(t, "tasks/1/status", url.Values{"status": {"pending"}, "from": {"in_progress"}, "take_from": {holder}}).
			want(t, http.StatusOK, "Pending ready")

		agent.OK(t, "execute_task", args{"taskId": 1})
		agent.Stop()
		b.send(t, "tasks/1", nil).want(t, http.StatusOK, "Left by", "Take over")
		b.send(t, "tasks/1/status", url.Values{"status": {"in_progress"}, "from": {"in_progress"}, "result": {"Mine"}}).
			want(t, http.StatusOK, `Took over "Task"`)
		s.connect(t).OK(t, "tasks_get", args{"id": 1}).
			Want(t, "task.status", "in_progress", "claim", "null", "comments.0.text", "Mine")
	})
}

func TestBoardWarnsOfAClashUntilItIsSettled(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		b, agent := s.board(t), s.connect(t)
		create(t, agent, "Task", args{"labels": []string{"a, b"}})
		form := b.send(t, "tasks/1/edit", nil).inputs()
		agent.OK(t, "tasks_update", args{"id": 1, "title": "Agreed"})
		form.Set("title", "Agreed")
		form.Set("labels", form.Get("labels")+", c")
		form.Set("defer", "later")
		b.send(t, "tasks/1/edit", form).want(t, http.StatusOK, "deferred")
		agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.labels", `["a, b","c"]`, "task.defer_until", "later")

		form = b.send(t, "tasks/1/edit", nil).inputs()
		form.Set("title", "Mine")
		agent.OK(t, "tasks_update", args{"id": 1, "title": "Theirs"})
		settled := b.send(t, "tasks/1/edit", form).want(t, http.StatusConflict, "Their title Theirs").inputs()
		b.send(t, "tasks/1/edit", form).want(t, http.StatusConflict, "Their title Theirs")
		agent.OK(t, "tasks_update", args{"id": 1, "title": "Theirs again"})
		settled = b.send(t, "tasks/1/edit", settled).want(t, http.StatusConflict, "Their title Theirs again").inputs()
		b.send(t, "tasks/1/edit", settled).want(t, http.StatusOK, "#1 Mine", "Earlier title Theirs again")
	})
}

func TestBoardHandsTypedTextBackWithoutItsScript(t *testing.T) {
	t.Parallel()
	b := embeddedStore(t).board(t)
	form := url.Values{"status": {"failed"}, "result": {"My words"}}
	b.send(t, "tasks/9/status", form).want(t, http.StatusNotFound, "not found", "My words")
	b.send(t, "tasks/9/comment", url.Values{"text": {"My words"}}).want(t, http.StatusNotFound, "My words")
	b.send(t, "tasks/9/status", form, func(r *http.Request) { r.URL.Path = "/OLD/tasks/9/status" }).
		want(t, http.StatusForbidden, "token", "My words")
}

func TestBoardSaysWhatIsSo(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		b, agent := s.board(t), s.connect(t)
		create(t, agent, `Say "hi"`, args{"labels": []string{"backend"}, "description": "After #2"})
		create(t, agent, "Parent", args{"depends_on": 1, "labels": []string{"back"}})
		create(t, agent, "Blocked through it", args{"parent_task_id": 2, "priority": 0})
		create(t, agent, "Put off", args{"defer_until": "2031-02-03"})
		create(t, agent, "Put off with it", args{"parent_task_id": 4})
		for path, want := range map[string]string{
			"": "1,3,2,4,5", "?search=%233": "3", "?label=bac": "1,2", "?label=back": "2", "?label=+END": "1",
		} {
			same(t, "the tasks of /"+path, b.send(t, path, nil).want(t, http.StatusOK).ids(), want)
		}
		b.send(t, "", nil).want(t, http.StatusOK, "deferred to 3 Feb 2031", "parent is deferred or cancelled")
		holds(t, b.send(t, "graph?task=3", nil).body, `class="edge inherited focus"`, `data-from="1" data-to="3"`)
		b.send(t, "new", url.Values{"title": {"a"}, "parent": {"9"}}).want(t, http.StatusNotFound, "the parent")

		for _, name := range []string{"bo", "cy"} {
			agent.OK(t, "tasks_assign", args{"id": 1, "assignee": name, "assignee_type": "human"})
		}
		agent.OK(t, "tasks_status", args{"id": 1, "status": "failed"})
		page := b.send(t, "tasks/1", nil).
			want(t, http.StatusOK, "cy Person task failed bo Person replaced", `Created "Say "hi""`)
		holds(t, page.body, `/tasks/2">#2</a>`)

		agent.OK(t, "create_document", args{"doc_id": "spec", "content": "# Gift cards\n\nThey never expire."})
		b.send(t, "documents?search=+expire++gift+", nil).want(t, http.StatusOK, "Gift cards")
		b.send(t, "documents?search=expire+soon", nil).want(t, http.StatusOK, "No document")
	})
}

func TestBoardShowsATaskWithoutAStatus(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	create(t, s.connect(t), "Odd", nil)
	s.exec(t, "ALTER TABLE tasks MODIFY status VARCHAR(20) NULL; UPDATE tasks SET status = NULL")
	b := s.board(t)
	b.send(t, "", nil).want(t, http.StatusOK, "No status 1 Odd")
	same(t, "its own column", b.send(t, "?status=unknown", nil).want(t, http.StatusOK).ids(), "1")
	b.send(t, "tasks/1/status", url.Values{"status": {"pending"}, "from": {"unknown"}}).want(t, http.StatusOK, "ready")
}

func TestBoardGraphKeepsTheChosenTasksArrows(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	var tasks, earlier []string
	for id := 1; id <= 40; id++ {
		tasks = append(tasks, fmt.Sprintf(`{"id":%d,"title":"T","dependencies":[%s]}`, id, strings.Join(earlier, ",")))
		earlier = append(earlier, fmt.Sprint(id))
	}
	s.succeed(t, "import", taskFile(t, `{"tasks":[`+strings.Join(tasks, ",")+"]}"))
	body := s.board(t).send(t, "graph?task=40", nil).want(t, http.StatusOK, "part of the graph").body
	same(t, "its arrows", fmt.Sprint(strings.Count(body, `class="edge dependency focus"`)), "39")
}

func TestBoardLogHasZonesAndPages(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent := s.connect(t)
		create(t, agent, "First", nil)
		for range 100 {
			agent.OK(t, "tasks_get", args{"id": 1})
		}
		agent.Stop()
		if s.database != nil {
			s.exec(t, "UPDATE mcp_log SET timestamp = FROM_UNIXTIME(1700000000)")
		} else {
			s.exec(t, "UPDATE mcp_log SET timestamp = datetime(1700000000, 'unixepoch')")
		}
		b := s.board(t, "TZ=Asia/Tokyo")
		latest := b.send(t, "log", nil).want(t, http.StatusOK, "15 Nov 2023, 07:13:20 JST", "Older")
		older := regexp.MustCompile(`id="next" href="([^"]+)"`).FindStringSubmatch(latest.body)[1]
		b.send(t, "log"+older, nil).want(t, http.StatusOK, "tasks_create")
	})
}

func TestBoardLinksToLongTextsWhole(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	b, agent := s.board(t), s.connect(t)
	long := strings.Repeat("word ", 9000) + "THE END"
	create(t, agent, "Task", args{"notes": long})
	agent.OK(t, "tasks_update", args{"id": 1, "notes": "short"})
	agent.OK(t, "tasks_comment", args{"id": 1, "text": long})
	body := b.send(t, "tasks/1", nil).body
	if strings.Contains(body, "THE END") {
		t.Error("the task's page, which is fetched again and again, has a long text whole")
	}
	for _, path := range []string{"tasks/1/comments", "tasks/1/history?offset=1"} {
		holds(t, body, path)
		b.send(t, path, nil).want(t, http.StatusOK, "THE END")
	}
}
