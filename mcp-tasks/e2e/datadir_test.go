package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/shared/dev/testkit"
)

// emptyRepository makes a git repository with one commit.
func emptyRepository(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	testkit.Must(t, os.MkdirAll(dir, 0o700))
	gittest.Run(t, dir, "init")
	gittest.Run(t, dir, "commit", "--allow-empty", "-m", "Start")
	return dir
}

// serverIn starts a server in a folder, with no setting but the given ones.
func serverIn(t *testing.T, dir string, env ...string) *testkit.Client {
	t.Helper()
	return testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), testkit.Options{Dir: dir, Env: env})
}

func TestWorkTreesShareAStoreThatGitCleanLeaves(t *testing.T) {
	t.Parallel()
	repository, linked := emptyRepository(t, "my shop #1?"), filepath.Join(t.TempDir(), "feature")
	testkit.Must(t, os.MkdirAll(filepath.Join(repository, "src"), 0o700))
	gittest.Run(t, repository, "worktree", "add", linked)
	for i, dir := range []string{filepath.Join(repository, "src"), linked} {
		client := serverIn(t, dir)
		same(t, "the id", create(t, client, "a", nil), fmt.Sprint(i+1))
		holds(t, client.Instructions, filepath.Join("my shop #1?", ".git", "mcp-tasks", "tasks.db"))
		backup := client.OK(t, "clear_conversation_log", `{"confirm":true}`).Get("backup_file")
		same(t, "git's status", gittest.Run(t, repository, "status", "--porcelain", "--ignored"), "")
		gittest.Run(t, repository, "clean", "-xfd")
		_, err := os.Stat(backup)
		testkit.Must(t, err)
	}

	moved := repository + " moved"
	testkit.Must(t, os.Rename(repository, moved))
	lost := testkit.Run(t, testkit.Binary(t, "mcp-tasks"),
		testkit.Options{Dir: linked, Args: []string{"call", "tasks_list"}})
	holds(t, lost.Stderr, "has moved", "git worktree repair")
	gittest.Run(t, moved, "worktree", "repair")
	serverIn(t, linked).OK(t, "tasks_list", `{}`).Want(t, "total", "2")
}

func TestAStoreMovesOutOfTheWorkTreeWhileItIsOpen(t *testing.T) {
	t.Parallel()
	repository := emptyRepository(t, "shop")
	const formerPlace = "MCP_TASKS_DATA_DIR=.mcp-tasks/data"
	earlier := serverIn(t, repository, formerPlace)
	create(t, earlier, "kept", nil)
	earlier.OK(t, "tasks_delete", args{"id": create(t, earlier, "in a backup", nil)})

	var calls []call
	var starting []*testkit.Process
	options := testkit.Options{Dir: repository}
	for range 4 {
		starting = append(starting, testkit.Start(t, testkit.Binary(t, "mcp-tasks"), options))
	}
	for _, process := range starting {
		client, err := testkit.NewClient(t.Context(), process, options)
		testkit.Must(t, err)
		calls = append(calls, call{client, "tasks_create", args{"title": "new"}})
	}
	together(t, calls...)
	earlier.Refused(t, "tasks_create", `{"title":"late"}`, "moved", "restart the server")
	earlier.Stop()
	gittest.Run(t, repository, "clean", "-xfd")
	after := serverIn(t, repository)
	after.OK(t, "tasks_restore", `{"backup":1}`)
	after.OK(t, "tasks_list", `{}`).Want(t, "total", "6")

	// A server that still uses the former place makes a second store there. Its tasks are taken over, once.
	create(t, serverIn(t, repository, formerPlace), "stray", nil)
	merged := serverIn(t, repository).OK(t, "tasks_list", `{"search":"stray"}`).Want(t, "total", "1")
	after.OK(t, "tasks_delete", args{"id": merged.Get("tasks.0.id")})
	serverIn(t, repository).OK(t, "tasks_list", `{}`).Want(t, "total", "6")
}

func TestAnUnexpandedVariableMakesNoFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	outcome := testkit.Run(t, testkit.Binary(t, "mcp-tasks"), testkit.Options{
		Dir: dir, Env: []string{"MCP_TASKS_DATA_DIR=${PROJECT}/x"}, Args: []string{"call", "tasks_create", "title=a"},
	})
	holds(t, outcome.Stderr, "MCP_TASKS_DATA_DIR", "${PROJECT}", "expanded")
	if made, err := os.ReadDir(dir); err != nil || len(made) > 0 {
		t.Errorf("the folder holds %v, %v", made, err)
	}
	create(t, serverIn(t, dir, "MCP_TASKS_DATA_DIR=PROJECT/x"), "a", nil)
}
