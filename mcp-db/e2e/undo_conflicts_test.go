package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const posts = `CREATE TABLE post (id INT PRIMARY KEY, body VARCHAR(9), views INT DEFAULT 0, picture LONGBLOB,
		touched TIMESTAMP(6) NOT NULL DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP(6));
	INSERT INTO post (id, body) VALUES (1, 'a'), (2, 'b'), (3, 'c');`

const rewritePosts = `{"table":"post","where":{"id":[1,2,3]},"data":{"body":"new"}}`

func TestAnUndoRestoresOnlyTheColumnsThatWereWritten(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, posts+"UPDATE post SET picture = REPEAT('x', 1000000), touched = touched")
	c := connect(t, db)
	updated := c.OK(t, "db_update", rewritePosts)
	wantValue(t, db, "SELECT SUM(LENGTH(before_image)) < 1000 FROM "+db.Own("mcp_undo"), "1")
	db.Exec(t, "UPDATE post SET views = views + 1, touched = '2030-01-01' WHERE id = 2")
	c.OK(t, "db_undo", `{"undo_id":1,"dry_run":true}`).Want(t, "sample.before.1", `{"id":2,"body":"new"}`,
		"sample.after.1", `{"id":2,"body":"b"}`, "sample.after.0.touched", "2001-01-01 00:00:00.000000")
	c.OK(t, "db_undo", undoOf(updated)).Want(t, "restored_rows", "3")
	wantValue(t, db, "SELECT GROUP_CONCAT(body, views, YEAR(touched) ORDER BY id) FROM post", "a02001,b12030,c02001")
}

func TestATimestampStaysIfAnotherWriteSharesItsSecond(t *testing.T) {
	t.Parallel()
	for _, set := range []string{"body = 'new'", "id = id + 10"} {
		db := newDatabase(t, strings.ReplaceAll(posts, "(6)", "")+
			"ALTER TABLE post ADD j JSON, ADD g POINT, ADD b BIT(3), ADD f FLOAT, ADD at TIMESTAMP NULL")
		c := connect(t, db)
		updated := c.OK(t, "db_apply", script("UPDATE post SET "+set))
		// This is what a write within the same second leaves.
		db.Exec(t, "UPDATE post SET picture = REPEAT('x', 9000), touched = touched WHERE id % 10 = 2;"+
			"ALTER TABLE post ADD n INT DEFAULT 5")
		c.OK(t, "db_undo", undoOf(updated)).Want(t, "restored_rows", "3")
		wantValue(t, db, "SELECT GROUP_CONCAT(id, body, YEAR(touched) = 2001 ORDER BY id) FROM post", "1a1,2b0,3c1")

		assigned := c.OK(t, "db_apply", script("UPDATE post SET touched = '2002-02-02' WHERE id = 1"))
		db.Exec(t, "UPDATE post SET views = 1, touched = touched")
		c.OK(t, "db_undo", undoOf(assigned))
		wantValue(t, db, "SELECT YEAR(touched) FROM post WHERE id = 1", "2001")
	}
}

