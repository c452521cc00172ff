//go:build browser

package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"mcp-servers/shared/dev/testkit"
)

func (p *tab) typeIn(selector, text string) {
	p.t.Helper()
	p.click(selector)
	p.press(text)
}

func (p *tab) hasTyped(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("document.querySelector(%q)?.value === %q", selector, text))
}

func (p *tab) save() {
	p.t.Helper()
	p.click("[name=notes]")
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

func TestBrowserEditAfterGoingBackKeepsAnAgentsChanges(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		agent, p := s.connect(t), openTab(t, s)
		create(t, agent, "Task", args{"description": "Old"})
		p.open("tasks/1/edit")
		p.typeIn("[name=notes]", "Mine")
		p.click("nav a")
		p.sees("#task-1", "Task")
		agent.OK(t, "tasks_update", args{"id": 1, "description": "New", "priority": 0, "notes": "Theirs"})
		p.value("history.back()")
		p.hasTyped("[name=notes]", "Mine")

		for range 2 {
			p.value("document.querySelector('#clashes').replaceChildren()")
			p.save()
			p.sees("#clashes", "Theirs")
		}
		agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.notes", "Theirs")
		p.click("[name=replace_notes]")
		p.save()
		p.sees("#texts", "Mine")
		agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.description", "New", "task.priority", "0")
		p.hasNoDrafts()
	})
}

func TestBrowserDraftSurvives(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Second", args{"depends_on": create(t, agent, "First", nil)})
	const field, draft = "[name=result]", "Half typed"
	p.open("tasks/2")
	p.typeIn(field, draft)

	t.Log("Assign, and a stray key")
	p.click("#assign")
	p.sees("#heading", "@ada")
	p.press(kb.Escape + "b")
	p.sees("#notice", "do not leave")
	p.hasTyped(field, draft)

	t.Log("a link in a refusal, and Back")
	p.click("#to-completed")
	p.click("#problem a")
	p.sees("h1", "#1 First")
	p.value("history.back()")
	p.hasTyped(field, draft)

	t.Log("the task's deletion")
	backup := agent.OK(t, "tasks_delete", args{"id": 2}).Get("backup")
	p.click("#to-failed")
	p.sees("#problem", "not found")
	p.hasTyped(field, draft)
	p.open("tasks/2")
	p.sees("#typed", draft)
	agent.OK(t, "tasks_restore", args{"backup": backup})
	p.open("tasks/2")

	t.Log("a restart")
	testkit.Must(t, p.board.Signal(os.Interrupt))
	p.board.Wait()
	p.click("#to-cancelled")
	p.sees("#problem", "has stopped")
	p.typeIn("[name=text]", "While it was down")
	p.board = s.board(t)
	p.click("#to-failed")
	p.sees("#problem", "token")
	p.hasTyped(field, draft)
	p.open("tasks/2")
	p.hasTyped(field, draft)
	p.hasTyped("[name=text]", "While it was down")
	p.click("#to-cancelled")
	p.sees("#results", draft)
	p.hasTyped(field, "")
}

func TestBrowserTwoTabsKeepTheirOwnDrafts(t *testing.T) {
	s := embeddedStore(t)
	agent, first := s.connect(t), openTab(t, s)
	create(t, agent, "Task", nil)
	ctx, closeTab := chromedp.NewContext(first.ctx)
	defer closeTab()
	second := &tab{t: t, ctx: ctx, board: first.board}
	const field = "[name=text]"
	show := func(p *tab, text string) {
		t.Helper()
		p.await("location.port === '' || localStorage.length === 0")
		p.open("tasks/1")
		p.do(chromedp.Focus(css(field)))
		p.hasTyped(field, text)
	}
	show(first, "")
	first.press("One")
	first.await("localStorage.length === 0")
	show(second, "One")
	second.press(strings.Repeat(kb.Delete+kb.Backspace, 3) + "Two")
	testkit.Eventually(t, "both drafts", func() bool {
		saved := first.board.send(t, "drafts", nil).body
		return strings.Contains(saved, "One") && strings.Contains(saved, "Two")
	})
	show(first, "One")
	show(second, "Two")

	// Sending one draft leaves the other, also when its tab is gone.
	first.open("")
	for _, next := range []string{"One", ""} {
		second.value("document.querySelector('[name=text]').form.requestSubmit()")
		second.hasTyped(field, "")
		show(second, next)
	}
	same(t, "the comments", each(agent.OK(t, "tasks_get", args{"id": 1}), "comments", "text"), "One,Two")
	second.hasNoDrafts()
}

