package domain

import (
	"errors"
	"strings"
)

// NextStep ends a refusal that both agents and people meet. Wrap it with %w: it prints the words for agents.
type NextStep struct{ ForAgent, ForPerson string }

func (n NextStep) Error() string { return n.ForAgent }

// ForPerson gives an error's message for someone at the board, who has no tools to call.
func ForPerson(err error) string {
	if step, found := errors.AsType[NextStep](err); found {
		return strings.Replace(err.Error(), step.ForAgent, step.ForPerson, 1)
	}
	return err.Error()
}
