package mcplog

import (
	"context"
	"slices"
	"strings"
	"sync"

	"mcp-servers/shared/reply"
)

// Draft is the log row of a call that is still running. The handler can add to it through its context.
type Draft struct {
	mu     sync.Mutex
	writer *Writer
	tool   string
	fields []field
}

type field struct{ name, value string }

type draftKey struct{}

// Begin starts the row of a call to tool.
func (w *Writer) Begin(ctx context.Context, tool string) (context.Context, *Draft) {
	draft := &Draft{writer: w, tool: tool}
	return context.WithValue(ctx, draftKey{}, draft), draft
}

// Note adds name=value to the request in the row of the call under ctx. It replaces an earlier value of that name,
// such as an argument that must not be logged as it came.
func Note(ctx context.Context, name, value string) {
	d, ok := ctx.Value(draftKey{}).(*Draft)
	if !ok {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	noted := field{name, reply.CutChars(value, MaxTextChars)}
	if i := slices.IndexFunc(d.fields, func(f field) bool { return f.name == name }); i >= 0 {
		d.fields[i] = noted
	} else {
		d.fields = append(d.fields, noted)
	}
}

// Redirect sends the row of the call under ctx to another log.
func Redirect(ctx context.Context, to *Writer) {
	if d, ok := ctx.Value(draftKey{}).(*Draft); ok {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.writer = to
	}
}

// Redact has each noted value of a call pass through a function on its way to this log.
func (w *Writer) Redact(redact func(name, value string) string) { w.redact.Store(&redact) }

// Finish records the row. The entry's Request comes from the draft.
func (d *Draft) Finish(entry Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if redact := d.writer.redact.Load(); redact != nil {
		for i, f := range d.fields {
			d.fields[i].value = (*redact)(f.name, f.value)
		}
	}
	entry.Request = d.request(MaxTextChars)
	// The longest values give way, so that a long statement does not push out who approved it.
	for chars := MaxTextChars; chars > 0 && reply.CutChars(entry.Request, MaxTextChars) != entry.Request; {
		chars = chars * 19 / 20
		entry.Request = d.request(chars)
	}
	d.writer.Record(entry)
}

func (d *Draft) request(valueChars int) string {
	var line strings.Builder
	line.WriteString(d.tool)
	for _, f := range d.fields {
		line.WriteString(" " + f.name + "=")
		line.WriteString(reply.CutChars(f.value, valueChars))
	}
	return line.String()
}
