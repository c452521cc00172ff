package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// oddTable is one that its printed definition, or a copy of its rows, would not bring back.
type oddTable struct {
	schema string
	only   string // the server that has it, if not both
	// probe is run after each undo, and its result must be as it was at the start.
	probe      string
	statements []string // beside DROP and TRUNCATE
}

const defaultsProbe = "INSERT INTO t (id) VALUES (9); " +
	"SELECT CONCAT_WS(' ', HEX(a), HEX(b), f + 0e0, HEX(e), HEX(s)) FROM t WHERE id = 9; DELETE FROM t WHERE id = 9"

var oddTables = map[string]oddTable{
	"defaults": {
		schema: `CREATE TABLE t (id INT PRIMARY KEY, a VARBINARY(4) DEFAULT x'c0a80001',
			b BINARY(4) NOT NULL DEFAULT x'ff00fe01',
			f FLOAT DEFAULT 1.2345678, e ENUM('a''\\','😀') DEFAULT '😀', s VARCHAR(3) NOT NULL DEFAULT '😎',
			up INT, FOREIGN KEY (up) REFERENCES t (id));
			INSERT INTO t (id) VALUES (1)`,
		probe: defaultsProbe,
		statements: []string{
			"ALTER TABLE t DROP a, DROP b, DROP f, DROP e, DROP s", "ALTER TABLE t ALTER s SET DEFAULT '😀'",
		},
	},
	"a default without rows": {
		schema:     "CREATE TABLE t (id INT PRIMARY KEY, f FLOAT NOT NULL DEFAULT 1.2345678, n INT)",
		probe:      "INSERT INTO t (id) VALUES (9); SELECT f + 0e0 FROM t; DELETE FROM t",
		statements: []string{"ALTER TABLE t DROP n", "ALTER TABLE t DROP f"},
	},
	"another time zone": {schema: `CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL,
		day DATE AS (DATE(at)) STORED);
		SET time_zone = '+12:00'; INSERT INTO t (id, at) VALUES (1, '2026-01-02 01:00'); SET time_zone = DEFAULT`},
	"document ids": {schema: `CREATE TABLE t (id INT PRIMARY KEY, FTS_DOC_ID BIGINT UNSIGNED NOT NULL, s TEXT, n INT,
		UNIQUE KEY FTS_DOC_ID_INDEX (FTS_DOC_ID), FULLTEXT (s)); INSERT INTO t VALUES (2, 1, 'alpha', 1), (1, 2,
			'gamma', 2)`,
		probe: "SELECT id FROM t WHERE MATCH (s) AGAINST ('alpha')", statements: []string{"ALTER TABLE t DROP n"}},
	"a broken check": {only: "MariaDB", schema: `CREATE TABLE t (id INT PRIMARY KEY, n INT, m INT,
		CONSTRAINT c CHECK (n > 0));
		SET check_constraint_checks = 0; INSERT INTO t VALUES (1, -1, 1); SET check_constraint_checks = 1;
		CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET NEW.m = 7`,
		statements: []string{"ALTER TABLE t DROP m", "ALTER TABLE t DROP CONSTRAINT c"}},
	"a tablespace": {only: "MySQL", schema: `CREATE TABLE t (id INT PRIMARY KEY, n INT) TABLESPACE innodb_system;
		INSERT INTO t VALUES (1, 1)`, statements: []string{"ALTER TABLE t DROP n"}},
	// MySQL has refused such a key by default since 8.4. Older servers skip the versioned comments.
	"a key to a plain index": {only: "MySQL", schema: `SET @a = 0 /*!80400 , restrict_fk_on_non_standard_key = 0 */;
		CREATE TABLE p (id INT PRIMARY KEY, n INT, KEY (n)); INSERT INTO p VALUES (1, 1), (2, 1);
		CREATE TABLE t (id INT PRIMARY KEY, n INT, CONSTRAINT k FOREIGN KEY (n) REFERENCES p (n));
		INSERT INTO t VALUES (1, 1); SET @a = 0 /*!80400 , restrict_fk_on_non_standard_key = DEFAULT */`,
		statements: []string{"ALTER TABLE t DROP FOREIGN KEY k"}},
	"a sequence": {only: "MariaDB", schema: `CREATE SEQUENCE s; CREATE TABLE t (id INT PRIMARY KEY DEFAULT NEXTVAL(s),
		n DOUBLE, up INT, FOREIGN KEY (up) REFERENCES t (id));
		INSERT INTO t (n) VALUES (0.1)`, statements: []string{
		"ALTER TABLE t DROP n", "ALTER TABLE t MODIFY n FLOAT", "ALTER TABLE t ADD z INT FIRST, ALGORITHM = COPY",
		"ALTER TABLE t DROP FOREIGN KEY t_ibfk_1, MODIFY id BIGINT DEFAULT NEXTVAL(s)",
	}},
}

