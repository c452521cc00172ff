package taskfiles

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// object is a JSON object as decoded, with numbers as json.Number.
type object = map[string]any

// entry is one task of another tool on its way in. Its readers take from fields what they can carry over whole.
// What stays there becomes the task's metadata, so nothing of the file is lost.
type entry struct {
	contracts.Task
	list   *taskList
	fields object
	// key is the id by which the file's links name the task.
	key key
	// outcome is what the file says came of the task.
	outcome  string
	assignee string
	parent   *entry
	// blocked is set if the file's status says so, and waits if the task has an unfinished dependency.
	blocked, waits bool
}

// key is an id within a tag. Only Task Master has tags.
type key struct{ tag, id string }

func (k key) String() string {
	printable := strings.Trim(fmt.Sprintf("%.60q", k.id), `"`)
	if k.tag == "" {
		return printable
	}
	return fmt.Sprintf("%s of tag %.60q", printable, k.tag)
}

func (e *entry) note(format string, args ...any) {
	e.list.note("task %s: %s", e.key, fmt.Sprintf(format, args...))
}

// scalar gives a string or a number as text.
func scalar(value any) (string, bool) {
	if number, ok := value.(json.Number); ok {
		return number.String(), true
	}
	text, ok := value.(string)
	return text, ok
}

// prose is scalar for a text, which agents that edit the file also write as a list of lines.
func prose(value any) (string, bool) {
	var lines []string
	for _, item := range items(value) {
		line, ok := scalar(item)
		if !ok {
			return "", false
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), true
}

// idOf reads an id, which the same file may write as 7, 7.0 and "7".
func idOf(value any) string {
	if number, ok := value.(json.Number); ok {
		return strings.TrimSuffix(number.String(), ".0")
	}
	text, _ := value.(string)
	return strings.TrimSpace(text)
}

// items reads a list, which a single value may stand for.
func items(value any) []any {
	if list, ok := value.([]any); ok || value == nil || value == "" {
		return list
	}
	return []any{value}
}

// take hands a field to read, and removes it if read used all of it. A field without a value is just removed.
func (e *entry) take(name string, read func(value any) (used bool)) {
	if value := e.fields[name]; value == nil || value == "" || read(value) {
		delete(e.fields, name)
	}
}

func (e *entry) text(name string, limit int) (text string) {
	e.take(name, func(value any) bool {
		whole, ok := prose(value)
		if !ok {
			e.note("%s is not text, so it is only in the metadata", name)
			return false
		}
		if text = domain.Clip(strings.ReplaceAll(whole, "\x00", ""), limit); text != whole {
			e.note("%s is longer than %d characters or holds a NUL; the original is in the metadata", name, limit)
		}
		return text == whole
	})
	return text
}

func (e *entry) longText(name string) *string {
	return domain.Nullable(e.text(name, validators.MaxLongText))
}

// notes joins the task's notes and the field that says how to do it, under a heading.
func (e *entry) notes(guideField, heading string) *string {
	notes, guide := e.longText("notes"), e.longText(guideField)
	if notes == nil || guide == nil {
		return cmp.Or(notes, guide)
	}
	return new(*notes + "\n\n## " + heading + "\n\n" + *guide)
}

// readTimes needs the status. The time at which a reopened task was once closed stays, for the metadata.
func (e *entry) readTimes(created, updated, completed string) {
	e.CreatedAt, e.UpdatedAt = e.time(created), e.time(updated)
	if e.Status == contracts.TaskCompleted {
		e.CompletedAt = e.time(completed)
	}
	e.CreatedAt = cmp.Or(e.CreatedAt, e.CompletedAt, e.UpdatedAt)
}

func (e *entry) time(name string) (moment *time.Time) {
	e.take(name, func(value any) bool {
		text, _ := scalar(value)
		date, err := domain.ParseDate(name, text)
		if err != nil {
			e.note("%s %.60q is no ISO 8601 time, so it is only in the metadata", name, text)
			return false
		}
		moment = &date.Time
		return true
	})
	return moment
}

// readTitle needs the description, whose start stands in for a missing title.
func (e *entry) readTitle(name string) {
	if e.Title = strings.TrimSpace(e.text(name, validators.MaxTitle)); e.Title == "" {
		e.Title = cmp.Or(domain.Excerpt(domain.Text(e.Description), 80), "Untitled task")
		e.note("it has no %s, and is called %q", name, e.Title)
	}
}

// readStatus keeps, as a label, a status that says more than ours can.
func (e *entry) readStatus(name string) {
	e.take(name, func(value any) bool {
		text, _ := scalar(value)
		words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
		switch word := strings.Join(words, ""); word {
		case "pending", "open", "todo", "待處理":
		case "inprogress", "hooked", "進行中":
			e.Status = contracts.TaskInProgress
		case "completed", "complete", "done", "closed", "已完成":
			e.Status = contracts.TaskCompleted
		case "cancelled", "canceled":
			e.Status = contracts.TaskCancelled
		case "failed":
			e.Status = contracts.TaskFailed
		case "review":
			e.Status = contracts.TaskInProgress
			e.Labels = append(e.Labels, word)
		case "deferred", "pinned":
			e.Labels, e.DeferUntil = append(e.Labels, word), &contracts.Deferral{}
		case "blocked", "被阻擋":
			e.Labels, e.blocked = append(e.Labels, "blocked"), true
		default:
			e.note("its status %.60q is unknown, so it is pending", fmt.Sprint(value))
			return false
		}
		return true
	})
}

func (e *entry) readPriority() {
	e.take("priority", func(value any) bool {
		word := strings.ToLower(idOf(value))
		for priority, name := range []string{"critical", "high", "medium", "low", "backlog"} {
			if digit := string(rune('0' + priority)); word == name || word == digit || word == "p"+digit {
				e.Priority = priority
				return true
			}
		}
		e.note("its priority %.60q is unknown, so it is %d", fmt.Sprint(value), e.Priority)
		return false
	})
}

func (e *entry) readLabels(name string) {
	// Two places stay free, for a tag and a status.
	const most = validators.MaxLabels - 2
	e.take(name, func(value any) bool {
		used := true
		for i, item := range items(value) {
			if label, ok := scalar(item); ok && i < most && validators.Text("", label, validators.MaxLabel) == nil {
				e.Labels = append(e.Labels, label)
			} else if item != nil {
				used = false
			}
		}
		if !used {
			e.note("some of its %s are too many, too long or not text, so they are only in the metadata", name)
		}
		return used
	})
}

// readDependencies reads a list of ids, each bare or as Shrimp's {"taskId": id}. Meanings gives the ids
// that one may stand for, the likeliest first.
func (e *entry) readDependencies(meanings func(id string) []string) {
	e.take("dependencies", func(value any) bool {
		used := true
		for _, item := range items(value) {
			if wrapped, ok := item.(object); ok && wrapped["taskId"] != nil {
				item = wrapped["taskId"]
			}
			if id := idOf(item); id != "" {
				e.list.references = append(e.list.references, reference{from: e, to: meanings(id)})
			} else if item != nil {
				e.note("left out the dependency %.60q, which is not an id", fmt.Sprint(item))
				used = false
			}
		}
		return used
	})
}
