package service

import (
	"maps"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// named gives the ids of the tasks in a field, or an error that names the field.
func (c *change) named(field string, refs []domain.Ref) ([]int64, error) {
	if err := validators.Count(field, len(refs), validators.MaxDependencies); err != nil {
		return nil, err
	}
	ids, err := c.tx.IDs(refs)
	if code := contracts.CodeOf(err); code == contracts.NotFound || code == contracts.Invalid {
		return nil, contracts.Errorf(code, "%s: %w", field, err)
	}
	return ids, err
}

// dependencyChanges tells which dependencies the fields add to a task and take from it. A new task has the id 0.
func (c *change) dependencyChanges(id int64, f Fields) (add, remove []int64, err error) {
	present := map[int64]bool{}
	if id != 0 && f.changesDependencies() {
		links, err := c.tx.DependenciesOf([]int64{id})
		if err != nil {
			return nil, nil, err
		}
		for _, link := range links {
			present[link.On] = true
		}
	}
	wanted := maps.Clone(present)
	var replacement []domain.Ref
	if f.DependsOn != nil {
		wanted, replacement = map[int64]bool{}, *f.DependsOn
	}
	for _, list := range []struct {
		field  string
		refs   []domain.Ref
		wanted bool
	}{
		{"depends_on", replacement, true},
		{"add_depends_on", f.AddDependsOn, true},
		{"remove_depends_on", f.RemoveDependsOn, false},
	} {
		ids, err := c.named(list.field, list.refs)
		if err != nil {
			return nil, nil, err
		}
		for _, id := range ids {
			wanted[id] = list.wanted
		}
	}
	add = slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(id int64) bool { return !wanted[id] || present[id] })
	remove = slices.DeleteFunc(slices.Sorted(maps.Keys(present)), func(id int64) bool { return wanted[id] })
	return add, remove, nil
}

// relink stores the changes to a task's dependencies, and checks them and its new parent for a cycle.
func (c *change) relink(task *contracts.Task, f Fields) error {
	add, remove, err := c.dependencyChanges(task.ID, f)
	if err != nil {
		return err
	}
	if err := c.tx.RemoveDependencies(task.ID, remove); err != nil {
		return err
	}
	var parent []domain.Link
	if f.Parent != nil && task.ParentTaskID != nil {
		parent = []domain.Link{{Task: task.ID, On: *task.ParentTaskID, Parent: true}}
	}
	return c.link(linksTo(task.ID, add), parent, domain.Number)
}

func linksTo(task int64, dependencies []int64) []domain.Link {
	links := make([]domain.Link, len(dependencies))
	for i, on := range dependencies {
		links[i] = domain.Link{Task: task, On: on}
	}
	return links
}

// link stores dependencies, and refuses if they or the parent links just stored close a cycle.
// The project's write lock is what keeps two processes from adding half of one each.
func (c *change) link(dependencies, parents []domain.Link, name func(int64) string) error {
	if err := c.tx.AddDependencies(dependencies); err != nil {
		return err
	}
	added := slices.Concat(dependencies, parents)
	around, err := c.tx.LinksAround(added)
	if err != nil {
		return err
	}
	return validators.Acyclic(around, added, name)
}
