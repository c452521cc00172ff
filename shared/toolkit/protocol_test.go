package toolkit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/shared/dev/testkit"
)

func TestASubscriptionIsAcknowledgedBeforeItsResult(t *testing.T) {
	wire := &testkit.Wire{Process: spawn(t, testkit.NewDatabase(t))}
	for range 100 {
		testkit.Must(t, wire.Send(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen",`+
			`"params":{"notifications":{"toolsListChanged":true},`+statelessMeta+`}}`))
		for _, want := range []string{"notifications/subscriptions/acknowledged", `"result"`} {
			if line, err := wire.Stdout.ReadString('\n'); !strings.Contains(line, want) {
				t.Fatalf("want %s, got %s, %v", want, line, err)
			}
		}
	}
}

func TestAnUnknownProtocolVersionIsRefusedAndLogged(t *testing.T) {
	database := testkit.NewDatabase(t)
	wire := &testkit.Wire{Process: spawn(t, database)}
	for _, version := range []string{"1999-01-01", "2099-01-01", "2026-07-28"} {
		_, err := wire.Request("tools/call",
			`{"name":"echo",`+strings.Replace(statelessMeta, "2026-07-28", version, 1)+`}`)
		if refused := err != nil && strings.Contains(err.Error(), "-32022"); refused != (version != "2026-07-28") {
			t.Errorf("%s gave %v", version, err)
		}
	}
	wire.Stop()
	var statuses []string
	testkit.Must(t, database.DB.Select(&statuses, "SELECT status FROM mcp_log ORDER BY id"))
	if diff := cmp.Diff([]string{"denied", "denied", "success"}, statuses); diff != "" {
		t.Error(diff)
	}
}

func TestArgumentsThatMcpGoCannotDecodeReachTheTool(t *testing.T) {
	wire := openWire(t, testkit.NewDatabase(t))
	for _, value := range []string{"1e999", `"` + strings.Repeat("x", 100_000) + `"`} {
		reply, err := wire.Call("echo", `{"params":[`+value+`]}`)
		if err != nil || reply.IsError || !strings.Contains(reply.Text, value[:5]) {
			t.Errorf("%.10s gave %.200s, %v", value, reply.Text, err)
		}
	}
}
