package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

// plainProject is a repository without a configuration.
func plainProject(t *testing.T, s *store) checkedProject {
	return checkedProject{store: s, root: gittest.New(t, projecttest.Files{"a.py": "1\n2\n", "b.py": "1\n"})}
}

func TestACompletionRecordsWhatChangedSinceTheClaim(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		p := newCheckedProject(t, s, stateCheck)
		base := gittest.Commit(t, p.root, projecttest.Files{"a.py": "1\n2\n", "gone.py": "1\n"})
		p.person(t, "trust")
		p.write(t, "earlier.py", "not this task's\n")
		client := p.agent(t)
		task := claimNew(t, client, "Add the table")
		create(t, client, "Add the page", args{"depends_on": []int{1}})
		client.OK(t, "tasks_get", args{"id": 1}).
			Want(t, "evidence.work_tree", p.root, "evidence.branch", "main", "evidence.base_commit", base)

		commit := gittest.Commit(t, p.root, projecttest.Files{"a.py": "1\n3\n4\n"})
		client.OK(t, "execute_task", task) // Reading the briefing again does not move the start.
		p.write(t, "new/é.py", "new\n")
		testkit.Must(t, os.Remove(filepath.Join(p.root, "gone.py")))
		client.OK(t, "complete_task", task)

		const files = `[{"path":"a.py","status":"modified","added":2,"removed":1},` +
			`{"path":"gone.py","status":"deleted","added":0,"removed":1},` +
			`{"path":"new/é.py","status":"added","added":1,"removed":0}]`
		stored := client.OK(t, "tasks_get", args{"id": 1}).Want(t, "evidence.files", files, "evidence.commit", commit,
			"evidence.base_commit", base, "evidence.uncommitted", "true", "evidence.checks.0.status", "passed")
		holds(t, stored.Get("results.0.response"), "[generated", "a.py (+2 -1)", commit[:10], "test passed")
		client.OK(t, "tasks_next", nil).Want(t, "dependencies.0.evidence.files", files,
			"dependencies.0.evidence.verdict", "checked", "warnings", "")
	})
}

func TestATaskKeepsItsOwnChangesAndNoOthers(t *testing.T) {
	t.Parallel()
	p := plainProject(t, embeddedStore(t))
	client := p.agent(t)
	complete := func(task args, file, want string) {
		t.Helper()
		p.write(t, file, "changed for "+want)
		done := client.OK(t, "complete_task", task).Want(t, "evidence.verdict", "unchecked")
		same(t, "the files", each(done, "evidence.files", "path"), want)
	}
	first := args{"taskId": create(t, client, "First", args{"review": true})}
	client.OK(t, "execute_task", first)
	testkit.Must(t, os.Rename(filepath.Join(p.root, "a.py"), filepath.Join(p.root, "begun.py")))
	client.OK(t, "tasks_status", args{"id": 1, "status": "pending"})
	complete(claimNew(t, client, "In between"), "b.py", "b.py")
	client.OK(t, "execute_task", first)
	complete(first, "finished.py", "begun.py,finished.py")

	p.person(t, "call", "tasks_status", "id=1", "status=pending", "result=Add a test")
	complete(claimNew(t, client, "During the review"), "c.py", "c.py")
	client.OK(t, "execute_task", first).Want(t, "earlier_work.files.0.from", "a.py")
	complete(first, "test.py", "begun.py,finished.py,test.py")

	p.person(t, "call", "tasks_status", "id=1", "status=completed")
	client.OK(t, "tasks_status", args{"id": 1, "status": "pending"})
	client.OK(t, "execute_task", first).Want(t, "earlier_work.reopened", "true")
	complete(first, "later.py", "later.py")
}

func TestTheDiffFollowsTheWorkAndOutlivesItsWorkTree(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		p := plainProject(t, s)
		other := p.linked(t, "other")
		client := other.agent(t)
		task := claimNew(t, client, "Edit")
		other.write(t, "a.py", "1\nunder way\n")
		holds(t, p.person(t, "show", "1", "--diff"), "-2", "+under way")

		other.write(t, "a.py", "1\nfinished\n")
		client.OK(t, "complete_task", task)
		other.write(t, "a.py", "later\n")
		holds(t, p.person(t, "show", "1", "--diff"), "+finished")
		client.Stop()
		gittest.Run(t, p.root, "worktree", "remove", "--force", other.root)
		holds(t, p.person(t, "show", "1", "--diff"), "+finished")
	})
}

func TestEachWorkTreeGetsItsOwnTaskBack(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		p := plainProject(t, s)
		trees := []checkedProject{p.linked(t, "north"), p.linked(t, "south")}
		for _, tree := range trees {
			client := tree.agent(t)
			create(t, client, "Half done", nil)
			holds(t, client.OK(t, "tasks_next", nil).Get("claim.holder"), filepath.Base(tree.root)+" (")
			client.Stop()
		}
		south, north, main := trees[1].agent(t), trees[0].agent(t), p.agent(t)
		south.OK(t, "tasks_next", nil).Want(t, "task.id", "2", "resumed", "true")
		north.OK(t, "tasks_next", nil).Want(t, "task.id", "1", "resumed", "true")

		south.OK(t, "tasks_status", args{"id": 2, "status": "pending"})
		north.OK(t, "tasks_status", args{"id": 1, "status": "pending"})
		create(t, main, "Fresh", nil)
		south.OK(t, "tasks_next", args{"claim": false}).Want(t, "task.id", "2")
		create(t, main, "Urgent", args{"priority": 0})
		south.OK(t, "tasks_next", nil).Want(t, "task.id", "4")
		main.OK(t, "tasks_next", nil).Want(t, "task.id", "3")
		holds(t, main.OK(t, "tasks_next", nil).Want(t, "task.id", "1").Get("warnings.0"), trees[0].root)
	})
}

