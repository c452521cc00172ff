package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const family = `CREATE TABLE a (id INT PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE, n INT);
	CREATE TABLE b (a INT, k INT,
		at TIMESTAMP(3) NOT NULL DEFAULT '2001-02-03 04:05:06.789' ON UPDATE CURRENT_TIMESTAMP(3), PRIMARY KEY (a, k),
		FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE c (a INT, k INT, id INT, PRIMARY KEY (a, k, id), FOREIGN KEY (a, k) REFERENCES b (a,
		k) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE d (id INT PRIMARY KEY, code VARCHAR(9),
		FOREIGN KEY (code) REFERENCES a (code) ON DELETE SET NULL ON UPDATE SET NULL);
	INSERT INTO a VALUES (1, 'one', 0), (2, 'two', 0), (3, 'three', 0);
	INSERT INTO b (a, k) VALUES (1, 1), (1, 2), (2, 1);
	INSERT INTO c VALUES (1, 1, 1), (1, 1, 2), (1, 2, 1), (2, 1, 1);
	INSERT INTO d VALUES (1, 'ONE'), (2, 'two'), (3, NULL);`

const oddValues = `CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, f FLOAT, g DOUBLE, m DECIMAL(40,20), ` +
	`u BIGINT UNSIGNED, b BIT(64), y YEAR, bl LONGBLOB,
		bi BINARY(3), j JSON, l VARCHAR(9) CHARSET latin1, w TEXT CHARSET utf16, e ENUM('2','1','é'), s SET('a','b'),
			d DATE, dt DATETIME(6), ti TIME(2),
		ts TIMESTAMP NULL, p GEOMETRY, hid INT INVISIBLE, v BIGINT AS (hid + 1) VIRTUAL, st BIGINT AS (hid * 2) STORED,
		touched TIMESTAMP(6) NOT NULL DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP(6));
	SET @mode = @@sql_mode, sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';
	INSERT INTO t (id, f, g, m, u, b, y, bl, bi, j, l, w, e, s, d, dt, ti, ts, p, hid) VALUES
		(0, 1.2345678, -1.2345678901234567e-300, '-12345678901234567890.12345678901234567891', ~0, ~0, 0,
			REPEAT(x'00275cff', 5000), x'01', '{"a": [1, 2.5, "é"]}',
			_latin1 x'81e9', REPEAT('😀', 2000), '1', 'a,b', '2026-02-31', '0000-00-00', '-838:59:59', '0000-00-00',
				ST_GeomFromText('POINT(1 2)', 4326), 5),
		(1, 3.4e38, 5e-324, 0, 0, 49, 2155, '', '', 'null', '', '', 'no such', '', '2026-00-00',
			'9999-12-31 23:59:59.999999', '00:00:00.01', '2038-01-01', NULL, NULL);
	INSERT INTO t (id, f) VALUES (2, -0e0);
	SET sql_mode = @mode;`

