package e2e

import (
	"regexp"
	"sync/atomic"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// MariaDB can crash if it drops a parent from its cache while a foreign key to it is added, and it keeps those that
// are open. The test runs alone, so that no other closes tables.
func TestAParentIsOpenWhenAForeignKeyIsAddedUnchecked(t *testing.T) {
	db := newDatabase(t, ledger+"CREATE TABLE other (id INT PRIMARY KEY); INSERT INTO other VALUES (1), (2)")
	proxy := testkit.NewProxy(t, db.Server)
	c, start := connect(t, db, proxy.Env()...), schemaDump(t, db)
	db.Exec(t, "FLUSH TABLES owner, other")
	addsKey := regexp.MustCompile("ALTER TABLE [^;]*?REFERENCES `?([^`.]+)`?\\.`?([^` (]+)")
	var added atomic.Int64
	proxy.SetRule(func(packet []byte) testkit.Fault {
		for _, key := range addsKey.FindAllStringSubmatch(string(packet), -1) {
			added.Add(1)
			isAmong := func(tables string) bool {
				_, err := db.DB.QueryRowx("SHOW " + tables + " FROM `" + key[1] + "` LIKE '" + key[2] + "'").SliceScan()
				return err == nil
			}
			if !db.Server.IsMySQL && !isAmong("OPEN TABLES") && isAmong("TABLES") {
				t.Errorf("the parent is not open for: %s", key[0])
			}
		}
		return testkit.Pass
	})
	for _, sql := range []string{
		"SET FOREIGN_KEY_CHECKS = 0; ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES " + db.Name + ".other (id)",
		"ALTER TABLE t DROP FOREIGN KEY owned, DROP o",
		"TRUNCATE t",
		"DROP TABLE t, owner",
	} {
		added.Store(0)
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", testkit.Args{"sql": sql, "confirm": true})))
		wantDump(t, db, start, "after the undo of "+sql)
		if added.Load() == 0 {
			t.Errorf("no foreign key was added for %s", sql)
		}
	}
}
