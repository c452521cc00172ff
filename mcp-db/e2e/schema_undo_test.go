package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/shared/dev/testkit"
)

// schemaDump is every definition, trigger and row of a database, without the AUTO_INCREMENT counters.
func schemaDump(t *testing.T, db *testkit.Database) string {
	t.Helper()
	var tables []struct {
		Name string `db:"name"`
		Kind string `db:"kind"`
	}
	testkit.Must(t, db.DB.Select(&tables, `SELECT TABLE_NAME AS name, TABLE_TYPE AS kind FROM information_schema.TABLES
		WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME NOT LIKE 'mcp\_%' ORDER BY BINARY TABLE_NAME`))
	var dump []string
	testkit.Must(t, db.DB.Select(&dump, `SELECT CONCAT_WS(' ', TRIGGER_NAME, EVENT_OBJECT_TABLE, ACTION_ORDER,
		TRIM(';' FROM ACTION_STATEMENT), SQL_MODE) FROM information_schema.TRIGGERS
		WHERE TRIGGER_SCHEMA = DATABASE() ORDER BY 1`))
	counter := regexp.MustCompile(` AUTO_INCREMENT=\d+`)
	for _, table := range tables {
		name := "`" + strings.ReplaceAll(table.Name, "`", "``") + "`"
		created, err := db.DB.QueryRowx("SHOW CREATE TABLE " + name).SliceScan()
		testkit.Must(t, err)
		dump = append(dump, counter.ReplaceAllString(fmt.Sprintf("%s", created[1]), ""))
		if table.Kind == "VIEW" {
			continue
		}
		var cells, rows []string
		testkit.Must(t, db.DB.Select(&cells,
			"SELECT CONCAT('IFNULL(HEX(CONCAT(`', REPLACE(COLUMN_NAME, '`', '``'), '`', "+
				"IF(DATA_TYPE = 'float', '+0e0', ''), ')), ''-'')') FROM information_schema.COLUMNS "+
				"WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION", table.Name))
		testkit.Must(t, db.DB.Select(&rows, "SELECT CONCAT_WS(' ', "+strings.Join(cells, ",")+") FROM "+name))
		slices.Sort(rows)
		dump = append(dump, rows...)
	}
	return strings.ReplaceAll(strings.Join(dump, "\n"), db.Name, "db")
}

func wantDump(t *testing.T, db *testkit.Database, want, when string) {
	t.Helper()
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(schemaDump(t, db), "\n")); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

const store = `CREATE TABLE maker (id INT PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE);
	CREATE TABLE item (id INT PRIMARY KEY AUTO_INCREMENT, maker INT, rival INT, name VARCHAR(20) NOT NULL,
		tag CHAR(4) DEFAULT 'x', price DECIMAL(8,3), weight DOUBLE, size ENUM('s','m') NOT NULL, note TEXT,
			at DATETIME(3),
		touched TIMESTAMP NULL DEFAULT NULL ON UPDATE CURRENT_TIMESTAMP, twice DECIMAL(9,3) AS (price * 2) STORED,
		UNIQUE KEY named (name), KEY early (at), KEY late (tag, at), CONSTRAINT heavy CHECK (weight > 0),
		FOREIGN KEY (maker) REFERENCES maker (id) ON DELETE CASCADE,
		CONSTRAINT item_rival FOREIGN KEY (rival) REFERENCES item (id) ON DELETE SET NULL) COMMENT 'goods';
	CREATE TABLE loose (a INT, b VARCHAR(9), c TEXT);
	CREATE VIEW cheap AS SELECT id, name FROM item WHERE price < 2;
	INSERT INTO maker VALUES (1, 'one'), (2, 'two');
	INSERT INTO item (id, maker, rival, name, tag, price, weight, size, note, at, touched) VALUES
		(1, 1, NULL, 'Été 😀', 'ab', 1.255, 0.1234567891, 's', 'it''s', '2026-01-01 10:00:00.5', '2001-01-01'),
		(2, 2, 1, '12 ', NULL, 99999.99, 2, 'm', NULL, NULL, NULL);
	INSERT INTO loose VALUES (1, 'x', 'p'), (1, 'y', 'q'), (1, 'y', 'q'), (NULL, NULL, 'r');
	CREATE TRIGGER marks BEFORE UPDATE ON item FOR EACH ROW SET NEW.maker = NULL;`

