package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"mcp-servers/shared/dev/testkit"
)

// on returns the arguments with a connection.
func on(connection string, args testkit.Args) testkit.Args {
	args["connection"] = connection
	return args
}

func TestEachConnectionHasItsOwnPolicyJournalAndLog(t *testing.T) {
	t.Parallel()
	dev, staging, live := newDatabase(t, shop), newDatabase(t, shop), newDatabase(t, shop)
	dir := t.TempDir()
	writeFile(t, dir, "live.env", "DATABASE_URL="+urlOf(live))
	writeFile(t, dir, "password", staging.Server.Password+"\n")
	policy := writeFile(t, dir, "policy.json", fmt.Sprintf(`{
		"connections": {
			"staging": {"url": "mysql://admin@%s/%s", "password_file": "password", "limits": {"max_rows": 1}},
			"live": {"env_file": "live.env", "read_only": true}
		},
		"allowed_databases": [%q], "blocked_keywords": ["REVERSE"]}`, staging.Settings().Address(), staging.Name,
		dev.Name))
	c := connect(t, dev, "MCP_DB_CONFIG="+policy)

	for name, db := range map[string]*testkit.Database{"": dev, "default": dev, "staging": staging, "live": live} {
		c.OK(t, "db_select", on(name, query("SELECT DATABASE() AS d"))).Want(t, "data.0.d", db.Name)
		c.Refused(t, "db_select", on(name, query("SELECT REVERSE('a')")), "REVERSE")
	}
	c.Refused(t, "db_select", on("staging", query("SELECT * FROM "+dev.Name+".customer")), "not allowed")
	c.OK(t, "db_select", on("staging", query("SELECT * FROM customer"))).Want(t, "row_count", "1")
	c.OK(t, "db_select", on("live", query("SELECT * FROM customer"))).Want(t, "row_count", "2")
	c.Refused(t, "db_select", on("stagign", query("SELECT 1")), "default, staging, live")

	remove := func(connection string) testkit.Args {
		return on(connection, testkit.Args{"table": "purchase", "where": firstRow})
	}
	c.Refused(t, "db_delete", remove("live"), `"live" is read-only`).Want(t, "status", "denied")
	c.OK(t, "db_delete", remove("")).Want(t, "connection", "default")
	deleted := c.OK(t, "db_delete", remove("staging")).Want(t, "connection", "staging")
	undo := testkit.Args{"undo_id": deleted.Get("undo_id")}
	c.Refused(t, "db_undo", undo) // it is no change of the default connection
	c.OK(t, "db_undo", on("staging", undo)).Want(t, "connection", "staging")
	for db, want := range map[*testkit.Database]int{dev: 2, staging: 3, live: 3} {
		if got := testkit.Value[int](t, db.DB, "SELECT COUNT(*) FROM purchase"); got != want {
			t.Errorf("%s has %d purchases, want %d", db.Name, got, want)
		}
	}

	c.OK(t, "db_stats", on("live", testkit.Args{})).Want(t, "summary.by_tool", `{"db_delete":1,"db_select":3}`)
	c.Stop()
	for db, want := range map[*testkit.Database]int{dev: 0, staging: 1} {
		undos := testkit.Value[int](t, db.DB,
			"SELECT COUNT(*) FROM "+db.Own("mcp_log")+" WHERE request LIKE 'db_undo%' AND status = 'success'")
		if undos != want {
			t.Errorf("the log of %s has %d undos, want %d", db.Name, undos, want)
		}
	}
}

func TestAConnectionThatIsDownDelaysNoOther(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, shop)
	silent, err := net.Listen("tcp", "127.0.0.1:0") // accepts, and never answers
	testkit.Must(t, err)
	policy := policyVariable(t, fmt.Sprintf(`{"connections": {"up": {"url": %q, "read_only": true},
		"silent": {"url": "mysql://u:c4nary@%s/d", "limits": {"query_timeout_sec": 600}},
		"wrong": {"url": "postgres://u:c4nary@127.0.0.1/d"}}}`, urlOf(db), silent.Addr()))
	c := connect(t, db, policy)
	waiting := make(chan testkit.Reply)
	go func() {
		reply, _ := c.Call(t.Context(), "db_select", on("silent", query("SELECT 1")))
		waiting <- reply
	}()
	c.OK(t, "db_select", on("up", query("SELECT 1")))
	c.Refused(t, "db_select", on("wrong", query("SELECT 1")), `"wrong"`, "mysql://")
	var list testkit.Reply
	testkit.Eventually(t, "the others answer within the list's patience", func() bool {
		list = c.OK(t, "db_databases", nil)
		return list.Get("databases.0.name") == db.Name && list.Get("connections.1.databases.0.name") == db.Name
	})
	list.Want(t, "connections.#", "4", "connections.1.read_only", "true", "connections.2.databases", "")
	testkit.Must(t, silent.Close())
	failure := <-waiting

	doctor := testkit.Run(t, testkit.Binary(t, "mcp-db"),
		testkit.Options{Env: db.Env(policy), Args: []string{"doctor"}})
	shown := list.Text + failure.Text + doctor.Stdout + c.Stderr()
	for _, want := range []string{
		"no answer within", "ok    up database", "FAIL  silent database", "FAIL  wrong settings",
		`connection "silent"`, `"status":"error"`,
	} {
		if !strings.Contains(shown, want) || strings.Contains(shown, "c4nary") {
			t.Errorf("want %q and no password in %s", want, shown)
		}
	}
}

func TestAnEditedConnectionAppliesToTheNextCall(t *testing.T) {
	t.Parallel()
	first, second, dir := testkit.NewDatabase(t), testkit.NewDatabase(t), t.TempDir()
	point := func(db *testkit.Database) string {
		return writeFile(t, dir, "policy.json", `{"connections": {"other": {"url": "`+urlOf(db)+`"}}}`)
	}
	c, database := connect(t, first, "MCP_DB_CONFIG="+point(first)), on("other", query("SELECT DATABASE() AS d"))
	c.OK(t, "db_select", database).Want(t, "data.0.d", first.Name)
	point(second)
	c.OK(t, "db_select", database).Want(t, "data.0.d", second.Name)
	writeFile(t, dir, "policy.json", "{}")
	c.Refused(t, "db_select", database, "no connection")
}

func TestTheToolListIsSmallWithConnections(t *testing.T) {
	t.Parallel()
	db := testkit.NewDatabase(t)
	c := connect(t, db, policyVariable(t, `{"connections": {"other": {"url": "`+urlOf(db)+`"}}}`))
	list, err := c.MCP.ListTools(t.Context(), mcp.ListToolsRequest{})
	testkit.Must(t, err)
	encoded, err := json.Marshal(list)
	testkit.Must(t, err)
	if listed := strings.Count(string(encoded), `"connection":`); listed != len(list.Tools) || len(encoded) >= 12_000 {
		t.Errorf("%d of %d tools list connection, in %d bytes", listed, len(list.Tools), len(encoded))
	}
}
