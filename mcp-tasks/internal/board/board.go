// Package board is the web page on which people see and change the task list. It is rendered on the server,
// and every change goes through the service.
package board

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"net"
	"net/http"
	"time"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
)

//go:embed static templates
var files embed.FS

type board struct {
	tasks     *service.Service
	calls     *mcplog.Writer
	person    service.Actor
	token     string
	templates *template.Template
}

// Serve runs the board on a loopback port, or on any free one if it is 0, until ctx ends.
// It calls listening with the address to open.
func Serve(
	ctx context.Context, tasks *service.Service, calls *mcplog.Writer, port uint16, listening func(address string),
) error {
	b := &board{tasks: tasks, calls: calls, person: service.Person(service.Board), token: rand.Text()}
	var err error
	if b.templates, err = template.New("").Funcs(b.functions()).ParseFS(files, "templates/*.html"); err != nil {
		return err
	}
	listener, err := b.listen(ctx, port)
	if err != nil {
		return contracts.Errorf(contracts.Unavailable, "%w; choose another --port, or leave it out to get a free one",
			err)
	}
	server := &http.Server{Handler: guard(b.token, b.routes()), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	listening("http://" + listener.Addr().String() + b.address("/"))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// listen prefers the same free port for a project each time: what was typed while the board was stopped waits in the
// browser's storage for that port.
func (b *board) listen(ctx context.Context, port uint16) (net.Listener, error) {
	on := func(port uint32) (net.Listener, error) {
		return new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	}
	if port == 0 {
		// Systems hand out ports above these by themselves.
		const lowest, count = 20_000, 10_000
		usual := lowest + crc32.ChecksumIEEE([]byte(b.tasks.StoreName()+b.tasks.Project()))%count
		if listener, err := on(usual); err == nil {
			return listener, nil
		}
	}
	return on(uint32(port))
}

func (b *board) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /{$}":                         b.columns,
		"GET /new":                         b.blankForm,
		"POST /new":                        b.create,
		"GET /tasks/{id}":                  b.task,
		"GET /tasks/{id}/edit":             b.filledForm,
		"POST /tasks/{id}/edit":            b.update,
		"POST /tasks/{id}/status":          b.move,
		"POST /tasks/{id}/assign":          b.assign,
		"GET /tasks/{id}/results/{result}": b.result,
		"POST /tasks/{id}/comment":         b.comment,
		"POST /tasks/{id}/delete":          b.remove,
		"POST /restore":                    b.restore,
		"GET /tasks/{id}/comments":         b.comments,
		"GET /tasks/{id}/history":          b.history,
		"GET /inbox":                       b.inbox,
		"GET /tasks/{id}/review":           b.review,
		"POST /tasks/{id}/review":          b.decide,
		"GET /frame":                       frame,
		"GET /graph":                       b.graph,
		"GET /usage":                       b.usage,
		"GET /documents":                   b.documents,
		"GET /document":                    b.document,
		"GET /log":                         b.log,
	} {
		mux.Handle(pattern, b.respond(handle))
	}
	mux.HandleFunc("GET /drafts", b.drafts)
	mux.HandleFunc("POST /drafts", b.keepDraft)
	mux.HandleFunc("GET /static/{name}", func(w http.ResponseWriter, r *http.Request) {
		// The address changes with the token, so a new version never meets an old copy.
		w.Header().Set("Cache-Control", "private, max-age=86400")
		http.FileServerFS(files).ServeHTTP(w, r)
	})
	return mux
}

// address gives the path by which a browser reaches a page.
func (b *board) address(parts ...any) string {
	address := "/" + b.token
	for _, part := range parts {
		address += fmt.Sprint(part)
	}
	return address
}
