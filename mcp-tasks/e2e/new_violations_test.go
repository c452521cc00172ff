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

// grownProject is a repository that already breaks its contract.
func grownProject(t *testing.T) string {
	return gittest.New(t, projecttest.Files{
		".gitignore": "/build\n/vendor\n", "README.md": "# Shop\n", "contracts/a.yaml": noDumpContract,
		"src/old.php": "<?php\n\nfunction total() {\n    var_dump(1);\n}\n", "src/clean.php": "<?php\n",
	})
}

func TestSinceCountsOnlyNewViolations(t *testing.T) {
	t.Parallel()
	root := grownProject(t)
	first := gittest.Run(t, root, "rev-parse", "HEAD")
	client := embeddedStore(t).connect(t, "MCP_TASKS_ROOT="+root)
	since := args{"since": "HEAD"}
	client.OK(t, "contracts_validate", nil).Want(t, "outcome", "rejected")
	client.OK(t, "contracts_validate", since).Want(t, "outcome", "approved", "since", "HEAD")

	testkit.Must(t, os.Remove(filepath.Join(root, "src/old.php")))
	projecttest.Write(t, root, projecttest.Files{
		"src/moved.php": "<?php\n// Why.\n\nfunction total() {\n    var_dump(1);\n}\n",
	})
	client.OK(t, "contracts_validate", since).Want(t, "outcome", "approved", "old_violations", "1")

	projecttest.Write(t, root, projecttest.Files{"src/new/a.php": "<?php\nvar_dump(2);\n"})
	client.OK(t, "contracts_validate", since).
		Want(t, "outcome", "rejected", "critical", "1", "violations.0.file", "src/new/a.php", "violations.0.line", "2")
	client.OK(t, "contracts_validate", args{"since": "HEAD", "path": "src/moved.php"}).Want(t, "outcome", "approved")
	gittest.Commit(t, root, nil)
	client.OK(t, "contracts_validate", since).Want(t, "outcome", "approved")
	client.OK(t, "contracts_validate", args{"since": first}).Want(t, "critical", "1")
	gittest.Run(t, root, "switch", "--quiet", "--create", "repaired")
	gittest.Commit(t, root, projecttest.Files{"src/moved.php": "<?php\n"})
	gittest.Run(t, root, "switch", "--quiet", "main")
	client.OK(t, "contracts_validate", args{"since": "repaired"}).Want(t, "outcome", "approved")
	for _, ref := range []string{"absent", "--output=x"} {
		client.Refused(t, "contracts_validate", args{"since": ref}, ref, "no commit, branch or tag")
	}

	plain := projecttest.New(t, projecttest.Files{"contracts/a.yaml": noDumpContract})
	embeddedStore(t).connect(t, "MCP_TASKS_ROOT="+plain).Refused(t, "contracts_validate", since, "no git repository")
}

func TestSinceSeesFoldersThatGoAndSubmodules(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{
		"docs/a.md": "a", "src/lib/a.php": "var_dump(1);\n", "contracts/a.yaml": noDumpContract +
			"    - {id: layout, check_type: structure_check, severity: major, required_dirs: [docs, never]}\n",
	})
	for _, dir := range []string{filepath.Join(root, "src/lib"), root} {
		gittest.Commit(t, dir, nil)
	}
	client := embeddedStore(t).connect(t, "MCP_TASKS_ROOT="+root)
	testkit.Must(t, os.RemoveAll(filepath.Join(root, "docs")))
	projecttest.Write(t, root, projecttest.Files{"src/lib/a.php": "var_dump(1);\nvar_dump(2);\n"})
	reply := client.OK(t, "contracts_validate", args{"since": "HEAD"}).Want(t, "violations.0.line", "2")
	same(t, "the files", each(reply, "violations", "file"), "src/lib/a.php,docs")
}

func TestAPreCommitHookJudgesWhatIsStaged(t *testing.T) {
	t.Parallel()
	for call, bad := range map[string]string{
		"contracts_validate": "var_dump(2);", "quality_check": "wrong", "quality_report": "var_dump(2);",
		"quality_report scope=changes_only": "wrong",
	} {
		t.Run(call, func(t *testing.T) {
			t.Parallel()
			root := grownProject(t)
			hook := fmt.Sprintf("#!/bin/sh\nexport %s\nexec %s call %s\n",
				strings.Join(inProject(t, root, "git"), " "), testkit.Binary(t, "mcp-tasks"), call)
			projecttest.Write(t, root, projecttest.Files{
				".git/hooks/pre-commit": hook, "vendor/bin/phpstan": scriptedPHPStan,
			})
			commit := func(why string, accepted bool, options ...string) {
				t.Helper()
				command := testkit.GitCommand(root, append([]string{"commit", "--message", why}, options...)...)
				if output, err := command.CombinedOutput(); (err == nil) != accepted {
					t.Fatalf("%s: got %v: %s", why, err, output)
				} else if !accepted {
					holds(t, string(output), `"file":"src/clean.php"`)
				}
			}
			stage := func(file, content string) {
				projecttest.Write(t, root, projecttest.Files{file: content})
				gittest.Run(t, root, "add", file)
			}
			stage("README.md", "# A shop\n")
			commit("only the README", true)

			stage("src/clean.php", "<?php\n"+bad)
			projecttest.Write(t, root, projecttest.Files{"src/clean.php": "<?php\n// repaired, and not staged\n"})
			commit("a staged violation", false)

			gittest.Run(t, root, "add", "src/clean.php")
			projecttest.Write(t, root, projecttest.Files{"src/clean.php": "<?php\n" + bad})
			commit("all files, one with a violation", false, "--all")
			commit("a violation that is not staged", true)
		})
	}
}

