package archive

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

// maxID keeps ids exact in every client's JSON, and leaves a table's counter room to go on.
const maxID = 1 << 52

// outline is what planning needs to know of a file: everything but the texts.
type outline struct {
	header
	// sections lists those that the file has.
	sections []string
	// tasks are in the order of their ids.
	tasks                []taskOutline
	dependencies         []domain.Link
	orphans              []domain.Orphan
	claims               []domain.Claim
	tables               []domain.ArchivedTable
	assignments, results []rowOutline
	documents            []string
	// highestLogged is the highest task id in the log, which may be that of a deleted task.
	highestLogged int64
}

type taskOutline struct {
	domain.Brief
	uuid                   string
	parent, discoveredFrom int64
	marks                  []string
}

type rowOutline struct{ id, task int64 }

// survey reads the whole file for its outline, so that a damaged one is refused before the store is touched.
func (f *File) survey() error {
	sections := f.sectionSurveys()
	headerKeys := map[string]any{
		"format": &f.header.Format, "version": &f.Version, "origin": &f.Origin, "replaced": &f.Replaced,
	}
	err := f.scan(func(key string) sectionReader {
		switch {
		case headerKeys[key] != nil:
			return into(headerKeys[key])
		case slices.Contains(f.sections, key):
			return func(*decoder) error { return invalid("the file is damaged: it has %q twice", key) }
		case sections[key] != nil:
			f.sections = append(f.sections, key)
		}
		return sections[key]
	})
	switch {
	case f.Version > Version: // The rest may have changed its shape.
		return invalid("it has format version %d and this mcp-tasks reads up to %d; upgrade mcp-tasks",
			f.Version, Version)
	case err != nil:
		return err
	case f.header.Format != Format || f.Version < 1:
		return invalid(`this is not an mcp-tasks backup: it lacks "format": %q and a version`, Format)
	}
	slices.SortFunc(f.tasks, func(a, b taskOutline) int { return cmp.Compare(a.ID, b.ID) })
	return cmp.Or(f.checkTasks(), checkRows(assignmentsSection, f.assignments), checkRows(resultsSection, f.results))
}

func (o *outline) sectionSurveys() map[string]sectionReader {
	surveys := map[string]sectionReader{
		tasksSection: rows(func(t *domain.ArchivedTask) error {
			o.tasks = append(o.tasks, taskOutline{
				domain.BriefOf(&t.Task), t.UUID, idOrZero(t.ParentTaskID), idOrZero(t.DiscoveredFrom),
				marksIn(t.Metadata),
			})
			return nil
		}),
		dependenciesSection: rows(func(link *domain.Link) error {
			o.dependencies = append(o.dependencies, *link)
			return nil
		}),
		orphansSection: into(&o.orphans),
		claimsSection:  into(&o.claims), tablesSection: into(&o.tables),
		assignmentsSection: rows(func(a *domain.ArchivedAssignment) error {
			o.assignments = append(o.assignments, rowOutline{a.ID, a.TaskID})
			return nil
		}),
		resultsSection: rows(func(r *domain.ArchivedResult) error {
			o.results = append(o.results, rowOutline{r.ID, r.TaskID})
			return nil
		}),
		documentsSection: rows(func(d *domain.Document) error {
			o.documents = append(o.documents, d.ID)
			return checkDocumentID(d.ID)
		}),
		logSection: rows(func(entry *domain.LogEntry) error {
			if entry.TaskID == nil {
				return nil
			}
			o.highestLogged = max(o.highestLogged, *entry.TaskID)
			return checkID(logSection, *entry.TaskID, 0)
		}),
	}
	for _, kind := range repository.Records() {
		surveys[kind.Name] = rows(func(*domain.Row) error { return nil })
	}
	return surveys
}

func idOrZero(id *int64) int64 {
	if id == nil {
		return 0
	}
	return *id
}

// marksIn finds none in metadata of another shape.
func marksIn(metadata []byte) []string {
	var found domain.ImportMarks
	if bytes.Contains(metadata, []byte(`"marks"`)) {
		_ = json.Unmarshal(metadata, &found)
	}
	return found.Marks
}

func checkID(section string, id, previous int64) error {
	if id < 1 || id > maxID || id == previous {
		return invalid("the id %d in %q is repeated, or is not from 1 to %d", id, section, maxID)
	}
	return nil
}

func (o *outline) checkTasks() error {
	const uuidLength = 36
	uuids, previous := make([]string, 0, len(o.tasks)), int64(0)
	for _, task := range o.tasks {
		if err := checkID(tasksSection, task.ID, previous); err != nil {
			return err
		}
		if previous = task.ID; len(task.uuid) > uuidLength {
			return invalid("the uuid of task %d is longer than %d characters", task.ID, uuidLength)
		} else if task.uuid != "" {
			uuids = append(uuids, strings.ToLower(task.uuid))
		}
	}
	slices.Sort(uuids)
	for i := 1; i < len(uuids); i++ {
		if uuids[i] == uuids[i-1] {
			return invalid("two tasks have the uuid %q; remove one", uuids[i])
		}
	}
	return nil
}

// checkRows allows the id 0, for a row that nothing refers to.
func checkRows(section string, all []rowOutline) error {
	slices.SortFunc(all, func(a, b rowOutline) int { return cmp.Compare(a.id, b.id) })
	previous := int64(0)
	for _, row := range all {
		if err := checkID(section, row.id, previous); err != nil && row.id != 0 {
			return err
		}
		previous = row.id
	}
	return nil
}
