package taskfiles

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// taskList gathers the tasks of another tool's file, then numbers and links them.
type taskList struct {
	format     Format
	entries    []*entry
	byKey      map[key]*entry
	references []reference
	// uuids counts the tasks that asked for each.
	uuids map[uuid.UUID]int
	notes []string
}

// reference is a link as the file has it.
type reference struct {
	from *entry
	// to holds the ids that it may mean, the likeliest first, unless the file's nesting gives the target.
	to     []string
	target *entry
	parent bool
}

func newTaskList(format Format) *taskList {
	return &taskList{format: format, byKey: map[key]*entry{}, uuids: map[uuid.UUID]int{}}
}

func (l *taskList) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// add starts a task. One without an id is known by its place in the file.
func (l *taskList) add(fields object, id key) (*entry, error) {
	if len(l.entries) == maxTasks {
		return nil, invalid("the file has more than %d tasks, which is the limit; split it", maxTasks)
	}
	id.id = cmp.Or(id.id, fmt.Sprintf("no. %d", len(l.entries)+1))
	e := &entry{list: l, fields: fields, key: id, Task: contracts.Task{
		Type: contracts.AITask, Status: contracts.TaskPending, Priority: domain.DefaultPriority,
		CreatedBy: string(l.format), CreatedByType: contracts.ByAI,
	}}
	if l.byKey[id] == nil {
		l.byKey[id] = e
	} else {
		e.note("an earlier task has the same id; both are kept, and links to that id go to the earlier one")
	}
	l.entries = append(l.entries, e)
	return e, nil
}

// eachTask calls read for the tasks in a list. Where names the list in an error.
func eachTask(tasks []any, where string, read func(fields object) error) error {
	for i, task := range tasks {
		if fields, ok := task.(object); ok {
			if err := read(fields); err != nil {
				return err
			}
		} else if task != nil {
			return invalid("item %d of %s is %.60q, where a task {...} should be; correct or remove it",
				i+1, where, fmt.Sprint(task))
		}
	}
	return nil
}

// identify gives the task a UUID that is the same each time the file is read, which is how a second import
// knows it. The parts must tell it from the tasks of other files, whose ids may start at 1 too.
func (e *entry) identify(parts ...string) {
	e.adopt(uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s %q", e.list.format, parts)))
}

// adopt gives the task this UUID or, if earlier tasks of the file have it, the next of a series derived from it.
func (e *entry) adopt(id uuid.UUID) {
	e.UUID = id.String()
	if earlier := e.list.uuids[id]; earlier > 0 {
		e.UUID = uuid.NewSHA1(id, []byte(strconv.Itoa(earlier))).String()
	}
	e.list.uuids[id]++
}

// mark is a short hash of some facts about a task. See domain.ImportMarks.
func mark[Scope ~string](scope Scope, facts ...string) string {
	text := fmt.Appendf(nil, "%q", scope)
	for _, fact := range facts {
		text = fmt.Appendf(text, " %q", fact)
	}
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:8])
}

// seal puts into the metadata what the readers left of the fields, and frees them: they take many times their size.
func (e *entry) seal(marks ...string) (err error) {
	e.Labels = domain.CleanLabels(e.Labels)
	e.Metadata, err = reply.Marshal(struct {
		From   Format `json:"imported_from"`
		Source object `json:"source"`
		domain.ImportMarks
	}{e.list.format, e.fields, domain.ImportMarks{Marks: marks}})
	e.fields = nil
	return err
}

func (l *taskList) finish() *List {
	l.number()
	list := &List{Format: l.format, Dependencies: l.link(), Tasks: make([]domain.ArchivedTask, 0, len(l.entries))}
	l.deferUnexplainedBlocks()
	l.deferLeftovers()
	for _, e := range l.entries {
		if !e.Status.Open() {
			e.DeferUntil = nil
		}
		list.Tasks = append(list.Tasks, domain.ArchivedTask{Task: e.Task})
		if assignment := e.assignment(); assignment != nil {
			list.Assignments = append(list.Assignments, domain.ArchivedAssignment{TaskAssignment: *assignment})
		}
		if result := e.result(); result != nil {
			list.Results = append(list.Results, domain.ArchivedResult{TaskResult: *result})
		}
	}
	if slices.ContainsFunc(list.Assignments, func(a domain.ArchivedAssignment) bool {
		return a.AssigneeType == contracts.ExecutorHuman
	}) {
		l.note("assignees count as people, so agents are not offered their tasks; tasks_assign changes that")
	}
	list.Notes = l.notes
	return list
}

