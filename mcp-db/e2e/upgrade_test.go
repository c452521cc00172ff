package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// releasedDatabase loads after.sql, the dump of a database called "released". The released binary had made one change
// of each kind to before.sql, and undone the first. Records outlive an upgrade, so never regenerate it.
func releasedDatabase(t *testing.T) *testkit.Database {
	db := testkit.NewDatabase(t)
	db.Exec(t, strings.ReplaceAll(readFile(t, "testdata/released/after.sql"), "released", db.Name))
	db.Exec(t, "UPDATE mcp_undo SET created_at = UTC_TIMESTAMP() WHERE seq = 0") // so that they have not expired
	// The dump is MariaDB's, and a trigger in it has a mode that MySQL never writes.
	if db.Server.IsMySQL {
		db.Exec(t, "UPDATE mcp_undo SET manifest = REPLACE(manifest, 'NO_AUTO_CREATE_USER,', '')")
	}
	return db
}

func TestTheReleasedJournalAndLogOpenWholeAndStillUndo(t *testing.T) {
	t.Parallel()
	want := checksums(t, newDatabase(t, readFile(t, "testdata/released/before.sql")))
	db := releasedDatabase(t)
	c := connect(t, db)
	c.OK(t, "db_stats", nil).Want(t, "count", "10", "logs.0.status", "denied", "logs.8.request", "db_undo undo_id=1")
	c.OK(t, "db_undo", `{}`).
		Want(t, "changes.0.undo_id", "8", "changes.0.operation", "drop", "changes.6.table", "parent")
	c.Refused(t, "db_select", `{"query":"SELECT request FROM mcp_log"}`, "only db_stats")
	c.Refused(t, "db_undo", `{"undo_id":1}`, "already")
	newer := c.OK(t, "db_update", `{"table":"parent","where":{"id":9},"data":{"s":"after the upgrade"}}`)
	c.OK(t, "db_undo", `{"undo_id":`+newer.Get("undo_id")+`}`)
	for id := 8; id > 1; id-- {
		c.OK(t, "db_undo", testkit.Args{"undo_id": id})
	}
	if got := checksums(t, db); got != want {
		t.Errorf("the undone tables are %s, want %s", got, want)
	}
	wantValue(t, db, "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()", "shout")
	if got := ownTables(t, db); got != "app.mcp_log,app.mcp_undo" {
		t.Errorf("our tables should stay where they were, and are %s", got)
	}
}

func TestATruncateOfFormat1IsJudgedByItsCopy(t *testing.T) {
	db := releasedDatabase(t)
	db.Exec(t, `UPDATE mcp_undo SET manifest = REPLACE(manifest, 'int(11)', 'enum(''?'')') WHERE id = 7;
		ALTER TABLE mcp_undo_7 MODIFY n ENUM('😀') CHARSET utf8mb4;
		ALTER TABLE emptied MODIFY n ENUM('x') CHARSET utf8mb4`)
	c := connect(t, db)
	refusedWhole(t, db, c, "db_undo", `{"undo_id":7}`, "change it back first")
	db.Exec(t, "ALTER TABLE emptied MODIFY n ENUM('😀') CHARSET utf8mb4")
	c.OK(t, "db_undo", `{"undo_id":7}`)
	wantValue(t, db, "SELECT GROUP_CONCAT(n) FROM emptied", "😀,😀")
}
