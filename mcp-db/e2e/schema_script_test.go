package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// migrations are in the styles that frameworks write. Each is run on store.
var migrations = map[string]string{
	"move a column": `ALTER TABLE item ADD cents INT NULL AFTER price;
		UPDATE item SET item.cents = ROUND(price * 100);
		ALTER TABLE item MODIFY cents INT NOT NULL, DROP twice, DROP price;
		CREATE OR REPLACE VIEW cheap AS SELECT id, name FROM item WHERE cents < 200`,
	"rebuild a table": `CREATE TABLE loose_new (id INT PRIMARY KEY AUTO_INCREMENT, b VARCHAR(9));
		INSERT INTO loose_new (b) SELECT b FROM loose;
		DROP TABLE loose; RENAME TABLE loose_new TO loose; CREATE INDEX by_b ON loose (b)`,
	"widen a key": `ALTER TABLE item DROP FOREIGN KEY item_ibfk_1;
		ALTER TABLE maker MODIFY id BIGINT UNSIGNED NOT NULL; ALTER TABLE item MODIFY maker BIGINT UNSIGNED;
		ALTER TABLE item ADD CONSTRAINT ` + "`fk.item.maker`" +
		` FOREIGN KEY (maker) REFERENCES maker (id) ON DELETE CASCADE`,
	"load a dump": `SET FOREIGN_KEY_CHECKS = 0;
		DROP TABLE IF EXISTS part; CREATE TABLE part (id INT PRIMARY KEY, kit INT,
			FOREIGN KEY (kit) REFERENCES kit (id));
		DROP TABLE IF EXISTS maker; CREATE TABLE maker (id INT PRIMARY KEY); INSERT INTO maker VALUES (1);
		CREATE TABLE kit (id INT PRIMARY KEY); INSERT INTO kit VALUES (1); INSERT INTO part VALUES (1, 1);
		SET FOREIGN_KEY_CHECKS = 1`,
	"seed again": `SET FOREIGN_KEY_CHECKS = 0; TRUNCATE maker; INSERT INTO maker VALUES (2, 'new'), (1, 'old')`,
	"name a key twice": `alter table loose add constraint loose_a_foreign foreign key (a) references maker (id);
		alter table loose drop foreign key loose_a_foreign; alter table loose drop index loose_a_foreign;
		alter table loose add constraint loose_a_foreign foreign key (a) references item (id)`,
	"refer to text": `CREATE TABLE a (code VARCHAR(900) PRIMARY KEY); CREATE TABLE b (code VARCHAR(9) CHARSET latin1);
		ALTER TABLE b ADD FOREIGN KEY (code) REFERENCES a (code); ALTER TABLE a ADD s TEXT`,
	"break a view": `CREATE OR REPLACE VIEW cheap AS SELECT name FROM item;
		ALTER TABLE item RENAME COLUMN name TO title`,
	"break a trigger": `ALTER TABLE item DROP tag; ALTER TABLE item DROP note; DROP TABLE item`,
	"fill tables without keys": `CREATE TABLE picked (id INT); INSERT INTO picked SELECT id FROM maker;
		DELETE FROM picked WHERE id = 1; UPDATE maker JOIN picked USING (id) SET code = 'picked'; DROP TABLE picked;
		CREATE TABLE backup LIKE loose; INSERT INTO backup SELECT * FROM loose; ALTER TABLE backup ADD n INT`,
	"join a new table": `CREATE TABLE doomed (id INT PRIMARY KEY) SELECT id FROM maker WHERE id = 2;
		DELETE maker FROM maker JOIN doomed ON doomed.id = maker.id; DROP TABLE doomed`,
}

func TestAMigrationDoesWhatTheServerWouldAndIsUndone(t *testing.T) {
	for name, script := range migrations {
		t.Run(name, func(t *testing.T) {
			// New tables take their database's character set, which is not that of the copies' database.
			schema := migrated + "ALTER DATABASE CHARACTER SET latin1;"
			twin, db := newDatabase(t, schema+script), newDatabase(t, schema+"DO 0")
			c, start := connect(t, db), schemaDump(t, db)
			c.OK(t, "db_apply", testkit.Args{"sql": script, "dry_run": true}).Want(t, "undoable", "true")
			wantDump(t, db, start, "after the dry run")
			done := c.OK(t, "db_apply", testkit.Args{"sql": script, "confirm": true})
			wantDump(t, db, schemaDump(t, twin), "after the script")
			c.OK(t, "db_undo", undoOf(done))
			wantDump(t, db, start, "after the undo")
		})
	}
}

