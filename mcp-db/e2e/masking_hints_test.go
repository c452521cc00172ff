package e2e

import (
	"context"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestAnIndexWithASecretStillFindsRows(t *testing.T) {
	db := newDatabase(t, `CREATE TABLE devices (id INT PRIMARY KEY, user_id INT, os TEXT, token VARCHAR(20),
			UNIQUE (user_id, token));
		INSERT INTO devices WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 500)
			SELECT n, n DIV 2, 'ios', 9999 - n FROM c`)
	client := connect(t, db)
	// A scan reaches the first row, whose overflow ends the query. A look-up by the index doesn't.
	const lookUp = "SELECT COUNT(*) AS n FROM devices WHERE IF(id = 1, ~0 + LENGTH(os), LENGTH(os)) AND user_id = 5"
	client.OK(t, "db_select", query(lookUp)).Want(t, "data.0.n", "2")
	client.Refused(t, "db_select", query(lookUp+" + 0 * id"), "out of range")

	db.Exec(t, "CREATE INDEX by_user ON devices (user_id)")
	connect(t, db).OK(t, "db_select", query("SELECT id FROM devices WHERE user_id = 5")).Want(t,
		"data", `[{"id":10},{"id":11}]`)
}

func TestAnOptimizerHintCannotPickTheIndexOfASecret(t *testing.T) {
	client := connect(t, newMaskedDatabase(t))
	for _, sql := range []string{
		"SELECT /*+ INDEX(grants token) */ id FROM grants", "SELECT /*+ no_index(`G` PRIMARY) */ id FROM grants G",
	} {
		client.Refused(t, "db_select", query(sql), "grants.token is masked")
	}
	client.OK(t, "db_select", query("SELECT /*+ INDEX(posts PRIMARY) */ id FROM grants JOIN posts USING (id)"))
}

func TestNoReplyShowsAnAddedHint(t *testing.T) {
	client := connect(t, newMaskedDatabase(t))
	failing := []string{"SELECT (SELECT MAX(id) FROM grants) * ~0"}
	for padding := 1; padding < 70; padding += 4 { // the server's quotation ends before, in and after the hint
		failing = append(failing, "SELECT id, FROM posts "+strings.Repeat("p", padding)+", grants")
	}
	for _, sql := range failing {
		reply, err := client.Call(context.Background(), "db_select", query(sql))
		testkit.Must(t, err)
		if reply.Get("status") != "error" || strings.Contains(reply.Text, " IG") {
			t.Errorf("%s\ngives %s", sql, reply.Text)
		}
	}
}
