package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dev/testkit"
)

// migrator writes random migrations. It runs each statement on a twin database, and builds on those that work there.
type migrator struct {
	*rand.Rand
	t    *testing.T
	twin *sqlx.Conn
}

func (m migrator) one(items ...string) string {
	if len(items) == 0 {
		return "nosuch"
	}
	return items[m.IntN(len(items))]
}

// existing picks one of the names that a query on information_schema finds in the twin.
func (m migrator) existing(column, view, condition string) string {
	var names []string
	testkit.Must(m.t, m.twin.SelectContext(m.t.Context(), &names,
		"SELECT DISTINCT "+column+" FROM information_schema."+view+
			" WHERE TABLE_SCHEMA = DATABASE() AND "+condition+" ORDER BY 1"))
	return "`" + m.one(names...) + "`"
}

func (m migrator) table() string { return m.existing("TABLE_NAME", "TABLES", "TABLE_TYPE <> 'VIEW'") }

func (m migrator) columnType() string {
	return m.one("INT", "BIGINT", "DECIMAL(9,1)", "DECIMAL(14,5)", "FLOAT", "DOUBLE", "VARCHAR(40)", "CHAR(30)", "TEXT",
		"VARBINARY(80)", "BINARY(40)", "VARCHAR(40) CHARSET latin1", "VARCHAR(40) COLLATE utf8mb4_bin", "DATETIME",
		"ENUM('m','s','x')") + m.one("", "", "", " NOT NULL", " DEFAULT '1'", " COMMENT 'why'") +
		m.one("", "", "", " FIRST")
}

// fill replaces each word in braces with a random name or type.
func (m migrator) fill(template, table string) string {
	of := "TABLE_NAME = '" + strings.Trim(table, "`") + "'"
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(template, func(word string) string {
		switch word {
		case "{table}":
			return table
		case "{other}":
			return m.table()
		case "{column}":
			return m.existing("COLUMN_NAME", "COLUMNS", of)
		case "{index}":
			return m.existing("INDEX_NAME", "STATISTICS", of)
		case "{constraint}":
			return m.existing("CONSTRAINT_NAME", "TABLE_CONSTRAINTS", of+" AND CONSTRAINT_TYPE = 'FOREIGN KEY'")
		case "{type}":
			return m.columnType()
		}
		return fmt.Sprint("n", m.IntN(8))
	})
}

func (m migrator) statement() string {
	template := m.one("RENAME TABLE {table} TO {new}", "CREATE TABLE {new} LIKE {table}", "DROP TABLE {table}",
		"CREATE TABLE {new} (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES {other} (id))", "TRUNCATE {table}",
		"CREATE OR REPLACE VIEW cheap AS SELECT {column} FROM {table}", "DROP VIEW cheap", "SET FOREIGN_KEY_CHECKS = 0",
		"UPDATE {table} SET {column} = {column} WHERE id = 2", "UPDATE {table} SET {column} = 2",
		"DELETE FROM {table} WHERE id = 1",
		"INSERT INTO {table} (id) VALUES (7)")
	if m.IntN(5) < 3 {
		var clauses []string
		for range 1 + m.IntN(3) {
			clauses = append(clauses, m.one("ADD {new} {type}", "DROP {column}", "MODIFY {column} {type}",
				"CHANGE {column} {new} {type}", "RENAME COLUMN {column} TO {new}", "ADD KEY ({column}, {column})",
				"ADD UNIQUE {new} ({column})", "DROP KEY {index}", "RENAME KEY {index} TO {new}",
				"ADD PRIMARY KEY ({column})",
				"DROP FOREIGN KEY {constraint}", "ADD CONSTRAINT {new} FOREIGN KEY ({column}) REFERENCES {other} (id)",
				"ALTER {column} SET DEFAULT 1", "CONVERT TO CHARSET utf8mb4 COLLATE utf8mb4_bin", "COMMENT 'changed'"))
		}
		template = "ALTER TABLE {table} " + strings.Join(clauses, ", ")
	}
	return m.fill(template, m.table())
}

func (m migrator) script() (statements []string) {
	for length := 1 + m.IntN(6); len(statements) < length; {
		statement := m.statement()
		if _, err := m.twin.ExecContext(m.t.Context(), statement); err == nil {
			statements = append(statements, statement)
		}
	}
	return statements
}

// migrated has no column that the clock sets, since the twin is changed at another time.
var migrated = strings.NewReplacer(" ON UPDATE CURRENT_TIMESTAMP", "", "SET NEW.maker = NULL",
	"SET @seen = NEW.tag").Replace(store)

