package toolkit_test

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/shared/dev/testkit"
	"mcp-servers/shared/toolkit"
)

func logRows(t *testing.T, database *testkit.Database) []string {
	t.Helper()
	var rows []string
	testkit.Must(t, database.DB.Select(&rows,
		"SELECT CONCAT_WS('|', client_name, request, status, error_message) FROM mcp_log ORDER BY id"))
	return rows
}

func TestEveryProtocolRevisionWorks(t *testing.T) {
	database := testkit.NewDatabase(t)
	for _, protocol := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		client := testkit.Connect(t, sampleServer(t),
			testkit.Options{Env: database.Env(), Protocol: protocol, ClientName: "ide"})
		client.OK(t, "act", `{"do":"name"}`).Want(t, "status", "success", "texts.0", "ide")
		if client.Instructions != "A sample." {
			t.Errorf("%s: instructions are %q", protocol, client.Instructions)
		}
	}
}

func TestEachCallLeavesOneRowWithoutData(t *testing.T) {
	database := testkit.NewDatabase(t)
	wire, err := testkit.NewWire(spawn(t, database))
	testkit.Must(t, err)
	for _, call := range [][2]string{
		{"echo", `{"title":"hi","data":{"card":"4111"}}`}, {"echo", `{"page":"4111"}`},
		{"act", `{"do":"deny"}`}, {"act", `{"do":"panic"}`},
		{"echo", `{"title":{"params":["4111"]}}`}, {"echo", `{"title":"CREATE USER a Identified  By '4111'"}`},
	} {
		_, err := wire.Call(call[0], call[1])
		testkit.Must(t, err)
	}
	if _, err := wire.Call("absent", `{"card":"4111"}`); err == nil {
		t.Error("an unknown tool was accepted")
	}
	if code := wire.Stop(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	want := []string{
		"sample|echo title=hi|success",
		"sample|echo|denied|page must be a whole number (1 to 100), not ?",
		"sample|act do=deny|denied|? is off limits",
		"sample|act do=panic|error|act hit an internal fault; please report it with the server's stderr",
		"sample|echo title=?|denied|title must be text (at most 5 characters), not ?",
		"sample|echo title=CREATE USER a Identified  By ?|denied|withheld, since it may quote a password",
		`sample|absent|denied|tool "absent" not found; tools/list gives the tools that are switched on`,
	}
	if diff := cmp.Diff(want, logRows(t, database)); diff != "" {
		t.Error(diff)
	}
}

// spawn starts the sample server without failing the test on a panic in its stderr.
func spawn(t *testing.T, database *testkit.Database) *testkit.Process {
	t.Helper()
	process, err := testkit.Spawn(sampleServer(t), testkit.Options{Env: database.Env()})
	testkit.Must(t, err)
	t.Cleanup(process.Close)
	return process
}

func TestAnExistingLatin1LogTakesAnyText(t *testing.T) {
	database := testkit.NewDatabase(t)
	database.Exec(t, `CREATE TABLE mcp_log (id INT AUTO_INCREMENT PRIMARY KEY, timestamp DATETIME,
		client_name VARCHAR(50), request TEXT,
		status ENUM('success','error','denied'), duration_ms INT, error_message TEXT) CHARSET latin1`)
	client := testkit.Connect(t, sampleServer(t), testkit.Options{Env: database.Env()})
	client.OK(t, "echo", `{"title":"é世"}`)
	client.Stop()
	if diff := cmp.Diff([]string{"sample|echo title=é?|success"}, logRows(t, database)); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnwritableLogGoesToAPrivateFile(t *testing.T) {
	database, cache := testkit.NewDatabase(t), t.TempDir()
	database.Exec(t, "CREATE TABLE mcp_log (unrelated INT)")
	client := testkit.Connect(t, sampleServer(t), testkit.Options{Env: database.Env("HOME=" + cache)})
	client.OK(t, "echo", `{"title":"first"}`)
	testkit.Eventually(t, "the first write fails", func() bool { return client.Stderr() != "" })
	client.OK(t, "echo", `{"title":"kept"}`)
	client.Stop()
	if strings.Count(client.Stderr(), "\n") != 1 {
		t.Errorf("want one warning for one outage, got %s", client.Stderr())
	}

	_, after, _ := strings.Cut(client.Stderr(), "kept_in=")
	path := filepath.Clean(strings.TrimSpace(after))
	kept, err := os.ReadFile(path)
	testkit.Must(t, err)
	info, err := os.Stat(path)
	testkit.Must(t, err)
	if !strings.Contains(string(kept), "echo title=kept") || info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %v and holds %s", path, info.Mode(), kept)
	}
}

func TestAReplyOverTheBudgetIsCutAndSaysSo(t *testing.T) {
	client := testkit.Connect(t, sampleServer(t),
		testkit.Options{Env: testkit.NewDatabase(t).Env("MCP_MAX_REPLY_BYTES=3000")})
	reply := client.OK(t, "act", `{"do":"flood"}`).Want(t, "truncated", "true", "status", "success")
	if len(reply.Text) > 3000 || !strings.HasPrefix(reply.Get("texts.0"), `世"世`) {
		t.Errorf("got %d bytes: %.200s", len(reply.Text), reply.Text)
	}
}

func TestSlowCallsDelayNoOthersAndCanBeCancelled(t *testing.T) {
	const slowCalls = 20
	database := testkit.NewDatabase(t)
	client := testkit.Connect(t, sampleServer(t), testkit.Options{Env: database.Env()})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range slowCalls {
		go func() { _, _ = client.Call(ctx, "act", `{"do":"wait"}`) }()
	}
	testkit.Eventually(t, "all slow calls run", func() bool { return len(client.Progress()) == slowCalls })
	client.OK(t, "echo", `{}`)
	cancel()
	testkit.Eventually(t, "the cancelled calls are logged", func() bool {
		var ended int
		return database.DB.Get(&ended, "SELECT COUNT(*) FROM mcp_log WHERE status = 'error'") == nil &&
			ended == slowCalls
	})
}

func TestBadLinesAreRefusedAndTheServerCarriesOn(t *testing.T) {
	wire := openWire(t, testkit.NewDatabase(t))
	_, err := wire.Call("echo", `{"title":"`+strings.Repeat("x", toolkit.MaxLineBytes)+`"}`)
	if err == nil || !strings.Contains(err.Error(), "larger than 16 MB") {
		t.Errorf("a huge line gave %v", err)
	}
	testkit.Must(t, wire.Send("not json"))
	if message, err := wire.Receive(); err != nil || message.Error == nil {
		t.Errorf("a line that is not JSON gave %+v, %v", message, err)
	}
	testkit.Must(t, wire.Send(` [{"jsonrpc":"2.0","id":1,"method":"ping"}]`))
	if message, err := wire.Receive(); err != nil || message.Error == nil ||
		!strings.Contains(message.Error.Message, "batches") {
		t.Errorf("a batch gave %+v, %v", message, err)
	}
	if _, err := wire.Call("nothing", `{}`); err == nil || !strings.Contains(err.Error(), "nothing") {
		t.Errorf("an unknown tool gave %v", err)
	}
	reply, err := wire.Call("echo", `{}`)
	testkit.Must(t, err)
	reply.Want(t, "page", "10")
}

func TestOnePipedLineIsAnswered(t *testing.T) {
	database := testkit.NewDatabase(t)
	wire := &testkit.Wire{Process: spawn(t, database)}
	_, err := wire.Stdin.Write([]byte("\ufeff" +
		`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"echo"}}`))
	testkit.Must(t, err)
	code := wire.Stop()
	message, err := wire.Receive()
	if code != 0 || err != nil || string(message.ID) != `"a"` || message.Result == nil ||
		len(logRows(t, database)) != 1 {
		t.Errorf("exit code %d, reply %+v, %v", code, message, err)
	}
}

func TestASignalEndsCallsAndFlushesTheLog(t *testing.T) {
	// A child inherits an ignored SIGHUP, as when the tests run under nohup, but not one that is handled.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	for _, ending := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(ending.String(), func(t *testing.T) {
			t.Parallel()
			database := testkit.NewDatabase(t)
			client := testkit.Connect(t, sampleServer(t), testkit.Options{Env: database.Env()})
			go func() { _, _ = client.Call(t.Context(), "act", `{"do":"wait"}`) }()
			testkit.Eventually(t, "the call runs", func() bool { return len(client.Progress()) == 1 })
			testkit.Must(t, client.Signal(ending))
			if code := client.Wait(); code != 0 {
				t.Errorf("exit code %d", code)
			}
			want := []string{"sample|act do=wait|error|context canceled"}
			if diff := cmp.Diff(want, logRows(t, database)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
