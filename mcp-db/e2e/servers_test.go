package e2e

import (
	"bytes"
	"context"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// relay forwards each connection to the server that pick gives, through edit on the way back.
// It returns the variables that send a binary through it.
func relay(t *testing.T, pick func() *testkit.Server, edit func([]byte) []byte) []string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	forward := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		server, err := net.Dial("tcp", pick().Settings("").Address())
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		for buffer := make([]byte, 64<<10); err == nil; {
			var n int
			n, err = server.Read(buffer)
			_, _ = client.Write(edit(buffer[:n]))
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return []string{"DB_PORT=" + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), "DB_TLS=off"}
}

func TestKillGoesOnlyToTheSameServer(t *testing.T) {
	t.Parallel()
	db, other := newDatabase(t, thousand), testkit.NewServer(t)
	_, err := other.Admin.Exec("ALTER USER admin IDENTIFIED BY ?", db.Server.Password)
	testkit.Must(t, err)
	var toOther atomic.Int64 // so many of the next connections
	balancer := relay(t, func() *testkit.Server {
		if toOther.Add(-1) >= 0 {
			return other
		}
		return db.Server
	}, bytes.Clone)

	ctx, cancel := context.WithCancel(t.Context())
	c := connect(t, db, append(balancer, policyVariable(t, `{"limits": {"query_timeout_sec": 3600}}`))...)
	go func() { _, _ = c.Call(ctx, "db_select", query(endless)) }()
	waitForQueries(t, db, 1)
	toOther.Store(2)
	cancel()
	waitForQueries(t, db, 0)

	var name string
	var kills int
	testkit.Must(t, other.Admin.QueryRow("SHOW GLOBAL STATUS LIKE 'Com_kill'").Scan(&name, &kills))
	if kills > 0 || toOther.Load() > 0 {
		t.Errorf("the other server got %d KILLs, and %d of its connections were not made", kills, toOther.Load())
	}
}

func TestAnOldServerIsRefusedByName(t *testing.T) {
	t.Parallel()
	db := testkit.NewDatabase(t)
	version := testkit.Value[string](t, db.DB, "SELECT VERSION()")
	old := ("5.7-" + strings.Repeat("x", len(version)))[:len(version)]
	env := relay(t, func() *testkit.Server { return db.Server }, func(reply []byte) []byte {
		return bytes.ReplaceAll(reply, []byte(version), []byte(old))
	})
	connect(t, db, env...).Refused(t, "db_select", query("SELECT 1"), "MySQL 5.7", "MySQL 8.0")
}

func TestCallsQueueForConnectionsAndGiveThemBack(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, shop+thousand)
	user := db.Name
	db.Exec(t, "CREATE USER "+user+" IDENTIFIED BY 'p' WITH MAX_USER_CONNECTIONS 2; GRANT ALL ON *.* TO "+user)
	c := connect(t, db, "DB_USER="+user, "DB_PASSWORD=p", policyVariable(t, `{"limits": {"query_timeout_sec": 100}}`))
	const each = 8
	var calls sync.WaitGroup
	for i := range each {
		for _, call := range []toolCall{
			{"db_select", query("SELECT COUNT(*) FROM k a, k b WHERE a.n ^ b.n = 1 AND a.n < 200")},
			{"db_insert", testkit.Args{"table": "purchase", "data": testkit.Args{"id": 10 + i}}},
			{"db_schema", nil},
		} {
			calls.Go(func() {
				if reply, err := c.Call(t.Context(), call.tool, call.args); err != nil || reply.IsError {
					t.Errorf("%s: %v %s", call.tool, err, reply.Text)
				}
			})
		}
	}
	calls.Wait()
	c.OK(t, "db_select", query("SELECT COUNT(*) AS n FROM purchase WHERE id >= 10")).Want(t, "data.0.n",
		strconv.Itoa(each))
	testkit.Eventually(t, "one connection is left at most", func() bool {
		return testkit.Value[int](t, db.DB, "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = ?",
			user) <= 1
	})
}
