package worktrees

import (
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

func TestALeftoverIsJudgedAsAnotherWorkerHasLeftIt(t *testing.T) {
	const branch = taskBranches + "1-abcdef"
	for name, c := range map[string]struct {
		meanwhile func(root string)
		remaining string
	}{
		"untouched": {meanwhile: func(string) {}},
		"removed":   {meanwhile: func(root string) { gittest.Run(t, root, "branch", "-D", branch) }},
		"given new work": {remaining: branch, meanwhile: func(root string) {
			gittest.Run(t, root, "branch", "-f", branch, gittest.Commit(t, root, projecttest.Files{"b": "b"}))
		}},
	} {
		root := gittest.New(t, projecttest.Files{"a": "a"})
		r, err := Open(t.Context(), root, t.TempDir(), func(string) {})
		testkit.Must(t, err)
		gittest.Run(t, root, "branch", branch)
		err = r.RemoveLeftovers(t.Context(), func(int64, string) bool {
			c.meanwhile(root)
			return true
		})
		remaining := gittest.Run(t, root, "branch", "--list", "--format=%(refname:short)", branch)
		if err != nil || remaining != c.remaining {
			t.Errorf("%s: the branch %q remains, want %q; error: %v", name, remaining, c.remaining, err)
		}
	}
}
