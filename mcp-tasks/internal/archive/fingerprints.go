package archive

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// fingerprint tells a row by what it says, in any store and under any id. It holds for one restoration.
type fingerprint uint64

// fingerprints makes them, and holds the ids of the project's rows that have each.
type fingerprints struct {
	tx   *repository.Tx
	seed maphash.Seed
	ids  map[fingerprint][]int64
}

func newFingerprints(tx *repository.Tx) fingerprints {
	return fingerprints{tx, maphash.MakeSeed(), map[fingerprint][]int64{}}
}

func (f fingerprints) add(row fingerprint, id int64) error {
	f.ids[row] = append(f.ids[row], id)
	return nil
}

func (f fingerprints) has(row fingerprint) bool { return len(f.ids[row]) > 0 }

// match finds a stored row for one of the file. Each stored row matches once, since equal rows may repeat.
func (f fingerprints) match(row fingerprint) (id int64, found bool) {
	ids := f.ids[row]
	if len(ids) == 0 {
		return 0, false
	}
	f.ids[row] = ids[1:]
	return ids[0], true
}

func (f fingerprints) of(facts ...any) fingerprint {
	var hash maphash.Hash
	hash.SetSeed(f.seed)
	_ = json.NewEncoder(&hash).Encode(facts) // All of them have come from JSON, or go there.
	return fingerprint(hash.Sum64())
}

// second gives a time as a table with whole seconds in the store's zone would hold it.
func (f fingerprints) second(moment *time.Time) string {
	if moment == nil {
		return ""
	}
	return f.tx.Stamp(*moment)[:len(time.DateTime)]
}

// ofTask covers what people and agents change of a task, apart from its links.
func (f fingerprints) ofTask(t *contracts.Task) fingerprint {
	deferral := fmt.Sprint(t.DeferUntil)
	if t.DeferUntil != nil && !t.DeferUntil.Until.IsZero() {
		deferral = f.second(&t.DeferUntil.Until)
	}
	return f.of(t.Title, domain.Text(t.Description), t.Type, t.Status, t.Priority, f.tx.StampDueDate(t.DueDate),
		append([]string{}, t.Labels...), domain.Text(t.Notes), domain.Text(t.VerificationCriteria),
		append([]contracts.RelatedFile{}, t.RelatedFiles...), deferral, t.Review, t.AwaitingReview, t.AwaitingAnswer)
}

// ofAssignment leaves out the status, which follows the task's.
func (f fingerprints) ofAssignment(task int64, a *domain.ArchivedAssignment) fingerprint {
	return f.of(assignmentsSection, task, a.Assignee, a.AssignedBy, f.second(a.AssignedAt))
}

func (f fingerprints) ofResult(task int64, r *domain.ArchivedResult) fingerprint {
	return f.of(resultsSection, task, r.Executor, r.Status, domain.Text(r.Response), f.second(r.CreatedAt))
}

func (f fingerprints) ofRecord(kind repository.RecordKind, task int64, row domain.Row) fingerprint {
	facts := []any{kind.Name, task}
	for _, column := range kind.Identity {
		facts = append(facts, row[column])
	}
	return f.of(facts...)
}

func (f fingerprints) ofLogEntry(entry *domain.LogEntry) fingerprint {
	return f.of(logSection, f.tx.Stamp(entry.Time), entry.Who, entry.Summary)
}

func taskOf(record domain.Row) int64 {
	id, _ := record["task_id"].Value.(int64)
	return id
}
