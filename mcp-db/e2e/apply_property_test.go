package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// scriptSchema is three tables in a chain. The application counts in views, finds rows by origin, and writes notes.
func (g generator) scriptSchema() string {
	rule := func() string { return pick(g, []string{"CASCADE", "CASCADE", "SET NULL", "RESTRICT"}) }
	const common = "n INT NOT NULL DEFAULT 0, s VARCHAR(20), views INT NOT NULL DEFAULT 0, origin INT UNIQUE"
	return fmt.Sprintf(`CREATE TABLE a (id INT %[2]s, code VARCHAR(20) NOT NULL UNIQUE, %[1]s) %[3]s;
		CREATE TABLE b (a INT, id INT, %[1]s, PRIMARY KEY (a, id),
			FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE ON UPDATE CASCADE);
		CREATE TABLE c (id %[4]s PRIMARY KEY, a INT, %[1]s,
			FOREIGN KEY (a) REFERENCES a (id) ON DELETE %[5]s ON UPDATE %[6]s);
		CREATE TABLE note (id INT PRIMARY KEY AUTO_INCREMENT, code VARCHAR(20),
			FOREIGN KEY (code) REFERENCES a (code) ON DELETE CASCADE ON UPDATE CASCADE) %[3]s;
		INSERT INTO a SELECT n * 2, CONCAT('c', n), n %% 4, NULL, 0, n FROM %[7]s;
		INSERT INTO b SELECT 2 + n %% 9 * 2, n, n %% 3, 'b', 0, n FROM %[7]s;
		INSERT INTO c SELECT n, 2 + n %% 5 * 4, n %% 5, 'c', 0, n FROM %[7]s`,
		common, pick(g, []string{"PRIMARY KEY", "PRIMARY KEY AUTO_INCREMENT", "NOT NULL UNIQUE"}),
		pick(g, []string{"", "CHARSET latin1", "COLLATE utf8mb4_bin"}),
		pick(g, []string{"INT", "BIGINT UNSIGNED", "DECIMAL(9,1)", "VARCHAR(9)"}), rule(), rule(), numbers(20))
}

func (g generator) condition(table string, random bool) string {
	conditions := []string{
		"T.n = %d %% 4", "T.id < %d", "T.id > %d OR T.n = 1", "T.id %% 3 = %d %% 3 AND T.n BETWEEN 1 AND 5",
		"T.id IN (SELECT id FROM (SELECT id FROM c WHERE id < %d ORDER BY id LIMIT 9) few)",
		"NOT EXISTS (SELECT 1 FROM (SELECT DISTINCT a FROM b WHERE id < %d) used WHERE used.a = T.id)",
	}
	if random {
		conditions = append(conditions, "RAND() * 40 < %d", "T.n < 3 AND CRC32(UUID()) %% 40 < %d")
	}
	return strings.ReplaceAll(fmt.Sprintf(pick(g, conditions), g.IntN(30)), "T.", table+".")
}

