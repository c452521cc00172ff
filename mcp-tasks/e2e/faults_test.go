package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// faultAt is a proxy's rule that breaks a connection at each packet that matches.
func faultAt(pattern string, fault testkit.Fault) func([]byte) testkit.Fault {
	matcher := regexp.MustCompile(pattern)
	return func(packet []byte) testkit.Fault {
		if matcher.Match(packet) {
			return fault
		}
		return testkit.Pass
	}
}

// commit ends a batch of statements. READ COMMITTED, at its start, must not match.
const commit = "COMMIT$"

func TestAFailedConnectionIsExplainedAndNeverFallsBack(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t)
	s := storeOn(t, server.NewDatabase(t))
	wrong := s.connect(t, "DB_PASSWORD=not-the-password")
	wrong.Refused(t, "tasks_create", `{"title":"a"}`, "refused the login", "DB_PASSWORD")
	s.connect(t, "DB_NAME=absent").Refused(t, "tasks_list", `{}`, "absent", "DB_NAME")

	running := s.connect(t)
	create(t, running, "acknowledged", nil)
	server.Kill()
	late := s.connect(t)
	for _, client := range []*testkit.Client{running, late} {
		client.Refused(t, "tasks_create", `{"title":"a"}`, "cannot reach the database", "DB_HOST")
	}
	testkit.Must(t, server.Start())
	for _, client := range []*testkit.Client{running, late} {
		s.play(t, client, ok("tasks_list", `{}`, "tasks.*.title", "acknowledged"))
	}
	if _, err := os.Stat(filepath.Join(s.dataDir, "tasks.db")); !os.IsNotExist(err) {
		t.Errorf("the embedded file was made: %v", err)
	}
	if wrong.Stop(); strings.Contains(wrong.Stderr(), "not-the-password") {
		t.Errorf("the password is on stderr: %s", wrong.Stderr())
	}
}

func TestABrokenConnectionNeverRepeatsOrHalvesAWrite(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	proxy := testkit.NewProxy(t, s.database.Server)
	client, direct := s.connect(t, append(proxy.Env(), "MCP_TASKS_STORE_TIMEOUT=3s")...), s.connect(t)
	direct.OK(t, "tasks_list", `{}`)
	for _, c := range []struct {
		at           string
		fault        testkit.Fault
		error, total string
	}{
		{"INSERT INTO mcp_task_dependencies", testkit.CutAfter, "lost the connection", "0"},
		{commit, testkit.CutBefore, "outcome is unknown", "0"},
		// The stalled connection still holds the project's lock, until the server drops it.
		{commit, testkit.Stall, "outcome is unknown", "0"},
		{commit, testkit.CutAfter, "outcome is unknown", "2"},
	} {
		proxy.SetRule(faultAt(c.at, c.fault))
		client.Refused(t, "split_tasks", `{"isOverwrite":false,"tasks":[{"name":"a","description":"d"},{"name":"b",
			"description":"d","dependencies":["a"]}]}`, c.error)
		// This call takes the project's lock, and so waits for the broken transaction to end.
		direct.OK(t, "tasks_next", `{"claim":false}`)
		direct.OK(t, "tasks_list", `{}`).Want(t, "total", c.total)
	}
	proxy.SetRule(faultAt("SELECT", testkit.Stall))
	client.Refused(t, "tasks_list", `{}`, "the database at")
	proxy.SetRule(nil)
	testkit.Eventually(t, "the client works again", func() bool {
		answer, err := client.Call(t.Context(), "tasks_list", `{}`)
		return err == nil && answer.Get("total") == "2"
	})
}

func TestAStoreThatStaysLockedIsReported(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		patient := s.connect(t)
		create(t, patient, "a", nil)
		impatient := s.connect(t, "MCP_TASKS_STORE_TIMEOUT=4s")
		impatient.OK(t, "tasks_list", `{}`)
		other, err := s.sql(t).Begin()
		testkit.Must(t, err)
		_, err = other.Exec("UPDATE tasks SET priority = 0 WHERE id = 1")
		testkit.Must(t, err)
		impatient.Refused(t, "tasks_update", `{"id":1,"title":"b"}`, "stayed busy", "nothing was changed")
		impatient.OK(t, "tasks_get", `{"id":1}`).Want(t, "task.priority", "2")
		testkit.Must(t, other.Commit())
		patient.OK(t, "tasks_update", `{"id":1,"description":"d"}`).Want(t, "task.title", "a", "task.priority", "0")
	})
}

func TestCallsSucceedWhenTheLogIsUnwritable(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		same(t, "the first call's errors", s.run(t, "call", "tasks_list").Stderr, "")
		s.exec(t, "DROP TABLE mcp_log; CREATE TABLE mcp_log (other INT)")
		client := s.connect(t)
		create(t, client, "a", nil)
		client.Stop()
		holds(t, client.Stderr(), "mcp_log")
	})
}

func TestADamagedOrDeletedFileIsReported(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	client := s.connect(t)
	create(t, client, "a", nil)
	testkit.Must(t, os.Remove(filepath.Join(s.dataDir, "tasks.db")))
	client.Refused(t, "tasks_create", `{"title":"b"}`, "was deleted or replaced", "restart")

	s = embeddedStore(t)
	testkit.Must(t, os.MkdirAll(s.dataDir, 0o700))
	testkit.Must(t,
		os.WriteFile(filepath.Join(s.dataDir, "tasks.db"), bytes.Repeat([]byte("not a database "), 100), 0o600))
	s.connect(t).Refused(t, "tasks_list", `{}`, "is damaged or is not a database")
	holds(t, s.run(t, "doctor").Stdout, "FAIL  store:", "is damaged")
}
