package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"mcp-servers/shared/dev/testkit"
)

func TestCatalogue(t *testing.T) {
	t.Parallel()
	const limit = 24_000
	s := embeddedStore(t)
	size := testkit.CheckCatalogue(t, testkit.Binary(t, "mcp-tasks"), s.options(), "testdata/tools.json")
	t.Logf("tools/list has %d bytes", size)
	if size >= limit {
		t.Errorf("tools/list has %d bytes, and must stay under %d", size, limit)
	}
	if _, err := os.Stat(s.dataDir); !os.IsNotExist(err) {
		t.Errorf("listing tools made the data folder: %v", err)
	}
}

func TestToolsetsChooseTheTools(t *testing.T) {
	t.Parallel()
	for toolsets, want := range map[string]struct{ listed, hidden string }{
		"tasks":        {"tasks_next", "split_tasks"},
		" Planning , ": {"split_tasks", "tasks_next"},
	} {
		client := embeddedStore(t).connect(t, "MCP_TASKS_TOOLSETS="+toolsets)
		list, err := client.MCP.ListTools(t.Context(), mcp.ListToolsRequest{})
		testkit.Must(t, err)
		for tool, wanted := range map[string]bool{want.listed: true, want.hidden: false} {
			listed := slices.ContainsFunc(list.Tools, func(listed mcp.Tool) bool { return listed.Name == tool })
			if named := strings.Contains(client.Instructions, tool); listed != wanted || named != wanted {
				t.Errorf("with %q, %s: listed %t, in the instructions %t", toolsets, tool, listed, named)
			}
		}
	}
}

func TestPrompts(t *testing.T) {
	t.Parallel()
	client := embeddedStore(t).connect(t)
	get := func(name string, arguments map[string]string) (string, error) {
		prompt, err := client.MCP.GetPrompt(t.Context(),
			mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: name, Arguments: arguments}})
		if err != nil {
			return "", err
		}
		text, _ := mcp.AsTextContent(prompt.Messages[0].Content)
		return text.Text, nil
	}
	for _, c := range []struct {
		name      string
		arguments map[string]string
		want      []string
	}{
		{"plan_task", map[string]string{"description": "Sell <gift> {{cards}}", "requirements": "No new tables"},
			[]string{"Sell <gift> {{cards}}", "No new tables", "split_tasks"}},
		{"execute_task", map[string]string{"taskId": "7"}, []string{"execute_task for task 7"}},
		{"execute_task", nil, []string{"Call tasks_next"}},
		{"verify_task", map[string]string{"taskId": "7"}, []string{"verify_task for task 7"}},
	} {
		text, err := get(c.name, c.arguments)
		testkit.Must(t, err)
		holds(t, text, c.want...)
	}
	if _, err := get("verify_task", nil); err == nil || !strings.Contains(err.Error(), "taskId") {
		t.Errorf("a prompt without its argument gave %v", err)
	}
}
