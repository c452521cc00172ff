package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// The dumps are as the tools wrote them, less the views' definers. They hold raw bytes, an id of 0, a zero date and a
// generated column.
func TestADumpLoadsAsItWouldInTheClientAndIsUndone(t *testing.T) {
	t.Parallel()
	const old = "CREATE TABLE maker (id INT PRIMARY KEY, was TEXT); INSERT INTO maker VALUES (7, 'here');"
	files := []string{"testdata/dumps/mysqldump.sql"}
	if !testkit.SharedServer(t).IsMySQL {
		files = append(files, "testdata/dumps/mariadb-dump.sql")
	}
	for _, file := range files {
		dump, err := os.ReadFile(file) //nolint:gosec // a fixture
		testkit.Must(t, err)
		twin, db := newDatabase(t, old+string(dump)+"\nDO 0"), newDatabase(t, old+"DO 0")
		start := schemaDump(t, db)
		apply := func(flag string) (reply testkit.Args) {
			options := testkit.Options{Env: db.Env(), Args: []string{"apply", file, flag}, Dir: "."}
			outcome := testkit.Run(t, testkit.Binary(t, "mcp-db"), options)
			if outcome.ExitCode != 0 || json.Unmarshal([]byte(outcome.Stdout), &reply) != nil {
				t.Fatalf("%s %s: %+v", file, flag, outcome)
			}
			return reply
		}
		apply("--dry-run")
		wantDump(t, db, start, "after the dry run of "+file)
		done := apply("--confirm")
		wantDump(t, db, schemaDump(t, twin), "after "+file)
		connect(t, db).OK(t, "db_undo", testkit.Args{"undo_id": done["undo_id"]})
		wantDump(t, db, start, "after the undo of "+file)
	}
}

func TestAScriptsSettingsApplyToItAndNotToItsUndo(t *testing.T) {
	t.Parallel()
	const schema = `CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, at TIMESTAMP NULL DEFAULT '2020-01-01 10:00');
		INSERT INTO t VALUES (5, '2021-01-01 10:00');`
	for _, script := range []string{
		"SET @z = @@time_zone, time_zone = '+05:00'; INSERT INTO t VALUES (6, '2022-02-02'); " +
			"UPDATE t SET at = '2023-03-03' WHERE id = 5; SET time_zone = @z; INSERT INTO t VALUES (7, '2022-02-02')",
		"SET @z = @@time_zone, time_zone = '+05:00'; ALTER TABLE t MODIFY at DATETIME; SET time_zone = @z",
		"SET @z = @@time_zone, time_zone = '+05:00'; ALTER TABLE t DROP at; SET time_zone = @z",
		"SET @m = @@sql_mode, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; INSERT INTO t (id) VALUES (0); " +
			"SET sql_mode = @m; INSERT INTO t (id) VALUES (0)",
		"SET @a = @@autocommit, autocommit = 0; DELETE FROM t; COMMIT; INSERT INTO t (id) VALUES (1); COMMIT; " +
			"SET autocommit = @a",
		"SELECT id + 1, at INTO @id, @at FROM t FOR UPDATE; SELECT @id + 1 INTO @next; INSERT t VALUES (@next, @at)",
	} {
		twin, db := newDatabase(t, schema+script), newDatabase(t, schema+"DO 0")
		c, start := connect(t, db), schemaDump(t, db)
		done := c.OK(t, "db_apply", testkit.Args{"sql": script, "confirm": true})
		wantDump(t, db, schemaDump(t, twin), "after "+script)
		c.OK(t, "db_undo", undoOf(done))
		wantDump(t, db, start, "after the undo of "+script)
		c.Stop()
	}
}

func TestADumpsHeaderLetsNoValueBeChanged(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, ledger)
	c := connect(t, db)
	const load = "SET sql_mode = '', sql_mode = 'NO_AUTO_VALUE_ON_ZERO', unique_checks = 0, sql_notes = 0; " +
		"INSERT INTO t (id, n, m, s) VALUES (3, 3, 1, ''), (4, %s)"
	for row, reason := range map[string]string{
		"4, 1, 'far too long'": "too long", "NULL, 1, ''": "null", "1, 1, ''": "Duplicate", "4, 1.2345, ''": "rounded",
	} {
		refusedWhole(t, db, c, "db_apply", testkit.Args{"sql": fmt.Sprintf(load, row)}, reason)
	}
	c.OK(t, "db_apply", testkit.Args{"sql": fmt.Sprintf(load, "4, 1, ''")}).Want(t, "affected_rows", "2")
}

func TestTheRowsOfAnInsertDoNotCountTowardsItsLength(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, n INT)")
	c := connect(t, db)
	insert := func(value string) testkit.Args {
		rows := strings.Repeat("(NULL, "+value+"),\n", 4999) + "(NULL, 0)"
		return testkit.Args{"sql": "INSERT INTO t VALUES " + rows, "max_rows": 5000}
	}
	refusedWhole(t, db, c, "db_apply", insert("(SELECT 1)"), "max_query_length")
	c.OK(t, "db_apply", insert("-1")).Want(t, "affected_rows", "5000")
	c.OK(t, "db_apply", testkit.Args{"sql": "SELECT n FROM t WHERE id = 1 FOR UPDATE"}).
		Want(t, "steps.0.data.0.n", "-1")
}
