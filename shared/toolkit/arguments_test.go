package toolkit_test

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func sampleServer(t *testing.T) string {
	return testkit.Binary(t, "shared/toolkit/testdata/sampleserver")
}

func openWire(t *testing.T, database *testkit.Database) *testkit.Wire {
	t.Helper()
	wire, err := testkit.NewWire(testkit.Start(t, sampleServer(t), testkit.Options{Env: database.Env()}))
	testkit.Must(t, err)
	return wire
}

func TestCatalogueIsPlain(t *testing.T) {
	testkit.CheckCatalogue(t, sampleServer(t), testkit.Options{Env: testkit.NewDatabase(t).Env()},
		"testdata/catalogue.json")
}

func TestArgumentsAreRepaired(t *testing.T) {
	wire := openWire(t, testkit.NewDatabase(t))
	for _, c := range []struct{ sent, key, want string }{
		{`{}`, "page", `10`},
		{`null`, "page", `10`},
		{`"{\"page\":3}"`, "page", `3`},
		{`{"page":"5"}`, "page", `5`},
		{`{"page":5.0}`, "page", `5`},
		{`{"page":0}`, "page", `10`},
		{`{"page":""}`, "page", `10`},
		{`{"page":null,"wait_for_previous":true}`, "page", `10`},
		{`{"id":18446744073709551615}`, "id", `18446744073709551615`},
		{`{"id":"9007199254740993"}`, "id", `9007199254740993`},
		{`{"rank":0}`, "rank", `0`},
		{`{"rank":""}`, "rank", ``},
		{`{"dry_run":"True"}`, "dry_run", `true`},
		{`{"cost":"0.100000"}`, "cost", `0.100000`},
		{`{"state":"In-Progress"}`, "state", `"in_progress"`},
		{`{"title":12}`, "title", `"12"`},
		{`{"title":"<世\ud83d\ude00>"}`, "title", `"<世😀>"`},
		{`{"title":"\\ud8"}`, "title", `"\\ud8"`},
		{`{"labels":"bug"}`, "labels", `["bug"]`},
		{`{"labels":"[wip] a"}`, "labels", `["[wip] a"]`},
		{`{"labels":"[\"a\",\"b\"]"}`, "labels", `["a","b"]`},
		{`{"lines":{"path":"a"}}`, "lines", `[{"path":"a"}]`},
		{`{"data":"{\"n\":\"5\",\"big\":12345678901234567890,\"e\":\"\"}"}`,
			"data", `{"big":12345678901234567890,"e":"","n":"5"}`},
		{`{"params":["5",0,null,""]}`, "params", `["5",0,null,""]`},
		{`{"params":0}`, "params", `[0]`},
	} {
		reply, err := wire.Call("echo", c.sent)
		if err != nil || reply.IsError || reply.Raw(c.key) != c.want {
			t.Errorf("%s gave %s %v, want %s = %s", c.sent, reply.Text, err, c.key, c.want)
		}
	}
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	wire := openWire(t, testkit.NewDatabase(t))
	for _, c := range []struct{ sent, want string }{
		{`{"dryrun":true}`, `unknown parameter "dryrun"; the valid ones are title, id, page`},
		{`{"dry_run":"maybe"}`, `dry_run must be true or false, not "maybe"`},
		{`{"limit":0}`, `limit must be a whole number (at least 1), not 0`},
		{`{"limit":""}`, `limit must be a whole number`},
		{`{"page":101}`, `(1 to 100), not 101`},
		{`{"page":1.5}`, `page must be a whole number`},
		{`{"page":"NaN"}`, `page must be a whole number`},
		{`{"id":-1}`, `id must be a whole number`},
		{`{"id":18446744073709551616}`, `id must be a whole number`},
		{`{"id":1e999}`, `id must be a whole number`},
		{`{"state":"done"}`, `one of pending, in_progress, not "done"`},
		{`{"title":"世界世界世界"}`, `title takes at most 5 characters and has 6`},
		{`{"title":"a\u0000"}`, `NUL`},
		{`{"title":true}`, `title must be text`},
		{"{\"title\":\"\xff\"}", `not UTF-8`},
		{`{"data":{"a":"\ud83d"}}`, `surrogate`},
		{`{"labels":["a","b","c"]}`, `at most 2 items and has more`},
		{`{"labels":[null]}`, `labels[0] must be text`},
		{`{"lines":[{"path":"a"},{}]}`, `lines[1].path is required`},
		{`{"data":[1]}`, `data must be an object`},
		{`[1]`, `the arguments must be an object`},
	} {
		reply, err := wire.Call("echo", c.sent)
		if err != nil || !reply.IsError || reply.Get("status") != "denied" ||
			!strings.Contains(reply.Get("error"), c.want) {
			t.Errorf("%s gave %s %v, want a denial with %q", c.sent, reply.Text, err, c.want)
		}
	}
}