func TestBrowserDraftThatAnotherTabSentDoesNotComeBack(t *testing.T) {
	s := embeddedStore(t)
	agent, first := s.connect(t), openTab(t, s)
	create(t, agent, "Task", nil)
	ctx, closeTab := chromedp.NewContext(first.ctx)
	defer closeTab()
	second := &tab{t: t, ctx: ctx, board: first.board}
	first.open("tasks/1")
	first.typeIn("[name=text]", "Once")
	first.await("localStorage.length === 0")
	second.open("tasks/1")
	second.hasTyped("[name=text]", "Once")
	second.value("document.querySelector('[name=text]').form.requestSubmit()")
	second.hasTyped("[name=text]", "")
	second.await("localStorage.length === 0")
	first.hasNoDrafts()
}

func TestBrowserDiscardDropsTheDraft(t *testing.T) {
	p := openTab(t, embeddedStore(t))
	p.open("new")
	p.typeIn("[name=title]", "Never mind")
	p.open("new")
	p.hasTyped("[name=title]", "Never mind")
	p.click("#discard")
	p.sees("h1", "Board")
	p.open("new")
	p.hasTyped("[name=title]", "")
}

func TestBrowserOutlivesABusyStore(t *testing.T) {
	s := serverStore(t)
	agent, p := s.connect(t), openTab(t, s, "MCP_TASKS_STORE_TIMEOUT=5s")
	create(t, agent, "Task", nil)
	p.open("tasks/1")
	p.typeIn("[name=result]", "My words")
	locker, err := s.sql(t).Conn(t.Context())
	testkit.Must(t, err)
	defer func() { _ = locker.Close() }()
	_, err = locker.ExecContext(t.Context(), "LOCK TABLES tasks WRITE")
	testkit.Must(t, err)
	p.click("#to-failed")
	p.sees("#stale", "Not up to date")
	p.await("document.querySelector('#problem').textContent")
	_, err = locker.ExecContext(t.Context(), "UNLOCK TABLES")
	testkit.Must(t, err)
	p.await("!document.querySelector('.alerts').textContent.trim()")
	p.click("#to-cancelled")
	p.sees("#results", "My words")
}

func TestBrowserKeepsAnAnswerWhoseQuestionMovesOrGoes(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	for _, title := range []string{"First", "Second"} {
		agent.OK(t, "tasks_comment", args{"id": create(t, agent, title, nil), "text": "When?", "question": true})
	}
	p.open("inbox")
	p.typeIn("#answer-2", "Soon")
	agent.OK(t, "tasks_update", args{"id": 2, "priority": 0})
	p.sees("#questions form", "Second")
	p.press(", but")
	s.typed(t, "comment", "2", "Never")
	p.sees("#stale", "no longer waits")
	p.press(" ask Bo")
	p.click("#question-2 button")
	p.await("!document.querySelector('#question-2') && !document.querySelector('#stale').textContent")
	agent.OK(t, "tasks_get", args{"id": 2}).Want(t, "comments.0.text", "Soon, but ask Bo")
}

func TestBrowserKeepsASubtasksDraftWithItsParent(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Parent", nil)
	p.open("new?parent=1")
	p.typeIn("[name=title]", "Child")
	p.open("new")
	p.hasTyped("[name=title]", "")
	p.open("new?parent=1")
	p.hasTyped("[name=title]", "Child")
	p.save()
	p.sees("#parent", "Parent")
	p.hasNoDrafts()
}

func (p *tab) hasNoDrafts() {
	p.t.Helper()
	p.await("localStorage.length === 0")
	same(p.t, "the saved drafts", p.board.send(p.t, "drafts", nil).body, "export default null ?? [];")
}

func TestBrowserDraftSurvivesAnotherPort(t *testing.T) {
	s := embeddedStore(t)
	p := openTab(t, s)
	first := p.board
	p.open("new")
	p.typeIn("[name=title]", "Half <typed>")
	p.await("localStorage.length === 0")

	p.board = s.board(t) // The first still has the usual port.
	if p.board.origin == first.origin {
		t.Fatal("both boards have one port")
	}
	p.open("new")
	p.hasTyped("[name=title]", "Half <typed>")
	p.save()
	p.sees("h1", "Half <typed>")
	p.hasNoDrafts()

	p.board = first
	p.open("new")
	p.hasTyped("[name=title]", "")
}

func TestBrowserDraftOutlivesTroubleWithItsFolder(t *testing.T) {
	s := embeddedStore(t)
	create(t, s.connect(t), "Task", nil)
	p, memos := openTab(t, s), filepath.Join(s.dataDir, "memos")
	testkit.Must(t, os.WriteFile(memos, nil, 0o600))
	p.open("new")
	p.typeIn("[name=title]", "Kept")
	p.sees("#notice", "only in this browser")

	testkit.Must(t, os.Remove(memos))
	p.board.send(t, "drafts", url.Values{"id": {"damaged"}, "text": {`{"form":`}})
	p.open("new")
	p.hasTyped("[name=title]", "Kept")
	p.await("localStorage.length === 0")
}
