//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// batches remembers how each split_tasks call ended.
type batches struct {
	mu       sync.Mutex
	outcomes map[string]outcome
}

// split adds a batch of tasks, of which the last depends on the first.
func (b *batches) split(a *agent) {
	name := a.token()
	_, result := a.call("split_tasks", `{"isOverwrite":false,"tasks":[{"name":"%[1]s a","description":"d"},`+
		`{"name":"%[1]s b","description":"d"},{"name":"%[1]s c","description":"d","dependencies":["%[1]s a"]}]}`, name)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.outcomes == nil {
		b.outcomes = map[string]outcome{}
	}
	b.outcomes[name] = result
}

// check compares the stored tasks with the outcomes.
func (b *batches) check(a *agent) {
	sizes := map[string]int{}
	for offset := 0; ; {
		page := a.must("tasks_list", `{"limit":100,"offset":%d}`, offset)
		var list struct{ Tasks []struct{ Title string } }
		if json.Unmarshal([]byte(page.Text), &list) != nil || len(list.Tasks) == 0 {
			break
		}
		for _, task := range list.Tasks {
			name, _, _ := strings.Cut(task.Title, " ")
			sizes[name]++
		}
		offset += len(list.Tasks)
	}
	for name, result := range b.outcomes {
		possible := map[outcome][]int{done: {batchSize}, failed: {0}, unknown: {0, batchSize}}[result]
		if !slices.Contains(possible, sizes[name]) {
			a.violation("%s: batch %s has %d tasks after outcome %d", a.name, name, sizes[name], result)
		}
	}
}

// queueLoad plans tasks, claims them and completes them.
type queueLoad struct {
	batches
	claimedAt map[string]time.Time // by task id: when the call began that last claimed it
	summaries map[string]string    // by task id: the acknowledged completion
	resumed   int
}

func newQueueLoad() *queueLoad {
	return &queueLoad{claimedAt: map[string]time.Time{}, summaries: map[string]string{}}
}

func (l *queueLoad) step(a *agent) {
	begin := time.Now()
	reply, result := a.call("tasks_next", `{}`)
	id := reply.Raw("task.id")
	if result != done {
		return
	}
	if id == "" {
		l.split(a)
		return
	}
	l.noteClaim(a, id, begin, reply.Get("resumed") == "true")
	a.call("tasks_get", `{"id":%s}`, id)
	summary := a.token()
	if _, result := a.call("complete_task", `{"taskId":%s,"summary":%q}`, id, summary); result == done {
		l.noteCompletion(a, id, summary)
	}
}

func (l *queueLoad) noteClaim(a *agent, id string, begin time.Time, resumed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last, again := l.claimedAt[id]; again && (!resumed || time.Since(last) < lease) {
		a.violation("%s: task %s has two holders: it was offered again after %s (resumed: %t)", a.name, id,
			time.Since(last), resumed)
	}
	if resumed {
		l.resumed++
	}
	l.claimedAt[id] = begin
}

func (l *queueLoad) noteCompletion(a *agent, id, summary string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, again := l.summaries[id]; again {
		a.violation("%s: task %s was completed twice", a.name, id)
	}
	l.summaries[id] = summary
}

func (l *queueLoad) verify(a *agent) string {
	l.check(a)
	for id, summary := range l.summaries {
		task := a.must("tasks_get", `{"id":%s}`, id)
		if task.Get("task.status") != "completed" || task.Get("results.#") != "1" ||
			task.Get("results.0.response") != summary {
			a.violation("%s: task %s was completed with %q, and is now %s", a.name, id, summary, task.Text)
		}
	}
	return fmt.Sprintf("%d batches and %d completions are as the replies said; %d tasks were resumed after a lease",
		len(l.outcomes), len(l.summaries), l.resumed)
}