// deferUnexplainedBlocks parks the tasks that the file calls blocked, though none of its tasks holds them up.
func (l *taskList) deferUnexplainedBlocks() {
	for _, e := range l.entries {
		explained := false
		// Parents may form a cycle.
		for ancestor, depth := e, 0; e.blocked && ancestor != nil && depth < maxDepth; depth++ {
			explained, ancestor = explained || ancestor.waits, ancestor.parent
		}
		if e.blocked && !explained && e.DeferUntil == nil {
			e.DeferUntil = &contracts.Deferral{}
		}
	}
}

// deferLeftovers parks the open subtasks of completed tasks, where people tick off a parent and leave the rest.
// In beads they are still ready.
func (l *taskList) deferLeftovers() {
	leftovers := 0
	for _, e := range l.entries {
		if l.format != Beads && e.Status.Open() && e.parent != nil && e.parent.Status == contracts.TaskCompleted {
			e.DeferUntil = &contracts.Deferral{}
			leftovers++
		}
	}
	if leftovers > 0 {
		l.note("open subtasks of completed tasks: %d; they are deferred, so agents are not offered them", leftovers)
	}
}

// number lets a task keep a plain number as its id, so that in a new store task 8 is still task 8.
func (l *taskList) number() {
	taken, highest := map[int64]bool{}, int64(0)
	for _, e := range l.entries {
		if id, err := strconv.ParseInt(e.key.id, 10, 64); err == nil && id > 0 && id <= maxTasks && !taken[id] {
			e.ID, taken[id], highest = id, true, max(highest, id)
		}
	}
	for _, e := range l.entries {
		if e.ID == 0 {
			highest++
			e.ID = highest
		}
	}
}

// link sets the parents and gives the dependencies. Cycles are left to the store, which knows its own links too.
func (l *taskList) link() (dependencies []domain.Link) {
	for _, r := range l.references {
		switch target := l.resolve(r); {
		case target == nil:
			r.from.note("left out its link to %.60q, which is not in the file", r.to[len(r.to)-1])
		case !r.parent:
			dependencies = append(dependencies, domain.Link{Task: r.from.ID, On: target.ID})
			r.from.waits = r.from.waits || target.Status != contracts.TaskCompleted
		case r.from.ParentTaskID == nil:
			r.from.ParentTaskID, r.from.parent = new(target.ID), target
		case *r.from.ParentTaskID != target.ID:
			r.from.note("left out its second parent, %s", target.key)
		}
	}
	return dependencies
}

func (l *taskList) resolve(r reference) *entry {
	i := slices.IndexFunc(r.to, func(id string) bool { return l.byKey[key{r.from.key.tag, id}] != nil })
	if i < 0 {
		return r.target
	}
	return l.byKey[key{r.from.key.tag, r.to[i]}]
}

// assignment keeps the assignee. A file does not say who is a person, so all are but those named after a type.
func (e *entry) assignment() *contracts.TaskAssignment {
	name := strings.TrimSpace(e.assignee)
	if name == "" {
		return nil
	}
	kind := contracts.ExecutorType(strings.ToLower(name))
	if !slices.Contains(kind.Enum(), string(kind)) {
		kind = contracts.ExecutorHuman
	}
	return &contracts.TaskAssignment{
		TaskID: e.ID, Assignee: name, AssigneeType: kind, Status: domain.AssignmentStatusFor(e.Status),
		AssignedBy: string(e.list.format), AssignedByType: contracts.ByAI,
		AssignedAt: e.CreatedAt, CompletedAt: e.CompletedAt,
	}
}

// result gives a completed task the result that it must have, and keeps any other task's outcome as a partial one.
func (e *entry) result() *contracts.TaskResult {
	result := &contracts.TaskResult{
		TaskID: e.ID, Executor: string(e.list.format), ExecutorType: contracts.ExecutorAgent,
		Status: contracts.ResultSuccess, Response: new(e.outcome), CreatedAt: cmp.Or(e.CompletedAt, e.UpdatedAt),
	}
	switch blank := strings.TrimSpace(e.outcome) == ""; {
	case e.Status != contracts.TaskCompleted && blank:
		return nil
	case e.Status != contracts.TaskCompleted:
		result.Status = contracts.ResultPartial
	case blank:
		result.Response = new(fmt.Sprintf("Completed in %s, before the import.", e.list.format))
	}
	return result
}
