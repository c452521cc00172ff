package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

func TestAPassIsRememberedForItsTree(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck)
	p.person(t, "trust")
	client := p.agent(t)
	task := claimNew(t, client, "First")
	p.write(t, "new/file", "1")
	client.OK(t, "verify_task", task)
	gittest.Commit(t, p.root, nil)
	client.OK(t, "quality_report", nil)
	p.write(t, "__pycache__/a.pyc", "1")
	client.OK(t, "complete_task", task).Want(t, "evidence.checks.0.remembered", "true")
	linked := p.linked(t, "linked").agent(t)
	linked.OK(t, "complete_task", claimNew(t, linked, "Elsewhere"))
	p.wantRuns(t, 1)

	p.write(t, "untracked", "1")
	client.OK(t, "complete_task", claimNew(t, client, "Second"))
	p.wantRuns(t, 2)
	blocked := create(t, client, "Blocked", args{"depends_on": []string{create(t, client, "Open", nil)}})
	p.write(t, "untracked", "2")
	client.Refused(t, "tasks_status", args{"id": blocked, "status": "completed", "result": "r"}, "blocked")
	p.wantRuns(t, 2)
}

func TestAPassIsForgottenWhenWhatGitOverlooksChanges(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck+"  writes: mkdir -p build; echo >>build/report\n")
	gittest.Commit(t, p.root, projecttest.Files{".gitignore": ".env*\n*.local\nbuild\nvendor\n", "local.ini": "1"})
	gittest.Run(t, p.root, "update-index", "--skip-worktree", "local.ini")
	gittest.Run(t, p.root, "clone", "-q", ".", "nested")
	gittest.Run(t, p.root, "clone", "-q", ".", "module")
	gittest.Run(t, p.root, "add", "module")
	p.person(t, "trust")
	client := p.agent(t)
	task := claimNew(t, client, "Try settings")
	for i, file := range []string{
		"settings.local", "build/lib/generated.py", "build/lib/generated.py", ".env", "local.ini",
		"node_modules/.package-lock.json", "vendor/composer/installed.json", "web/node_modules/a/index.js",
		"nested/state", "module/build/generated.py",
		"node_modules/a/index.js", ".venv/lib/python3.13/site-packages/flask/app.py",
	} {
		p.write(t, file, strings.Repeat("changed", i+1))
		client.OK(t, "verify_task", task)
		p.write(t, "build/__pycache__/a.pyc", file)
		client.OK(t, "verify_task", task)
		p.wantRuns(t, i+1)
	}
	gittest.Run(t, p.root, "update-index", "--assume-unchanged", "state")
	p.write(t, "state", "red")
	client.Refused(t, "complete_task", task, `The check "test"`)
}

func TestAnEditDeepInALargeIgnoredFolderEndsAPass(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck)
	gittest.Commit(t, p.root, projecttest.Files{".gitignore": "target\n"})
	for i := range 5_100 {
		p.write(t, fmt.Sprintf("target/debug/%d.o", i), "")
	}
	p.person(t, "trust")
	client := p.agent(t)
	task := claimNew(t, client, "Build")
	for i := range 2 {
		p.write(t, "target/debug/deep/er/record", strings.Repeat("built", i))
		client.OK(t, "verify_task", task)
		client.OK(t, "verify_task", task)
		p.wantRuns(t, i+1)
	}
}

func TestAPassEndsWithThePackagesThatAWorkTreeBorrows(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), stateCheck)
	p.write(t, "node_modules/a/index.js", "1")
	p.person(t, "trust")
	here, there := p.agent(t), p.linked(t, "linked").agent(t)
	here.OK(t, "quality_report", nil)
	there.OK(t, "quality_report", nil)
	p.wantRuns(t, 1)
	p.write(t, "node_modules/a/index.js", "22")
	there.OK(t, "quality_report", nil)
	p.wantRuns(t, 2)
}

func TestAPassEndsWithALinkedPackage(t *testing.T) {
	t.Parallel()
	p, library := newCheckedProject(t, embeddedStore(t), stateCheck), t.TempDir()
	p.write(t, "node_modules/a/index.js", "1")
	testkit.Must(t, os.Symlink(library, filepath.Join(p.root, "node_modules/library")))
	testkit.Must(t, os.Symlink(library, filepath.Join(library, "itself")))
	p.person(t, "trust")
	client := p.agent(t)
	for i := range 2 {
		testkit.Must(t, os.WriteFile(filepath.Join(library, "index.js"), make([]byte, i), 0o600))
		client.OK(t, "quality_report", nil)
		client.OK(t, "quality_report", nil)
		p.wantRuns(t, i+1)
	}
}

func TestAPassHoldsForNoWorkTreeThatLacksItsIgnoredFiles(t *testing.T) {
	t.Parallel()
	p := newCheckedProject(t, embeddedStore(t), "checks:\n  test: cat generated/client.py\n")
	gittest.Commit(t, p.root, projecttest.Files{".gitignore": "generated/\n"})
	p.write(t, "generated/client.py", "")
	p.person(t, "trust")
	here, there := p.agent(t), p.linked(t, "linked").agent(t)
	here.OK(t, "complete_task", claimNew(t, here, "Here"))
	there.Refused(t, "complete_task", claimNew(t, there, "There"), "generated/client.py")
}