// Each scenario's calls are made in order, and then undone from last to first.
var undoScenarios = []struct {
	name, schema string
	mariaDBOnly  bool
	calls        []string
}{
	{name: "odd values", schema: oddValues, calls: []string{
		`db_update "table":"t","where":{"id":[0,1,2]},"data":{"f":1,"g":1,"m":1,"u":1,"b":1,"y":2000,"bl":"x",` +
			`"bi":"abc","j":"[]","l":"x","w":"x","e":"é","s":"a",` +
			`"d":"2020-01-01","dt":"2020-01-01","ti":"01:00","ts":"2020-01-01","p":null,"hid":1}`,
	}},
	{name: "odd values deleted", schema: oddValues, calls: []string{
		`db_insert "table":"t","select":"SELECT f, g, m, u, b, y, bl, bi, j, l, w, s, ti, p, hid FROM t"`,
		`db_delete "table":"t","where":{"id":{">=":0}}`,
	}},
	{name: "odd values dropped", schema: oddValues, calls: []string{
		`db_execute "statement":"TRUNCATE t","confirm":true`, `db_execute "statement":"DROP TABLE t"`,
	}},
	{name: "cascades", schema: family, calls: []string{
		`db_update "table":"a","where":{"id":1},"data":{"id":9}`,
		`db_update "table":"a","where":{"id":{">":0}},"expressions":{"id":"id - 1"}`,
		`db_update "table":"a","where":{"code":"two"},"data":{"code":"Two"}`,
		`db_update "table":"b","where":{"k":2},"expressions":{"k":"k + a"}`,
		`db_delete "table":"a","where":{"id":{">":0}}`,
	}},
	{name: "a unique child follows shifted keys", schema: `CREATE TABLE a (id INT PRIMARY KEY);
		CREATE TABLE b (id INT PRIMARY KEY, a INT UNIQUE, FOREIGN KEY (a) REFERENCES a (id) ON UPDATE CASCADE);
		INSERT INTO a SELECT n FROM ` + numbers(300) + `; INSERT INTO b SELECT id * 7 % 307, id FROM a`,
		calls: []string{
			`db_update "table":"a","where":{"id":{">":0}},"expressions":{"id":"id - 1"},"limit":300`,
		}},
	{name: "trees and rings", schema: `CREATE TABLE t (id INT PRIMARY KEY, up INT, peer INT,
			FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE,
				FOREIGN KEY (peer) REFERENCES t (id) ON DELETE SET NULL);
		INSERT INTO t VALUES (5, NULL, NULL), (4, 5, 5), (3, 4, 4), (2, 3, NULL), (6, NULL, 2), (7, 7, 7), (8, NULL,
			NULL), (9, 8, NULL);
		UPDATE t SET up = 9 WHERE id = 8`, calls: []string{
		`db_delete "table":"t","where":{"id":[3,5,7]}`, `db_delete "table":"t","where":{"id":8}`,
		`db_insert "table":"t","rows":[{"id":20},{"id":10,"up":20},{"id":30,"up":10,"peer":30}]`,
	}},
	{name: "odd keys and names", schema: "CREATE TABLE `se``le?ct;` (`a``b` VARBINARY(9), " +
		"`order` VARCHAR(9) CHARSET latin1 COLLATE latin1_german1_ci, f FLOAT, b BIT(3), e ENUM('z','a'), " +
		"`名 ?` INT, PRIMARY KEY (`a``b`, `order`, f, b, e)); INSERT INTO `se``le?ct;` VALUES (x'00ff', 'é,;', 0.1, " +
		"5, 'a', 1), ('', '', -1e-20, 0, 'z', 2)", calls: []string{
		"db_update \"table\":\"se`le?ct;\",\"where\":{\"f\":0.1}," +
			"\"data\":{\"a`b\":\"0x27\",\"order\":\"ü\",\"f\":0.7,\"b\":1,\"e\":\"z\"}",
		"db_update \"table\":\"se`le?ct;\",\"where\":{\"名 ?\":[1,2]},\"expressions\":{\"f\":\"f / 3\",\"b\":\"b + 1\"}",
		"db_insert \"table\":\"se`le?ct;\",\"data\":{\"a`b\":\"?\",\"order\":\"ß\",\"f\":0.3,\"b\":7,\"e\":\"a\"}",
		"db_delete \"table\":\"se`le?ct;\",\"where\":{\"b\":{\">=\":0}}",
	}},
	{name: "keys that the server makes", schema: `CREATE TABLE u (id CHAR(36) NOT NULL DEFAULT (UUID()), ` +
		`kind INT NOT NULL DEFAULT 3, n INT, UNIQUE (id, kind));
		CREATE TABLE a (id BIGINT UNSIGNED PRIMARY KEY AUTO_INCREMENT, n INT)`, calls: []string{
		`db_insert "table":"u","rows":[{"n":1},{"n":1},{"id":"mine"}]`,
		`db_insert "table":"a","rows":[{"n":1},{"id":"18446744073709551000"},{"id":null},{"id":5},{"id":0},{"n":2}]`,
	}},
	{name: "keys that the server pads", schema: "CREATE TABLE t (id BINARY(4) PRIMARY KEY, n INT)", calls: []string{
		`db_insert "table":"t","data":{"id":"0x01","n":1}`,
		`db_update "table":"t","where":{"n":1},"data":{"id":"0x02"}`,
		`db_update "table":"t","where":{"n":1},"expressions":{"id":"CHAR(n)"}`,
	}},
	{name: "a MyISAM table", schema: "CREATE TABLE t (n INT) ENGINE=MyISAM; INSERT INTO t VALUES (1), (1)",
		calls: []string{
			`db_execute "statement":"TRUNCATE t","confirm":true`, `db_execute "statement":"DROP TABLE t"`,
		}},
	{name: "an orphan", schema: family + "SET foreign_key_checks = 0; INSERT INTO b (a, k) VALUES (77, 1); " +
		"SET foreign_key_checks = 1", calls: []string{
		`db_execute "statement":"DROP TABLE d, c, b","confirm":true`,
	}},
	{name: "an adopted orphan", schema: family + "SET foreign_key_checks = 0; INSERT INTO b (a, k) VALUES (77, 1); " +
		"SET foreign_key_checks = 1", calls: []string{
		`db_insert "table":"a","data":{"id":77,"code":"found"}`,
	}},
	{name: "a deleted orphan", schema: family + "SET foreign_key_checks = 0; INSERT INTO b (a, k) VALUES (77, 1); " +
		"SET foreign_key_checks = 1", calls: []string{
		`db_delete "table":"b","where":{"a":77}`,
	}},
	{name: "triggers that only tidy", schema: `CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9), len INT);
		CREATE TRIGGER i BEFORE INSERT ON t FOR EACH ROW SET NEW.s = REPLACE(LOWER(NEW.s), 'delete', ''),
			NEW.len = LENGTH(NEW.s);
		CREATE TRIGGER u BEFORE UPDATE ON t FOR EACH ROW SET NEW.len = LENGTH(NEW.s);
		INSERT INTO t (id, s) VALUES (1, 'A')`, calls: []string{
		`db_insert "table":"t","data":{"id":2,"s":"BB"}`, `db_update "table":"t","where":{"id":1},"data":{"s":"ccc"}`,
		`db_delete "table":"t","where":{"id":[1,2]}`,
	}},
	{name: "MariaDB's types", mariaDBOnly: true, schema: `CREATE SEQUENCE s;
		CREATE TABLE t (id UUID PRIMARY KEY DEFAULT UUID(), n INT DEFAULT NEXTVAL(s), ip INET6, z TEXT COMPRESSED);
			INSERT INTO t (ip, z) VALUES ('::1', REPEAT('z', 9000))`, calls: []string{
		`db_insert "table":"t","data":{"ip":"::2"}`, `db_update "table":"t","where":{"ip":"::1"},` +
			`"expressions":{"id":"UUID()"}`, `db_delete "table":"t","where":{"n":{">":0}}`,
		`db_insert "table":"t","data":{"ip":"::3"}`, `db_execute "statement":"DROP TABLE t","confirm":true`,
	}},
}

