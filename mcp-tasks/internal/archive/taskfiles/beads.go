package taskfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/validators"
)

func isBead(line object) bool {
	return idOf(line["_type"]) != "" || idOf(line["id"]) != "" && (line["title"] != nil || line["status"] != nil)
}

func readBeads(first object, rest *stream) (*taskList, error) {
	list, skipped := newTaskList(Beads), 0
	var err error
	for line := first; err == nil; line, err = rest.next() {
		switch kind := idOf(line["_type"]); {
		case kind != "" && kind != "issue", strings.EqualFold(idOf(line["status"]), "tombstone"):
			skipped++
		case !isBead(line):
			return nil, invalid("line %d is no beads issue: it lacks an id or a title; correct or remove it", rest.line)
		default:
			if err := list.addBead(line); err != nil {
				return nil, err
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if skipped > 0 {
		list.note("skipped lines that are deleted issues or memories: %d", skipped)
	}
	return list, nil
}

func (l *taskList) addBead(fields object) error {
	e, err := l.add(fields, key{id: idOf(fields["id"])})
	if err != nil {
		return err
	}
	e.Description = e.longText("description")
	e.readTitle("title")
	e.Notes = e.notes("design", "Design")
	e.VerificationCriteria = e.longText("acceptance_criteria")
	e.outcome = e.text("close_reason", validators.MaxLongText)
	e.CreatedBy = cmp.Or(e.text("created_by", validators.MaxName), e.CreatedBy)
	e.readLabels("labels")
	e.readStatus()
	e.readPriority()
	e.readTimes("created_at", "updated_at", "closed_at")
	e.DueDate = e.time("due_at")
	e.readBeadLinks()
	// Older versions count ids from 1 under the same prefix in every repository.
	if e.CreatedAt != nil {
		e.identify(e.key.id, e.CreatedAt.UTC().Format(time.DateTime))
	} else {
		e.identify(e.key.id, e.Title)
	}
	return e.seal()
}

// readBeadLinks takes the links that order work. Those that only inform stay, for the metadata.
func (e *entry) readBeadLinks() {
	var informing []any
	for _, item := range items(e.fields["dependencies"]) {
		link, _ := item.(object)
		on, kind := idOf(link["depends_on_id"]), strings.ToLower(cmp.Or(idOf(link["type"]), "blocks"))
		switch {
		case item == nil:
		case on == "" || cmp.Or(idOf(link["issue_id"]), e.key.id) != e.key.id:
			e.note("left out the dependency %.100q, which does not lead from it to another issue", fmt.Sprint(item))
			informing = append(informing, item)
		case kind == "blocks" || kind == "parent-child":
			e.list.references = append(e.list.references, reference{from: e, to: []string{on}, parent: kind != "blocks"})
		default:
			informing = append(informing, item)
		}
	}
	if e.fields["dependencies"] = informing; informing == nil {
		delete(e.fields, "dependencies")
	}
}
