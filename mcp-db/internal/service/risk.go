package service

import (
	"cmp"
	"context"
	"strconv"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// risk is what a step gives reason to ask about.
type risk struct {
	rows     int64
	loss     string
	obstacle changes.Obstacle
	caveat   string // why its undo would not work yet
}

// obstacle is the first reason why the write cannot be undone, if there is one.
func (w *write) obstacle() changes.Obstacle {
	for _, st := range w.steps {
		if st.obstacle != "" {
			return changes.Obstacle(w.place(st)) + st.obstacle
		}
	}
	return ""
}

// obstruct notes that a step cannot be undone, and returns nil if it may go ahead all the same.
func (w *write) obstruct(ctx context.Context, st *step, obstacle changes.Obstacle) error {
	if st.obstacle != "" && w.isScript { // it has been asked about
		return nil
	}
	st.obstacle = cmp.Or(st.obstacle, obstacle)
	return w.seekApproval(ctx)
}

func (w *write) proposal() proposal {
	const mostReasons = 10
	p := proposal{statement: w.text, undoable: true, confirmed: w.Confirm}
	for _, st := range w.steps {
		p.rows, p.undoable = p.rows+st.rows, p.undoable && st.obstacle == "" && st.caveat == ""
		p.needsPerson = p.needsPerson || st.masks.Exposure != ""
		for _, reason := range []string{st.masks.Exposure, st.loss, string(st.obstacle), st.caveat} {
			if reason != "" {
				p.reasons = append(p.reasons, w.place(st)+reason)
			}
		}
	}
	if more := len(p.reasons) - mostReasons; more > 0 {
		p.reasons = append(p.reasons[:mostReasons], "and "+strconv.Itoa(more)+" more")
	}
	return p
}

// seekApproval puts the whole write, as far as it is known, before whoever must agree.
func (w *write) seekApproval(ctx context.Context) error {
	if w.DryRun {
		return nil
	}
	if err := w.approve(ctx, w.scope, w.proposal()); err != nil {
		return notApproved{err}
	}
	return nil
}

// notApproved is a denial or a question. It is about the whole call, and says all that there is to say.
type notApproved struct{ error }

func (e notApproved) Unwrap() error { return e.error }

// place starts a clause about one of several statements.
func (w *write) place(st *step) string {
	if len(w.steps) == 1 {
		return ""
	}
	return "statement " + strconv.Itoa(st.Number) + " (line " + strconv.Itoa(st.Line) + "): "
}