func TestUndoIsExact(t *testing.T) {
	for _, scenario := range undoScenarios {
		if scenario.mariaDBOnly && testkit.SharedServer(t).IsMySQL {
			continue
		}
		t.Run(scenario.name, func(t *testing.T) {
			db := newDatabase(t, scenario.schema)
			writer, undoer := connect(t, db), connect(t, db)
			var states []string
			var replies []testkit.Reply
			for i, call := range scenario.calls {
				tool, args, _ := strings.Cut(call, " ")
				states = append(states, checksums(t, db))
				writer.OK(t, tool, `{"dry_run":true,`+args+`}`)
				if replies = append(replies, writer.OK(t, tool, "{"+args+"}")); checksums(t, db) == states[i] {
					t.Fatalf("%s changed nothing", call)
				}
			}
			for i := len(replies) - 1; i >= 0; i-- {
				undoer.OK(t, "db_undo", testkit.Args{"undo_id": replies[i].Get("undo_id"), "dry_run": true}).Want(t,
					"dry_run", "true")
				undoer.OK(t, "db_undo", undoOf(replies[i]))
				if now := checksums(t, db); now != states[i] {
					t.Fatalf("undoing %s gave %s, want %s", scenario.calls[i], now, states[i])
				}
				refusedWhole(t, db, undoer, "db_undo", undoOf(replies[i]), "already undone")
			}
		})
	}
}