// rowStatement has one result on any server, unless it is random.
func (g generator) rowStatement(random bool) string {
	table, child, k := pick(g, []string{"a", "b", "c"}), pick(g, []string{"b", "c"}), 1+g.IntN(45)
	where := " WHERE " + g.condition(table, random)
	ordered := " ORDER BY " + map[string]string{"b": "a, "}[table] + "id" + pick(g, []string{"", " DESC"})
	values := fmt.Sprintf(" a (id, code, n) VALUES (%d, 'c%d', 1), (%d, 'C%d', 2)", k, g.IntN(30), 1+g.IntN(45),
		g.IntN(30))
	copied := fmt.Sprintf(" c (id, a, n) SELECT id + %d, id, n FROM a WHERE %s ORDER BY id", k,
		g.condition("a", random))
	joined := fmt.Sprintf("a %s %s ON %[2]s.a = a.id", pick(g, []string{"JOIN", "LEFT JOIN"}), child)
	return pick(g, []string{
		"UPDATE " + table + " SET n = n + 1, s = n" + where,
		"UPDATE " + table + " SET s = NULL" + where + ordered + " LIMIT 3",
		fmt.Sprintf("UPDATE %s%s SET id = id + %d%s%s", pick(g, []string{"", "IGNORE "}), table,
			pick(g, []int{1, 2, 100}), where, ordered),
		"UPDATE a SET code = CONCAT(" + pick(g, []string{"UPPER(code)", "code, 'x'"}) + ") WHERE " +
			g.condition("a", random),
		fmt.Sprintf("UPDATE IGNORE %s SET a = %d WHERE %s ORDER BY id, a", child, k/2*2, g.condition(child, random)),
		"UPDATE " + joined + " SET " + child + ".s = a.code, a.n = 7 WHERE " + g.condition("a", random),
		"DELETE FROM " + table + where + pick(g, []string{"", ordered + " LIMIT 2"}),
		"DELETE " + child + " FROM " + joined + " WHERE " + g.condition("a", random),
		"DELETE b, c FROM b JOIN c USING (a) WHERE " + g.condition("b", random),
		pick(g, []string{"INSERT", "INSERT IGNORE", "REPLACE"}) + " INTO" + pick(g, []string{values, copied}),
		"INSERT INTO" + values + " ON DUPLICATE KEY UPDATE n = n + VALUES(n)" +
			pick(g, []string{"", ", code = VALUES(code)"}),
		"INSERT INTO" + copied + " ON DUPLICATE KEY UPDATE s = a.code",
		"SET @most = (SELECT MAX(id) FROM a); INSERT INTO b (a, id) VALUES (@most, " + strconv.Itoa(k) + ")",
	})
}

func (g generator) rowScript(random bool) string {
	statements := make([]string, 1+g.IntN(4))
	for i := range statements {
		statements[i] = g.rowStatement(random)
	}
	return strings.Join(statements, ";\n")
}

// eachSeed runs a test on a server whose settings vary with the seed. UNDO_SEEDS runs more seeds.
func eachSeed(t *testing.T, seeds uint64, test func(t *testing.T, g generator, server *testkit.Server)) {
	if more, err := strconv.ParseUint(os.Getenv("UNDO_SEEDS"), 10, 64); err == nil {
		seeds = more
	}
	server := testkit.NewServer(t)
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(seed, 1))} //nolint:gosec // it must repeat
			server.Admin.MustExec(fmt.Sprintf("SET GLOBAL TRANSACTION ISOLATION LEVEL %s; "+
				"SET GLOBAL time_zone = '%s', GLOBAL max_allowed_packet = %d, GLOBAL auto_increment_increment = %d",
				pick(g, []string{"READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}),
				pick(g, []string{"+00:00", "+05:30"}), pick(g, []int{1 << 20, 1 << 26}), pick(g, []int{1, 1, 3})))
			test(t, g, server)
		})
	}
}

// askedFirst reports whether a script was refused because it could not be undone.
func askedFirst(r testkit.Reply) bool { return r.IsError && strings.Contains(r.Text, "confirm: true") }

func TestRandomScriptsMatchATwinAndAreUndone(t *testing.T) {
	t.Parallel()
	var applied, asked int
	eachSeed(t, 6, func(t *testing.T, g generator, server *testkit.Server) {
		schema := g.scriptSchema()
		db, twin := server.NewDatabase(t), server.NewDatabase(t)
		db.Exec(t, schema)
		twin.Exec(t, schema)
		c := connect(t, db)
		scripts := map[string]string{}
		var states []string
		var replies []testkit.Reply
		for range 15 {
			sql, start := g.rowScript(false), checksums(t, db)
			r, err := c.Call(t.Context(), "db_apply", script(sql))
			if testkit.Must(t, err); askedFirst(r) {
				asked++
				continue
			}
			direct := runDirectly(t, twin, sql)
			if got, want := checksums(t, db), checksums(t, twin); got != want || r.IsError != (direct != nil) {
				t.Fatalf("%s\n%s\ngave %s %s\nwant %s %v", schema, sql, got, r.Text, want, direct)
			}
			if r.Get("undo_id") != "" {
				states, replies, applied = append(states, start), append(replies, r), applied+1
			} else if checksums(t, db) != start {
				t.Fatalf("%s has no undo: %s", sql, r.Text)
			}
			scripts[r.Get("undo_id")] = sql
		}
		for i := len(replies) - 1; i >= 0; i-- {
			if c.OK(t, "db_undo", undoOf(replies[i])); checksums(t, db) != states[i] {
				t.Fatalf("%s\nundoing %s was not exact", schema, scripts[replies[i].Get("undo_id")])
			}
		}
	})
	if t.Logf("%d scripts were applied, and %d asked first", applied, asked); applied < 10*max(asked, 3) {
		t.Error("too few scripts ran to prove anything")
	}
}

