package repository

import (
	"cmp"
	"encoding/json"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const (
	taskHead = `t.id, t.uuid, t.title, t.type, t.status, t.created_by, t.created_by_type, t.parent_task_id, t.due_date,
		t.created_at, t.updated_at, t.completed_at, t.priority, t.labels, t.doc_id,
		t.mcp_defer_until, t.mcp_review, t.mcp_awaiting_review, t.mcp_awaiting_answer, t.mcp_discovered_from`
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
	ID                   int64   `db:"id"`
	UUID                 text    `db:"uuid"`
	Title                text    `db:"title"`
	Description          *string `db:"description"`
	Type                 text    `db:"type"`
	Status               text    `db:"status"`
	CreatedBy            text    `db:"created_by"`
	CreatedByType        text    `db:"created_by_type"`
	ParentTaskID         *int64  `db:"parent_task_id"`
	DueDate              dbTime  `db:"due_date"`
	CreatedAt            dbTime  `db:"created_at"`
	UpdatedAt            dbTime  `db:"updated_at"`
	CompletedAt          dbTime  `db:"completed_at"`
	Metadata             *string `db:"metadata"`
	Priority             int     `db:"priority"`
	Labels               text    `db:"labels"`
	Notes                *string `db:"notes"`
	VerificationCriteria *string `db:"verification_criteria"`
	RelatedFiles         text    `db:"related_files"`
	DocID                *string `db:"doc_id"`
	DeferUntil           dbTime  `db:"mcp_defer_until"`
	Review               bool    `db:"mcp_review"`
	AwaitingReview       bool    `db:"mcp_awaiting_review"`
	AwaitingAnswer       bool    `db:"mcp_awaiting_answer"`
	DiscoveredFrom       *int64  `db:"mcp_discovered_from"`
}

func (tx *Tx) taskOf(r *taskRow) contracts.Task {
	return contracts.Task{
		ID: r.ID, UUID: string(r.UUID), Title: string(r.Title), Description: r.Description,
		Type:      cmp.Or(contracts.TaskType(r.Type), contracts.AITask),
		Status:    cmp.Or(contracts.TaskStatus(r.Status), domain.UnknownStatus),
		CreatedBy: string(r.CreatedBy), CreatedByType: contracts.AuthorType(r.CreatedByType),
		ParentTaskID: r.ParentTaskID, DueDate: tx.timeOrNil(r.DueDate), CreatedAt: tx.timeOrNil(r.CreatedAt),
		UpdatedAt: tx.timeOrNil(r.UpdatedAt), CompletedAt: tx.timeOrNil(r.CompletedAt),
		Metadata: fromJSON(text(domain.Text(r.Metadata)), json.RawMessage("{}")),
		Priority: r.Priority, Labels: fromJSON(r.Labels, []string{}),
		Notes: r.Notes, VerificationCriteria: r.VerificationCriteria,
		RelatedFiles: fromJSON(r.RelatedFiles, []contracts.RelatedFile{}), DocID: r.DocID,
		DeferUntil: tx.deferralOf(r.DeferUntil), DiscoveredFrom: r.DiscoveredFrom,
		Review: r.Review, AwaitingReview: r.AwaitingReview, AwaitingAnswer: r.AwaitingAnswer,
	}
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
	row.set("due_date", tx.stampOrNull(t.DueDate))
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
