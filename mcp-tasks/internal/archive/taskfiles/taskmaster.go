package taskfiles

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
)

// defaultTag is where Task Master puts the tasks of a flat file when it upgrades one.
const defaultTag = "master"

// tag is one list of a Task Master file. That of a flat file has no name.
type tag struct {
	name  string
	tasks []any
}

// taskMasterTags finds the lists of a file, the default one first. A half-upgraded file has both kinds.
func taskMasterTags(file object) (tags []tag, _ error) {
	if tasks, ok := file["tasks"].([]any); ok {
		tags = append(tags, tag{tasks: tasks})
	}
	for _, name := range slices.Sorted(maps.Keys(file)) {
		content, _ := file[name].(object)
		switch tasks, ok := content["tasks"].([]any); {
		case ok && name == defaultTag:
			tags = slices.Insert(tags, 0, tag{name, tasks})
		case ok:
			tags = append(tags, tag{name, tasks})
		case content["tasks"] != nil && name != "metadata":
			return nil, invalid(`"tasks" of tag %.60q is not a list [...]; correct or remove it`, name)
		}
	}
	return tags, nil
}

func readTaskMaster(tags []tag) (*taskList, error) {
	list := newTaskList(TaskMaster)
	for _, tag := range tags {
		where := strings.TrimPrefix(fmt.Sprintf(`%.60q."tasks"`, tag.name), `"".`)
		add := func(fields object) error { return list.addTaskMaster(fields, tag.name, nil) }
		if err := eachTask(tag.tasks, where, add); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (l *taskList) addTaskMaster(fields object, tag string, parent *entry) error {
	id, prefix := idOf(fields["id"]), ""
	if parent != nil && id != "" {
		prefix = domain.Clip(parent.key.id, validators.MaxTitle) + "."
		id = prefix + strings.TrimPrefix(id, prefix)
		fields["id"] = id
	}
	e, err := l.add(fields, key{tag, id})
	if err != nil {
		return err
	}
	if parent != nil {
		e.Priority = parent.Priority
		l.references = append(l.references, reference{from: e, target: parent, parent: true})
	}
	e.Labels = []string{domain.Clip(strings.ReplaceAll(tag, "\x00", ""), validators.MaxLabel)}
	e.Description = e.longText("description")
	e.readTitle("title")
	e.Notes = e.notes("details", "Details")
	e.VerificationCriteria = e.longText("testStrategy")
	e.readLabels("tags")
	e.readStatus("status")
	e.readPriority()
	e.readTimes("createdAt", "updatedAt", "completedAt")
	e.readDependencies(func(on string) []string {
		if sibling := prefix + on; sibling != id && !strings.Contains(on, ".") {
			return []string{sibling, on}
		}
		return []string{on}
	})
	list := cmp.Or(domain.Clip(tag, validators.MaxTitle), defaultTag)
	if parent == nil {
		e.identify(list, e.key.id, e.Title)
	} else {
		e.identify(parent.UUID, e.key.id, e.Title)
	}

	subtasks := items(fields["subtasks"])
	delete(fields, "subtasks")
	marks := marksOf(list, strings.TrimPrefix(id, prefix), e.Title, domain.Text(e.Description))
	if err := e.seal(marks...); err != nil {
		return err
	}
	return eachTask(subtasks, "the subtasks of task "+e.key.String(), func(fields object) error {
		return l.addTaskMaster(fields, tag, e)
	})
}

// marksOf gives a mark for each pair of a task's id, title and description. No one of them tells a task:
// every list has a task 1, ids are used again, and titles repeat.
func marksOf(tag, id, title, description string) []string {
	if strings.TrimSpace(description) == "" {
		return []string{mark(tag, id, title, "")}
	}
	return []string{mark(tag, id, title, ""), mark(tag, "", title, description), mark(tag, id, "", description)}
}