// application writes beside the test until stopped, and counts what it has committed.
type application struct {
	views, notes int64
	stopped      atomic.Bool
	done         sync.WaitGroup
}

func startApplication(db *testkit.Database) *application {
	a := &application{}
	a.done.Go(func() {
		for i := 0; !a.stopped.Load(); i++ {
			origin := 1 + i*7%20
			statement, count := fmt.Sprintf("UPDATE %c SET views = views + 1 WHERE origin = %d", 'a'+i%3, origin),
				&a.views
			if i%11 == 0 {
				statement, count = fmt.Sprintf("INSERT INTO note (code) VALUES ('c%d')", origin), &a.notes
			}
			if result, err := db.DB.Exec(statement); err == nil {
				rows, _ := result.RowsAffected()
				*count += rows
			}
		}
	})
	return a
}

func (a *application) stop() {
	a.stopped.Store(true)
	a.done.Wait()
}

func TestRandomScriptsLoseNothingOfALiveApplication(t *testing.T) {
	t.Parallel()
	const written = "SELECT CONCAT_WS(';', (SELECT GROUP_CONCAT(CONCAT_WS(' ', id, code, n, " +
		"s) ORDER BY origin) FROM a), " +
		"(SELECT GROUP_CONCAT(CONCAT_WS(' ', a, id, n, s) ORDER BY origin) FROM b), " +
		"(SELECT GROUP_CONCAT(CONCAT_WS(' ', id, a, n, s) ORDER BY origin) FROM c))"
	var undone int
	eachSeed(t, 6, func(t *testing.T, g generator, server *testkit.Server) {
		db := server.NewDatabase(t)
		db.Exec(t, g.scriptSchema())
		rights := pick(g, [][]string{
			{"ALL ON *"}, {"ALL ON *"}, {"SELECT, INSERT, UPDATE, DELETE, CREATE, TRIGGER ON *"},
			{"SELECT, UPDATE, DELETE, CREATE, TRIGGER ON *", "INSERT ON a"},
			{"CREATE ON *", "ALL ON a", "ALL ON b", "ALL ON c"},
		})
		db.Exec(t, "CREATE TABLE mcp_undo (n INT)") // so that it can be granted by itself
		c := connect(t, db, accountWith(t, db, append(rights, "ALL ON mcp_undo")...)...)
		db.Exec(t, "DROP TABLE mcp_undo")
		start := testkit.Value[string](t, db.DB, written)
		live := startApplication(db)
		defer live.stop()
		conflicted := false
		for range 12 {
			sql := g.rowScript(true)
			r, err := c.Call(t.Context(), "db_apply", script(sql))
			if testkit.Must(t, err); r.Get("undo_id") != "" {
				undo, err := c.Call(t.Context(), "db_undo", undoOf(r))
				// A note on a row that the script added or renamed is a real conflict, and ends the run.
				if testkit.Must(t, err); strings.Contains(undo.Text, `rows of table \"note\" have come to refer`) {
					conflicted = true
					break
				} else if undo.IsError {
					t.Fatalf("%v\n%s\nwas not undone: %s", rights, sql, undo.Text)
				}
				undone++
			}
			if now := testkit.Value[string](t, db.DB, written); now != start {
				t.Fatalf("%v\n%s\n%s\nleft %s\nwant %s", rights, sql, r.Text, now, start)
			}
		}
		if live.stop(); !conflicted {
			wantValue(t, db, "SELECT COUNT(*) FROM note", fmt.Sprint(live.notes))
			wantValue(t, db, "SELECT SUM(views) FROM (SELECT views FROM a UNION ALL SELECT views FROM b "+
				"UNION ALL SELECT views FROM c) every", fmt.Sprint(live.views))
		}
	})
	if t.Logf("%d scripts were undone", undone); undone < 10 {
		t.Error("too few scripts ran to prove anything")
	}
}