func TestOddTablesComeBack(t *testing.T) {
	for name, odd := range oddTables {
		if odd.only != "" && (odd.only == "MySQL") != testkit.SharedServer(t).IsMySQL {
			continue
		}
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, odd.schema)
			c := connect(t, db)
			probe := func() (result string) {
				for statement := range strings.SplitSeq(cmp.Or(odd.probe, "SELECT 1"), "; ") {
					if strings.HasPrefix(statement, "SELECT") {
						result = testkit.Value[string](t, db.DB, statement)
					} else {
						db.Exec(t, statement)
					}
				}
				return result
			}
			start, want := schemaDump(t, db), probe()
			for _, sql := range append([]string{"DROP TABLE t", "TRUNCATE t"}, odd.statements...) {
				c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl(sql, true))))
				if wantDump(t, db, start, "after the undo of "+sql); probe() != want {
					t.Errorf("after the undo of %s: got %s, want %s", sql, probe(), want)
				}
			}
		})
	}
}

func TestAKeylessTableComesBackOnAServerThatInsistsOnKeys(t *testing.T) {
	db := testkit.NewServer(t).NewDatabase(t)
	setting := map[bool]string{true: "sql_require_primary_key", false: "innodb_force_primary_key"}[db.Server.IsMySQL]
	db.Exec(t, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (1); SET GLOBAL "+setting+" = 1")
	c := connect(t, db, accountWith(t, db, "ALL ON *")...)
	start := schemaDump(t, db)
	for _, sql := range []string{"DROP TABLE t", "TRUNCATE t"} {
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl(sql, true))))
		wantDump(t, db, start, "after the undo of "+sql)
	}
}

func TestAChangeThatWouldRecomputeAColumnAsksFirst(t *testing.T) {
	db := newDatabase(t, oddTables["another time zone"].schema+
		"; ALTER TABLE t ADD n INT, ALGORITHM = INSTANT;"+
		"CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1")
	c := connect(t, db)
	for _, sql := range []string{"TRUNCATE t", "ALTER TABLE t DROP n"} {
		refusedWhole(t, db, c, "db_execute", ddl(sql, false), "cannot be undone", "another time zone")
	}
	db.Exec(t, "UPDATE t SET n = 2, day = DEFAULT") // MySQL recomputes only what the statement bears on
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl("ALTER TABLE t DROP n", true))))
}

// The server drops an index that it made for a foreign key once another can do its job. Only that tells it apart.
func TestAnImplicitIndexComesBackImplicit(t *testing.T) {
	t.Parallel()
	const schema = `CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1);
		CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, c INT, FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE,
			CONSTRAINT named FOREIGN KEY (b) REFERENCES p (id), KEY c (c), FOREIGN KEY (c) REFERENCES p (id));
		INSERT INTO t VALUES (1, 1, 1, 1)`
	const cover = "ALTER TABLE %s ADD KEY za (a, id), ADD KEY zb (b, id), ADD KEY zc (c, id)"
	db := newDatabase(t, schema)
	c, start := connect(t, db), schemaDump(t, db)
	wantImplicit := func() {
		t.Helper()
		db.Exec(t, "CREATE TABLE probe LIKE t;"+fmt.Sprintf(cover, "probe"))
		wantValue(t, db, `SELECT GROUP_CONCAT(DISTINCT INDEX_NAME ORDER BY INDEX_NAME)
			FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'probe'`,
			"c,PRIMARY,za,zb,zc")
		db.Exec(t, "DROP TABLE probe")
	}
	for _, sql := range []string{
		fmt.Sprintf(cover, "t"), "DROP TABLE t", "TRUNCATE t", "SET foreign_key_checks = 0; DROP TABLE p",
		"ALTER TABLE t DROP FOREIGN KEY named", "ALTER TABLE t DROP FOREIGN KEY t_ibfk_1, DROP a",
	} {
		t.Log(sql)
		done := c.OK(t, "db_apply", testkit.Args{"sql": sql, "confirm": true})
		if !strings.Contains(sql, "ALTER") && sql != "DROP TABLE t" {
			wantImplicit()
		}
		c.OK(t, "db_undo", undoOf(done))
		wantDump(t, db, start, "after the undo of "+sql)
		wantImplicit()
	}
}

// MariaDB goes on counting dropped columns in the size of a row, and thirty of these fill one.
func TestAColumnComesBackToATableThatHasLostMany(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(50), b VARCHAR(50)); "+
		"INSERT INTO t VALUES (1, 'a', 'b')")
	c := connect(t, db)
	for range 35 {
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl("ALTER TABLE t DROP b", true))))
	}
	wantValue(t, db, "SELECT b FROM t", "b")
}