func TestADryRunChecksEachStepAgainstTheSchemaSoFar(t *testing.T) {
	db := newDatabase(t, ledger)
	c := connect(t, db)
	for script, reason := range map[string]string{
		"ALTER TABLE t ADD email TEXT; ALTER TABLE t ADD email TEXT":          "Duplicate column name 'email'",
		"ALTER TABLE t CHANGE s title TEXT; UPDATE t SET n = 9 WHERE s = 'b'": "Unknown column 's'",
		"RENAME TABLE t TO u; DELETE FROM t WHERE id = 1":                     "exist",

		"ALTER TABLE t ADD z INT DEFAULT 1; ALTER TABLE t CHANGE z y INT; CREATE UNIQUE INDEX i ON t (y)": "duplicate",

		"CREATE TABLE u (t INT, FOREIGN KEY (t) REFERENCES t (id)); DROP TABLE t": "foreign key of u",
	} {
		refusedWhole(t, db, c, "db_apply", testkit.Args{"sql": script, "dry_run": true}, reason, "statement ")
	}
	const backfill = "ALTER TABLE t ADD z INT; UPDATE t SET z = id; ALTER TABLE t MODIFY z INT NOT NULL"
	if r := c.OK(t, "db_apply", testkit.Args{"sql": backfill, "dry_run": true}); !strings.Contains(r.Text, "rows of") {
		t.Errorf("it does not say what it could not check: %s", r.Text)
	}
	for _, last := range []string{"DROP TABLE u", "ALTER TABLE u DROP n"} {
		sql := "CREATE TABLE u (id INT PRIMARY KEY, n INT); INSERT INTO u VALUES (1, 1); " + last
		if r := c.OK(t, "db_apply", testkit.Args{"sql": sql, "dry_run": true}); !strings.Contains(r.Text, "approval") {
			t.Errorf("it does not say that %s may ask: %s", last, r.Text)
		}
	}
}

func TestATableMadeFromAQueryRoundsNothingUnlessToldTo(t *testing.T) {
	db := newDatabase(t, ledger)
	c := connect(t, db)
	const create = "CREATE TABLE u (m DECIMAL(3,1)) %s SELECT m FROM t"
	refusedWhole(t, db, c, "db_apply", testkit.Args{"sql": fmt.Sprintf(create, "")}, "cut or rounded")
	c.OK(t, "db_apply", testkit.Args{"sql": fmt.Sprintf(create, "IGNORE")})
	wantValue(t, db, "SELECT SUM(m) FROM u", "6.9")
}

func TestAnUndoThatDestroysNewerDataAsksBeforeItChangesAnything(t *testing.T) {
	db := newDatabase(t, ledger)
	c, start := connect(t, db), schemaDump(t, db)
	done := c.OK(t, "db_apply", testkit.Args{"sql": `ALTER TABLE t ADD z INT; UPDATE t SET z = 5 WHERE id = 1;
		CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u VALUES (1)`})
	db.Exec(t, "UPDATE t SET z = 6 WHERE id = 2")
	written := schemaDump(t, db)
	c.Refused(t, "db_undo", undoOf(done), `column "z"`, "written to since")
	wantDump(t, db, written, "after the refusal")
	c.OK(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "confirm": true})
	wantDump(t, db, start, "after the undo")
}

// killAtChange makes a call and kills the process at its nth statement that changes a real or kept table, which the
// server still runs. It returns false if the call ends before that.
func killAtChange(t *testing.T, db *testkit.Database, proxy *testkit.Proxy, n int, tool string, args any) bool {
	changing := regexp.MustCompile(`\b(ALTER|CREATE|DROP|RENAME) (TABLE|TRIGGER|VIEW|DEFINER)|` +
		`INSERT INTO|UPDATE \S+ (SET|JOIN)|TRUNCATE `)
	harmless := regexp.MustCompile(`mcp_log|mcp_undo_0|SHOW |^.{0,40}(TABLE|EXISTS|INTO) \S+mcp_undo_try`)
	c := connect(t, db, proxy.Env()...)
	ctx, reached := context.WithCancel(t.Context())
	defer reached()
	var left atomic.Int64
	left.Store(int64(n))
	proxy.SetRule(func(packet []byte) testkit.Fault {
		switch {
		case left.Load() <= 0:
			reached()
			return testkit.Stall
		case changing.Match(packet) && !harmless.Match(packet) && left.Add(-1) == 0:
			return testkit.CutAfter
		}
		return testkit.Pass
	})
	_, _ = c.Call(ctx, tool, args) // whatever it says, the process dies before anyone hears it
	c.Kill()
	proxy.Cut()
	proxy.SetRule(nil)
	return left.Load() <= 0
}

