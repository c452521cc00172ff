package board

import (
	"encoding/csv"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

const dependsOnField = "depends_on"

// fieldLabels name the fields of the task form in a message.
var fieldLabels = map[string]string{
	"title": "title", "description": "description", "notes": "notes", "criteria": "verification criteria",
	"type": "type", "priority": "priority", "due": "due date", "defer": "deferral", "labels": "labels",
	"parent": "parent", "review": "review setting",
}

// valuesOf gives a task's fields as a browser sends them back when nobody touches them.
func valuesOf(task *contracts.Task) map[string]string {
	oneLine := strings.NewReplacer("\r", "", "\n", " ").Replace
	values := map[string]string{
		"title":       oneLine(task.Title),
		"description": domain.Text(task.Description),
		"notes":       domain.Text(task.Notes),
		"criteria":    domain.Text(task.VerificationCriteria),
		"type":        string(task.Type),
		"priority":    strconv.Itoa(task.Priority),
		"labels":      oneLine(joinLabels(task.Labels)),
		"review":      strconv.FormatBool(task.Review),
		"due":         "", "defer": "", "parent": "",
	}
	if task.DueDate != nil {
		values["due"] = task.DueDate.Format(time.DateOnly)
	}
	if task.DeferUntil != nil {
		values["defer"] = deferralText(task.DeferUntil)
	}
	if task.ParentTaskID != nil {
		values["parent"] = string(domain.RefTo(*task.ParentTaskID))
	}
	return values
}

// fieldsOf reads the wanted fields of the form, and the dependencies that were added to it or taken from it.
func fieldsOf(form url.Values, wanted func(name string) bool) (fields service.Fields, err error) {
	for name, field := range map[string]**string{
		"title": &fields.Title, "description": &fields.Description, "notes": &fields.Notes,
		"criteria": &fields.VerificationCriteria, "due": &fields.DueDate, "defer": &fields.DeferUntil,
	} {
		if wanted(name) {
			*field = new(unixLines(form.Get(name)))
		}
	}
	if wanted("type") {
		fields.Type = new(contracts.TaskType(form.Get("type")))
	}
	if wanted("labels") {
		fields.Labels = new(splitLabels(form.Get("labels")))
	}
	if wanted("parent") {
		fields.Parent = new(domain.Ref(strings.TrimSpace(form.Get("parent"))))
	}
	if wanted("review") {
		fields.Review = new(form.Get("review") == "true")
	}
	if wanted("priority") {
		priority, err := strconv.Atoi(form.Get("priority"))
		if err != nil {
			return fields, contracts.Errorf(contracts.Invalid,
				"priority is %.20q; use 0 (highest) to %d", form.Get("priority"), domain.LowestPriority)
		}
		fields.Priority = &priority
	}
	shown, typed := refsIn(form.Get(shownPrefix+dependsOnField)), refsIn(form.Get(dependsOnField))
	fields.AddDependsOn, fields.RemoveDependsOn = without(typed, shown), without(shown, typed)
	return fields, nil
}

// joinLabels puts commas between labels, and quotes around one that holds a comma, as CSV does.
func joinLabels(labels []string) string {
	quoted := slices.Clone(labels)
	for i, label := range labels {
		if strings.ContainsAny(label, `,"`) {
			quoted[i] = `"` + strings.ReplaceAll(label, `"`, `""`) + `"`
		}
	}
	return strings.Join(quoted, ", ")
}

func splitLabels(text string) []string {
	reader := csv.NewReader(strings.NewReader(strings.TrimSpace(text)))
	reader.LazyQuotes, reader.TrimLeadingSpace = true, true
	labels, _ := reader.Read() // With lazy quotes, only an empty text fails.
	return labels
}

func refsIn(text string) (refs []domain.Ref) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;#", r) }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		refs = append(refs, domain.Ref(word))
	}
	return refs
}

func without(refs, others []domain.Ref) []domain.Ref {
	unwanted := domain.SetOf(others)
	return slices.DeleteFunc(slices.Clone(refs), func(ref domain.Ref) bool { return unwanted[ref] })
}

// unixLines undoes the line ends that browsers send.
func unixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// deferralText gives a deferral as a person would type it.
func deferralText(deferral *contracts.Deferral) string {
	if hour, minute, second := deferral.Until.Clock(); deferral.Until.IsZero() || hour+minute+second > 0 {
		return deferral.String()
	}
	return deferral.Until.Format(time.DateOnly)
}
