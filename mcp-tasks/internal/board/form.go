package board

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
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

// The form that edits a task carries a fingerprint of each field as it was shown. Only the fields that the person
// changed are saved, so that what an agent changes meanwhile stays.
const (
	shownPrefix    = "shown_"
	dependsOnField = "depends_on"
)

func formPage(id int64, form url.Values) page {
	title := "New task"
	if id != 0 {
		title = fmt.Sprintf("Edit #%d", id)
	}
	return page{Template: "form", Title: title, Section: "Board", Data: id, Form: form}
}

func (b *board) blankForm(r *http.Request) (page, error) {
	r.Form.Set("priority", strconv.Itoa(domain.DefaultPriority))
	r.Form.Set("type", string(contracts.AITask))
	return formPage(0, r.Form), nil
}

func (b *board) create(r *http.Request) (page, error) {
	fields, err := fieldsOf(r.Form, r.Form.Has)
	if err != nil {
		return formPage(0, r.Form), err
	}
	task, err := b.tasks.Create(r.Context(), b.person, fields)
	if err != nil {
		return formPage(0, r.Form), err
	}
	return page{Redirect: b.address("/tasks/", task.ID)}, nil
}

func (b *board) filledForm(r *http.Request) (page, error) {
	detail, err := b.tasks.Detail(r.Context(), refOf(r), listedRows)
	if err != nil {
		return page{}, err
	}
	form := url.Values{}
	for name, value := range valuesOf(&detail.Task) {
		form.Set(name, value)
		form.Set(shownPrefix+name, fingerprint(value))
	}
	ids := make([]string, len(detail.DependsOn))
	for i, dependency := range detail.DependsOn {
		ids[i] = string(domain.RefTo(dependency.ID))
	}
	form.Set(dependsOnField, strings.Join(ids, ", "))
	form.Set(shownPrefix+dependsOnField, form.Get(dependsOnField))
	return formPage(detail.Task.ID, form), nil
}

func (b *board) update(r *http.Request) (page, error) {
	id, _, err := refOf(r).Parse()
	if err == nil {
		err = b.save(r)
	}
	if err != nil {
		return formPage(id, r.Form), err
	}
	return b.backToTask(r, nil)
}

func (b *board) save(r *http.Request) error {
	task, err := b.tasks.Task(r.Context(), refOf(r))
	if err != nil {
		return err
	}
	changed, contested := map[string]bool{}, []string{}
	for name, stored := range valuesOf(task) {
		shown := r.Form.Get(shownPrefix + name)
		if !r.Form.Has(name) || fingerprint(r.Form.Get(name)) == shown {
			continue
		}
		changed[name] = true
		if fingerprint(stored) != shown {
			contested = append(contested, name)
			r.Form.Set(shownPrefix+name, fingerprint(stored))
		}
	}
	if len(contested) > 0 {
		slices.Sort(contested)
		return contracts.Errorf(contracts.Conflict, "someone else changed the %s while you were editing, so nothing was saved. "+
			"Look at the task in another tab, or save again to replace their change with yours", strings.Join(contested, " and "))
	}
	fields, err := fieldsOf(r.Form, func(name string) bool { return changed[name] })
	if err != nil || len(changed)+len(fields.AddDependsOn)+len(fields.RemoveDependsOn) == 0 {
		return err
	}
	_, err = b.tasks.Update(r.Context(), b.person, refOf(r), fields)
	return err
}

// valuesOf gives a task's fields as a browser sends them back when nobody touches them.
func valuesOf(task *contracts.Task) map[string]string {
	oneLine := strings.NewReplacer("\r", "", "\n", " ").Replace
	values := map[string]string{
		"title": oneLine(task.Title), "labels": oneLine(strings.Join(task.Labels, ", ")),
		"description": domain.Text(task.Description), "notes": domain.Text(task.Notes), "criteria": domain.Text(task.VerificationCriteria),
		"type": string(task.Type), "priority": strconv.Itoa(task.Priority), "due": "", "parent": "",
	}
	if task.DueDate != nil {
		values["due"] = task.DueDate.Format(time.DateOnly)
	}
	if task.ParentTaskID != nil {
		values["parent"] = string(domain.RefTo(*task.ParentTaskID))
	}
	return values
}

func fieldsOf(form url.Values, wanted func(name string) bool) (service.Fields, error) {
	var fields service.Fields
	for name, field := range map[string]**string{
		"title": &fields.Title, "description": &fields.Description, "notes": &fields.Notes, "criteria": &fields.VerificationCriteria, "due": &fields.DueDate,
	} {
		if wanted(name) {
			*field = new(unixLines(form.Get(name)))
		}
	}
	if wanted("type") {
		fields.Type = new(contracts.TaskType(form.Get("type")))
	}
	if wanted("labels") {
		fields.Labels = new(strings.Split(form.Get("labels"), ","))
	}
	if wanted("parent") {
		fields.Parent = new(domain.Ref(strings.TrimSpace(form.Get("parent"))))
	}
	if wanted("priority") {
		priority, err := strconv.Atoi(form.Get("priority"))
		if err != nil {
			return fields, contracts.Errorf(contracts.Invalid, "priority is %.20q; use 0 (highest) to %d", form.Get("priority"), domain.LowestPriority)
		}
		fields.Priority = &priority
	}
	shown, typed := refsIn(form.Get(shownPrefix+dependsOnField)), refsIn(form.Get(dependsOnField))
	fields.AddDependsOn, fields.RemoveDependsOn = without(typed, shown), without(shown, typed)
	return fields, nil
}

func refsIn(text string) (refs []domain.Ref) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;#", r) }) {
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

func fingerprint(value string) string {
	sum := sha256.Sum256([]byte(unixLines(value)))
	return hex.EncodeToString(sum[:12])
}
