package e2e

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// maskedState is the real content of the masked schema's tables, and the names of all tables and columns.
func maskedState(t *testing.T, db *testkit.Database) string {
	t.Helper()
	return testkit.Value[string](t, db.DB, `SELECT CONCAT_WS(';',
		(SELECT GROUP_CONCAT(CONCAT_WS('|', id, login, password, email, HEX(api_key), bio) ORDER BY id) FROM users),
		(SELECT GROUP_CONCAT(CONCAT_WS('|', id, email, note) ORDER BY id) FROM posts),
		(SELECT GROUP_CONCAT(CONCAT_WS('|', id, secret, old_secret) ORDER BY id) FROM accounts),
		(SELECT GROUP_CONCAT(TABLE_NAME, COLUMN_NAME ORDER BY TABLE_NAME, COLUMN_NAME) FROM information_schema.COLUMNS
			WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME NOT LIKE 'mcp%'))`)
}

func TestMaskedWrites(t *testing.T) {
	db := newMaskedDatabase(t)
	client, start := connect(t, db, maskingVariable(t, db)), maskedState(t, db)
	maskingScenarios(t, "writes.txt", db.Name, func(script, outcome, reason string) {
		preview, err := client.Call(context.Background(), "db_apply", testkit.Args{"sql": script, "dry_run": true})
		testkit.Must(t, err)
		reply, err := client.Call(context.Background(), "db_apply", testkit.Args{"sql": script, "confirm": true})
		testkit.Must(t, err)
		wantNoCanary(t, script, preview.Text+reply.Text)
		if reply.Get("status") != scenarioStatus[outcome] || !strings.Contains(reply.Text, reason) {
			t.Errorf("%s\n got: %s\nwant: %s %s", script, reply.Text, outcome, reason)
		}
		if outcome == "runs" && preview.IsError || strings.Contains(script, "ADD CHECK") &&
			preview.Get("status") != "denied" {
			t.Errorf("the dry run of %s\ngave %s", script, preview.Text)
		}
		if id := reply.Raw("undo_id"); id != "" {
			undo := testkit.Args{"undo_id": id, "dry_run": true}
			wantNoCanary(t, "the undo of "+script, client.OK(t, "db_undo", undo).Text)
			client.OK(t, "db_undo", testkit.Args{"undo_id": id})
		}
		if now := maskedState(t, db); now != start {
			t.Fatalf("%s\nleft %s", script, now)
		}
	})
	wantNoCanary(t, "db_stats", client.OK(t, "db_stats", testkit.Args{"limit": 100}).Text)
	wantNoCanary(t, "the list of changes", client.OK(t, "db_undo", testkit.Args{}).Text)
}

func TestTheWriteToolsKeepMasks(t *testing.T) {
	db := newMaskedDatabase(t)
	db.Exec(t, "CREATE TABLE sessions (token VARCHAR(40) PRIMARY KEY, n INT); "+
		"INSERT INTO sessions VALUES ('CANARY', 1)")
	client, start := connect(t, db, maskingVariable(t, db)), maskedState(t, db)
	update := func(where, data testkit.Args) testkit.Args {
		return testkit.Args{"table": "users", "where": where, "data": data, "confirm": true}
	}
	bio := testkit.Args{"bio": "x"}
	for reason, calls := range map[string][]toolCall{
		"is masked": {
			{"db_update", update(testkit.Args{"password": "a"}, bio)},
			{"db_update", update(testkit.Args{"email": testkit.Args{"like": "a%"}}, bio)},
			{"db_update", update(testkit.Args{"email": "[masked:0123456789abcdef]"}, bio)},
			{"db_delete", testkit.Args{"table": "users", "where": testkit.Args{"api_key": testkit.Args{">": "0x00"}}}},
			{"db_insert", testkit.Args{"table": "posts", "select": "SELECT id + 9 AS id FROM users ORDER BY password"}},
		},
		"is a marker": {
			{"db_update", update(firstRow, testkit.Args{"password": "[masked]"})},
			{"db_update", update(firstRow, testkit.Args{"api_key": "[masked]"})},
			{"db_insert", testkit.Args{"table": "users", "data": testkit.Args{"id": 9, "api_key": "[masked]"}}},
		},
		"needs a person": {
			{"db_update", testkit.Args{
				"table": "users", "where": firstRow, "expressions": testkit.Args{"bio": "password"}, "confirm": true,
			}},
			{"db_insert",
				testkit.Args{"table": "posts", "select": "SELECT 9 AS id, password AS note FROM users LIMIT 1"}},
			{"db_insert", testkit.Args{
				"table": "posts", "select": "SELECT password AS id FROM users", "dry_run": true,
			}},
			{"db_execute", testkit.Args{"statement": "ALTER TABLE users RENAME COLUMN password TO p", "confirm": true}},
		},
	} {
		refusesAll(t, client, calls, reason)
	}
	if now := maskedState(t, db); now != start {
		t.Fatalf("the refused calls left %s", now)
	}

	known := testkit.Args{"email": []string{"ANN@canary.example"}, "password": testkit.Args{"!=": nil}}
	for _, call := range []toolCall{
		{"db_delete", testkit.Args{"table": "users", "where": known, "dry_run": true}},
		{"db_delete", testkit.Args{"table": "sessions", "where": testkit.Args{"n": 1}, "limit": 5, "dry_run": true}},
		{"db_insert", testkit.Args{
			"table": "users", "select": "SELECT 9 AS id, secret AS password FROM accounts",
			"dry_run": true,
		}},
	} {
		reply := client.OK(t, call.tool, call.args)
		if wantNoCanary(t, call.tool, reply.Text); !strings.Contains(reply.Raw("sample"), "[masked]") {
			t.Errorf("the sample has no marker: %s", reply.Text)
		}
	}

	id := client.OK(t, "db_update", update(known, testkit.Args{"password": "first-CANARY"})).Raw("undo_id")
	db.Exec(t, "UPDATE users SET password = 'second-CANARY' WHERE id = 1")
	conflict := client.Refused(t, "db_undo", testkit.Args{"undo_id": id}, "password", "[masked]")
	skipped := client.OK(t, "db_undo", testkit.Args{"undo_id": id, "skip_conflicts": true})
	wantNoCanary(t, "an undo's conflict", conflict.Text+skipped.Text)
	db.Exec(t, "UPDATE users SET password = 'first-CANARY' WHERE id = 1")
	client.OK(t, "db_undo", testkit.Args{"undo_id": id})
	if now := maskedState(t, db); now != start {
		t.Errorf("the undo left %s", now)
	}
	client.OK(t, "db_describe", testkit.Args{"table": "logins"}).Want(t, "masked", `["p","contact","k"]`)
}

