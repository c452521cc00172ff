package validators

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// maxID keeps ids exact in every client's JSON, and leaves a table's counter room to go on.
const maxID = 1 << 52

// Archive checks that every store can hold a file's rows. It is more lenient than the
// tools, since other programs' tasks have their own limits and must arrive whole.
func Archive(archive *domain.Archive) error {
	ids, uuids := map[int64]bool{}, map[string]bool{}
	for i := range archive.Tasks {
		task := &archive.Tasks[i].Task
		err := cmp.Or(distinctID(ids, task.ID), storedTask(task))
		if uuid := strings.ToLower(task.UUID); err == nil && uuid != "" && uuids[uuid] {
			err = invalid("its uuid is another task's too")
		} else {
			uuids[uuid] = true
		}
		if err != nil {
			return invalid("task %d of the file, %.60q: %w", i+1, task.Title, err)
		}
	}
	return cmp.Or(archivedAssignments(archive), archivedResults(archive), archivedTexts(archive))
}

func distinctID(seen map[int64]bool, id int64) error {
	if id < 1 || id > maxID || seen[id] {
		return invalid("its id %d is repeated, or is not from 1 to %d", id, maxID)
	}
	seen[id] = true
	return nil
}

func storedTask(t *contracts.Task) error {
	if len(t.Metadata) > 0 && !json.Valid(t.Metadata) {
		return invalid("metadata is not JSON")
	}
	const uuidLength = 36
	return cmp.Or(Text("uuid", t.UUID, uuidLength), Text("title", t.Title, MaxTitle), Text("created_by", t.CreatedBy, MaxName),
		OneOf("type", t.Type), OneOf("status", t.Status), OneOf("created_by_type", t.CreatedByType), Priority(t.Priority),
		Text("description", domain.Text(t.Description), MaxLongText), Text("notes", domain.Text(t.Notes), MaxLongText),
		Text("verification_criteria", domain.Text(t.VerificationCriteria), MaxLongText), Text("metadata", string(t.Metadata), MaxLongText),
		Text("doc_id", domain.Text(t.DocID), MaxDocID), Labels(t.Labels), Files(t.RelatedFiles),
		storable(t.DueDate, t.CreatedAt, t.UpdatedAt, t.CompletedAt))
}

func storable(times ...*time.Time) error {
	for _, moment := range times {
		if moment != nil && (moment.Year() < 1001 || moment.Year() > 9998) {
			return invalid("the time %s is outside the years 1001 to 9998", moment.Format(time.RFC3339))
		}
	}
	return nil
}

// archivedAssignments allows the id 0, for a row that nothing refers to. So does archivedResults.
func archivedAssignments(archive *domain.Archive) error {
	ids := map[int64]bool{}
	for i, a := range archive.Assignments {
		err := cmp.Or(Text("assignee", a.Assignee, MaxName), OneOf("assignee_type", a.AssigneeType), OneOf("status", a.Status),
			Text("model_name", domain.Text(a.ModelName), MaxName), Text("assigned_by", a.AssignedBy, MaxName), OneOf("assigned_by_type", a.AssignedByType),
			Text("notes", domain.Text(a.Notes), MaxLongText), storable(a.AssignedAt, a.AcceptedAt, a.CompletedAt))
		if a.ID != 0 {
			err = cmp.Or(err, distinctID(ids, a.ID))
		}
		if err != nil {
			return invalid("assignment %d of the file: %w", i+1, err)
		}
	}
	return nil
}

func archivedResults(archive *domain.Archive) error {
	ids := map[int64]bool{}
	for i, r := range archive.Results {
		err := cmp.Or(storedResult(&r.TaskResult), storable(r.CreatedAt))
		if r.ID != 0 {
			err = cmp.Or(err, distinctID(ids, r.ID))
		}
		if err != nil {
			return invalid("result %d of the file: %w", i+1, err)
		}
	}
	return nil
}

func archivedTexts(archive *domain.Archive) error {
	for i, d := range archive.Documents {
		if err := cmp.Or(Document(&d), Text("created_by", d.CreatedBy, MaxName), storable(&d.CreatedAt, &d.UpdatedAt)); err != nil {
			return invalid("document %d of the file: %w", i+1, err)
		}
	}
	for i, entry := range archive.Log {
		err := cmp.Or(Text("who", entry.Who, domain.MaxWho), Text("summary", entry.Summary, domain.MaxSummary), storable(&entry.Time))
		if entry.TaskID != nil {
			err = cmp.Or(err, distinctID(map[int64]bool{}, *entry.TaskID))
		}
		if err != nil {
			return invalid("log entry %d of the file: %w", i+1, err)
		}
	}
	return nil
}
