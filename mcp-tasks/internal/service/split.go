package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Item is one task of a split.
type Item struct {
	Name, Description, Notes, VerificationCriteria string
	// Dependencies name other items, or existing tasks by number, UUID or title.
	Dependencies []domain.Ref
	Files        []contracts.RelatedFile
}

// Split is what a batch became.
type Split struct {
	DocID string
	// Tasks has one entry for each item, in order.
	Tasks []SplitTask
	// Waves groups the tasks: each waits only for tasks of earlier waves, so those of one wave can run in parallel.
	Waves [][]int64
	// Overwritten is nil unless the split overwrote.
	Overwritten *Removal
}

// SplitTask is the task of one item.
type SplitTask struct {
	ID    int64  `json:"id"`
	UUID  string `json:"uuid"`
	Title string `json:"title"`
	// Existing is set if the plan had this open task already.
	Existing bool `json:"existing,omitempty"`
}

// batch is a split in the making.
type batch struct {
	*change
	items []Item
	tasks []*contracts.Task
	// places finds an item by its name, and outside an existing task by the way an item names it.
	places  map[string]int
	outside map[domain.Ref]int64
}

// Split adds a batch of tasks to a plan, all or nothing. Overwrite first removes the unfinished tasks of earlier
// splits.
func (s *Service) Split(ctx context.Context, by Actor, docID string, items []Item, overwrite bool) (*Split, error) {
	if len(items) == 0 {
		return nil, contracts.Errorf(contracts.Invalid,
			"tasks is empty; give at least one task, or use clear_all_tasks to remove tasks")
	}
	if err := validators.Count("tasks", len(items), validators.MaxBatch); err != nil {
		return nil, err
	}
	split, err := written(ctx, s, by, func(c *change) (_ *Split, err error) {
		b, split := &batch{change: c, items: items, places: map[string]int{}, outside: map[domain.Ref]int64{}}, &Split{}
		if err := b.draftTasks(); err != nil {
			return nil, err
		}
		needed, err := b.findOutside()
		if err == nil && overwrite {
			split.Overwritten, err = c.removeUnfinished("overwrite", true, needed)
		}
		if err != nil {
			return nil, err
		}
		if err := b.storeTasks(c.planID(docID), split); err != nil {
			return nil, err
		}
		split.Waves, err = b.storeLinks()
		return split, err
	})
	if err != nil {
		return nil, err
	}
	s.plan.CompareAndSwap(nil, &split.DocID)
	return split, nil
}

func (b *batch) refuse(i int, err error) error {
	return contracts.Errorf(contracts.CodeOf(err), "item %d of %d, %.80q: %w. Nothing was stored", i+1, len(b.items),
		contracts.Private(b.items[i].Name), err)
}

func (b *batch) draftTasks() error {
	for i, item := range b.items {
		task, err := b.draft(Fields{
			Title: &item.Name, Description: &item.Description, Notes: &item.Notes,
			VerificationCriteria: &item.VerificationCriteria, Files: item.Files,
		})
		err = cmp.Or(validators.Required("name", strings.TrimSpace(item.Name), validators.MaxTitle),
			validators.Required("description", item.Description, validators.MaxText),
			validators.Count("dependencies", len(item.Dependencies), validators.MaxDependencies), err)
		for _, ref := range item.Dependencies {
			err = cmp.Or(err, validators.Text("a dependency", trimmed(ref), validators.MaxTitle))
		}
		if earlier, repeated := b.places[task.Title]; err == nil && repeated {
			err = contracts.Errorf(contracts.Invalid, "item %d has that name too; give each task its own", earlier+1)
		}
		if err != nil {
			return b.refuse(i, err)
		}
		b.places[task.Title], b.tasks = i, append(b.tasks, task)
	}
	return nil
}

func trimmed(ref domain.Ref) string { return strings.TrimSpace(string(ref)) }

// findOutside resolves the dependencies that name no item, and gives their ids.
func (b *batch) findOutside() ([]int64, error) {
	var titles []string
	for _, item := range b.items {
		for _, ref := range item.Dependencies {
			if _, inside := b.places[trimmed(ref)]; !inside {
				titles = append(titles, trimmed(ref))
			}
		}
	}
	titled, err := b.tx.Titled(slices.Compact(slices.Sorted(slices.Values(titles))))
	if err != nil {
		return nil, err
	}
	byTitle := map[string][]domain.Brief{}
	for _, task := range titled {
		byTitle[task.Title] = append(byTitle[task.Title], task)
	}
	var ids []int64
	for i, item := range b.items {
		for _, ref := range item.Dependencies {
			if _, inside := b.places[trimmed(ref)]; inside || b.outside[ref] != 0 {
				continue
			}
			id, problem, err := b.findTask(ref, byTitle[trimmed(ref)])
			if err != nil {
				return nil, err
			} else if problem != "" {
				return nil, b.refuse(i, contracts.Errorf(contracts.Invalid, "the dependency %.80q %s",
					contracts.Private(trimmed(ref)), problem))
			}
			b.outside[ref], ids = id, append(ids, id)
		}
	}
	return ids, nil
}