// A script either says beforehand that it cannot be undone, or is undone exactly. MIGRATION_SEEDS runs more seeds.
func TestRandomMigrationsMatchTheServerAndAreUndone(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("MIGRATION_SEEDS"))
	if err != nil {
		seeds = 16
	}
	undone := 0
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			twin, db := newDatabase(t, migrated), newDatabase(t, migrated)
			session, err := twin.DB.Connx(t.Context())
			testkit.Must(t, err)
			m := migrator{rand.New(rand.NewPCG(uint64(seed), 1)), t, session} //nolint:gosec // it must repeat
			script := strings.Join(m.script(), ";\n")
			testkit.Must(t, session.Close())
			t.Log(script)
			c, start := connect(t, db), schemaDump(t, db)
			dry := c.OK(t, "db_apply", testkit.Args{"sql": script, "dry_run": true})
			wantDump(t, db, start, "after the dry run")
			if dry.Get("undoable") != "true" {
				t.Log(dry.Text)
				c.Refused(t, "db_apply", testkit.Args{"sql": script}, "cannot be undone")
				wantDump(t, db, start, "after the denial")
				return
			}
			if undone++; seed%4 == 0 {
				failing := script + ";\nSELECT (SELECT 1 UNION SELECT 2)"
				c.Refused(t, "db_apply", testkit.Args{"sql": failing, "confirm": true}, "more than 1 row")
				wantDump(t, db, start, "after a failure in the last step")
				return
			}
			done := c.OK(t, "db_apply", testkit.Args{"sql": script, "confirm": true})
			wantDump(t, db, schemaDump(t, twin), "after the script")
			if done.Get("undo_id") != "" {
				c.OK(t, "db_undo", undoOf(done))
			}
			wantDump(t, db, start, "after the undo")
		})
	}
	if t.Logf("%d of %d scripts were undone", undone, seeds); undone < seeds*2/3 {
		t.Error("too few to prove anything")
	}
}

// keepWriting inserts rows and raises a counter until stop is called, which returns the ids and the raises that were
// committed. Like any application, it fails while its table or columns are away.
func keepWriting(db *testkit.Database) (stop func() (ids []int, raises int)) {
	var ids []int
	var raises int
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for id := 100; ; id++ {
			if _, err := db.DB.Exec("INSERT INTO t (id, o, n) VALUES (?, 1, ?)", id, id); err == nil {
				ids = append(ids, id)
			}
			if result, err := db.DB.Exec("UPDATE t SET hits = hits + 1 WHERE id = 1"); err == nil {
				changed, _ := result.RowsAffected() // this driver never fails here
				raises += int(changed)
			}
			select {
			case <-ending:
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	return func() ([]int, int) {
		close(ending)
		<-ended
		return ids, raises
	}
}

func TestSchemaChangesAndTheirUndoLoseNothingOfABusyApplication(t *testing.T) {
	statements := []string{
		"ALTER TABLE t DROP s", "ALTER TABLE t MODIFY m DECIMAL(6,1)",
		"ALTER TABLE t ADD z INT, MODIFY hits BIGINT DEFAULT 0",
		"ALTER TABLE t DROP FOREIGN KEY owned, DROP KEY one", "TRUNCATE t", "DROP TABLE t", "RENAME TABLE t TO u",
	}
	const modest = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, REFERENCES"
	accounts := [][]string{nil, {"ALL ON *"}, {modest + " ON *"}, {"ALL ON t"}}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // it must repeat
	for seed := range 2 * len(statements) {
		sql, grants := statements[seed%len(statements)], accounts[random.IntN(len(accounts))*(seed/len(statements))]
		t.Run(fmt.Sprint(sql, grants), func(t *testing.T) {
			db := newDatabase(t, ledger+"ALTER TABLE t ADD hits INT DEFAULT 0")
			var env []string
			if grants != nil {
				env = accountWith(t, db, grants...)
			}
			c := connect(t, db, env...)
			stop := keepWriting(db)
			if c.OK(t, "db_execute", testkit.Args{"statement": sql, "dry_run": true}).Get("undoable") == "true" {
				c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl(sql, true))))
			} else {
				c.Refused(t, "db_execute", ddl(sql, false), "cannot be undone")
			}
			ids, raises := stop()
			wantValue(t, db, "SELECT COUNT(*) FROM t WHERE id >= 100", fmt.Sprint(len(ids)))
			wantValue(t, db, "SELECT CONCAT_WS(' ', m, s, hits) FROM t WHERE id = 1",
				fmt.Sprint("1.234 abcdefghij ", raises))
		})
	}
}
