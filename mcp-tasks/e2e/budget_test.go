package e2e

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
	"mcp-servers/shared/reply"
)

// within makes a call, and checks that the tool itself fitted the reply to the budget.
func within(t *testing.T, client *testkit.Client, tool string, arguments args) testkit.Reply {
	t.Helper()
	answer := client.OK(t, tool, arguments)
	if len(answer.Text) > reply.DefaultBytes || answer.Get("truncated_note") != "" {
		t.Fatalf("%s was not fitted: %d bytes, %.300s", tool, len(answer.Text), answer.Text)
	}
	return answer
}

// pages follows next_offset to the end.
func pages(t *testing.T, client *testkit.Client, tool string, arguments args, visit func(testkit.Reply)) {
	t.Helper()
	for arguments = maps.Clone(arguments); ; {
		page := within(t, client, tool, arguments)
		visit(page)
		if arguments["offset"] = page.Get("next_offset"); arguments["offset"] == "" {
			return
		}
		holds(t, page.Get("note"), "offset="+page.Get("next_offset"))
	}
}

func TestEveryListingOfAThousandLongTasksFits(t *testing.T) {
	const tasks = 1000
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		hub := create(t, client, "hub", nil)
		batch := make([]args, tasks)
		for i := range batch {
			batch[i] = args{
				"name":         fmt.Sprint(i, strings.Repeat("長", 100)),
				"description":  strings.Repeat("說明 \"😀\"\n", 80),
				"dependencies": hub,
			}
		}
		holds(t, within(t, client, "split_tasks", args{"isOverwrite": false, "tasks": batch}).Get("truncated"),
			"all 1000 tasks", "list_tasks")

		for _, listing := range []struct {
			tool      string
			arguments args
			list      string
			want      int
		}{
			{"tasks_list", args{"limit": 100}, "tasks", tasks + 1},
			{"tasks_list", args{"limit": 100, "compact": false, "offset": 900}, "tasks", 101},
			{"list_tasks", args{}, "tasks.pending", tasks + 1},
			{"tasks_get", args{"id": hub, "part": "blocks"}, "items", tasks},
			{"list_conversation_log", args{"limit": 100, "offset": 803}, "entries", 200},
		} {
			count := 0
			pages(t, client, listing.tool, listing.arguments, func(page testkit.Reply) {
				items, _ := strconv.Atoi(page.Get(listing.list + ".#"))
				count += items
			})
			if count != listing.want {
				t.Errorf("paging through %s %v gave %d items, want %d", listing.tool, listing.arguments, count,
					listing.want)
			}
		}
		holds(t, within(t, client, "tasks_get", args{"id": hub}).Get("truncated"), "part=blocks offset=20")
		holds(t,
			within(t, client, "tasks_status",
				args{"id": hub, "status": "completed", "result": "r"}).Get("truncated"), "of 1000", "tasks_list")
		holds(t, within(t, client, "tasks_next", args{}).Get("truncated"), "read_doc_contents offset=")
		backup := within(t, client, "clear_all_tasks", args{"confirm": true}).Want(t, "deleted", "1000").Get("backup")
		holds(t, within(t, client, "tasks_restore", args{"backup": backup}).Want(t, "total", "1000").Get("truncated"),
			"all 1000 tasks")
	})
}

func TestLongTextsAreReadInParts(t *testing.T) {
	description, response := strings.Repeat("😀", 50_000), strings.Repeat("結果 \"quoted\"\n", 10_000)
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		within(t, client, "tasks_create", args{"title": "long", "description": description})
		within(t, client, "tasks_assign",
			args{"id": 1, "assignee": "a", "assignee_type": "claude", "notes": description})
		within(t, client, "tasks_result",
			args{"id": 1, "response": response, "executor": "e", "executor_type": "claude"})
		var files []args
		for i := range 400 {
			files = append(files,
				args{"path": fmt.Sprint(i, ".go"), "type": "OTHER", "description": strings.Repeat("d", 200)})
		}
		within(t, client, "update_task_files", args{"taskId": 1, "relatedFiles": files})
		holds(t, within(t, client, "execute_task", args{"taskId": 1}).Get("related_files.content"),
			"more files left out")
		within(t, client, "verify_task", args{"taskId": 1})

		task := within(t, client, "tasks_get", args{"id": 1})
		for _, c := range []struct{ owner, field, part, want string }{
			{"task", "description", "description", description},
			{"results.0", "response", "response", response},
			{"assignments.0", "notes", "assignment_notes", description},
		} {
			text := task.Get(c.owner + "." + c.field)
			offset := len([]rune(text))
			holds(t, task.Get(c.owner+".truncated"), fmt.Sprintf("part=%s offset=%d", c.part, offset))
			var whole strings.Builder
			pages(t, client, "tasks_get", args{"id": 1, "part": c.part, "offset": offset},
				func(page testkit.Reply) { whole.WriteString(page.Get("content")) })
			same(t, c.part, text+whole.String(), c.want)
		}
	})
}