func TestOnlyAPersonLetsAMaskedValueOut(t *testing.T) {
	db := newMaskedDatabase(t)
	ask := func(answer bool) (*testkit.Client, *testkit.Person) {
		person := testkit.Answering(answer)
		options := testkit.Options{Env: db.Env(policyVariable(t, `{"approval": "model"}`)), Person: person}
		return testkit.Connect(t, testkit.Binary(t, "mcp-db"), options), person
	}
	copying := testkit.Args{"table": "users", "where": firstRow, "expressions": testkit.Args{"bio": "password"},
		"confirm": true}
	refusing, _ := ask(false)
	refusing.Refused(t, "db_update", copying, "did not approve")
	approving, person := ask(true)
	approving.OK(t, "db_update", copying)
	if asked := person.Asked(); len(asked) != 1 || !strings.Contains(asked[0], "users.password") {
		t.Errorf("the person was asked %q", asked)
	}
	if bio := testkit.Value[string](t, db.DB, "SELECT bio FROM users WHERE id = 1"); bio != "a-CANARY-1" {
		t.Errorf("bio = %q", bio)
	}

	// An undo is a rename too, and the column may have been given secrets meanwhile.
	rename := testkit.Args{"statement": "ALTER TABLE posts RENAME COLUMN note TO token"}
	undo := testkit.Args{"undo_id": refusing.OK(t, "db_execute", rename).Raw("undo_id"), "confirm": true}
	refusing.Refused(t, "db_undo", undo, "posts.token", "did not approve")
	approving.OK(t, "db_undo", undo)
}

func TestAWriteConfirmsNoGuess(t *testing.T) {
	const guess = "'z-CANARY-9'" // right for one of the twins
	pair := newTwins(t)
	seen := func(reply testkit.Reply) string { return clockReadings.ReplaceAllString(reply.Text, "#") }
	for _, sql := range []string{
		"UPDATE grants SET token = " + guess + " WHERE id = 2",
		"INSERT INTO grants (id, token) VALUES (9, " + guess + ")",
	} {
		pair.call(t, "db_apply", testkit.Args{"sql": sql, "dry_run": true}, seen).Want(t, "status", "success")
	}
	for _, call := range []toolCall{
		{"db_update", testkit.Args{"table": "users", "where": firstRow,
			"expressions": testkit.Args{"password": guess}}},
		{"db_apply", testkit.Args{"sql": "UPDATE users SET password = " + guess}},
		{"db_apply", testkit.Args{"sql": "INSERT users (id) VALUES (1) ON DUPLICATE KEY UPDATE password = " + guess}},
		{"db_apply", testkit.Args{"sql": "UPDATE grants SET token = " + guess + " WHERE id = 1; " +
			"SELECT id FROM grants WHERE at IS NULL"}},
		{"db_apply", testkit.Args{"sql": "REPLACE resets VALUES (1, " + guess + ")"}},
	} {
		for _, call.args["dry_run"] = range []any{true, false} {
			if id := pair.call(t, call.tool, call.args, seen).Want(t, "status", "success").Raw("undo_id"); id != "" {
				pair.call(t, "db_undo", testkit.Args{"undo_id": id, "dry_run": true}, seen)
				pair.call(t, "db_undo", testkit.Args{"undo_id": id}, seen).Want(t, "status", "success")
			}
		}
	}
	pair.call(t, "db_update", testkit.Args{"table": "grants", "where": testkit.Args{"id": 2}, "dry_run": true,
		"expressions": testkit.Args{"token": guess}}, seen)
}

// clockReadings differ between the twins, which are called one after the other. Whether a time is set still shows.
var clockReadings = regexp.MustCompile(`"execution_ms":[\d.]+|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d`)

func writeSeen(reply testkit.Reply) string {
	return reply.Raw("steps") + reply.Raw("sample") + reply.Raw("matched_rows")
}

func TestNoWriteDependsOnAMaskedValue(t *testing.T) {
	pair, maker := newTwins(t), newStatementMaker()
	var ran, refused int
	for range *maskingCases / 5 {
		script := maker.statement("<write>") + "; SELECT * FROM users; SELECT * FROM orders; SELECT * FROM posts"
		reply := pair.call(t, "db_apply", testkit.Args{"sql": script, "dry_run": true}, writeSeen)
		if reply.Get("status") == "success" {
			ran++
		} else if strings.Contains(reply.Text, "masked") {
			refused++
		}
	}
	t.Logf("%d scripts ran, and %d were refused", ran, refused)
	if min(ran, refused) < *maskingCases/100 {
		t.Error("too few to mean anything")
	}
}
