package e2e

import (
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const tree = `CREATE TABLE node (id INT PRIMARY KEY, parent INT, n INT,
		FOREIGN KEY (parent) REFERENCES node (id) ON DELETE SET NULL);
	INSERT INTO node (id, parent) VALUES (1, NULL), (2, 1), (3, 1), (4, 2), (5, 4), (6, 3)`

func TestAStatementThatSeesItsOwnProgressAsksFirst(t *testing.T) {
	t.Parallel()
	for sql, reason := range map[string]string{
		"DELETE FROM node WHERE parent IS NOT NULL":                                         "sets to NULL",
		"DELETE FROM node WHERE parent IS NULL":                                             "sets to NULL",
		"SET @n = 0; DELETE FROM node WHERE (@n := @n + 1) > 2":                             "ROW_NUMBER()",
		"SET @n = 0; UPDATE node a JOIN node b USING (id) SET a.n = (@n := @n + 1)":         "ROW_NUMBER()",
		"DELETE FROM node WHERE node.parent = 1":                                            "",
		"DELETE FROM node WHERE parent > 0 ORDER BY id DESC":                                "",
		"DELETE FROM node WHERE id IN (SELECT id FROM (SELECT * FROM node) c WHERE parent)": "",
	} {
		db, twin := newDatabase(t, tree), newDatabase(t, tree)
		c := connect(t, db)
		if reason != "" {
			refusedWhole(t, db, c, "db_apply", script(sql), reason, "confirm: true")
		}
		c.OK(t, "db_apply", testkit.Args{"sql": sql, "confirm": reason != ""})
		if testkit.Must(t, runDirectly(t, twin, sql)); checksums(t, db) != checksums(t, twin) {
			t.Errorf("%s gave another result than on the server", sql)
		}
		c.Stop()
	}
}

func TestAScriptMayComeBackToATableWithoutAKey(t *testing.T) {
	t.Parallel()
	const links = tree + `; CREATE TABLE link (node INT, tag INT,
		FOREIGN KEY (node) REFERENCES node (id) ON DELETE CASCADE); INSERT INTO link VALUES (5, 1), (6, 1), (6, 2)`
	for _, sql := range []string{
		"UPDATE link SET node = 5 WHERE tag = 2; DELETE FROM link WHERE node = 6",
		"UPDATE link SET node = 5 WHERE tag = 2; DELETE FROM node WHERE id = 6",
		"DELETE FROM link WHERE node = 6; INSERT INTO link VALUES (6, 3)",
	} {
		db, twin := newDatabase(t, links), newDatabase(t, links)
		c := connect(t, db)
		refusedWhole(t, db, c, "db_apply", script(sql), "no primary key", "confirm: true")
		c.OK(t, "db_apply", testkit.Args{"sql": sql, "confirm": true})
		if testkit.Must(t, runDirectly(t, twin, sql)); checksums(t, db) != checksums(t, twin) {
			t.Errorf("%s gave another result than on the server", sql)
		}
		c.Stop()
	}
}

func TestAnUpdateKeepsRowsInTheirNamedPartition(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT) PARTITION BY HASH (id) PARTITIONS 2;"+
		"INSERT INTO t VALUES (1, 1), (2, 2)")
	c := connect(t, db)
	for _, value := range []string{"id + 1", "3"} {
		refusedWhole(t, db, c, "db_apply", script("UPDATE t PARTITION (p0) SET id = "+value), "partition")
	}
	moved := c.OK(t, "db_apply", script("UPDATE t PARTITION (p0) x SET x.id = id + 2"))
	wantValue(t, db, "SELECT GROUP_CONCAT(id ORDER BY id) FROM t", "1,4")
	c.OK(t, "db_undo", undoOf(moved)).Want(t, "restored_rows", "1")
}
