package repository

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
)

// restoration puts an archive into a project. It plans first, by reading only,
// because MariaDB would not take back the ids that a rolled-back trial used.
type restoration struct {
	tx      *Tx
	others  *foreign.Restorer
	archive *domain.Archive
	// home is set if the archive's ids are this store's.
	home bool
	// ids maps the archive's task ids to the store's. A task to be added has its own id, negated, until it is stored.
	ids map[int64]int64

	tasks       []domain.ArchivedTask
	links       []domain.Link
	assignments []domain.ArchivedAssignment
	results     []domain.ArchivedResult
	documents   []domain.Document
	log         []domain.LogEntry
	// keepsIDs tells for each shared table whether its rows go in under the archive's ids.
	keepsIDs map[foreign.Table]bool
	// highestTask is the highest id that a task had before.
	highestTask int64

	report domain.Restoration
	warned map[string]bool
}

// Restore adds to the project what it lacks of an archive, and changes nothing that it has.
// Tasks are recognised by UUID. They keep their ids if those were theirs in this store, or
// were never used in it. A link that would dangle or close a cycle is left out and reported.
func (tx *Tx) Restore(archive *domain.Archive, dryRun bool) (*domain.Restoration, error) {
	origin, err := tx.origin()
	if err != nil {
		return nil, err
	}
	r := &restoration{
		tx: tx, archive: archive, home: archive.Origin == origin, ids: map[int64]int64{}, keepsIDs: map[foreign.Table]bool{}, warned: map[string]bool{},
		report: domain.Restoration{Tasks: []domain.Brief{}},
	}
	catalogue, err := foreign.ReadCatalogue(tx.forForeign())
	if err != nil {
		return nil, err
	}
	r.others = &foreign.Restorer{Catalogue: catalogue, SameStore: r.home, TaskIDs: r.ids, Warn: r.warn}
	steps := []func() error{r.planTasks, r.skipImported, r.planLinks, r.planRows, r.planDocuments, r.planLog}
	if !dryRun {
		steps = append(steps, r.storeTasks, r.storeLinks, r.storeAttached, r.storeDocuments, r.storeLog, tx.flush)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	for _, task := range r.tasks {
		id := max(r.ids[task.ID], -r.ids[task.ID])
		r.report.Tasks = append(r.report.Tasks, domain.Brief{ID: id, Title: task.Title, Status: task.Status})
		if id != task.ID || !r.keepsIDs[foreign.Tasks] && dryRun {
			r.report.Renumbered++
		}
	}
	return &r.report, nil
}

func (r *restoration) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !r.warned[warning] {
		r.warned[warning], r.report.Warnings = true, append(r.report.Warnings, warning)
	}
}

type owner struct {
	ID            int64
	UUID, Project string
}

func (r *restoration) owners(tasks []domain.ArchivedTask) (map[string]owner, error) {
	uuids := make([]string, len(tasks))
	for i := range tasks {
		uuids[i] = tasks[i].UUID
	}
	found, err := selectIn[owner](r.tx, "SELECT id, uuid, project FROM tasks WHERE uuid IN (?)", uuids)
	owners := make(map[string]owner, len(found))
	for _, owner := range found {
		owners[strings.ToLower(owner.UUID)] = owner
	}
	return owners, err
}

