//go:build browser

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"mcp-servers/shared/dev/testkit"
)

type css = chromedp.CSS

// tab is a page of a real browser, on a board.
type tab struct {
	t     *testing.T
	ctx   context.Context
	board *runningBoard

	mu sync.Mutex
	// requests and faults are what the page fetched, and its script errors and policy violations.
	requests, faults []string
}

func openTab(t *testing.T, s *store, env ...string) *tab {
	t.Helper()
	p := &tab{t: t, board: s.board(t, env...)}
	ctx, expire := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update",
			true), chromedp.WindowSize(1360, 900))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	p.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		quit()
		expire()
		p.mu.Lock()
		defer p.mu.Unlock()
		same(t, "the page's faults", strings.Join(p.faults, "\n"), "")
		same(t, "the requests to elsewhere", strings.Join(slices.DeleteFunc(p.requests, func(address string) bool {
			isBoard := strings.HasPrefix(address, "http://127.0.0.1:") && !strings.HasSuffix(address, "planted.png")
			return isBoard || strings.HasPrefix(address, "data:")
		}), "\n"), "")
	})
	p.do(chromedp.Navigate("about:blank"))
	testkit.Must(t, chromedp.Listen(ctx, p.observe))
	return p
}

func (p *tab) observe(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, event.Request.URL)
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, fmt.Sprintf("%+v", event.ExceptionDetails))
	case *log.EventEntryAdded:
		if event.Entry.Source == "security" {
			p.faults = append(p.faults, event.Entry.Text)
		}
	}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	testkit.Must(p.t, chromedp.Do(p.ctx, steps...))
}

func (p *tab) open(path string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.board.address + path))
}

// centreOf scrolls to an element and gives its place. It asks the page, since chromedp's own copy of the document
// does not follow a page that comes back from the browser's cache.
func (p *tab) centreOf(selector string) (x, y float64) {
	p.t.Helper()
	element := fmt.Sprintf("document.querySelector(%q)", selector)
	p.await(element)
	p.value(element + ".scrollIntoView({block: 'center'})")
	centre := "(box => `${box.x + box.width / 2} ${box.y + box.height / 2}`)(" + element + ".getBoundingClientRect())"
	_, err := fmt.Sscan(p.value(centre), &x, &y)
	testkit.Must(p.t, err)
	return x, y
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.centreOf(selector)))
}

func (p *tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// search uses the key for it. Unlike a keyboard, chromedp also types the character of a key that the page took.
func (p *tab) search(text string) {
	p.t.Helper()
	p.press("/" + kb.Backspace + text)
}

// await waits until a loaded page makes the JavaScript expression true. An error means that it is between pages.
func (p *tab) await(expression string) {
	p.t.Helper()
	testkit.Eventually(p.t, expression, func() bool {
		holds, err := chromedp.Run(p.ctx,
			chromedp.Evaluate[bool]("document.readyState === 'complete' && Boolean("+expression+")"))
		return err == nil && holds
	})
}

func (p *tab) sees(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%q)", selector, text))
}

func (p *tab) value(expression string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	testkit.Must(p.t, err)
	return value
}

func TestBrowserByKeyboardAlone(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Other", nil)
	p.open("")
	p.press("n")
	p.await("document.activeElement.name === 'title'")
	p.press("Buy milk" + kb.Tab + "**Two** litres")
	p.press(kb.Escape + "b")
	p.do(chromedp.Focus(css("[name=notes]")), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	p.sees(".prose strong", "Two")

	p.press("b")
	p.sees("#task-2", "Buy milk")
	p.press(kb.ArrowDown + kb.ArrowDown + "2")
	p.sees("[data-status=in_progress] #task-2:focus", "Buy milk")
	p.press("3")
	p.sees("[data-status=completed] #task-2:focus", "Buy milk")
	p.press("4")
	p.sees("#problem", "the allowed moves are to: pending")
	agent.OK(t, "tasks_get", args{"id": 2}).Want(t, "task.status", "completed", "results.0.executor", "ada")

	p.search("oth")
	p.await("location.search === '?search=oth' && !document.querySelector('#task-2')")
	p.press(kb.Escape + "j")
	p.sees(":focus", "Other")
	p.press(kb.Enter)
	p.sees("h1", "#1 Other")
}

func TestBrowserWorksThroughOneColumn(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "First", nil)
	create(t, agent, "Second", nil)
	p.open("?status=pending")
	p.press("j" + kb.ArrowRight + "2")
	p.sees("#notice", "Moved #2 to In progress")
	p.press("j")
	p.sees(".card:focus", "First")
	p.search("#1" + kb.Enter)
	p.sees("h1", "#1 First")
}

