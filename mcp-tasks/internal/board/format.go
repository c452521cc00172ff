package board

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// functions are what the templates may call.
func (b *board) functions() template.FuncMap {
	renderer, taskPrefix := newMarkdown(), b.address("/tasks/")
	markdown := func(text string) (template.HTML, error) {
		html, err := renderer.render(text)
		return linkTasks(html, taskPrefix), err
	}
	linked := func(text string) template.HTML {
		return linkTasks(template.HTML(template.HTMLEscapeString(text)), taskPrefix) //nolint:gosec // It is escaped.
	}
	return template.FuncMap{
		"address":     b.address,
		"queryWith":   queryWith,
		"project":     b.tasks.Project,
		"store":       b.tasks.StoreName,
		"person":      func() string { return b.person.Name },
		"markdown":    markdown,
		"linked":      linked,
		"plain":       domain.PlainSummary,
		"seen":        seenOf,
		"excerpt":     domain.Excerpt,
		"shortCommit": domain.ShortCommit,
		"menu":        func() []menuEntry { return menu },
		"formFields":  func() []string { return append(slices.Sorted(maps.Keys(fieldLabels)), dependsOnField) },
		"oldestFirst": slices.Backward[[]domain.Comment],
		"fieldWords":  strings.NewReplacer("_", " ").Replace,
		"text":        domain.Text,
		"forPerson":   func(err error) string { return domain.PlainWords(domain.ForPerson(err)) },
		"clip":        domain.Clip,
		"statuses":    domain.Statuses,
		"types":       contracts.TaskType("").Enum,
		"executors":   contracts.ExecutorType("").Enum,
		"words":       words,
		"moment":      moment,
		"instant":     instant,
		"day":         day,
		"number":      number,
		"dollars":     dollars,
		"indented":    indented,
		"value":       func(n *int64) int64 { return *n },
		"minus":       func(a, b int) int { return a - b },
		"list":        func(items ...any) []any { return items },
	}
}

type menuEntry struct{ Name, Path, Key string }

var menu = []menuEntry{
	{"Board", "/", "b"}, {"Inbox", "/inbox", "i"}, {"Graph", "/graph", "g"},
	{"Usage", "/usage", "u"}, {"Documents", "/documents", "d"}, {"Log", "/log", "o"},
}

// words gives the name of an enum's value as people read it.
func words(value any) string {
	name := fmt.Sprint(value)
	return cmp.Or(map[string]string{
		"pending": "Pending", "in_progress": "In progress", "completed": "Completed",
		"failed": "Failed", "cancelled": "Cancelled", "unknown": "No status",
		"ai_task": "For an agent", "human_task": "For a person", "mixed": "For both",
		"human": "Person", "claude": "Claude", "ollama": "Ollama", "anthropic_api": "Anthropic API",
		"agent":     "Another agent",
		"TO_MODIFY": "to modify", "REFERENCE": "reference", "DEPENDENCY": "dependency", "OUTPUT": "output",
		"CREATE": "to create", "OTHER": "other",
	}[name], name)
}

// day keeps the time's own zone, in which a due date ends.
func day(t time.Time) string {
	if t.Year() == time.Now().Year() {
		return t.Format("2 Jan")
	}
	return t.Format("2 Jan 2006")
}

func moment(t time.Time) string { return day(t.Local()) + t.Local().Format(", 15:04") }

// instant is moment to the second, with the zone.
func instant(t time.Time) string { return day(t.Local()) + t.Local().Format(", 15:04:05 MST") }

// number groups the digits of an integer by thousands.
func number(value any) string {
	digits := fmt.Sprint(value)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// dollars shows cents, and all the digits of an amount too small for them.
func dollars(known *contracts.Cost) string {
	const cent = 10_000
	if known == nil {
		return "unknown"
	}
	cost := *known
	if cost != 0 && cost < cent {
		return "$" + cost.String()
	}
	cents := int64(cost+cent/2) / cent
	return fmt.Sprintf("$%s.%02d", number(cents/100), cents%100)
}

// indented lays out metadata, or gives "" if there is none.
func indented(metadata json.RawMessage) (string, error) {
	var text bytes.Buffer
	err := json.Indent(&text, metadata, "", "  ")
	if text.String() == "{}" {
		return "", err
	}
	return text.String(), err
}
