//go:build browser

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserDoubleClickMakesOneMove(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	for button, status := range map[string]string{"#to-completed": "Completed", "#to-failed": "Failed"} {
		id := create(t, agent, "Task", nil)
		p.open("tasks/" + id)
		x, y := p.centreOf(button)
		p.do(chromedp.MouseClickXY(x, y))
		p.sees("#status", status)
		p.do(chromedp.MouseClickXY(x, y))
		// A change that is sent after the second click shows when that would have shown.
		p.typeIn("[name=text]", "Later")
		p.click("#send")
		p.sees("#comments article", "Later")
		p.sees("#status", status)
	}
}

func TestBrowserIgnoresAClickRightAfterALiveUpdate(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Task", nil)
	p.open("tasks/1")
	// The page's clock stands still, so the click comes at once however slow the machine is.
	p.value("performance.now = () => 0")
	complete(t, agent, "1")
	p.sees("#status", "Completed")
	p.click("#to-pending")
	p.sees("#problem", "is completed now")
	agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "completed")
}

func TestBrowserDigitsMoveNoOtherCard(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Held", nil)
	agent.OK(t, "tasks_next", nil)
	s.asPerson(t, "tasks_status", "id="+create(t, agent, "Mine", nil), "status=in_progress")
	p.open("?status=in_progress")
	p.do(chromedp.Focus(css("#task-2")))
	p.press("5")
	p.sees("#notice", "Moved #2 to Cancelled")
	p.press("5")
	same(t, "the chosen cards", p.value("document.querySelectorAll('.card:focus').length"), "0")

	p.press("j5")
	p.sees("#problem", "is working on it")
	agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "in_progress")
	p.click("#override")
	p.sees("#columns", "No tasks")
	agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "cancelled")
}

func TestBrowserUpdatesAroundASelection(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Leaves", nil)
	create(t, agent, "Selected", nil)
	p.open("")
	p.value("getSelection().selectAllChildren(document.querySelector('#task-2 .title'))")
	agent.OK(t, "tasks_next", nil)
	p.sees("[data-status=in_progress]", "Leaves")
	create(t, agent, "Arrives", args{"priority": 0})
	p.sees("[data-status=pending]", "Arrives")
	same(t, "the selection", p.value("getSelection()"), "Selected")

	p.search("arr")
	p.await("!document.querySelector('#task-2')")
	p.press(kb.Escape)
	p.hasTyped("[name=search]", "arr")
}

func TestBrowserDeletesAndUndoes(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Needs it", args{"depends_on": create(t, agent, "Task", nil)})
	agent.OK(t, "tasks_comment", args{"id": 1, "text": "A remark"})
	p.open("tasks/1")
	p.click("#delete")
	p.sees("#undo", "#1 was deleted")
	agent.Refused(t, "tasks_get", args{"id": 1}, "not found")
	p.click("#undo button")
	p.sees("#facts", "Needs it")
	p.sees("#comments", "A remark")
}

func TestBrowserWorksThroughTheInbox(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		_, agent := projectInReview(t, s, map[string]string{"hello.txt": "hello\n"})
		p := openTab(t, s)
		p.open("new")
		agent.OK(t, "tasks_comment", args{"id": create(t, agent, "Paint", nil), "text": "Red?", "question": true})
		p.await("document.title.startsWith('(2) New task')")
		p.press(kb.Escape + "i")
		p.typeIn("#question-2 textarea", "Blue")
		p.click("#question-2 button")
		p.await("document.title.startsWith('(1) Inbox') && !document.querySelector('#questions')")
		p.click("#review-1 .button")
		p.sees("#diff .added", "hello")
		p.click("#approve")
		p.sees("main", "Nothing waits")
		agent.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "completed")
		agent.OK(t, "tasks_next", nil).Want(t, "comments.0.text", "Blue")
	})
}

func TestBrowserShowsAModelsResult(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t, startModels(t).env()...), openTab(t, s)
	create(t, agent, "Summarise", nil)
	p.open("tasks/1")
	agent.OK(t, "tasks_execute", args{"id": 1, "auto_complete": true})
	p.sees("#results", "Answer to Summarise")
	p.await("document.querySelector('#assign').offsetParent === null")
	p.click("#result-1")
	p.sees("main pre", "# Task")
}

func TestBrowserKeepsMatchesAndHeadingsInSight(t *testing.T) {
	s := embeddedStore(t)
	longChain(t, s, 30)
	complete(t, s.connect(t), "1")
	p := openTab(t, s)
	p.open("")
	p.value("document.querySelector('#task-26').scrollIntoView()")
	p.await("document.querySelector('#completed').getBoundingClientRect().top > 0")
	p.do(chromedp.EmulateViewport(360, 740))
	p.open("?search=%231")
	p.await("document.querySelector('#task-1').getBoundingClientRect().right <= 360")
}

func TestBrowserKeyApprovesNoNewerSubmission(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	complete(t, agent, create(t, agent, "Task", args{"review": true}))
	p.open("")
	agent.OK(t, "tasks_result", args{"id": 1, "response": "Unseen", "executor": "e", "executor_type": "agent"})
	create(t, agent, "Shows that the page was updated", nil)
	p.sees("#task-2", "updated")
	p.do(chromedp.Focus(css("#task-1")))
	p.press("3")
	p.sees("#problem", "has changed since")
	p.click("#problem a")
	p.sees("#results", "Unseen")
	p.click("#to-completed")
	p.sees("#status", "Completed")
}
