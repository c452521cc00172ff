package service

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

// proposal is a write, as whoever approves it must see it.
type proposal struct {
	// statement is the whole call's SQL. It must be the same each time that one call proposes.
	statement string
	// rows is how many rows the write would change or destroy.
	rows int64
	// reasons say why it needs approval. Without any, only a strict policy asks.
	reasons  []string
	undoable bool
	// needsPerson means that a model's confirm is not enough under any policy.
	needsPerson bool
	// confirmed is the call's confirm.
	confirmed bool
}

// needsApproval reports whether approve would look for anyone's word.
func (in scope) needsApproval(p proposal) bool {
	return len(p.reasons) > 0 || in.policy.Approval == config.ApprovalStrict
}

// approve is the one place that lets a write go ahead, and notes on whose word. It never waits: to ask a person it
// returns a *caller.Question, on which the write must roll back and return, and the call then runs again.
func (s *Service) approve(ctx context.Context, in scope, p proposal) error {
	if !in.needsApproval(p) {
		return nil
	}
	if len(p.reasons) == 0 {
		p.reasons = []string{"the policy wants every write approved"}
	}
	who := caller.From(ctx)
	needsPerson := p.needsPerson || in.policy.Approval == config.ApprovalStrict
	switch {
	case who.Kind == caller.Person:
		return p.byConfirm(ctx, "person:"+who.Name, "add confirm=true (--confirm for a command) to go ahead")
	case caller.CanAsk(ctx) && (needsPerson || in.policy.Approval != config.ApprovalModel):
		return s.askPerson(ctx, in, p)
	case needsPerson:
		return p.denied("this needs a person's approval, and this client cannot ask for it. Tell the user")
	}
	return p.byConfirm(ctx, "model:"+who.Name, "ask the user, and if they agree pass confirm: true to go ahead")
}

func (p proposal) byConfirm(ctx context.Context, approver, nextStep string) error {
	if !p.confirmed {
		return p.denied(nextStep)
	}
	mcplog.Note(ctx, "approved_by", approver)
	return nil
}

func (s *Service) askPerson(ctx context.Context, in scope, p proposal) error {
	yes, err := caller.Confirm(ctx, caller.Question{
		Key:     fmt.Sprintln(in.database, p.undoable, p.needsPerson, p.statement),
		Message: s.question(in, p),
		Label:   "Run it",
		Size:    p.rows,
	})
	if err != nil {
		return err
	}
	if !yes {
		return p.denied("the user did not approve it, or the client declined for them. " +
			"Do not try another way; ask the user what they want")
	}
	mcplog.Note(ctx, "approved_by", "person:"+caller.From(ctx).Name)
	return nil
}

// question takes three lines, since Claude Code folds away the rest, and cuts each at the terminal's edge.
// The facts come first, so that a long statement cannot push them out of sight.
func (s *Service) question(in scope, p proposal) string {
	const shownChars = 4000
	statement := reply.CutChars(p.statement, shownChars)
	if rest := utf8.RuneCountInString(p.statement[len(statement):]); rest > 0 {
		statement += fmt.Sprintf(" … and %d more characters", rest)
	}
	var lines []string
	for line := range strings.Lines(statement) {
		lines = append(lines, strings.TrimSpace(line))
	}
	place := s.settings.Place()
	if s.settings.Connection != "" {
		place = fmt.Sprintf("connection %s, %s", s.Connection(), place)
	}
	return fmt.Sprintf("Change the database %s? Rows at stake: %d. %s (%s)\nWhy: %s.\n%s",
		in.database, p.rows, p.undoSentence(), place, strings.Join(p.reasons, "; "), strings.Join(lines, " ↵ "))
}

func (p proposal) undoSentence() string {
	if p.undoable {
		return "It can be undone."
	}
	return "It cannot be undone."
}

func (p proposal) denied(nextStep string) error {
	return contracts.Errorf(contracts.Denied, "%s. %s Nothing was changed; %s",
		strings.Join(p.reasons, "; "), p.undoSentence(), nextStep)
}
