package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

const noDumpContract = `contract:
  name: no-dump
  version: 1.0
  description: No debugging output
  scope: {paths: [/src]}
  rules:
    - {id: dump, check_type: forbidden_pattern, severity: critical, patterns: ['var_dump(']}
    - {id: todo, check_type: forbidden_pattern, severity: minor, patterns: [TODO]}
`

// scriptedPHPStan finds fault with each line that holds "wrong".
const scriptedPHPStan = `#!/bin/sh
shift 4
echo '<checkstyle>'
grep -Hn wrong "$@" |
  sed -E 's|^([^:]*):([0-9]*):.*|<file name="\1"><error line="\2" severity="error" message="wrong"/></file>|'
echo '</checkstyle>'
`

// inProject gives the settings for a project, with a PATH on which no linter can be found.
func inProject(t *testing.T, root string, programs ...string) []string {
	bin := t.TempDir()
	for _, program := range append(programs, "grep", "sed") {
		found, err := exec.LookPath(program)
		testkit.Must(t, err)
		testkit.Must(t, os.Symlink(found, filepath.Join(bin, program)))
	}
	return []string{"MCP_TASKS_ROOT=" + root, "PATH=" + bin}
}

func TestContractFiles(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{
		"contracts/rules.YML":  "\uFEFF" + strings.ReplaceAll(noDumpContract, "\n", "\r\n"),
		"contracts/draft.yaml": strings.Replace(noDumpContract, "name: no-dump", "name: later\n  status: Draft", 1),
		"src/bad.php":          "<?php\nvar_dump(1);\n", "src/ok/a.php": "// TODO", "docs/a.md": "var_dump(",
	})
	client := embeddedStore(t).connect(t, inProject(t, root)...)
	client.OK(t, "contracts_list", args{"status": "active", "search": "DEBUGGING"}).Want(t, "broken", "[]", "contracts",
		`[{"name":"no-dump","version":"1.0","status":"active","description":"No debugging output",`+
			`"scope":{"paths":["/src"]},"rules":2,"source":"contracts/rules.YML"}]`)
	client.OK(t, "contracts_validate", nil).Want(t, "outcome", "rejected", "critical", "1", "minor", "1",
		"files_checked", "2", "violations.0",
		`{"contract":"no-dump","rule":"dump","severity":"critical","file":"src/bad.php","line":2,`+
			`"message":"forbidden pattern `+"`var_dump(`"+`"}`)
	client.OK(t, "contracts_validate", args{"name": "later", "path": "src/ok"}).Want(t, "outcome",
		"approved_with_notes", "violations.0.contract", "later")
	client.OK(t, "contracts_validate", args{"path": "docs"}).Want(t, "outcome", "not_checked")
	client.Refused(t, "contracts_validate", args{"contract": "absent"}, `"absent"`, "no-dump")
	client.Refused(t, "contracts_validate", args{"path": ".."}, "outside the project's root")
	client.Refused(t, "quality_check", args{"path": "absent"}, "doesn't exist")

	projecttest.Write(t, root,
		projecttest.Files{"contracts/broken.yaml": "contract:\n  name: x\n  rules: [\n\toops: : :\n"})
	client.OK(t, "contracts_list", nil).Want(t, "contracts.#", "2", "broken.0.file", "contracts/broken.yaml",
		"broken.0.line", "3")
	client.OK(t, "contracts_validate", args{"path": "src/ok"}).Want(t, "outcome", "not_checked", "minor", "1")
	client.OK(t, "contracts_validate", args{"path": "src/ok", "contract": "no-dump"}).Want(t, "outcome",
		"approved_with_notes")
}

func TestContractsTable(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		root := projecttest.New(t, projecttest.Files{"src/a.php": "var_dump(1);"})
		client := s.connect(t, inProject(t, root)...)
		holds(t, client.OK(t, "contracts_validate", nil).Want(t, "outcome", "not_checked").Get("reason"),
			"no active contract")

		s.exec(t, "CREATE TABLE contracts (name VARCHAR(50), status VARCHAR(20))")
		s.exec(t, "INSERT INTO contracts VALUES ('stored', 'active'), ('old', 'deprecated')")
		client.OK(t, "contracts_list", nil).Want(t, "contracts", "[]", "broken", "[]")

		s.exec(t, "ALTER TABLE contracts ADD version VARCHAR(9) DEFAULT '2'")
		s.exec(t, "ALTER TABLE contracts ADD yaml_content TEXT")
		s.exec(t, "UPDATE contracts SET yaml_content = ?", noDumpContract)
		client.OK(t, "contracts_list", nil).Want(t, "contracts.0.status", "deprecated", "contracts.1.name", "stored",
			"contracts.1.version", "2")
		client.OK(t, "contracts_validate", nil).Want(t, "outcome", "rejected", "critical", "1")

		projecttest.Write(t, root, projecttest.Files{"contracts/a.yaml": strings.NewReplacer("no-dump", "stored",
			"critical", "info").Replace(noDumpContract)})
		client.OK(t, "contracts_validate", nil).Want(t, "outcome", "approved_with_notes", "contracts.#", "1")
	})
}