// An exclamation mark says that the statement asks first.
var undoneStatements = []string{
	"CREATE TABLE fresh (id INT PRIMARY KEY, m INT, CONSTRAINT own FOREIGN KEY (m) REFERENCES maker (id))",
	"CREATE TABLE fresh LIKE item",
	"CREATE TABLE fresh AS SELECT item.id, code FROM item JOIN maker ON maker.id = maker",
	"RENAME TABLE item TO thing", "RENAME TABLE maker TO z, loose TO maker, z TO loose", "RENAME TABLE cheap TO dear",
	"CREATE VIEW dear AS SELECT 1", "CREATE OR REPLACE VIEW cheap AS SELECT 2", "ALTER VIEW cheap AS SELECT 3",
	"DROP VIEW cheap", "!DROP TABLE item", "!DROP TABLE item, maker, loose", "!TRUNCATE item", "!TRUNCATE loose",
	"CREATE INDEX weighty ON item (weight)", "CREATE INDEX covers ON item (maker, name)", "DROP INDEX early ON item",
	"CREATE FULLTEXT INDEX words ON item (note)",
	"ALTER TABLE item ADD n INT NOT NULL FIRST, ADD s VARCHAR(5) NOT NULL DEFAULT 'a?' AFTER name",
	"ALTER TABLE item ADD e ENUM('p') NOT NULL",
	"ALTER TABLE item ADD made DATETIME(6) DEFAULT NOW(6), ADD j JSON, ADD b BINARY(3) NOT NULL",
	"ALTER TABLE loose ADD id INT AUTO_INCREMENT PRIMARY KEY FIRST",
	"ALTER TABLE item CHANGE name title VARCHAR(30) NOT NULL, RENAME COLUMN note TO remark",
	"ALTER TABLE item RENAME COLUMN maker TO made_by", "ALTER TABLE maker RENAME COLUMN id TO number",
	"ALTER TABLE loose CHANGE a b INT, CHANGE b a VARCHAR(9)", "ALTER TABLE item MODIFY note TEXT FIRST",
	"ALTER TABLE item ALTER tag SET DEFAULT 'y', ALTER at SET DEFAULT '2020-01-01'",
	"ALTER TABLE item ALTER tag DROP DEFAULT",
	"ALTER TABLE item MODIFY size ENUM('xs','s','m'), MODIFY note LONGTEXT", "ALTER TABLE loose MODIFY a BIGINT",
	"ALTER TABLE item MODIFY name VARBINARY(80) NOT NULL", "ALTER TABLE item MODIFY size VARCHAR(3)",
	"ALTER TABLE item DROP KEY named, RENAME KEY early TO sooner", "ALTER TABLE item DROP CONSTRAINT heavy",
	"ALTER TABLE item DROP FOREIGN KEY item_ibfk_1, DROP FOREIGN KEY item_rival",
	"ALTER TABLE loose ADD CONSTRAINT owned FOREIGN KEY (a) REFERENCES maker (id), ADD CHECK (a > 0)",
	"ALTER TABLE loose ADD FOREIGN KEY (a) REFERENCES maker (id)",
	"ALTER TABLE item COMMENT 'other', ROW_FORMAT = COMPACT, STATS_PERSISTENT = 0", "ALTER TABLE loose ENGINE = MyISAM",
	"ALTER TABLE loose CONVERT TO CHARACTER SET latin1", "ALTER TABLE item DEFAULT CHARSET latin1",
	"ALTER TABLE item CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
	"ALTER TABLE item ADD n INT, RENAME TO thing", "ALTER TABLE loose PARTITION BY HASH (a) PARTITIONS 2",
	"!ALTER TABLE item DROP note, DROP at", "!ALTER TABLE item DROP name", "!ALTER TABLE item DROP twice, DROP price",
	"!ALTER TABLE item DROP FOREIGN KEY item_ibfk_1, DROP maker", "!ALTER TABLE item DROP touched",
	"!ALTER TABLE item DROP note, ADD note TEXT AFTER size", "!ALTER TABLE loose DROP c",
	"!ALTER TABLE item MODIFY price DECIMAL(8,1), MODIFY weight FLOAT, MODIFY at DATETIME",
	"!ALTER TABLE item MODIFY at FLOAT",
	"!ALTER TABLE item CONVERT TO CHARACTER SET binary", "!ALTER TABLE maker MODIFY code BINARY(9) NOT NULL",
	"!ALTER TABLE item MODIFY weight DOUBLE AS (price) STORED", "!ALTER TABLE item DROP note, RENAME TO thing",
}

func TestASchemaChangeIsUndoneExactly(t *testing.T) {
	db := newDatabase(t, store)
	c := connect(t, db)
	start := schemaDump(t, db)
	statements := undoneStatements
	if !db.Server.IsMySQL {
		statements = append(statements, "!CREATE OR REPLACE TABLE loose (n INT)", "CREATE SEQUENCE fresh",
			"CREATE OR REPLACE INDEX early ON item (name)", "ALTER TABLE item ADD IF NOT EXISTS name INT, ADD n INT",
			"!ALTER TABLE item DROP FOREIGN KEY item_rival, DROP id, ADD PRIMARY KEY (name)")
	}
	for _, statement := range statements {
		sql, asks := strings.CutPrefix(statement, "!")
		if schemaDump(t, db) != start { // an earlier case failed
			db = newDatabase(t, store)
			c = connect(t, db)
		}
		t.Run(sql, func(t *testing.T) {
			c.OK(t, "db_execute", testkit.Args{"statement": sql, "dry_run": true}).
				Want(t, "undoable", "true", "needs_confirm", map[bool]string{true: "true"}[asks])
			wantDump(t, db, start, "after the dry run")
			done := c.OK(t, "db_execute", ddl(sql, asks))
			changed := schemaDump(t, db)
			if changed == start {
				t.Fatal("it changed nothing")
			}
			c.OK(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "dry_run": true})
			wantDump(t, db, changed, "after the dry run of the undo")
			c.OK(t, "db_undo", undoOf(done))
			wantDump(t, db, start, "after the undo")
		})
	}
	wantValue(t, db, `SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA LIKE CONCAT(DATABASE(), '%')
		AND TABLE_NAME LIKE 'mcp\_undo\_%'`, "0")
}