func TestOnlyTheRowsThatBrokeAConstraintMayBreakItAgain(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
		CREATE TABLE t (id INT PRIMARY KEY, parent INT, low INT, high INT, CHECK (low < high),
			FOREIGN KEY (parent) REFERENCES parent (id));
		SET foreign_key_checks = 0; INSERT INTO t VALUES (1, 1, 5, 6), (2, 2, 5, 6), (3, 9, 5, 6);
		SET foreign_key_checks = 1`)
	c := connect(t, db)
	cases := []struct{ sql, since, reason, until string }{
		{"DELETE FROM t", "DELETE FROM parent WHERE id = 2", "a row that is gone", "INSERT INTO parent VALUES (2)"},
		{"INSERT INTO parent VALUES (9); UPDATE t SET parent = 1", "DELETE FROM parent WHERE id = 2",
			"a row that is gone", "INSERT INTO parent VALUES (2)"},
		{"UPDATE t SET low = 0", "UPDATE t SET high = 1 WHERE id = 2", "rejects", "UPDATE t SET high = 6 WHERE id = 2"},
	}
	if !db.Server.IsMySQL { // which lets no row break a CHECK
		db.Exec(t, "SET STATEMENT check_constraint_checks = 0 FOR INSERT INTO t VALUES (4, 1, 9, 1)")
	}
	before := checksums(t, db)
	for _, test := range cases {
		applied := c.OK(t, "db_apply", script(test.sql))
		db.Exec(t, test.since)
		refusedWhole(t, db, c, "db_undo", undoOf(applied), "1 of its rows", "row id=2", test.reason)
		db.Exec(t, test.until)
		if c.OK(t, "db_undo", undoOf(applied)); checksums(t, db) != before {
			t.Errorf("the undo of %s was not exact", test.sql)
		}
	}
}

func TestAnInsertedRowStaysWhileAnAddedColumnHoldsAValue(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, posts)
	c := connect(t, db)
	inserted := c.OK(t, "db_apply", script("INSERT INTO post (id) VALUES (4), (5)"))
	db.Exec(t, "ALTER TABLE post ADD note TEXT, ADD n INT NOT NULL, ADD kind CHAR(1) DEFAULT 'k', "+
		"ADD made DATETIME DEFAULT CURRENT_TIMESTAMP, ADD twice INT AS (id * 2) STORED")
	for _, column := range []string{"note", "n", "kind"} {
		db.Exec(t, "UPDATE post SET note = NULL, n = 0, kind = 'k'; UPDATE post SET "+column+" = '7' WHERE id = 5")
		refusedWhole(t, db, c, "db_undo", undoOf(inserted), "1 of its rows", "id=5", `"`+column+`" was added since`)
	}
	db.Exec(t, "UPDATE post SET kind = 'k'")
	stamp := testkit.Value[string](t, db.DB, "SELECT CONCAT(made) FROM post WHERE id = 5")
	for _, later := range []string{"made = made + INTERVAL 1 SECOND WHERE id = 5", "made = NULL", "made = '2001-01-01'",
		"made = made + INTERVAL 1 DAY"} {
		db.Exec(t, "UPDATE post SET "+later)
		refusedWhole(t, db, c, "db_undo", undoOf(inserted), "id=5", `"made" was added since`)
		db.Exec(t, "UPDATE post SET made = '"+stamp+"'")
	}
	db.Exec(t, "ALTER TABLE post ADD serial INT AUTO_INCREMENT UNIQUE")
	refusedWhole(t, db, c, "db_undo", undoOf(inserted), `"serial" was added since`)
	db.Exec(t, "ALTER TABLE post DROP serial")
	c.OK(t, "db_undo", undoOf(inserted)).Want(t, "restored_rows", "2")
}

func TestAdoptingAnOrphanLetsNoOtherRowLoseItsParent(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	c := connect(t, db)
	applied := c.OK(t, "db_apply", script("SET FOREIGN_KEY_CHECKS = 0; INSERT INTO tag VALUES (8, 'early');"+
		"INSERT INTO customer (id, email) VALUES (8, 'h@x'), (9, 'i@x')"))
	db.Exec(t, "INSERT INTO tag VALUES (9, 'later')")
	refusedWhole(t, db, c, "db_undo", undoOf(applied), "id=9", "have come to refer to it")
	db.Exec(t, "DELETE FROM tag WHERE customer = 9")
	c.OK(t, "db_undo", undoOf(applied)).Want(t, "restored_rows", "3")
}

func TestAScriptWithSchemaChangesIsCheckedBeforeAnyOfItIsUndone(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, posts)
	c := connect(t, db)
	added := c.OK(t, "db_apply", script("ALTER TABLE post ADD slug VARCHAR(9); UPDATE post SET slug = body"))
	db.Exec(t, "INSERT INTO post (id, slug) VALUES (4, 'theirs')")
	refusedWhole(t, db, c, "db_undo", undoOf(added), "slug", "confirm: true")
	c.OK(t, "db_undo", testkit.Args{"undo_id": added.Get("undo_id"), "confirm": true})

	changed := c.OK(t, "db_apply", script("UPDATE post SET body = 'x'; ALTER TABLE post ADD KEY (body), ADD n INT"))
	db.Exec(t, "UPDATE post SET body = 'theirs' WHERE id = 1")
	refusedWhole(t, db, c, "db_undo", undoOf(changed), "row id=1")
	c.OK(t, "db_undo", testkit.Args{"undo_id": changed.Get("undo_id"), "skip_conflicts": true}).Want(t, "skipped_rows",
		"1")
	wantValue(t, db, "SELECT GROUP_CONCAT(body ORDER BY id) FROM post", "theirs,b,c")
}

func TestARecordInACopyOfTheDatabaseDoesNotChangeTheOriginal(t *testing.T) {
	t.Parallel()
	format1 := releasedDatabase(t)
	current := newDatabase(t, posts)
	connect(t, current, "MCP_DB_UNDO_DATABASE="+current.Name).OK(t, "db_update", rewritePosts)
	for original, id := range map[*testkit.Database]int{format1: 2, current: 1} {
		staging := newDatabase(t, "CREATE TABLE mcp_undo LIKE "+original.Name+".mcp_undo; "+
			"INSERT INTO mcp_undo SELECT * FROM "+original.Name+".mcp_undo")
		c := connect(t, staging, "MCP_DB_DATABASES="+staging.Name+","+original.Name)
		refusedWhole(t, original, c, "db_undo", testkit.Args{"undo_id": id}, "copy of another database", original.Name)
	}
	connect(t, current).OK(t, "db_undo", `{"undo_id":1}`)
}