func TestShippedPHPContract(t *testing.T) {
	t.Parallel()
	const head = "<?php\ndeclare(strict_types=1);\n"
	root := projecttest.New(t, projecttest.Files{
		"src/Controller/Cart.php": head, "src/Domain/Cart.php": head,
		"src/Infrastructure/Carts.php": head + "$db->add('SELECT 1');",
	})
	examples, err := filepath.Abs("../../deploy/contracts/examples")
	testkit.Must(t, err)
	client := embeddedStore(t).connect(t, "MCP_TASKS_ROOT="+root, "CONTRACTS_DIR="+examples)
	client.OK(t, "contracts_validate", nil).Want(t, "outcome", "approved", "contracts.0.rules_without_files", "")
	projecttest.Write(t, root, projecttest.Files{"src/Domain/Cart.php": head + `use App\Infrastructure\Carts;`})
	client.OK(t, "contracts_validate", nil).Want(t, "outcome", "rejected", "violations.0.rule", "independent-domain")
}

func TestChecksAndReports(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{"src/a.php": "<?php\n", "src/b.php": "<?php\n"})
	s, env := embeddedStore(t), inProject(t, root)
	client := s.connect(t, env...)
	wantExit := func(code int, tool string) {
		t.Helper()
		options := s.options(env...)
		options.Args = []string{"call", tool}
		if outcome := testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options); outcome.ExitCode != code {
			t.Errorf("%s should exit with %d: %+v", tool, code, outcome)
		}
	}
	reply := client.OK(t, "quality_check", args{"checks": "all"}).Want(t, "passed", "false")
	same(t, "the statuses", each(reply, "checks", "status"), "skipped,skipped,skipped,skipped,skipped")
	client.OK(t, "quality_report", nil).Want(t, "outcome", "not_checked")
	client.Refused(t, "quality_check", args{"checks": "pylint"}, "pylint", "ruff")
	for _, tool := range []string{"quality_check", "contracts_validate", "quality_report"} {
		wantExit(1, tool)
	}

	projecttest.Write(t, root, projecttest.Files{"vendor/bin/phpstan": scriptedPHPStan})
	client.OK(t, "quality_report", nil).Want(t, "outcome", "approved", "contracts.outcome", "not_checked")
	holds(t, strings.Join(client.Progress(), "\n"), "running phpstan")
	projecttest.Write(t, root, projecttest.Files{"contracts/a.yaml": noDumpContract})
	for _, tool := range []string{"quality_check", "contracts_validate", "quality_report"} {
		wantExit(0, tool)
	}

	changes := args{"scope": "changes_only"}
	client.OK(t, "quality_report", changes).Want(t, "outcome", "not_checked", "files_changed", "0")
	projecttest.Write(t, root, projecttest.Files{"src/a.php": "<?php\nwrong\n"})
	client.OK(t, "quality_report", changes).Want(t, "outcome", "revision_required", "files_changed", "1",
		"checks.1.findings.0.file", "src/a.php", "contracts.files_checked", "1")
	wantExit(1, "quality_check")
	projecttest.Write(t, root, projecttest.Files{"src/b.php": "<?php // TODO\n"})
	client.OK(t, "quality_report", changes).Want(t, "outcome", "approved_with_notes")

	projecttest.Write(t, root, projecttest.Files{"src/b.php": "<?php var_dump(1);\n"})
	holds(t, client.OK(t, "quality_report", args{"format": "markdown"}).Want(t, "outcome", "rejected", "checks",
		"").Get("report"),
		"# Quality report: rejected", "## phpstan: failed", "    src/a.php:2 error: wrong",
		"    src/b.php:1 critical no-dump/dump")
	wantExit(1, "contracts_validate")
}

