package board

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// The form that edits a task carries the version of each field as it was shown. Only the fields that the person
// changed are saved, so that what an agent changes meanwhile stays. To save over such a change, the form must name
// that version too.
const shownPrefix, replacePrefix = "shown_", "replace_"

type formView struct {
	// ID is 0 for a new task.
	ID      int64
	Clashes []clash
}

// clash is a field that the person and someone else both changed, to different values.
type clash struct {
	Name, Label string
	// Theirs is the stored value, and Version its version.
	Theirs, Version string
	// Settled is set once the person has chosen to replace it.
	Settled bool
}

func formPage(view formView, form url.Values) page {
	title := "New task"
	if view.ID != 0 {
		title = fmt.Sprintf("Edit #%d", view.ID)
	}
	return page{Template: "form", Title: title, Section: "Board", Data: view, Form: form, Fixed: true}
}

func (b *board) blankForm(r *http.Request) (page, error) {
	r.Form.Set("priority", strconv.Itoa(domain.DefaultPriority))
	r.Form.Set("type", string(contracts.AITask))
	return formPage(formView{}, r.Form), nil
}

func (b *board) create(r *http.Request) (page, error) {
	fields, err := fieldsOf(r.Form, r.Form.Has)
	if err != nil {
		return formPage(formView{}, r.Form), err
	}
	task, err := b.tasks.Create(r.Context(), b.person, fields)
	if err != nil {
		return formPage(formView{}, r.Form), err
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
		form.Set(shownPrefix+name, versionOf(value))
	}
	ids := make([]string, len(detail.DependsOn))
	for i, dependency := range detail.DependsOn {
		ids[i] = string(domain.RefTo(dependency.ID))
	}
	form.Set(dependsOnField, strings.Join(ids, ", "))
	form.Set(shownPrefix+dependsOnField, form.Get(dependsOnField))
	return formPage(formView{ID: detail.Task.ID}, form), nil
}

func (b *board) update(r *http.Request) (page, error) {
	var view formView
	var err error
	if view.ID, _, err = refOf(r).Parse(); err == nil {
		view.Clashes, err = b.save(r)
	}
	if err != nil {
		return formPage(view, r.Form), err
	}
	return page{Redirect: b.taskAddress(r)}, nil
}

func (b *board) save(r *http.Request) (clashes []clash, _ error) {
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(fieldLabels)), func(name string) bool {
		return !r.Form.Has(name) || versionOf(r.Form.Get(name)) == r.Form.Get(shownPrefix+name)
	})
	fields, err := fieldsOf(r.Form, func(name string) bool { return slices.Contains(changed, name) })
	if err != nil || len(changed)+len(fields.AddDependsOn)+len(fields.RemoveDependsOn) == 0 {
		return nil, err
	}
	person := b.person
	person.Expect = func(stored *contracts.Task, _ string) error {
		clashes = clashesOf(r.Form, changed, stored)
		return refuseClashes(clashes)
	}
	_, err = b.tasks.Update(r.Context(), person, refOf(r), fields)
	return clashes, err
}

func clashesOf(form url.Values, changed []string, task *contracts.Task) (clashes []clash) {
	stored := valuesOf(task)
	for _, name := range changed {
		theirs := versionOf(stored[name])
		if theirs != form.Get(shownPrefix+name) && theirs != versionOf(form.Get(name)) {
			settled := form.Get(replacePrefix+name) == theirs
			clashes = append(clashes, clash{name, fieldLabels[name], stored[name], theirs, settled})
		}
	}
	return clashes
}

func refuseClashes(clashes []clash) error {
	var open []string
	for _, c := range clashes {
		if !c.Settled {
			open = append(open, c.Label)
		}
	}
	if len(open) == 0 {
		return nil
	}
	return contracts.Errorf(contracts.Conflict, "someone else changed the %s while you were editing, so nothing was "+
		"saved. Take what you need from their version below, tick its box, and save again", strings.Join(open, " and "))
}

// versionOf identifies a field's value.
func versionOf(value string) string {
	sum := sha256.Sum256([]byte(unixLines(value)))
	return hex.EncodeToString(sum[:12])
}