func TestABriefingWarnsOfADependencyThatIsNotHere(t *testing.T) {
	t.Parallel()
	p := plainProject(t, embeddedStore(t))
	other := p.linked(t, "other")
	here, there := p.agent(t), other.agent(t)
	peek := args{"claim": false}

	task := claimNew(t, there, "Add the table")
	create(t, here, "Add the page", args{"depends_on": []int{1}})
	commit := gittest.Commit(t, other.root, projecttest.Files{"a.py": "table\n"})
	other.write(t, "b.py", "uncommitted\n")
	there.OK(t, "complete_task", task)
	holds(t, here.OK(t, "tasks_next", peek).Get("warnings.0"), "Task 1", commit[:10], "not in this work tree")
	there.OK(t, "tasks_next", peek).Want(t, "warnings", "")

	gittest.Run(t, p.root, "merge", "other")
	holds(t, here.OK(t, "tasks_next", peek).Get("warnings.0"), "Task 1", "uncommitted")
	gittest.Commit(t, other.root, nil)
	gittest.Run(t, p.root, "merge", "other")
	here.OK(t, "tasks_next", nil).Want(t, "task.id", "2", "warnings", "")
}

func TestABriefingWarnsOfAnotherHolderOfTheSameFiles(t *testing.T) {
	t.Parallel()
	p := plainProject(t, embeddedStore(t))
	other := p.linked(t, "other")
	here, there := p.agent(t), other.agent(t)
	relate := func(id, path, kind string) {
		here.OK(t, "update_task_files", args{"taskId": id, "relatedFiles": []args{{"path": path, "type": kind}}})
	}
	warning := func() string { return here.OK(t, "tasks_next", args{"claim": false}).Get("warnings.0") }
	claimNew(t, there, "Theirs")
	create(t, here, "Mine", nil)
	relate("1", "planned.py", "CREATE")
	other.write(t, "a.py", "changed\n")
	other.write(t, "b.py", "changed\n")

	relate("2", "a.py", "REFERENCE")
	same(t, "the warning", warning(), "")
	relate("2", "./planned.py", "TO_MODIFY")
	holds(t, warning(), "other (", "task 1", ": planned.py.")
	relate("2", "a.py", "TO_MODIFY")
	p.write(t, "b.py", "changed here too\n")
	holds(t, warning(), ": a.py, b.py, planned.py.")
}

func TestAHolderIsToldOfEditsAndComments(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		holder, other := s.connect(t), s.connect(t)
		task := claimNew(t, holder, "Mine")
		holder.OK(t, "tasks_update", args{"id": 1, "title": "My own edit"})
		other.OK(t, "tasks_update", args{"id": create(t, other, "Not mine", nil), "title": "Another task"})
		holder.OK(t, "tasks_list", nil).Want(t, "notices", "")

		other.OK(t, "tasks_update", args{"id": 1, "description": "Use Postgres"})
		holder.Refused(t, "tasks_get", args{"id": 99}, "not found")
		holds(t, holder.OK(t, "tasks_list", nil).Want(t, "tasks.#", "2").Get("notices.0"), "task 1", "description")
		holder.OK(t, "tasks_list", nil).Want(t, "notices", "")

		other.OK(t, "tasks_comment", args{"id": 1, "text": "Mind the index"})
		holds(t, holder.OK(t, "complete_task", task).Get("notices.0"), "Mind the index")
	})
}

func TestAHolderOfManyTasksIsToldOnlyOfThose(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		const held = 10
		holder, other := s.connect(t), s.connect(t)
		for range held {
			claimNew(t, holder, "Mine")
		}
		for _, unrelated := range []int{1, 2 * held} {
			for range unrelated {
				create(t, other, "Not mine", nil)
			}
			other.OK(t, "tasks_comment", args{"id": 3, "text": "Mind the index"})
			told := holder.OK(t, "tasks_list", nil).Want(t, "notices.#", "2")
			holds(t, told.Get("notices.0"), "task 3", "Mind the index")
			holder.OK(t, "tasks_list", nil).Want(t, "notices", "")
		}
	})
}

func TestTheGateJudgesWhatChangedSinceTheClaim(t *testing.T) {
	t.Parallel()
	p := checkedProject{store: embeddedStore(t), root: grownProject(t)}
	client := p.agent(t, "MCP_TASKS_GATE=true")
	task := claimNew(t, client, "Explain the total")
	client.OK(t, "update_task_files",
		args{"taskId": 1, "relatedFiles": []args{{"path": "src/old.php", "type": "TO_MODIFY"}}})
	p.write(t, "src/old.php", "<?php\n// Why.\nfunction total() {\n    var_dump(1); // Why.\n}\n")
	gittest.Commit(t, p.root, projecttest.Files{"src/unlisted.php": "<?php\nvar_dump(2);\n"})

	client.OK(t, "verify_task", task).Want(t, "evidence.contracts.critical", "1")
	client.Refused(t, "complete_task", task, "MCP_TASKS_GATE", "src/unlisted.php line 2")
	client.OK(t, "tasks_status", args{"id": 1, "status": "pending"})
	client.OK(t, "execute_task", task)
	client.Refused(t, "complete_task", task, "src/unlisted.php line 2")

	p.write(t, "src/unlisted.php", "<?php\n")
	p.write(t, ".git/index", "damaged")
	client.Refused(t, "complete_task", task, "git fails")
	testkit.Must(t, os.Remove(filepath.Join(p.root, ".git/index")))
	client.OK(t, "complete_task", task).Want(t, "task.status", "completed")
}