func TestManyFindingsAreCutAndCounted(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{
		"contracts/a.yaml": noDumpContract, "vendor/bin/phpstan": scriptedPHPStan,
		"src/a.php": strings.Repeat("TODO wrong\n", 3_000) + "var_dump(",
	})
	client := embeddedStore(t).connect(t, inProject(t, root)...)
	validated := client.OK(t, "contracts_validate", nil).Want(t, "minor", "3000", "violations.0.rule", "dump")
	var listed struct{ Violations []struct{} }
	validated.Decode(t, &listed)
	holds(t, validated.Get("truncated_note"), fmt.Sprint(3_001-len(listed.Violations), " more"))
	for _, reply := range []testkit.Reply{
		client.OK(t, "quality_check", nil).Want(t, "checks.1.total", "3000"),
		client.OK(t, "quality_report", nil).Want(t, "checks.1.findings.50.line", "51", "contracts.violations.50.line",
			"50"),
		client.OK(t, "quality_report", args{"format": "markdown"}),
	} {
		holds(t, reply.Get("truncated_note"), "narrower path")
	}
}

func TestGate(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t, projecttest.Files{"contracts/a.yaml": noDumpContract, "src/a.php": "var_dump(1);",
		"src/other.php": "var_dump(2);"})
	start := func(client *testkit.Client) args {
		task := args{"taskId": create(t, client, "Edit a", nil)}
		client.OK(t, "update_task_files", args{"taskId": task["taskId"], "relatedFiles": []args{
			{"path": "src/a.php", "type": "TO_MODIFY"}, {"path": filepath.Join(root, "src/a.php"), "type": "OTHER"},
			{"path": "src/new.php", "type": "CREATE"},
		}})
		client.OK(t, "execute_task", task)
		client.OK(t, "verify_task", task).Want(t, "evidence.contracts.outcome", "rejected",
			"evidence.contracts.violations.#", "1", "evidence.contracts.violations.0.file", "src/a.php")
		return task
	}
	s := embeddedStore(t)
	open := s.connect(t, "MCP_TASKS_ROOT="+root)
	open.OK(t, "complete_task", start(open))

	gated := s.connect(t, "MCP_TASKS_ROOT="+root, "MCP_TASKS_GATE=true")
	task := start(gated)
	before := s.dump(t)
	gated.Refused(t, "complete_task", task, "MCP_TASKS_GATE", "src/a.php line 1", `"dump"`)
	gated.Refused(t, "tasks_status", args{"id": task["taskId"], "status": "completed", "result": "done"},
		"MCP_TASKS_GATE")
	projecttest.Write(t, root, projecttest.Files{"contracts/a.yaml": noDumpContract + "  oops"})
	gated.Refused(t, "complete_task", task, "could not be checked", "contracts/a.yaml: line")
	same(t, "the store", s.dump(t), before)

	projecttest.Write(t, root, projecttest.Files{"contracts/a.yaml": noDumpContract, "src/a.php": "// TODO"})
	gated.OK(t, "complete_task", task).Want(t, "task.status", "completed")
}

func TestQualityAndExecutionOnEveryProtocol(t *testing.T) {
	t.Parallel()
	root := projecttest.New(t,
		projecttest.Files{"contracts/a.yaml": noDumpContract, "vendor/bin/phpstan": scriptedPHPStan, "src/a.php": ""})
	for _, protocol := range testkit.Protocols {
		s := embeddedStore(t)
		options := s.options(startModels(t).env(inProject(t, root)...)...)
		options.Protocol = protocol
		client := testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), options)
		s.play(t, client,
			ok("tasks_create", `{"title":"secret"}`),
			ok("tasks_execute", `{"id":1}`, "result.response", "Answer to secret"),
			ok("contracts_list", `{}`, "contracts.*.name", "no-dump"),
			ok("contracts_validate", `{"path":"src"}`, "outcome", "approved"),
			ok("quality_check", `{"checks":["phpstan"]}`, "passed", "true"),
			ok("quality_report", `{}`, "outcome", "approved"),
		)
		client.Stop()
		log := s.dump(t, "mcp_log")
		holds(t, log, "tasks_execute id=1", "contracts_list", "contracts_validate path=src", "quality_check",
			"quality_report")
		if strings.Count(log, "status:success") != 6 || strings.Contains(log, "secret") {
			t.Errorf("mcp_log holds:\n%s", log)
		}
	}
}
