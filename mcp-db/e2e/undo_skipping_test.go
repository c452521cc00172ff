package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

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
		{archive, "INSERT INTO archive (id, body) VALUES (1, 'a'), (2, 'b');"},
		{archive + "INSERT INTO archive (id) VALUES (2)", "UPDATE archive SET body = 'b';"},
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

func TestSkippingARowKeepsWhatHoldsItsValuesAndNothingElse(t *testing.T) {
	t.Parallel()
	const schema = `CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(20), price DOUBLE);
		INSERT INTO item VALUES (7, 'red lamp', 1.5), (8, 'blue vase', 20);
		CREATE TABLE kept (id INT PRIMARY KEY AUTO_INCREMENT, item INT, price DECIMAL(9,4), note TEXT)`
	const remove, taken = "DELETE FROM item;", "INSERT INTO item VALUES (7, 'theirs', 0)"
	const both = "INSERT INTO kept (item, price) VALUES (7, 1.5), (8, 20);"
	for _, test := range []struct{ script, since, left string }{
		{both + remove, taken, "1"},
		{remove + both, taken, "1"},
		{remove + "ALTER TABLE kept ADD KEY (item);" + both, taken, "1"},
		{`INSERT INTO kept (note) VALUES ('{"name": "red lamp"}'), ('{"name": "blue vase"}');` + remove, taken, "1"},
		{"SET @n = (SELECT name FROM item WHERE id = 7);" + remove + "INSERT INTO kept (note) VALUES (@n)", taken, "1"},
		{both + "UPDATE item SET price = 0", "UPDATE item SET price = 3 WHERE id = 7", "1"},
		{"INSERT INTO kept (item, note) VALUES (7, 'a red one');" + remove, taken, "NULL"},
		{"UPDATE item SET name = 'sold out';" + remove, taken, "NULL"},
	} {
		db := newDatabase(t, schema)
		c := connect(t, db)
		before := checksums(t, db)
		applied := c.OK(t, "db_apply", script(test.script))
		db.Exec(t, test.since)
		c.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true}`)
		wantValue(t, db, "SELECT GROUP_CONCAT(id) FROM kept /* "+test.script+" */", test.left)
		wantValue(t, db, "SELECT CONCAT(name, price) FROM item WHERE id = 8", "blue vase20")
		db.Exec(t, "UPDATE item SET price = 0 WHERE id = 7; DELETE FROM item WHERE name = 'theirs'")
		if c.OK(t, "db_undo", undoOf(applied)); checksums(t, db) != before {
			t.Errorf("the second undo of %s was not exact", test.script)
		}
		c.Stop()
	}
}

func TestSkippingARowKeepsTheSchemaThatItNeeds(t *testing.T) {
	t.Parallel()
	const taken, freed = "INSERT INTO post (id) VALUES (2)", "DELETE FROM post WHERE id = 2"
	const written = "UPDATE post SET body = 'theirs', touched = touched WHERE id = 2"
	const cleared = "UPDATE post SET body = NULL, touched = touched WHERE id = 2"
	for _, test := range []struct{ script, since, until string }{
		{"ALTER TABLE post ADD n INT; DELETE FROM post", taken, freed},
		{"ALTER TABLE post DROP body; DELETE FROM post", taken, freed},
		{"ALTER TABLE post CHANGE body story TEXT; DELETE FROM post", taken, freed},
		{"RENAME TABLE post TO story; DELETE FROM story", "INSERT INTO story (id) VALUES (2)",
			"DELETE FROM story WHERE id = 2"},
		{"ALTER TABLE post ADD story TEXT; UPDATE post SET story = body, body = NULL", written, cleared},
		{"ALTER TABLE post ADD story TEXT; UPDATE post SET story = body; UPDATE post SET body = NULL",
			written, cleared},
	} {
		db := newDatabase(t, posts)
		c := connect(t, db)
		before := checksums(t, db)
		applied := c.OK(t, "db_apply", testkit.Args{"sql": test.script, "confirm": true})
		db.Exec(t, test.since)
		skipped := c.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true}`)
		if !strings.Contains(skipped.Get("note"), "Statement 1 and those before it stay in effect") {
			t.Errorf("the undo of %s answered %s", test.script, skipped.Text)
		}
		db.Exec(t, test.until)
		if c.OK(t, "db_undo", undoOf(applied)); checksums(t, db) != before {
			t.Errorf("the second undo of %s was not exact", test.script)
		}
		c.Stop()
	}
}

func TestAColumnThatAloneHasAConflictGoesOnceThatIsApproved(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, posts)
	c := connect(t, db)
	c.OK(t, "db_apply", script("ALTER TABLE post ADD slug VARCHAR(9); UPDATE post SET slug = body"))
	db.Exec(t, "UPDATE post SET slug = 'theirs' WHERE id = 2")
	refusedWhole(t, db, c, "db_undo", `{"undo_id":1,"skip_conflicts":true}`, `drops the column "slug"`)
	c.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true,"confirm":true}`)
	c.Refused(t, "db_select", `{"query":"SELECT slug FROM post"}`, "slug")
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
