package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// releasedCommit is the latest release, against which the reads of a long list are measured.
const releasedCommit = "98728b1"

func (l *lab) compareWithRelease() error {
	released, err := l.buildRelease()
	if err != nil {
		return err
	}
	const ready, statistics, search = "tasks_list, ready", "tasks_statistics", "tasks_list, search"
	steps := []step{
		{ready, "tasks_list", `{"ready":true}`, "Task"},
		{statistics, "tasks_statistics", `{}`, "by_status"},
		{search, "tasks_list", `{"search":"task <key>"}`, "Task <key>"},
	}
	lines, _, _ := tangle(10_000)
	ours, err := l.taskStores("current", lines)
	if err != nil {
		return err
	}
	theirs, err := released.taskStores("released", lines)
	if err != nil {
		return err
	}
	var targets []target
	for i, old := range theirs {
		old.name += ", " + releasedCommit
		peers := []*contender{old}
		targets = append(targets,
			target{ready, ours[i], 3, peers}, target{statistics, ours[i], 3, peers}, target{search, ours[i], 1, peers})
	}
	all := slices.Concat(ours, theirs)
	for _, c := range all {
		c.steps, c.keyBase, c.keys = steps, 1000, 9000
	}
	if err := race(schedule{starts: 1, rounds: 5, turns: 10}, all...); err != nil {
		return err
	}
	printTimes("10,000 tasks, beside the release: median in ms", false, []string{ready, statistics, search}, all...)
	printTargets(targets, 0)
	return nil
}

// buildRelease returns a lab whose binaries are the release's.
func (l *lab) buildRelease() (*lab, error) {
	source := filepath.Join(l.dir, "release")
	const script = `mkdir "$1" && git archive "$2" | tar -x -C "$1" && make -s -C "$1" build`
	build := exec.Command("sh", "-c", script, "sh", source, releasedCommit) //nolint:gosec // The path is ours.
	build.Stdout, build.Stderr = os.Stderr, os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("building %s, which needs the repository's history: %w", releasedCommit, err)
	}
	released := *l
	released.bin = filepath.Join(source, "bin")
	return &released, nil
}
