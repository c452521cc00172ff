package service

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
)

// workplace says where this process runs, so that the list of changes can tell agents apart.
var workplace = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	folder, _ := os.Getwd()
	return host + ":" + folder
})

func (w *write) newRecord(ctx context.Context) *journal.Record {
	head := journal.Head{By: caller.From(ctx).Name, Where: workplace(), Statements: len(w.steps)}
	if w.isScript {
		return w.journal.NewRecord("apply", w.database, head)
	}
	return w.journal.NewRecord(w.steps[0].operation(), w.database, head)
}

// note completes the call's row in the log.
func (w *write) note(ctx context.Context) {
	if w.DryRun {
		return
	}
	var columns []string
	for _, st := range w.steps {
		if st.Rows == nil {
			continue
		}
		assigned := changes.BatchOf(slices.Concat(st.Rows.Set, st.Rows.OnDuplicate),
			func(a domain.Assignment) string { return a.Column })
		columns = append(append(columns, st.Rows.Columns...), assigned...)
	}
	if slices.Sort(columns); len(columns) > 0 {
		mcplog.Note(ctx, "columns", strings.Join(slices.Compact(columns), ","))
	}
	mcplog.Note(ctx, "rows", strconv.FormatInt(w.affectedRows(), 10))
	if w.record.ID != 0 {
		mcplog.Note(ctx, "undo_id", strconv.FormatInt(w.record.ID, 10))
		w.journal.Sweep()
	}
}

func (w *write) affectedRows() (rows int64) {
	for _, st := range w.steps {
		if st.result.AffectedRows != nil {
			rows += *st.result.AffectedRows
		}
	}
	return rows
}

// response holds what every write's reply says of the whole.
func (w *write) response(notes ...string) contracts.WriteResponse {
	var response contracts.WriteResponse
	p := w.proposal()
	reason := string(w.obstacle())
	for _, st := range w.steps {
		if st.caveat != "" {
			notes = append(notes, "A copy is kept, but db_undo cannot finish as the server is set now: "+st.caveat+".")
			reason = cmp.Or(reason, st.caveat)
		}
	}
	if w.DryRun {
		response.Preview = &contracts.Preview{
			DryRun: true, Undoable: p.undoable, NeedsConfirm: w.needsApproval(p), Reason: reason,
		}
	} else if response.UndoID = w.record.ID; w.obstacle() != "" {
		notes = append(notes, "This change cannot be undone: "+reason+".")
	}
	response.Note, response.ExecutionMS = sentences(notes...), milliseconds(w.start)
	return response
}

func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(sentence string) bool { return sentence == "" }), " ")
}

func milliseconds(since time.Time) float64 { return float64(time.Since(since).Microseconds()) / 1000 }
