// Package validators decides whether a change to the task list is allowed. It reads and writes nothing.
package validators

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Limits on what a caller may store. Lengths are in characters.
const (
	MaxTitle        = 255
	MaxText         = 50_000
	MaxName         = 100
	MaxLabel        = 100
	MaxLabels       = 50
	MaxFiles        = 500
	MaxPath         = 1000
	MaxFileNote     = 1000
	MaxDependencies = 10_000
	MaxBatch        = 1000
	// MaxLongText bounds results, documents and whatever is imported.
	MaxLongText = 1_000_000
	MaxDocID    = 255

	maxSearch = 1000
	MaxTokens = 1<<31 - 1
	MaxCost   = contracts.Cost(9_999_999_999)
)

func invalid(format string, args ...any) error {
	return contracts.Errorf(contracts.Invalid, format, args...)
}

// Text checks that a field is text which every store keeps byte for byte, and within its limit.
func Text(field, text string, limit int) error {
	if length := utf8.RuneCountInString(text); length > limit {
		return invalid("%s is too long: it has %d characters and the limit is %d. Shorten it", field, length, limit)
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return invalid("%s holds a NUL character or bytes that are not UTF-8; remove them", field)
	}
	return nil
}

// Required is Text for a field that can't be blank.
func Required(field, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return invalid("%s is empty; give it a value", field)
	}
	return Text(field, text, limit)
}

// Count checks the length of a list.
func Count(field string, count, limit int) error {
	if count > limit {
		return invalid("%s has %d items and the limit is %d", field, count, limit)
	}
	return nil
}

// Enum is a type of text that lists its values.
type Enum interface {
	~string
	Enum() []string
}

// OneOf checks the value of an enum.
func OneOf[E Enum](field string, value E) error {
	if !slices.Contains(value.Enum(), string(value)) {
		return invalid("%s is %.40q; use one of %s", field, value, strings.Join(value.Enum(), ", "))
	}
	return nil
}

// Priority checks a priority.
func Priority(priority int) error {
	if priority < 0 || priority > domain.LowestPriority {
		return invalid("priority is %d; use 0 (highest) to %d", priority, domain.LowestPriority)
	}
	return nil
}

// Labels checks a task's labels.
func Labels(labels []string) error {
	err := Count("labels", len(labels), MaxLabels)
	for _, label := range labels {
		err = cmp.Or(err, Required("a label", label, MaxLabel))
	}
	return err
}

// Files checks a task's related files.
func Files(files []contracts.RelatedFile) error {
	if err := Count("relatedFiles", len(files), MaxFiles); err != nil {
		return err
	}
	for _, file := range files {
		err := cmp.Or(Required("path", file.Path, MaxPath), OneOf("type", file.Type),
			Text("description", file.Description, MaxFileNote))
		if err == nil && (file.LineStart < 0 || file.LineEnd < 0 || file.LineEnd > 0 && file.LineEnd < file.LineStart) {
			err = errors.New("lines count from 1, and lineEnd can't be before lineStart")
		}
		if err != nil {
			return invalid("related file %.100q: %w", contracts.Private(file.Path), err)
		}
	}
	return nil
}

// Criteria checks the texts that a listing or the queue is to match.
func Criteria(search, label, assignee string) error {
	return cmp.Or(Text("search", search, maxSearch), Text("label", label, MaxLabel),
		Text("assignee", assignee, MaxName))
}

// Assignment checks a new assignment.
func Assignment(a *contracts.TaskAssignment) error {
	return cmp.Or(Required("assignee", a.Assignee, MaxName), OneOf("assignee_type", a.AssigneeType),
		Text("model_name", domain.Text(a.ModelName), MaxName), Text("notes", domain.Text(a.Notes), MaxText))
}

// Result checks a new result.
func Result(r *contracts.TaskResult) error {
	if r.Status != contracts.ResultError && strings.TrimSpace(domain.Text(r.Response)) == "" {
		return invalid("the result is empty; say what was done")
	}
	for _, tokens := range []*int64{r.TokensInput, r.TokensOutput} {
		if tokens != nil && (*tokens < 0 || *tokens > MaxTokens) {
			return invalid("a token count is %d; use 0 to %d", *tokens, MaxTokens)
		}
	}
	if r.CostUSD != nil && (*r.CostUSD < 0 || *r.CostUSD > MaxCost) {
		return invalid("cost_usd is %s; use 0 to %s", *r.CostUSD, MaxCost)
	}
	return cmp.Or(OneOf("executor_type", r.ExecutorType), OneOf("status", r.Status),
		Required("executor", r.Executor, MaxName), Text("model_name", domain.Text(r.ModelName), MaxName),
		Text("request", domain.Text(r.Request), MaxLongText), Text("the result", domain.Text(r.Response), MaxLongText),
		Text("error_message", domain.Text(r.ErrorMessage), MaxText))
}

// Document checks a document's id and content.
func Document(d *domain.Document) error {
	if d.ID != strings.TrimSpace(d.ID) {
		return invalid("doc_id %.255q starts or ends with a space; remove it", d.ID)
	}
	return cmp.Or(Required("doc_id", d.ID, MaxDocID), Text("the document", d.Content, MaxLongText))
}
