package taskfiles

import (
	"cmp"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

const gitHubCommand = "gh issue list --json number,title,body,state,labels,url"

func isGitHubIssue(fields object) bool { return idOf(fields["number"]) != "" && fields["title"] != nil }

// readGitHub reads issues as gh prints them, or as the REST API does, which spells some names otherwise.
func readGitHub(issues []object) (*taskList, error) {
	list, pullRequests := newTaskList(GitHub), 0
	seen := map[string]bool{}
	for _, fields := range issues {
		address := cmp.Or(idOf(fields["html_url"]), idOf(fields["url"]))
		switch {
		case fields["pull_request"] != nil || strings.HasSuffix(address, "/pull/"+idOf(fields["number"])):
			pullRequests++
		case address != "" && seen[address]: // Pages overlap when an issue is filed between them.
		default:
			seen[address] = true
			if err := list.addGitHubIssue(fields, address); err != nil {
				return nil, err
			}
		}
	}
	if pullRequests > 0 {
		list.note("skipped pull requests: %d", pullRequests)
	}
	return list, nil
}

func (l *taskList) addGitHubIssue(fields object, address string) error {
	e, err := l.add(fields, key{id: idOf(fields["number"])})
	if err != nil {
		return err
	}
	for rest, gh := range map[string]string{
		"created_at": "createdAt", "updated_at": "updatedAt", "closed_at": "closedAt",
		"state_reason": "stateReason", "user": "author",
	} {
		if value, ok := fields[rest]; ok && fields[gh] == nil {
			fields[gh] = value
			delete(fields, rest)
		}
	}
	e.Description = e.longText("body")
	e.readTitle("title")
	labels := items(fields["labels"])
	for i, label := range labels {
		labels[i] = member(label, "name")
	}
	e.readLabels("labels")
	if author := nameIn(fields["author"]); author != "" {
		e.CreatedBy, e.CreatedByType = author, contracts.ByHuman
	}
	if assignees := items(fields["assignees"]); len(assignees) > 0 {
		e.assignee = nameIn(assignees[0])
	}
	if fields["state"] == nil && (fields["closed"] == true || fields["closed"] == nil && fields["closedAt"] != nil) {
		fields["state"] = "closed"
	}
	e.readStatus("state")
	reason := strings.ToLower(idOf(fields["stateReason"]))
	if e.Status == contracts.TaskCompleted && (reason == "not_planned" || reason == "duplicate") {
		e.Status = contracts.TaskCancelled
	}
	e.readTimes("createdAt", "updatedAt", "closedAt")

	// The user chooses the fields anew for each listing, and every repository has an issue 1.
	e.identify(e.key.id, cmp.Or(address, e.Title))
	marks := []string{mark(GitHub, e.key.id, e.Title)}
	if address != "" {
		marks = append(marks, mark(GitHub, address))
	}
	if e.CreatedAt != nil {
		marks = append(marks, mark(GitHub, e.key.id, e.CreatedAt.UTC().Format(time.DateTime)))
	}
	return e.seal(marks...)
}

// member gives the named member of an object, or a value that is no object as it is.
func member(value any, name string) any {
	if fields, ok := value.(object); ok {
		return fields[name]
	}
	return value
}

func nameIn(user any) string {
	return domain.Clip(strings.ReplaceAll(idOf(member(user, "login")), "\x00", ""), validators.MaxName)
}