func (b *batch) findTask(ref domain.Ref, titled []domain.Brief) (id int64, problem string, err error) {
	ids, err := b.tx.IDs([]domain.Ref{ref})
	switch code := contracts.CodeOf(err); {
	case err == nil:
		return ids[0], "", nil
	case code != contracts.NotFound && code != contracts.Invalid:
		return 0, "", err
	case len(titled) == 0:
		return 0, "is neither the name of an item nor the id or title of a task", nil
	case len(titled) > 1:
		return 0, "is the title of several tasks, " + domain.Enumerate(titled) + "; name one by its id", nil
	}
	return titled[0].ID, "", nil
}

// twins gives, by plan and by the item's place, the open tasks that have an item's name and description.
func (b *batch) twins() (map[string]map[int]*contracts.Task, error) {
	titles := make([]string, len(b.tasks))
	for i, task := range b.tasks {
		titles[i] = task.Title
	}
	planned, err := b.tx.Planned(titles)
	twins := map[string]map[int]*contracts.Task{}
	for _, task := range planned {
		if i, ok := b.places[task.Title]; ok && domain.Text(task.Description) == b.items[i].Description {
			if twins[*task.DocID] == nil {
				twins[*task.DocID] = map[int]*contracts.Task{}
			}
			twins[*task.DocID][i] = &task
		}
	}
	return twins, err
}

func (b *batch) storeTasks(planID string, split *Split) error {
	twins, err := b.twins()
	if err != nil {
		return err
	}
	if planID == "" {
		// A client that restarted and sends its batch again has forgotten its plan, but the tasks tell.
		for id, found := range twins {
			if len(found) == len(b.tasks) {
				planID = max(planID, id)
			}
		}
	}
	plan, err := b.openPlan(planID, b.tasks[0].Title)
	if err != nil {
		return err
	}
	var added strings.Builder
	for i := range b.tasks {
		twin := twins[plan.ID][i]
		task := cmp.Or(twin, b.tasks[i])
		if twin == nil {
			task.DocID = &plan.ID
			if err := b.insert(task); err != nil {
				return err
			}
			fmt.Fprintf(&added, "- #%d %s\n", task.ID, domain.Excerpt(task.Title, validators.MaxTitle))
		}
		b.tasks[i], split.Tasks = task, append(split.Tasks, SplitTask{task.ID, task.UUID, task.Title, twin != nil})
	}
	split.DocID = plan.ID
	if !b.byPerson() {
		if err := b.tx.ClaimPlan(plan.ID, b.process, b.who(), b.newLease()); err != nil {
			return err
		}
	}
	// The tasks know their plan, so a plan that is full does without the list.
	if plan.Content += domain.Section("## Tasks", added.String()); added.Len() > 0 && validators.Document(plan) == nil {
		err = b.tx.UpdateDocument(plan)
	}
	return cmp.Or(err, b.log(0, "Split plan %s into %d tasks", plan.ID, len(b.tasks)))
}

func (b *batch) storeLinks() (waves [][]int64, err error) {
	ids, names := make([]int64, len(b.tasks)), map[int64]string{}
	for i, task := range b.tasks {
		ids[i], names[task.ID] = task.ID, fmt.Sprintf("item %d %q", i+1, domain.Clip(task.Title, 60))
	}
	present, err := b.tx.DependenciesOf(ids)
	if err != nil {
		return nil, err
	}
	var added []domain.Link
	known := domain.SetOf(present)
	for i, item := range b.items {
		for _, ref := range item.Dependencies {
			link := domain.Link{Task: ids[i], On: b.outside[ref]}
			if place, inside := b.places[trimmed(ref)]; inside {
				link.On = ids[place]
			}
			if !known[link] {
				known[link], added = true, append(added, link)
			}
		}
	}
	if err := b.link(added, nil, func(id int64) string { return cmp.Or(names[id], domain.Number(id)) }); err != nil {
		return nil, err
	}
	return domain.Waves(ids, slices.Concat(present, added)), nil
}
