package main

import (
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

var agentSteps = []step{
	{"create", "tasks_create", `{"title":"New <n>"}`, "New <n>"},
	{"next", "tasks_next", `{}`, `"in_progress"`},
	{"get", "tasks_get", `{"id":<next:task.id>}`, "in_progress"},
	{"list", "tasks_list", `{}`, "total"},
	{"complete", "complete_task", `{"taskId":<next:task.id>,"summary":"Done."}`, "unblocked"},
}

// crowd has many processes work one store at once. Any failed call ends the run.
func (l *lab) crowd() error {
	const agents, turns = 16, 100
	stores, err := l.taskStores("crowd", plainTasks(comparedTasks))
	if err != nil {
		return err
	}
	printHeader("Sixteen agents on one store", "Store", "Calls", "Calls a second", "Median, ms", "p99, ms", "Slowest, ms")
	for _, store := range stores {
		crowd := make([]*contender, agents)
		var group errgroup.Group
		begin := time.Now()
		for i := range crowd {
			crowd[i] = &contender{name: store.name, binary: store.binary, options: store.options, steps: agentSteps}
			group.Go(func() error { return crowd[i].work(turns) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		took := time.Since(begin)
		var all timings
		for _, agent := range crowd {
			for _, s := range agentSteps {
				all = append(all, agent.times[s.label]...)
			}
		}
		printRow(store.name, fmt.Sprint(len(all)), figure(float64(len(all))/took.Seconds()), figure(all.median()),
			figure(all.percentile(99)), figure(all.percentile(100)))
	}
	return nil
}

func (c *contender) work(turns int) error {
	defer c.stop()
	if err := c.start(); err != nil {
		return err
	}
	return c.play(c.steps, turns, true)
}
