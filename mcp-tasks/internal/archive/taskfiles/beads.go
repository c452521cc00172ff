package taskfiles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// isBead tells a line of beads from other trackers' issues, which have a state and a body.
func isBead(line object) bool {
	id, _ := line["id"].(string)
	return idOf(line["_type"]) != "" ||
		id != "" && (line["title"] != nil || line["status"] != nil) && line["state"] == nil && line["body"] == nil
}

func readBeads(lines []object) (*taskList, error) {
	list := newTaskList(Beads)
	issues := newestBeads(lines)
	if stale := len(lines) - len(issues); stale > 0 {
		list.note("skipped older copies of issues that stand more than once: %d", stale)
	}
	awaited := map[string]bool{}
	for _, fields := range slices.DeleteFunc(slices.Clone(issues), isRecord) {
		for _, item := range items(fields["dependencies"]) {
			if on, kind := beadLink(item); ordersWork(kind) {
				awaited[on] = true
			}
		}
	}
	deleted, records := 0, 0
	for _, fields := range issues {
		switch kind := idOf(fields["_type"]); {
		case kind != "" && kind != "issue", strings.EqualFold(idOf(fields["status"]), "tombstone"):
			deleted++
		case isRecord(fields) && !awaited[idOf(fields["id"])]:
			records++
		default:
			if err := list.addBead(fields); err != nil {
				return nil, err
			}
		}
	}
	if deleted > 0 {
		list.note("skipped lines that are deleted issues or memories: %d", deleted)
	}
	if records > 0 {
		list.note("skipped records that are no work, such as agents and messages: %d", records)
	}
	return list, nil
}

// newestBeads keeps the newest copy of each issue, in the place of the first. A union merge leaves both sides.
// Two issues that got one id in two clones differ in their time of creation.
func newestBeads(lines []object) (issues []object) {
	type identity struct {
		id      string
		created int64
	}
	timeOf := func(fields object, name string) time.Time {
		if fields[name] == nil {
			return time.Time{}
		}
		date, _ := domain.ParseDate(name, idOf(fields[name]))
		return date.Time
	}
	places := map[identity]int{}
	for _, fields := range lines {
		issue := identity{idOf(fields["id"]), timeOf(fields, "created_at").Unix()}
		if place, seen := places[issue]; !seen || issue.id == "" {
			places[issue], issues = len(issues), append(issues, fields)
		} else if !timeOf(fields, "updated_at").Before(timeOf(issues[place], "updated_at")) {
			issues[place] = fields
		}
	}
	return issues
}

// isRecord spots what beads keeps among its issues and never offers as work.
func isRecord(fields object) bool {
	return domain.IsBeadsRecord(idOf(fields["issue_type"])) ||
		fields["ephemeral"] == true || fields["is_template"] == true
}

func (l *taskList) addBead(fields object) error {
	e, err := l.add(fields, key{id: idOf(fields["id"])})
	if err != nil {
		return err
	}
	if isRecord(fields) {
		e.Type = contracts.HumanTask // Work waits for it, as for a gate, but no agent can do it.
	}
	e.Description = e.longText("description")
	e.readTitle("title")
	e.Notes = e.notes("design", "Design")
	e.VerificationCriteria = e.longText("acceptance_criteria")
	e.outcome = e.text("close_reason", validators.MaxLongText)
	e.CreatedBy = cmp.Or(e.text("created_by", validators.MaxName), e.CreatedBy)
	e.assignee = e.text("assignee", validators.MaxName)
	e.readLabels("labels")
	e.readStatus("status")
	if fields["pinned"] == true || fields["is_template"] == true {
		e.DeferUntil = &contracts.Deferral{}
	}
	if until := e.time("defer_until"); until != nil {
		e.DeferUntil = &contracts.Deferral{Until: *until}
	}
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

func beadLink(item any) (on, kind string) {
	link, _ := item.(object)
	return idOf(link["depends_on_id"]), strings.ToLower(cmp.Or(idOf(link["type"]), "blocks"))
}

func ordersWork(kind string) bool {
	return slices.Contains([]string{"blocks", "waits-for", "conditional-blocks", "parent-child"}, kind)
}

// readBeadLinks takes the links that order work. Those that only inform stay, for the metadata.
func (e *entry) readBeadLinks() {
	var informing []any
	for _, item := range items(e.fields["dependencies"]) {
		link, _ := item.(object)
		switch on, kind := beadLink(item); {
		case item == nil:
		case on == "" || cmp.Or(idOf(link["issue_id"]), e.key.id) != e.key.id:
			e.note("left out the dependency %.100q, which does not lead from it to another issue", fmt.Sprint(item))
			informing = append(informing, item)
		case ordersWork(kind):
			e.list.references = append(e.list.references,
				reference{from: e, to: []string{on}, parent: kind == "parent-child"})
		default:
			informing = append(informing, item)
		}
	}
	if e.fields["dependencies"] = informing; informing == nil {
		delete(e.fields, "dependencies")
	}
}
