package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"mcp-servers/shared/dev/workshop"
)

// work compares the time that `mcp-tasks work` takes for a task with that of the git commands which a task needs.
// The agent is a shell that writes one file, and runs on both sides.
func (l *lab) work() error {
	printHeader("mcp-tasks work, ms for a task", "Repository", "Ours", "Bare git", "Ratio", "Target", "")
	for _, size := range []struct{ files, tasks int }{{20, 30}, {10_000, 3}} {
		files := map[string]string{
			".mcp-tasks/config.yaml": "agents: {scripted: [sh, -c, 'echo $$ >new-$MCP_TASKS_TASK_ID']}\n",
		}
		for i := range size.files {
			files[fmt.Sprintf("src/%d/%d.txt", i/100, i)] = strings.Repeat(fmt.Sprintln("line of", i), 40)
		}
		dir := filepath.Join(l.dir, fmt.Sprint("work-", size.files))
		w := workshop.New(dir, filepath.Join(l.bin, "mcp-tasks"), files)
		w.Git("branch", "bare")
		var ours, bare time.Duration
		const rounds = 3
		for round := range rounds {
			w.Plan(strings.Repeat(fmt.Sprintln("- [ ] Round", round), size.tasks))
			begin := time.Now()
			w.Tasks("work", "--agent", "scripted")
			ours += time.Since(begin)
			begin = time.Now()
			for range size.tasks {
				bareTask(w, filepath.Join(dir, "bare"))
			}
			bare += time.Since(begin)
		}
		if w.Err != nil {
			return w.Err
		}
		each := func(total time.Duration) string { return figure(total.Seconds() * 1000 / float64(rounds*size.tasks)) }
		ratio := ours.Seconds() / bare.Seconds()
		printRow(fmt.Sprint(size.files, " files"), each(ours), each(bare), figure(ratio)+"x", "2x",
			map[bool]string{true: "met", false: "**missed**"}[ratio <= 2])
	}
	return nil
}

func bareTask(w *workshop.Workshop, tree string) {
	w.Git("worktree", "add", "--quiet", "-b", "task", tree, "bare")
	w.Run(tree, "sh", "-c", "echo $$ >new-$$")
	w.Run(tree, "git", "add", "--all")
	w.Run(tree, "git", "commit", "--quiet", "--message", "Task")
	w.Git("diff", "--numstat", "bare", "task")
	w.Git("update-ref", "refs/heads/bare",
		w.Git("commit-tree", "-p", "bare", "-p", "task", "-m", "Task", "task^{tree}"))
	w.Git("worktree", "remove", tree)
	w.Git("branch", "--quiet", "-D", "task")
}
