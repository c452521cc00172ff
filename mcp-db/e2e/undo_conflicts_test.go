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

func TestSkippedRowsStayUndoable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, posts)
	c := connect(t, db)
	updated := c.OK(t, "db_update", rewritePosts)
	db.Exec(t, "UPDATE post SET body = 'theirs' WHERE id = 2")
	refusedWhole(t, db, c, "db_undo", undoOf(updated),
		`row id=2 of table "post"`, `body: old "b", written "new", present "theirs"`, "skip_conflicts")
	c.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true,"dry_run":true}`).Want(t, "skipped_rows", "1")
	c.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true}`).Want(t, "restored_rows", "2", "skipped_rows", "1",
		"conflicts.0.key", `{"id":2}`, "conflicts.0.columns",
		`[{"column":"body","old":"b","written":"new","present":"theirs"}]`)
	wantValue(t, db, "SELECT GROUP_CONCAT(body ORDER BY id) FROM post", "a,theirs,c")
	listed := c.OK(t, "db_undo", `{}`).Want(t, "changes.0.undone", "false", "changes.0.columns", `["body"]`)
	if !strings.Contains(listed.Get("changes.0.standing"), "partly undone") || listed.Get("changes.0.where") == "" {
		t.Errorf("the list is %s", listed.Text)
	}
	db.Exec(t, "UPDATE post SET body = 'new'")
	c.OK(t, "db_undo", undoOf(updated)).Want(t, "restored_rows", "1")
	wantValue(t, db, "SELECT GROUP_CONCAT(body ORDER BY id) FROM post", "new,b,new")
	c.Refused(t, "db_undo", undoOf(updated), "already undone")
	c.Stop()
	wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_log")+" WHERE error_message LIKE '%theirs%'", "0")
}

func TestSkippingARowSparesWhatTheApplicationPutInItsPlace(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ script, since, want string }{
		{"UPDATE post SET body = 'x'; DELETE FROM post WHERE id = 2", "INSERT INTO post (id, body) VALUES (2, 'x')",
			"1a,2x,3c"},
		{"INSERT INTO post (id) VALUES (4); DELETE FROM post", "INSERT INTO post (id) VALUES (4)", "1a,2b,3c,4"},
		{"UPDATE post SET body = 'x'; UPDATE post SET body = 'y'", "UPDATE post SET body = 'x' WHERE id = 3",
			"1a,2b,3x"},
	} {
		db := newDatabase(t, posts)
		c := connect(t, db)
		c.OK(t, "db_apply", script(test.script))
		db.Exec(t, test.since)
		c.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true}`).Want(t, "skipped_rows", "2")
		wantValue(t, db, "SELECT GROUP_CONCAT(id, IFNULL(body, '') ORDER BY id) FROM post", test.want)
	}
}

func TestSkippingARowKeepsItsArchiveCopy(t *testing.T) {
	t.Parallel()
	const archive, copied = "CREATE TABLE archive LIKE post;", "INSERT INTO archive SELECT * FROM post;"
	for _, test := range []struct{ schema, script string }{
		{archive, copied},
		{archive, copied + "ALTER TABLE post COMMENT 'emptied';"},
		{archive + "CREATE VIEW shown AS SELECT * FROM post", "INSERT INTO archive SELECT * FROM shown;"},
		{archive, "SET @b = (SELECT body FROM post WHERE id = 2); INSERT INTO archive (id, body) VALUES (2, @b);"},
		{archive + "INSERT INTO archive (id) VALUES (2)",
			"UPDATE archive a JOIN post p USING (id) SET a.body = p.body;"},
		{archive, "SELECT @b := body FROM post WHERE id = 2; INSERT INTO archive (id, body) VALUES (2, @b);"},
		{"", archive + copied},
		{"", "CREATE TABLE archive AS SELECT id, body FROM post;"},
	} {
		db := newDatabase(t, posts+test.schema)
		c := connect(t, db)
		before := checksums(t, db)
		applied := c.OK(t, "db_apply", script(test.script+"DELETE FROM post"))
		db.Exec(t, "INSERT INTO post (id, body) VALUES (2, 'theirs')")
		c.OK(t, "db_undo", testkit.Args{"undo_id": applied.Get("undo_id"), "skip_conflicts": true})
		wantValue(t, db, "SELECT GROUP_CONCAT(body ORDER BY id) FROM post", "a,theirs,c")
		wantValue(t, db, "SELECT MAX(body) FROM archive WHERE id = 2", "b")
		db.Exec(t, "DELETE FROM post WHERE id = 2")
		if c.OK(t, "db_undo", undoOf(applied)); checksums(t, db) != before {
			t.Errorf("the second undo of %s was not exact", test.script)
		}
		c.Stop()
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

// Each case's change is undone as far as it can be, and wholly once what came between has been taken away.
func TestSkippingARowBreaksNoForeignKey(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ sql, since, restored, skipped, until string }{
		{"DELETE FROM a WHERE id < 3", "INSERT INTO a VALUES (1, 'other', 0)", "4", "7", "DELETE FROM a WHERE id = 1"},
		{"DELETE FROM a WHERE id < 3", "INSERT INTO a VALUES (9, 'two', 0)", "7", "4", "DELETE FROM a WHERE id = 9"},
		{"INSERT INTO a VALUES (4, '4', 0), (5, '5', 0); INSERT INTO b (a, k) VALUES (4, 1), (5, 1)",
			"INSERT INTO c VALUES (4, 1, 1)", "2", "2", "DELETE FROM c WHERE a = 4"},
		{"UPDATE a SET id = id + 10", "INSERT INTO b (a, k) VALUES (12, 9)", "7", "3", "DELETE FROM b WHERE k = 9"},
	} {
		db := newDatabase(t, family)
		client := connect(t, db)
		before := checksums(t, db)
		applied := client.OK(t, "db_apply", script(c.sql))
		db.Exec(t, c.since)
		client.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true}`).
			Want(t, "restored_rows", c.restored, "skipped_rows", c.skipped)
		wantValue(t, db, "SELECT COUNT(*) FROM b WHERE a NOT IN (SELECT id FROM a WHERE code <> 'other')", "0")
		wantValue(t, db, "SELECT COUNT(*) FROM c WHERE (a, k) NOT IN (SELECT a, k FROM b)", "0")
		db.Exec(t, c.until)
		if client.OK(t, "db_undo", undoOf(applied)); checksums(t, db) != before {
			t.Errorf("after %s and %s, the undo was not exact", c.sql, c.since)
		}
		client.Stop()
	}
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
	format1 := testkit.NewDatabase(t)
	format1.Exec(t, strings.ReplaceAll(readFile(t, "testdata/journal-1.sql"), "fixture_database", format1.Name))
	format1.Exec(t, "UPDATE mcp_undo SET created_at = UTC_TIMESTAMP() WHERE seq = 0")
	current := newDatabase(t, posts)
	connect(t, current, "MCP_DB_UNDO_DATABASE="+current.Name).OK(t, "db_update", rewritePosts)
	for _, original := range []*testkit.Database{format1, current} {
		staging := newDatabase(t, "CREATE TABLE mcp_undo LIKE "+original.Name+".mcp_undo; "+
			"INSERT INTO mcp_undo SELECT * FROM "+original.Name+".mcp_undo")
		c := connect(t, staging, "MCP_DB_DATABASES="+staging.Name+","+original.Name)
		refusedWhole(t, original, c, "db_undo", `{"undo_id":1}`, "copy of another database", original.Name)
	}
	connect(t, current).OK(t, "db_undo", `{"undo_id":1}`)
}
