package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// beingAltered keeps a table locked as a schema change does, until release is called, and leaves it as it was.
// The server takes the locks of a RENAME in the order of their names, so it holds the table's while it waits for zz.
func beingAltered(t *testing.T, db *testkit.Database, table string) (release func()) {
	db.Exec(t, "CREATE TABLE IF NOT EXISTS zz (n INT)")
	reader, err := db.DB.Begin()
	testkit.Must(t, err)
	_, err = reader.Exec("SELECT * FROM zz")
	testkit.Must(t, err)
	renamed := startWaitingWrite(t, db, "RENAME TABLE "+table+" TO zzz, zzz TO "+table+", zz TO zzz, zzz TO zz")
	release = sync.OnceFunc(func() {
		if err := reader.Rollback(); err != nil || <-renamed != nil {
			t.Errorf("table %s was not locked until its release", table)
		}
	})
	t.Cleanup(release)
	return release
}

func TestAChildThatIsBeingAlteredDoesNotCostADeleteItsUndo(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, branches+"CREATE TABLE unrelated (n INT)")
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, append(proxy.Env(), accountWith(t, db, "ALL ON *")...)...)
	remove := testkit.Args{"sql": "DELETE FROM top WHERE id = 1", "confirm": true}

	release := beingAltered(t, db, "unrelated")
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", remove)))
	release()

	if release = beingAltered(t, db, "leaf"); db.Server.IsMySQL { // its catalogue skips no table
		release()
	} else {
		proxy.SetRule(func(packet []byte) testkit.Fault {
			if bytes.Contains(packet, []byte("PREPARE mcp_probe")) { // by then the foreign keys have been listed
				release()
			}
			return testkit.Pass
		})
	}
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", remove)))
	wantValue(t, db, "SELECT COUNT(*) FROM leaf", "2")
}

// On MySQL, whose catalogue skips no table, the answers are those for a table at rest.
func TestATableThatIsBeingAlteredIsNotTakenToHaveNoTriggersOrColumns(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE member (id INT PRIMARY KEY, n INT, password TEXT);
		INSERT INTO member VALUES (1, 1, 'CANARY'); CREATE TABLE relay (n TEXT); CREATE TABLE shown (note TEXT);
		CREATE TRIGGER onward AFTER UPDATE ON member FOR EACH ROW INSERT INTO relay VALUES (1);
		CREATE TRIGGER copied AFTER INSERT ON relay FOR EACH ROW INSERT INTO shown SELECT password FROM member`)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	refusedIfLockedAt := func(text, tool, args string) {
		if db.Server.IsMySQL {
			return
		}
		releases := make(chan func(), 1)
		justBefore(proxy, text, func() { releases <- beingAltered(t, db, "relay") })
		if c.Refused(t, tool, args, "being altered", "try again"); len(releases) > 0 {
			(<-releases)()
		}
	}
	const update, relay = `{"sql":"UPDATE member SET n = 2","dry_run":true}`, `{"tables":["relay"]}`
	refusedIfLockedAt("ACTION_TIMING", "db_apply", update)
	c.Refused(t, "db_apply", update, "trigger copied", "needs a person")
	refusedIfLockedAt("information_schema.COLUMNS", "db_schema", relay)
	c.OK(t, "db_schema", relay).Want(t, "tables.0.columns", "n text NULL")
}

func TestALimitOfTheServerIsNoFactAboutATable(t *testing.T) {
	t.Parallel()
	db := testkit.NewServer(t, "--log-bin-trust-function-creators").NewDatabase(t)
	db.Exec(t, `CREATE TABLE t (id INT PRIMARY KEY, n INT, m INT); INSERT INTO t VALUES (1, 1, 1);
		CREATE TABLE audit (n INT); CREATE TABLE plain LIKE t; INSERT INTO plain SELECT * FROM t;
		CREATE FUNCTION noted() RETURNS INT BEGIN INSERT INTO audit VALUES (1); RETURN 1; END;
		CREATE TRIGGER noting BEFORE UPDATE ON t FOR EACH ROW SET NEW.m = noted()`)
	db.Exec(t, "SET GLOBAL max_prepared_stmt_count = 0")
	account := accountWith(t, db, "SELECT, INSERT, UPDATE, DELETE, CREATE, TRIGGER ON *")
	connect(t, db, account...).Refused(t, "db_apply", script("UPDATE t SET n = 2"), "may change other rows")

	db.Exec(t, "CREATE USER rationed IDENTIFIED BY 'p'; GRANT ALL ON *.* TO rationed")
	for quota := 1; quota <= 12; quota++ { // so that it runs out at each step of the rehearsal
		db.Exec(t, fmt.Sprintf("ALTER USER rationed WITH MAX_UPDATES_PER_HOUR %d; FLUSH USER_RESOURCES", quota))
		c := connect(t, db, "DB_USER=rationed", "DB_PASSWORD=p")
		r, err := c.Call(t.Context(), "db_execute", `{"statement":"ALTER TABLE plain DROP m","dry_run":true}`)
		if testkit.Must(t, err); r.Get("undoable") != "true" && !strings.Contains(r.Get("error"), "max_updates") {
			t.Errorf("with %d updates left: %s", quota, r.Text)
		}
		c.Stop()
	}
}