// planTasks sets aside the tasks that the project has. One whose UUID is taken in another project
// gets a UUID derived from it, the same each time, so that a second import finds the first one's copy.
func (r *restoration) planTasks() error {
	derive := func(from string) string {
		return uuid.NewSHA1(uuid.NameSpaceURL, []byte(r.tx.project+"/"+from)).String()
	}
	pending := slices.Clone(r.archive.Tasks)
	// The tasks to add take the places of those already looked at.
	r.tasks = pending[:0]
	for i := range pending {
		if pending[i].UUID == "" {
			pending[i].UUID = derive(fmt.Sprint(r.archive.Origin, pending[i].ID))
		}
	}
	for len(pending) > 0 {
		owners, err := r.owners(pending)
		if err != nil {
			return err
		}
		var elsewhere []domain.ArchivedTask
		for _, task := range pending {
			switch owner, taken := owners[strings.ToLower(task.UUID)]; {
			case !taken:
				r.ids[task.ID], r.tasks = -task.ID, append(r.tasks, task)
			case owner.Project == r.tx.project:
				r.ids[task.ID] = owner.ID
				r.report.Present++
			default:
				task.UUID = derive(task.UUID)
				elsewhere = append(elsewhere, task)
			}
		}
		pending = elsewhere
	}
	slices.SortFunc(r.tasks, func(a, b domain.ArchivedTask) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

// isNew tells, while planning, whether the archive's task is to be added.
func (r *restoration) isNew(id int64) bool { return r.ids[id] < 0 }

// archivedLinks gives the links that have a task to be added at one end.
func (r *restoration) archivedLinks() []domain.Link {
	links := slices.Clone(r.archive.Dependencies)
	for _, task := range r.tasks {
		if task.ParentTaskID != nil {
			links = append(links, domain.Link{Task: task.ID, On: *task.ParentTaskID, Parent: true})
		}
	}
	for _, orphan := range r.archive.Orphans {
		links = append(links, domain.Link{Task: orphan.Task, On: orphan.Parent, Parent: true})
	}
	return slices.DeleteFunc(links, func(link domain.Link) bool { return !r.isNew(link.Task) && !r.isNew(link.On) })
}

// findStayers maps the ids that a backup names without holding their tasks.
func (r *restoration) findStayers(links []domain.Link) error {
	var named []int64
	for _, link := range links {
		named = append(named, link.Task, link.On)
	}
	named = slices.DeleteFunc(named, func(id int64) bool { return !r.home || r.ids[id] != 0 })
	existing, err := r.tx.existing(named)
	for id := range existing {
		r.ids[id] = id
	}
	return err
}

func (r *restoration) planLinks() error {
	archived := r.archivedLinks()
	if err := r.findStayers(archived); err != nil {
		return err
	}
	titles := make(map[int64]string, len(r.tasks))
	for _, task := range r.tasks {
		titles[-task.ID] = task.Title
	}
	name := func(id int64) string {
		if title, ok := titles[id]; ok {
			return fmt.Sprintf("%q", domain.Clip(title, 60))
		}
		return domain.Number(id)
	}
	existing, err := r.tx.Links()
	if err != nil {
		return err
	}
	hasParent, planned := map[int64]bool{}, map[domain.Link]bool{}
	for _, link := range existing {
		hasParent[link.Task] = hasParent[link.Task] || link.Parent
	}
	for _, old := range archived {
		link := domain.Link{Task: r.ids[old.Task], On: r.ids[old.On], Parent: old.Parent}
		switch {
		case link.Task == 0 || link.On == 0:
			r.warn("left out the link by which %s: one of its tasks is not in this project", old.Describe(func(id int64) string { return name(cmp.Or(r.ids[id], id)) }))
		case link.Parent && hasParent[link.Task]:
			r.warn("left out the link by which %s: that task has another parent now", link.Describe(name))
		case !planned[link]:
			planned[link], r.links = true, append(r.links, link)
			hasParent[link.Task] = hasParent[link.Task] || link.Parent
		}
	}
	for _, broken := range domain.BreakCycles(slices.Concat(r.links, existing), func(link domain.Link) bool { return planned[link] }, name, 0) {
		planned[broken.Link] = false
		r.warn("left out the link by which %s: it closes a cycle%s", broken.Link.Describe(name), strings.TrimSuffix(": "+broken.Path, ": "))
	}
	r.links = slices.DeleteFunc(r.links, func(link domain.Link) bool { return !planned[link] })
	for _, link := range r.links {
		if link.Parent {
			r.report.Parents++
		} else {
			r.report.Dependencies++
		}
	}
	return nil
}

func (r *restoration) planRows() error {
	ids := map[foreign.Table][]int64{}
	for _, task := range r.tasks {
		ids[foreign.Tasks] = append(ids[foreign.Tasks], task.ID)
	}
	for _, assignment := range r.archive.Assignments {
		if r.isNew(assignment.TaskID) {
			r.assignments, ids[foreign.Assignments] = append(r.assignments, assignment), append(ids[foreign.Assignments], assignment.ID)
		}
	}
	for _, result := range r.archive.Results {
		if r.isNew(result.TaskID) {
			r.results, ids[foreign.Results] = append(r.results, result), append(ids[foreign.Results], result.ID)
		}
	}
	r.report.Assignments, r.report.Results = len(r.assignments), len(r.results)

	// A table keeps all the ids or none, since their order tells which assignment and result are the latest.
	for _, table := range []foreign.Table{foreign.Tasks, foreign.Assignments, foreign.Results} {
		highest, err := value[int64](r.tx, r.tx.dialect.highestID, table.Name)
		if err != nil {
			return err
		}
		if table == foreign.Tasks {
			r.highestTask = highest
		}
		used := slices.DeleteFunc(ids[table], func(id int64) bool { return id > highest })
		if r.home && !slices.Contains(used, 0) {
			if used, err = selectIn[int64](r.tx, "SELECT id FROM "+table.Name+" WHERE id IN (?)", used); err != nil {
				return err
			}
		}
		r.keepsIDs[table] = len(used) == 0
	}
	return nil
}

func (r *restoration) planDocuments() error {
	if len(r.archive.Documents) == 0 {
		return nil
	}
	present, err := r.tx.allDocuments()
	contents := make(map[string]string, len(present))
	for _, document := range present {
		contents[document.ID] = document.Content
	}
	for _, document := range r.archive.Documents {
		if content, exists := contents[document.ID]; !exists {
			contents[document.ID], r.documents = document.Content, append(r.documents, document)
		} else if content != document.Content {
			r.warn("kept the project's document %q, which differs from the file's", document.ID)
		}
	}
	r.report.Documents = len(r.documents)
	return err
}

func (r *restoration) planLog() error {
	if len(r.archive.Log) == 0 {
		return nil
	}
	type line struct{ time, who, summary string }
	present, err := r.tx.WholeLog()
	known := make(map[line]bool, len(present))
	for _, entry := range present {
		known[line{r.tx.stamp(entry.Time), entry.Who, entry.Summary}] = true
	}
	for _, entry := range r.archive.Log {
		if !known[line{r.tx.stamp(entry.Time), entry.Who, entry.Summary}] {
			r.log = append(r.log, entry)
		}
	}
	r.report.LogEntries = len(r.log)
	return err
}
