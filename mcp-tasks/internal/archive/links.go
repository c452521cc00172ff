package archive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
)

// links gives the file's dependencies and parent links, under its own ids.
func (o *outline) links() []domain.Link {
	links := slices.Clone(o.dependencies)
	for _, task := range o.tasks {
		if task.parent != 0 {
			links = append(links, domain.Link{Task: task.ID, On: task.parent, Parent: true})
		}
	}
	for _, orphan := range o.orphans {
		links = append(links, domain.Link{Task: orphan.Task, On: orphan.Parent, Parent: true})
	}
	return links
}

func (r *restoration) inStore(link domain.Link) domain.Link {
	return domain.Link{Task: r.ids[link.Task], On: r.ids[link.On], Parent: link.Parent}
}

// compareLinks gives the links from the compared tasks that only one side has. It does not count a link to a task
// that the other side has never heard of, nor one that the project cannot have because it closes a cycle.
func (r *restoration) compareLinks(compared func(id int64) bool) (onlyOurs, onlyTheirs []domain.Link, _ error) {
	ours, err := r.tx.Links()
	if err != nil {
		return nil, nil, err
	}
	known, theirs, isOurs := map[int64]bool{}, map[domain.Link]bool{}, domain.SetOf(ours)
	for _, id := range r.ids {
		known[id] = true
	}
	for _, link := range r.file.links() {
		if link = r.inStore(link); compared(link.Task) && link.On > 0 && !theirs[link] {
			if theirs[link] = true; !isOurs[link] {
				onlyTheirs = append(onlyTheirs, link)
			}
		}
	}
	shared := slices.DeleteFunc(ours, func(link domain.Link) bool {
		lacked := compared(link.Task) && !theirs[link] && (known[link.On] || r.Merge == TakeTheirs)
		if lacked {
			onlyOurs = append(onlyOurs, link)
		}
		return lacked
	})
	if len(onlyTheirs) > 0 {
		isNew := func(link domain.Link) bool { return !isOurs[link] }
		for _, broken := range domain.BreakCycles(slices.Concat(onlyTheirs, shared), isNew, domain.Number, 0) {
			theirs[broken.Link] = false
		}
	}
	return onlyOurs, slices.DeleteFunc(onlyTheirs, func(link domain.Link) bool { return !theirs[link] }), nil
}

// name describes a task by its id in r.ids.
func (r *restoration) name(id int64) string {
	if task := r.addedTask(-id); task != nil {
		return fmt.Sprintf("%q", domain.Clip(task.Title, 60))
	}
	return domain.Number(id)
}

// planLinks adds to the links that the merge takes those that have a new task at one end.
func (r *restoration) planLinks() error {
	wanted := r.addedLinks
	for _, link := range r.file.links() {
		switch stored := r.inStore(link); {
		case stored.Task >= 0 && stored.On >= 0:
		case stored.Task == 0 || stored.On == 0:
			r.warn("left out the link by which %s: one of its tasks is not in this project",
				link.Describe(func(id int64) string { return r.name(cmp.Or(r.ids[id], id)) }))
		default:
			wanted = append(wanted, stored)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	existing, err := r.tx.Links()
	if err != nil {
		return err
	}
	removed := domain.SetOf(r.removedLinks)
	existing = slices.DeleteFunc(existing, func(link domain.Link) bool { return removed[link] })
	hasParent, planned := map[int64]bool{}, map[domain.Link]bool{}
	for _, link := range existing {
		hasParent[link.Task] = hasParent[link.Task] || link.Parent
	}
	wanted = slices.DeleteFunc(wanted, func(link domain.Link) bool {
		if link.Parent && hasParent[link.Task] {
			r.warn("left out the link by which %s: that task has another parent now", link.Describe(r.name))
			return true
		}
		repeated := planned[link]
		planned[link], hasParent[link.Task] = true, hasParent[link.Task] || link.Parent
		return repeated
	})
	isPlanned := func(link domain.Link) bool { return planned[link] }
	for _, broken := range domain.BreakCycles(slices.Concat(wanted, existing), isPlanned, r.name, 0) {
		planned[broken.Link] = false
		r.warn("left out the link by which %s: it closes a cycle%s",
			broken.Link.Describe(r.name), strings.TrimSuffix(": "+broken.Path, ": "))
	}
	r.addedLinks = slices.DeleteFunc(wanted, func(link domain.Link) bool { return !planned[link] })
	for _, link := range r.addedLinks {
		if link.Parent {
			r.report.Parents++
		} else {
			r.report.Dependencies++
		}
	}
	return nil
}

// storeLinks needs the ids of the added tasks.
func (r *restoration) storeLinks() error {
	stored := func(planned int64) int64 {
		if planned < 0 {
			return r.ids[-planned]
		}
		return planned
	}
	for i, link := range r.addedLinks {
		r.addedLinks[i].Task, r.addedLinks[i].On = stored(link.Task), stored(link.On)
	}
	if err := r.tx.ChangeLinks(r.removedLinks, r.addedLinks); err != nil {
		return err
	}
	for _, task := range r.added {
		source := r.ids[task.discoveredFrom]
		if r.home {
			source = cmp.Or(source, task.discoveredFrom)
		}
		if source != 0 {
			if err := r.tx.SetDiscoveredFrom(r.ids[task.ID], source); err != nil {
				return err
			}
		}
	}
	return nil
}
