package repository

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const (
	taskHead = `t.id, t.uuid, t.title, t.type, t.status, t.created_by, t.created_by_type, t.parent_task_id, t.due_date,
		t.created_at, t.updated_at, t.completed_at, t.priority, t.labels, t.doc_id,
		t.mcp_defer_until AS defer_until, t.mcp_review AS review, t.mcp_discovered_from AS discovered_from,
		t.mcp_awaiting_review AS awaiting_review, t.mcp_awaiting_answer AS awaiting_answer`
	taskColumns = taskHead + ", t.description, t.metadata, t.notes, t.verification_criteria, t.related_files"
	// compactColumns leave out the long texts, but for the start of the description.
	compactColumns = taskHead + ", SUBSTR(t.description, 1, 400) AS description"

	// briefColumns fill a domain.Brief. Another program may have left the status NULL or empty.
	briefColumns = "t.id, COALESCE(t.title, '') AS title, " +
		"COALESCE(NULLIF(t.status, ''), '" + string(domain.UnknownStatus) + "') AS status"

	// deferredForLater is the stored end of a deferral that has no date.
	deferredForLater = "9999-12-31 00:00:00"
)

type taskRow struct {
	contracts.Task
	UUID, Title, Type, Status, CreatedBy, CreatedByType, Labels, RelatedFiles text
	DueDate, CreatedAt, UpdatedAt, CompletedAt, DeferUntil                    dbTime
	Metadata                                                                  *string
}

func (tx *Tx) taskOf(r *taskRow) contracts.Task {
	t := r.Task
	t.UUID, t.Title = string(r.UUID), string(r.Title)
	t.Type = cmp.Or(contracts.TaskType(r.Type), contracts.AITask)
	t.Status = cmp.Or(contracts.TaskStatus(r.Status), domain.UnknownStatus)
	t.CreatedBy, t.CreatedByType = string(r.CreatedBy), contracts.AuthorType(r.CreatedByType)
	t.CreatedAt, t.UpdatedAt = tx.timeOrNil(r.CreatedAt), tx.timeOrNil(r.UpdatedAt)
	t.CompletedAt, t.DueDate = tx.timeOrNil(r.CompletedAt), tx.timeOrNil(r.DueDate)
	t.DeferUntil = tx.deferralOf(r.DeferUntil)
	t.Metadata = fromJSON(text(domain.Text(r.Metadata)), json.RawMessage("{}"))
	t.Labels, t.RelatedFiles = fromJSON(r.Labels, []string{}), fromJSON(r.RelatedFiles, []contracts.RelatedFile{})
	return t
}

func (tx *Tx) taskRecord(t *contracts.Task) record {
	row := record{make([]string, 0, 32), make([]any, 0, 32)}
	row.set("project", tx.project)
	row.set("uuid", t.UUID)
	row.set("title", t.Title)
	row.set("description", t.Description)
	row.set("type", string(t.Type))
	row.set("status", string(t.Status))
	row.set("created_by", t.CreatedBy)
	row.set("created_by_type", string(t.CreatedByType))
	row.set("parent_task_id", t.ParentTaskID)
	row.set("due_date", tx.StampDueDate(t.DueDate))
	row.set("created_at", tx.stampOrNull(t.CreatedAt))
	row.set("updated_at", tx.stampOrNull(t.UpdatedAt))
	row.set("completed_at", tx.stampOrNull(t.CompletedAt))
	row.set("metadata", domain.Nullable(string(t.Metadata)))
	row.set("priority", t.Priority)
	row.set("labels", toJSON(tx, t.Labels))
	row.set("notes", t.Notes)
	row.set("verification_criteria", t.VerificationCriteria)
	row.set("related_files", toJSON(tx, t.RelatedFiles))
	row.set("doc_id", t.DocID)
	row.set("mcp_defer_until", tx.stampDeferral(t.DeferUntil))
	row.set("mcp_review", t.Review)
	row.set("mcp_awaiting_review", t.AwaitingReview)
	row.set("mcp_awaiting_answer", t.AwaitingAnswer)
	row.set("mcp_discovered_from", t.DiscoveredFrom)
	return row
}

// StampDueDate keeps the time that was typed, since the column has no fractions for stamp to use.
func (tx *Tx) StampDueDate(due *time.Time) any {
	if due == nil {
		return nil
	}
	return tx.wallTime(due.Truncate(time.Second))
}

func (tx *Tx) deferralOf(column dbTime) *contracts.Deferral {
	if strings.HasPrefix(string(column), deferredForLater) {
		return &contracts.Deferral{}
	}
	if until := tx.timeOrNil(column); until != nil {
		return &contracts.Deferral{Until: *until}
	}
	return nil
}

func (tx *Tx) stampDeferral(deferral *contracts.Deferral) any {
	switch {
	case deferral == nil:
		return nil
	case deferral.Until.IsZero():
		return deferredForLater
	}
	return tx.stamp(deferral.Until)
}