func TestUndoOfASystemVersionedTable(t *testing.T) {
	periods := []string{"", ", s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)"}
	if testkit.SharedServer(t).IsMySQL {
		periods = nil // it has no such tables
	}
	for _, period := range periods {
		db := newDatabase(t, "CREATE TABLE h (id INT PRIMARY KEY, x INT"+period+
			") WITH SYSTEM VERSIONING; INSERT INTO h (id, x) VALUES (1, 1), (2, 2)")
		c := connect(t, db)
		inserted := c.OK(t, "db_insert", `{"table":"h","data":{"id":3,"x":3}}`)
		updated := c.OK(t, "db_update",
			`{"table":"h","where":{"id":[1,3]},"expressions":{"id":"id + 10","x":"0"}}`).Want(t, "affected_rows", "2")
		deleted := c.OK(t, "db_delete", `{"table":"h","where":{"id":{">":0}}}`).Want(t, "deleted_rows", "3")
		dropped := c.OK(t, "db_execute", ddl("DROP TABLE h", true)).Want(t, "affected_rows", "5")
		for _, r := range []testkit.Reply{dropped, deleted, updated, inserted} {
			c.OK(t, "db_undo", undoOf(r))
		}
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", script(
			"INSERT INTO h (id, x) VALUES (2, 0), (4, 4) ON DUPLICATE KEY UPDATE x = 9; REPLACE h (id, "+
				"x) VALUE (2, 7)"))))
		wantValue(t, db, "SELECT GROUP_CONCAT(id, x ORDER BY id) FROM h", "11,22")
	}
}

func TestUndoAcrossTheHourThatRepeats(t *testing.T) {
	t.Setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
	db := testkit.NewServer(t).NewDatabase(t)
	db.Exec(t, `CREATE TABLE t (at TIMESTAMP(1) NOT NULL PRIMARY KEY, seen TIMESTAMP NULL, n INT); `+
		`CREATE TABLE copy LIKE t;
		SET time_zone = '+00:00';
		INSERT INTO t VALUES ('2026-10-25 00:30:00.5', '2026-10-25 01:30', 1), ('2026-10-25 01:30:00.5',
			'2026-10-25 00:30', 2), ('2026-06-01', NULL, 3);
		SET time_zone = DEFAULT`)
	wantValue(t, db, "SELECT COUNT(*) FROM t WHERE CONCAT(at) = '2026-10-25 02:30:00.5'", "2")
	c := connect(t, db)
	before := checksums(t, db)
	for _, n := range []int{1, 2, 3} {
		updated := c.OK(t, "db_update", fmt.Sprintf(`{"table":"t","where":{"n":%d},"data":{"seen":"2020-01-01"}}`,
			n)).Want(t, "affected_rows", "1")
		deleted := c.OK(t, "db_delete", fmt.Sprintf(`{"table":"t","where":{"n":%d}}`, n))
		wantValue(t, db, "SELECT SUM(n) FROM t", fmt.Sprint(6-n))
		c.OK(t, "db_undo", undoOf(deleted))
		c.OK(t, "db_undo", undoOf(updated))
	}
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", `{"statement":"DROP TABLE t","confirm":true}`)))
	if after := checksums(t, db); after != before {
		t.Errorf("%s became %s", before, after)
	}
	refusedWhole(t, db, c, "db_insert", `{"table":"copy","select":"SELECT * FROM t"}`, "clocks go back")
}

func TestExpiredRecordsAndCopiesAreRemoved(t *testing.T) {
	db := newDatabase(t, family+"CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t SELECT n FROM "+numbers(1200))
	c := connect(t, db)
	c.OK(t, "db_delete", `{"table":"t","where":{"id":{">":0}},"limit":1100}`)
	c.OK(t, "db_execute", `{"statement":"DROP TABLE t, c","confirm":true}`).Want(t, "undo_id", "2")
	c.OK(t, "db_delete", `{"table":"d","where":{"id":1}}`)
	c.Stop()
	db.Exec(t, "UPDATE "+db.Own("mcp_undo")+" SET created_at = created_at - INTERVAL IF(id < 3, 49, 47) HOUR")

	// The sweep has to wait for this lock, and the call does not wait for the sweep.
	holder := db.DB.MustBegin()
	holder.MustExec("SELECT * FROM " + db.Own("mcp_undo_2_1_1"))
	later := connect(t, db, "MCP_DB_UNDO_DAYS=2")
	later.OK(t, "db_delete", `{"table":"d","where":{"id":2}}`)
	later.OK(t, "db_undo", `{}`).Want(t, "changes.#", "2")
	testkit.Must(t, holder.Rollback())
	testkit.Eventually(t, "expiry", func() bool {
		return testkit.Value[int](t, db.DB, "SELECT MIN(id) FROM "+db.Own("mcp_undo")) == 3
	})
	wantValue(t, db, "SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = CONCAT(DATABASE(), "+
		"'_mcp') AND TABLE_NAME LIKE 'mcp_undo_%'", "0")
	later.OK(t, "db_undo", `{"undo_id":3}`).Want(t, "restored_rows", "1")
}
