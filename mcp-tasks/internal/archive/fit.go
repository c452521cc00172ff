package archive

import (
	"cmp"
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// fitter changes the values of a row that some store would refuse, and says so. Other programs write to the tables
// with limits of their own, and an export must not fail to import for that.
type fitter struct {
	taskID int64
	warn   func(format string, args ...any)
}

func (f fitter) changed(field string, from, to any) {
	f.warn("task %d of the file: %s %.60q does not fit, and became %.60q",
		f.taskID, field, fmt.Sprint(from), fmt.Sprint(to))
}

func (f fitter) text(field string, text *string, limit int) {
	if short := domain.Clip(domain.Text(text), limit); short != domain.Text(text) {
		f.warn("task %d of the file: %s was cut to %d characters", f.taskID, field, limit)
		*text = short
	}
}

func fitEnum[E validators.Enum](f fitter, field string, value *E, fallback E) {
	if validators.OneOf(field, *value) != nil {
		f.changed(field, *value, fallback)
		*value = fallback
	}
}

func fitNumber[N int | int64 | contracts.Cost](f fitter, field string, value *N, highest N) {
	if value != nil && (*value < 0 || *value > highest) {
		fitted := min(max(*value, 0), highest)
		f.changed(field, *value, fitted)
		*value = fitted
	}
}

func (f fitter) task(t *contracts.Task) {
	f.text("title", &t.Title, validators.MaxTitle)
	f.text("created_by", &t.CreatedBy, validators.MaxName)
	f.text("doc_id", t.DocID, validators.MaxDocID)
	fitEnum(f, "type", &t.Type, contracts.AITask)
	fitEnum(f, "created_by_type", &t.CreatedByType, contracts.ByAI)
	fitNumber(f, "priority", &t.Priority, domain.LowestPriority)
	status := t.Status
	if fitEnum(f, "status", &t.Status, contracts.TaskPending); t.Status != status {
		t.DeferUntil = cmp.Or(t.DeferUntil, &contracts.Deferral{}) // Nobody knows whether it is meant to be done.
	}
}

func (f fitter) assignment(a *contracts.TaskAssignment) {
	f.text("assignee", &a.Assignee, validators.MaxName)
	f.text("model_name", a.ModelName, validators.MaxName)
	f.text("assigned_by", &a.AssignedBy, validators.MaxName)
	fitEnum(f, "assignee_type", &a.AssigneeType, contracts.ExecutorHuman)
	fitEnum(f, "assigned_by_type", &a.AssignedByType, contracts.ByAI)
	fitEnum(f, "an assignment's status", &a.Status, contracts.AssignmentPending)
}

func (f fitter) result(r *contracts.TaskResult) {
	f.text("executor", &r.Executor, validators.MaxName)
	f.text("model_name", r.ModelName, validators.MaxName)
	f.text("error_message", r.ErrorMessage, validators.MaxText)
	fitEnum(f, "executor_type", &r.ExecutorType, contracts.ExecutorAgent)
	fitEnum(f, "a result's status", &r.Status, contracts.ResultPartial)
	fitNumber(f, "tokens_input", r.TokensInput, validators.MaxTokens)
	fitNumber(f, "tokens_output", r.TokensOutput, validators.MaxTokens)
	fitNumber(f, "cost_usd", r.CostUSD, validators.MaxCost)
}

func checkDocumentID(id string) error {
	if err := validators.Required("doc_id", id, validators.MaxDocID); err != nil || id != strings.TrimSpace(id) {
		return invalid("the document id %.80q is empty or too long, or starts or ends with a space", id)
	}
	return nil
}