func TestBrowserStaysCurrentAfterARefusal(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	create(t, agent, "Second", args{"depends_on": []string{create(t, agent, "First", nil)}})
	p.open("tasks/2")
	p.click("#to-in_progress")
	p.sees("#problem", "task 2 is blocked")
	complete(t, agent, "1")
	p.sees("#heading", "ready")
	p.await("!document.querySelector('#problem').textContent")
}

func TestBrowserSendsADoubleClickOnce(t *testing.T) {
	p := openTab(t, embeddedStore(t))
	p.open("new")
	p.typeIn("[name=title]", "Once")
	p.value("[1, 2].map(() => document.querySelector('#save').click())")
	p.sees("h1", "#1 Once")
	p.open("")
	same(t, "the number of cards", p.value("document.querySelectorAll('.card').length"), "1")
}

func TestBrowserFollowsAgentsAndKeepsADraft(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	p.open("")
	create(t, agent, "Arrives", nil)
	p.sees("[data-status=pending]", "Arrives")
	agent.OK(t, "tasks_next", nil)
	p.sees("[data-status=in_progress]", "Held by")

	p.open("tasks/1")
	p.do(chromedp.SendKeys(css("[name=result]"), "Half typed"))
	agent.OK(t, "tasks_update", args{"id": 1, "description": "News"})
	p.sees("#texts", "News")
	p.press(", done")
	p.click("#to-completed")
	p.click("#override")
	p.sees("#results", "Half typed, done")

	testkit.Must(t, p.board.Signal(os.Interrupt))
	p.sees("#stale", "The board has stopped")
}

func TestBrowserByMouse(t *testing.T) {
	s := embeddedStore(t)
	agent, p := s.connect(t), openTab(t, s)
	const awkward = "\n  starts with a line end\r\nand has both kinds\n"
	create(t, agent, "First",
		args{"description": awkward, "labels": []string{"a, b"}, "due_date": "2031-02-03T10:00:00Z"})
	create(t, agent, "Second", args{"depends_on": []int{1}})
	before := agent.OK(t, "tasks_get", args{"id": 1})
	p.open("")
	p.do(chromedp.DragAndDrop(css("#task-2"), css("[data-status=in_progress]")))
	p.sees("#problem", "task 2 is blocked")
	p.do(chromedp.DragAndDrop(css("#task-1"), css("[data-status=in_progress]")))
	p.sees("[data-status=in_progress]", "First")

	p.open("graph")
	p.click("#task-1 rect")
	p.sees("h1", "#1 First")
	p.click("#assign")
	p.sees("#heading", "@ada")
	p.click("#edit")
	p.sees("h1", "Edit #1")
	p.do(chromedp.SetValue(css("[name=title]"), "Renamed"), chromedp.Click(css("#save")))
	p.sees("#history", `Changed title of "Renamed"`)
	agent.OK(t, "tasks_get", args{"id": 1}).
		Want(t, "task.description", awkward, "task.labels", before.Get("task.labels"), "task.due_date",
			before.Get("task.due_date"))
}

func TestBrowserShowsMarkupAsTextAtPhoneWidth(t *testing.T) {
	s := embeddedStore(t)
	paths, p := markupEverywhere(t, s), openTab(t, s)
	p.do(chromedp.EmulateViewport(360, 740))
	for _, path := range paths {
		p.open(path)
		same(t, "planted elements, scripts and width of /"+path,
			p.value("[document.querySelectorAll('#planted, main img').length, document.scripts.length, "+
				"document.documentElement.scrollWidth <= 360]"), "0,1,true")
	}
}

func TestBrowserFollowsTheColourScheme(t *testing.T) {
	p := openTab(t, embeddedStore(t))
	p.open("")
	for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(17, 19, 24)"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		testkit.Must(t, err)
		same(t, "the background in "+scheme, p.value("getComputedStyle(document.body).backgroundColor"), background)
	}
}

func TestBrowserWithTenThousandTasks(t *testing.T) {
	s := embeddedStore(t)
	longChain(t, s, 10_000)
	p := openTab(t, s)
	p.open("")
	p.sees("[data-status=pending] h2", "10,000")
	same(t, "the number of cards", p.value("document.querySelectorAll('.card').length"), "25")
	p.search("step 9876")
	p.sees("#task-9876", "Blocked by #9875")
	p.open("graph?task=9876")
	p.await("document.elementFromPoint(innerWidth / 2, document.querySelector('.focus').getBoundingClientRect().y + " +
		"8).closest('.focus')")
}