func TestContractsSkipWhatGitIgnoresAndResolveAliases(t *testing.T) {
	t.Parallel()
	const bad = "import db from '@/infra/db'\n"
	root := gittest.New(t, projecttest.Files{
		".gitignore": "/build\n", "src/web/a.ts": bad,
		"tsconfig.json": `{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}`,
		"contracts/a.yaml": "contract: {rules: [{id: layers, check_type: dependency_check, severity: critical, " +
			"forbidden_imports: [src/infra]}]}",
	})
	gittest.Run(t, root, "worktree", "add", "--quiet", ".claude/worktrees/other")
	projecttest.Write(t, root, projecttest.Files{"build/a.ts": bad, ".venv/lib/a.js": bad})
	client := embeddedStore(t).connect(t, "MCP_TASKS_ROOT="+root)
	same(t, "the files", each(client.OK(t, "contracts_validate", nil), "violations", "file"), "src/web/a.ts")

	projecttest.Write(t, root, projecttest.Files{"tsconfig.json": `{"compilerOptions": `})
	holds(t, client.OK(t, "contracts_validate", nil).Want(t, "outcome", "not_checked").Get("reason"), "tsconfig.json")
}

func TestALinterThatDidNotRunIsNoPass(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{"a.php": "<?php\n", "a.py": "", "vendor/bin/phpstan": scriptedPHPStan})
	client := embeddedStore(t).connect(t, inProject(t, root)...)
	client.OK(t, "quality_check", nil).Want(t, "passed", "true")
	asked := client.OK(t, "quality_check", args{"checks": []string{"phpstan", "ruff"}}).Want(t, "passed", "false")
	holds(t, asked.Get("reason"), "ruff", "pipx install ruff")

	projecttest.Write(t, root, projecttest.Files{"ruff.toml": ""})
	client.OK(t, "quality_check", nil).Want(t, "passed", "false")
	holds(t, client.OK(t, "quality_report", nil).Want(t, "outcome", "not_checked").Get("reason"), "ruff")
}

func TestTheGateKeepsAContractUntilAPersonAcceptsItsChange(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"deleted": "", "weakened": strings.ReplaceAll(noDumpContract, "critical", "minor"),
		"without git": noDumpContract + "  status: draft\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := checkedProject{store: embeddedStore(t), root: grownProject(t)}
			if name == "without git" {
				testkit.Must(t, os.RemoveAll(filepath.Join(p.root, ".git")))
			}
			client := p.agent(t, "MCP_TASKS_GATE=true")
			if p.write(t, "contracts/a.yaml", edit); name == "deleted" {
				testkit.Must(t, os.RemoveAll(filepath.Join(p.root, "contracts")))
				gittest.Commit(t, p.root, nil)
			}
			client.OK(t, "complete_task", claimNew(t, client, "Brings no violation"))

			client = p.agent(t, "MCP_TASKS_GATE=true")
			task := claimNew(t, client, "Brings one")
			p.write(t, "src/clean.php", "<?php\nvar_dump(2);\n")
			client.OK(t, "update_task_files",
				args{"taskId": 2, "relatedFiles": []args{{"path": "src/clean.php", "type": "TO_MODIFY"}}})
			client.OK(t, "verify_task", task).Want(t, "evidence.contracts.critical", "1")
			client.Refused(t, "complete_task", task, "src/clean.php line 2", "mcp-tasks trust")
			client.OK(t, "tasks_get", args{"id": 2}).Want(t, "task.status", "in_progress")

			holds(t, p.person(t, "trust"), "contracts")
			client.OK(t, "complete_task", task).Want(t, "task.status", "completed")
		})
	}
}

func TestAnotherBranchsContractBindsNoAgent(t *testing.T) {
	t.Parallel()
	p := checkedProject{store: embeddedStore(t), root: gittest.New(t, projecttest.Files{"README.md": ""})}
	linked := p.linked(t, "linked")
	linked.write(t, "contracts/a.yaml", noDumpContract)
	claimNew(t, linked.agent(t, "MCP_TASKS_GATE=true"), "Under the contract")
	client := p.agent(t, "MCP_TASKS_GATE=true")
	task := claimNew(t, client, "Without it")
	p.write(t, "src/a.php", "var_dump(1);")
	client.OK(t, "complete_task", task)
}
