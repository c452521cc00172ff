package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// evidenceRounds is how many tasks are claimed and completed in each way, in each repository.
const evidenceRounds = 30

const (
	gitStatusLabel = "`git status`"
	outsideGit     = "outside git"
)

// evidence times a claim and a completion in git repositories, beside git status there and the same calls outside git.
func (l *lab) evidence() error {
	plain, err := l.timeEvidence("evidence-plain", 0)
	if err != nil {
		return err
	}
	printHeader("A claim and a completion in a git repository: median in ms",
		"Files", "Call", "Time", gitStatusLabel, outsideGit, "Times git status, at most 3", "")
	for _, files := range []int{20, 1_000, 10_000} {
		c, err := l.timeEvidence(fmt.Sprint("evidence-", files), files)
		if err != nil {
			return err
		}
		status := c.times[gitStatusLabel].median()
		for _, label := range []string{
			"Claim, all committed", "Completion, all committed", "Claim, uncommitted", "Completion, uncommitted",
		} {
			took, base := c.times[label].median(), plain.times[label].median()
			ratio, verdict := (took-base)/status, "met"
			if ratio > 3 {
				verdict = "**missed**"
			}
			printRow(fmt.Sprint(files), label, figure(took), figure(status), figure(base), figure(ratio), verdict)
		}
	}
	return nil
}

// timeEvidence works on tasks that each edit two files and add one. With 0 files the folder is no repository.
func (l *lab) timeEvidence(name string, files int) (*contender, error) {
	dir, content := filepath.Join(l.dir, name), strings.Repeat("a line of code\n", 200)
	path := func(n int) string { return fmt.Sprintf("%s/src/m%d/p%d/f%d.txt", name, n/400, n/20, n) }
	project := map[string]string{name + "/README": name}
	for n := range files {
		project[path(n)] = fmt.Sprint(n, content)
	}
	commit := func() error {
		if files == 0 {
			return nil
		}
		return testkit.CommitAll(dir)
	}
	if err := l.writeFiles(project); err != nil {
		return nil, err
	}
	time.Sleep(time.Second) // Git rereads every file that is no older than its index.
	c := &contender{name: name, binary: filepath.Join(l.bin, "mcp-tasks"), keys: 1, options: testkit.Options{
		Dir: dir, Env: []string{"MCP_TASKS_DATA_DIR=" + dir + "-data"},
	}}
	defer c.stop()
	if err := errors.Join(commit(), c.start()); err != nil {
		return nil, err
	}
	for round := range 2 * evidenceRounds {
		state, finish := "all committed", commit
		if round >= evidenceRounds {
			state, finish = "uncommitted", func() error { return nil }
		}
		edited := fmt.Sprint(content, "round ", round)
		err := errors.Join(
			c.takeTurn([]step{{"Create", "tasks_create", `{"title":"Task <n>"}`, "task"}}, false),
			c.takeTurn([]step{{"Claim, " + state, "tasks_next", `{}`, "in_progress"}}, true),
			l.writeFiles(map[string]string{path(0): edited, path(1): edited + "1",
				path(2) + fmt.Sprint(round): edited}),
			finish(),
			c.takeTurn([]step{{
				"Completion, " + state, "complete_task", `{"taskId":<Create:task.id>,"summary":"done"}`,
				map[bool]string{true: `"files_changed":3`, false: "unchecked"}[files > 0],
			}}, true),
		)
		if begin := time.Now(); err == nil && files > 0 {
			_, err = testkit.GitCommand(dir, "status").Output()
			c.record(gitStatusLabel, time.Since(begin))
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}
