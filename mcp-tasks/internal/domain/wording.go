package domain

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// NextStep ends a refusal that both agents and people meet. Wrap it with %w: it prints the words for agents.
type NextStep struct{ ForAgent, ForPerson string }

func (n NextStep) Error() string { return n.ForAgent }

// ForPerson gives an error's message for someone who has no tools to call.
func ForPerson(err error) string {
	if step, found := errors.AsType[NextStep](err); found {
		return strings.Replace(err.Error(), step.ForAgent, step.ForPerson, 1)
	}
	return err.Error()
}

// plainNames are the words that people use for the API's names.
var plainNames = map[string]string{
	"in_progress": "in progress", "ai_task": "task for an agent", "human_task": "task for a person",
	"awaiting_review": "awaiting review",
	"anthropic_api":   "Anthropic API", "parent_task_id": "the parent", "depends_on": "the dependencies",
	"add_depends_on": "the dependencies", "remove_depends_on": "the dependencies", "due_date": "the due date",
	"defer_until": "the deferral", "verificationCriteria": "the verification criteria",
	"verification_criteria": "the verification criteria", "relatedFiles": "the related files",
	"assignee_type": "the kind of assignee", "model_name": "the model", "doc_id": "the document's name",
}

// quotedOrWord takes a quoted text or a path whole, so that no name within it is replaced.
var quotedOrWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|[\w./-]*\w`)

// Reword replaces names in one of our messages.
func Reword(message string, names map[string]string) string {
	return quotedOrWord.ReplaceAllStringFunc(message, func(match string) string { return cmp.Or(names[match], match) })
}

// PlainWords rewrites a message for a person: the API's names become words, and quoted values lose their escapes.
func PlainWords(message string) string {
	return quotedOrWord.ReplaceAllStringFunc(message, func(match string) string {
		if value, err := strconv.Unquote(match); err == nil && match[0] == '"' {
			return `"` + value + `"`
		}
		return cmp.Or(plainNames[match], match)
	})
}

// historyHead is the part of a history entry that is ours. After a colon comes an excerpt of someone's text.
var historyHead = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|[^:"])*`)

// PlainSummary is PlainWords for an entry of the history.
func PlainSummary(summary string) string {
	return historyHead.ReplaceAllStringFunc(summary, PlainWords)
}
