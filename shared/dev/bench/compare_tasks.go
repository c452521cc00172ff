package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"mcp-servers/shared/dev/testkit"
)

const (
	createTask = "Create"
	getTask    = "Get"
	listTasks  = "List"
	moveTask   = "Change status"

	comparedTasks = 1000
	taskText      = "Read the module, change what the title says, add a test for it, and describe the change in the " +
		"manual."
)

// each joins the text of tasks 1 to count, in which <n> is the task's number.
func each(count int, template, separator string) string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = strings.NewReplacer("<n>", fmt.Sprint(i+1), "<0n>", fmt.Sprintf("%012d", i+1)).Replace(template)
	}
	return strings.Join(texts, separator)
}

// plainTasks returns beads lines for count open tasks without links.
func plainTasks(count int) string {
	return each(count, `{"id":"t-<n>","title":"Task <n>","description":"`+taskText+`","status":"open"}`, "\n")
}

var taskSteps = []step{
	{createTask, "tasks_create", `{"title":"New <n>","description":"` + taskText + `"}`, "New <n>"},
	{getTask, "tasks_get", `{"id":<key>}`, "Task <key>"},
	{listTasks, "tasks_list", `{}`, "New <n>"},
	{moveTask, "tasks_status", `{"id":<key>,"status":"in_progress"}`, "in_progress"},
}

func (l *lab) compareTaskServers() error {
	peers, err := l.taskPeers()
	if err != nil {
		return err
	}
	ours, err := l.taskStores("compared", plainTasks(comparedTasks))
	if err != nil {
		return err
	}
	var targets []target
	for i, c := range ours {
		c.keys, c.steps = comparedTasks, taskSteps
		for _, s := range taskSteps {
			targets = append(targets, target{s.label, c, []float64{10, 5}[i], peers})
		}
		targets = append(targets, target{startLabel, c, 30, peers[:1]})
	}
	all := append(ours, peers...)
	if err := race(schedule{starts: 5, rounds: 5, turns: 20}, all...); err != nil {
		return err
	}
	printTimes("Task servers with 1,000 tasks: median (p99) in ms", true, ours[0].labels(), all...)
	printTargets(targets, 35, ours...)
	return nil
}

const (
	shrimpID   = "00000000-0000-4000-8000-"
	shrimpTask = `{"id":"` + shrimpID + `<0n>","name":"Task <n>","description":"` + taskText + `","status":"pending",
		"dependencies":[],"createdAt":"2026-01-01T00:00:00.000Z","updatedAt":"2026-01-01T00:00:00.000Z"}`
	masterTask = `{"id":<n>,"title":"Task <n>","description":"` + taskText + `","status":"pending",
		"priority":"medium","dependencies":[],"subtasks":[]}`
	backlogTask = "---\nid: TASK-%d\ntitle: Task %[1]d\nstatus: To Do\ncreated_date: '2026-01-01'\n---\n\n" +
		"## Description\n\n" + taskText + "\n"
	backlogConfig = `project_name: bench
statuses: ["To Do", "In Progress", "Done"]
default_status: "To Do"
remote_operations: false
check_active_branches: false
auto_commit: false
`
)

// taskPeers writes the same tasks in each peer's own format. Shrimp comes first.
func (l *lab) taskPeers() ([]*contender, error) {
	node, err := l.installPeers()
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"shrimp/tasks.json":                   `{"tasks":[` + each(comparedTasks, shrimpTask, ",") + `]}`,
		"master/.taskmaster/config.json":      `{"global":{"anonymousTelemetry":false}}`,
		"master/.taskmaster/tasks/tasks.json": `{"master":{"tasks":[` + each(comparedTasks, masterTask, ",") + `]}}`,
		"backlog/backlog/config.yml":          backlogConfig,
	}
	for n := 1; n <= comparedTasks; n++ {
		files[fmt.Sprintf("backlog/backlog/tasks/task-%d - Task-%[1]d.md", n)] = fmt.Sprintf(backlogTask, n)
	}
	masterDir := filepath.Join(l.dir, "master")
	root := fmt.Sprintf(`"projectRoot":%q`, masterDir)
	return []*contender{
		{
			name:   "Shrimp",
			binary: node,
			keys:   comparedTasks,
			options: testkit.Options{
				Args: []string{l.peer("mcp-shrimp-task-manager/dist/index.js")},
				Env:  []string{"DATA_DIR=" + filepath.Join(l.dir, "shrimp")},
			},
			steps: []step{
				{createTask, "split_tasks", `{"updateMode":"append","tasksRaw":"[{\"name\":\"New <n>\",` +
					`\"description\":\"` + taskText + `\",\"implementationGuide\":\"-\"}]"}`, "New <n>"},
				{getTask, "get_task_detail", `{"taskId":"` + shrimpID + `<0key>"}`, "Task <key>"},
				{listTasks, "list_tasks", `{"status":"all"}`, "New <n>"},
				{moveTask, "execute_task", `{"taskId":"` + shrimpID + `<0key>"}`, "Task <key>"},
			},
		},
		{
			name:   "Task Master",
			binary: node,
			keys:   comparedTasks,
			options: testkit.Options{
				Dir:  masterDir,
				Args: []string{l.peer("task-master-ai/dist/mcp-server.js")},
				Env:  []string{"TASK_MASTER_TOOLS=all", "TASKMASTER_SKIP_AUTO_UPDATE=1"},
			},
			steps: []step{
				{createTask, "add_task", `{` + root + `,"title":"New <n>","description":"` + taskText + `"}`, "taskId"},
				{getTask, "get_task", `{` + root + `,"id":"<key>"}`, "Task <key>"},
				{listTasks, "get_tasks", `{` + root + `}`, "New <n>"},
				{moveTask, "set_task_status", `{` + root + `,"id":"<key>","status":"in-progress"}`, "in-progress"},
			},
		},
		{
			name: "Backlog.md", binary: l.peer("backlog.md-" + npmPlatform + "/backlog"), keys: comparedTasks,
			options: testkit.Options{Args: []string{"mcp", "start", "--cwd", filepath.Join(l.dir, "backlog")}},
			steps: []step{
				{createTask, "task_create", `{"title":"New <n>","description":"` + taskText + `"}`, "New <n>"},
				{getTask, "task_view", `{"id":"TASK-<key>"}`, "Task <key>"},
				{listTasks, "task_list", `{"limit":10}`, "TASK-"},
				{moveTask, "task_edit", `{"id":"TASK-<key>","status":"In Progress"}`, "In Progress"},
			},
		},
	}, l.writeFiles(files)
}
