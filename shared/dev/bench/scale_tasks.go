package main

import (
	"fmt"
	"slices"
	"strings"
)

const madeID = "<" + createTask + ":task.id>"

var everyTaskTool = slices.Concat(taskSteps, []step{
	{"tasks_next", "tasks_next", `{}`, `"in_progress"`},
	{"verify_task", "verify_task", `{"taskId":<tasks_next:task.id>}`, ""},
	{"complete_task", "complete_task", `{"taskId":<tasks_next:task.id>}`, "unblocked"},
	{"tasks_get, head of the fan", "tasks_get", `{"id":1}`, "blocks"},
	{"tasks_list, search", "tasks_list", `{"search":"task <key>"}`, "Task <key>"},
	{"tasks_list, ready", "tasks_list", `{"ready":true}`, "New <n>"},
	{"tasks_statistics", "tasks_statistics", `{}`, "by_status"},
	{"tasks_update, depend on the chain", "tasks_update", `{"id":` + madeID + `,"add_depends_on":[2]}`, ""},
	{"tasks_assign", "tasks_assign", `{"id":` + madeID + `,"assignee":"a","assignee_type":"claude"}`, "assignment"},
	{"tasks_result", "tasks_result",
		`{"id":` + madeID + `,"response":"r","executor":"a","executor_type":"claude"}`, "result"},
	{"tasks_comment", "tasks_comment", `{"id":` + madeID + `,"text":"A remark"}`, ""},
	{"tasks_delete", "tasks_delete", `{"id":` + madeID + `}`, "backup"},
	{"tasks_restore", "tasks_restore", `{"backup":<tasks_delete:backup>}`, "restored"},
	{"plan_task", "plan_task", `{"description":"Change the module <n>"}`, "doc_id"},
	{"analyze_task", "analyze_task", `{"summary":"The summary of it","initialConcept":"` + taskText + `"}`, "guidance"},
	{"reflect_task", "reflect_task", `{"summary":"The summary of it","analysis":"` + taskText + `"}`, "guidance"},
	{"split_tasks", "split_tasks", `{"isOverwrite":false,"tasks":[{"name":"A <n>","description":"a"},` +
		`{"name":"B <n>","description":"b","dependencies":["A <n>"]}]}`, "B <n>"},
	{"update_task", "update_task", `{"taskId":<split_tasks:tasks.0.id>,"notes":"n"}`, ""},
	{"update_task_files", "update_task_files",
		`{"taskId":<split_tasks:tasks.0.id>,"relatedFiles":[{"path":"a.go","type":"CREATE"}]}`, "a.go"},
	{"execute_task", "execute_task", `{"taskId":<split_tasks:tasks.0.id>}`, "complexity"},
	{"delete_task", "delete_task", `{"taskId":<split_tasks:tasks.1.id>}`, "backup"},
	{"list_tasks", "list_tasks", `{}`, "Task"},
	{"list_conversation_log", "list_conversation_log", `{}`, "entries"},
	{"create_document", "create_document", `{"doc_id":"d<n>","content":"` + taskText + `"}`, ""},
	{"edit_document", "edit_document", `{"doc_id":"d<n>","old_string":"manual","new_string":"guide"}`, ""},
	{"read_doc_contents", "read_doc_contents", `{"doc_id":"d<n>"}`, "guide"},
	{"contracts_list", "contracts_list", `{}`, "contracts"},
	{"list_documents", "list_documents", `{}`, "documents"},
})

// terminalCommands each leave the tasks that the calls need as they are.
var terminalCommands = []string{"add Another", "list", "list --ready", "list --search 99", "show 1", "next",
	"comment 1 Seen", "inbox", "log", "prime", "export"}

// tangle returns beads lines for count tasks. Task 1 is in progress. On it wait a fan and a chain that ends in task 2,
// each of two fifths of the tasks and at most 5,000, and all more urgent than the ready tasks between them.
func tangle(count int) (lines string, firstFree, free int) {
	width := min(count*2/5, 5000)
	var text strings.Builder
	for n := 1; n <= count; n++ {
		status, priority, waitsOn := "open", 0, 0
		switch {
		case n == 1:
			status = "in_progress"
		case n <= width:
			waitsOn = n + 1
		case n <= 2*width+1:
			waitsOn = 1
		default:
			priority = 2
		}
		fmt.Fprintf(&text, `{"id":"t-%d","title":"Task %[1]d","description":%q,"status":%q,"priority":%d`, n, taskText,
			status, priority)
		if waitsOn > 0 {
			fmt.Fprintf(&text, `,"dependencies":[{"issue_id":"t-%d","depends_on_id":"t-%d","type":"blocks"}]`, n, waitsOn)
		}
		text.WriteString("}\n")
	}
	// tasks_next takes the first hundred or so of the ready tasks, and the other calls keep to the rest.
	firstFree = 2*width + 102
	return text.String(), firstFree, count - firstFree
}

func (l *lab) scaleTasks() error {
	var byStore [2][]*contender
	for _, count := range []int{1_000, 10_000, 100_000} {
		lines, firstFree, free := tangle(count)
		stores, err := l.taskStores(fmt.Sprint("tangle", count), lines)
		if err != nil {
			return err
		}
		for i, c := range stores {
			c.name = fmt.Sprintf("%s, %d", strings.TrimPrefix(c.name, "mcp-tasks, "), count)
			c.steps, c.keyBase, c.keys = everyTaskTool, firstFree, free
			for _, line := range terminalCommands {
				if err := c.command("`"+line+"`", strings.Fields(line)...); err != nil {
					return err
				}
			}
			if err := c.browse(); err != nil {
				return err
			}
			byStore[i] = append(byStore[i], c)
		}
	}
	all := slices.Concat(byStore[:]...)
	if err := race(schedule{starts: 3, rounds: 5, turns: 5}, all...); err != nil {
		return err
	}
	const clearLabel = "`call clear_all_tasks`"
	for _, c := range all {
		if err := c.command(clearLabel, "call", "clear_all_tasks", "confirm=true"); err != nil {
			return err
		}
	}
	labels := all[0].labels()
	for _, page := range boardPages {
		labels = append(labels, page.label)
	}
	for _, line := range terminalCommands {
		labels = append(labels, "`"+line+"`")
	}
	labels = append(labels, importLabel, clearLabel)
	printTimes("mcp-tasks by store and number of tasks: median in ms", false, labels, all...)
	return nil
}
