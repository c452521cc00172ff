package e2e

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// runningBoard is `mcp-tasks board`, and the address that it printed.
type runningBoard struct {
	*testkit.Process
	address, origin string
}

func (s *store) board(t *testing.T, env ...string) *runningBoard {
	t.Helper()
	return startBoard(t, s.options(append(env, "USER=ada")...))
}

func startBoard(t *testing.T, options testkit.Options) *runningBoard {
	t.Helper()
	options.Args = []string{"board"}
	process := testkit.Start(t, testkit.Binary(t, "mcp-tasks"), options)
	t.Cleanup(func() { _ = process.Signal(os.Interrupt) })
	line, err := process.Stdout.ReadString('\n')
	testkit.Must(t, err)
	address, err := url.Parse(strings.TrimSpace(line))
	testkit.Must(t, err)
	return &runningBoard{process, address.String(), "http://" + address.Host}
}

// webPage is an answer, after any redirect.
type webPage struct {
	status int
	header http.Header
	body   string
}

// send gets a page, or posts a form as the board's own pages do. Tamper may change the request first.
func (b *runningBoard) send(t *testing.T, path string, form url.Values, tamper ...func(*http.Request)) webPage {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, b.address+path,
		strings.NewReader(form.Encode()))
	testkit.Must(t, err)
	if form != nil {
		request.Method = http.MethodPost
		request.Header = http.Header{"Origin": {b.origin}, "Content-Type": {"application/x-www-form-urlencoded"}}
	}
	for _, change := range tamper {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return webPage{response.StatusCode, response.Header, string(body)}
}

// want checks the status, and that the page's text, without its markup, has each of the parts.
func (p webPage) want(t *testing.T, status int, parts ...string) webPage {
	t.Helper()
	text := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(p.body, " "))
	text = strings.Join(strings.Fields(text), " ")
	if p.status != status {
		t.Fatalf("status %d, want %d: %.2000s", p.status, status, text)
	}
	holds(t, text, parts...)
	return p
}

// ids joins the tasks that the page has a card or a node for.
func (p webPage) ids() string {
	var ids []string
	for _, match := range regexp.MustCompile(`id="task-(\d+)"`).FindAllStringSubmatch(p.body, -1) {
		ids = append(ids, match[1])
	}
	return strings.Join(ids, ",")
}

// inputs gives the page's input fields, as it filled them.
func (p webPage) inputs() url.Values {
	form := url.Values{}
	input := regexp.MustCompile(`<input [^>]*?name="(\w+)" value="([^"]*)"`)
	for _, match := range input.FindAllStringSubmatch(p.body, -1) {
		form.Set(match[1], html.UnescapeString(match[2]))
	}
	return form
}
