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
	noted := field{name, storable(value)}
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
	entry.Request, entry.fields = d.tool, slices.Clone(d.fields)
	d.writer.Record(entry)
}

// compose redacts each entry's fields and joins them to its request. That is left until the entries are written,
// so that no reply waits for it.
func (w *Writer) compose(entries []Entry) []Entry {
	redact := w.redact.Load()
	for i := range entries {
		e := &entries[i]
		for j, f := range e.fields {
			if redact != nil {
				e.fields[j].value = (*redact)(f.name, f.value)
			}
		}
		request := e.withFields(MaxTextChars)
		// The longest values give way, so that a long statement does not push out who approved it.
		for chars := MaxTextChars; chars > 0 && reply.CutChars(request, MaxTextChars) != request; {
			chars = chars * 19 / 20
			request = e.withFields(chars)
		}
		if e.Request = storable(request); e.Status != Success {
			e.withholdPassword()
		}
	}
	return entries
}

func (e *Entry) withFields(valueChars int) string {
	var line strings.Builder
	line.WriteString(e.Request)
	for _, f := range e.fields {
		line.WriteString(" " + f.name + "=")
		line.WriteString(reply.CutChars(f.value, valueChars))
	}
	return line.String()
}