func TestAfterAKillTheUndoAsksAboutValuesThatWereNotNoted(t *testing.T) {
	for _, c := range []struct{ script, made string }{
		{"CREATE TABLE u AS SELECT id FROM t", "SELECT id FROM u"},
		{"ALTER TABLE t ADD at DATETIME DEFAULT CURRENT_TIMESTAMP", "SELECT at FROM t"},
	} {
		t.Run(c.script, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
			proxy, client := testkit.NewProxy(t, db.Server), connect(t, db)
			isMade := func() bool {
				_, err := db.DB.Exec(c.made)
				return err == nil
			}
			victim := connect(t, db, proxy.Env()...)
			ctx, reached := context.WithCancel(t.Context())
			defer reached()
			proxy.SetRule(func([]byte) testkit.Fault {
				if isMade() {
					reached()
					return testkit.Stall
				}
				return testkit.Pass
			})
			_, _ = victim.Call(ctx, "db_apply", testkit.Args{"sql": c.script}) // it gets no answer
			victim.Kill()
			proxy.Cut()

			undo := testkit.Args{"undo_id": client.OK(t, "db_undo", testkit.Args{}).Get("changes.0.undo_id")}
			testkit.Eventually(t, "the question, once the killed session has ended", func() bool {
				reply, err := client.Call(t.Context(), "db_undo", undo)
				return err == nil && strings.Contains(reply.Get("error"), "whose creation was cut off")
			})
			if !isMade() {
				t.Fatal("the undo went ahead unasked")
			}
			undo["confirm"] = true
			if client.OK(t, "db_undo", undo); isMade() {
				t.Error("the confirmed undo left it")
			}
		})
	}
}

func TestAfterAKillDuringASchemaChangeOrItsUndoTheNextUndoFinishes(t *testing.T) {
	const marked = "CREATE TRIGGER marks BEFORE %s ON t FOR EACH ROW SET NEW.n = NEW.n + 100"
	for _, c := range []struct{ schema, script string }{
		{"DO 0", "TRUNCATE t"},
		{"DO 0", "ALTER TABLE t DROP s, DROP n"},
		{fmt.Sprintf(marked, "INSERT"), "TRUNCATE t"},
		{fmt.Sprintf(marked, "INSERT"), "DROP TABLE t"},
		{fmt.Sprintf(marked, "UPDATE"),
			"ALTER TABLE t DROP n, MODIFY m DECIMAL(6,1), CHANGE s title VARCHAR(10), ADD z INT"},
		{"DO 0", "CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u VALUES (1); RENAME TABLE t TO v"},
	} {
		t.Run(c.script, func(t *testing.T) {
			db := newDatabase(t, ledger+c.schema)
			proxy, survivor, start := testkit.NewProxy(t, db.Server), connect(t, db), schemaDump(t, db)
			finish := func(when string) {
				if latest := survivor.OK(t, "db_undo", `{}`); latest.Get("changes.0.undone") == "false" {
					// The killed process's last statement may be the one that ends the undo, and may still be running.
					undone, err := survivor.Call(t.Context(), "db_undo",
						testkit.Args{"undo_id": latest.Get("changes.0.undo_id")})
					if err != nil || undone.IsError && !strings.Contains(undone.Text, "already undone") {
						t.Fatalf("after a kill in %s: %v %s", when, err, undone.Text)
					}
				}
				wantDump(t, db, start, "after a kill in "+when)
			}
			apply := testkit.Args{"sql": c.script, "confirm": true}
			n, m := 1, 1
			for ; killAtChange(t, db, proxy, n, "db_apply", apply); n++ {
				finish(fmt.Sprint("the script at ", n))
			}
			finish("nothing")
			for ; killAtChange(t, db, proxy, m, "db_undo", undoOf(survivor.OK(t, "db_apply", apply))); m++ {
				finish(fmt.Sprint("the undo at ", m))
			}
			if finish("nothing"); n < 5 || m < 4 {
				t.Errorf("it was killed at only %d points, and its undo at %d", n-1, m-1)
			}
		})
	}
}
