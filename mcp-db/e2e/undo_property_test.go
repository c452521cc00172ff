package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// columnKind is a type, with values for it as JSON and an expression on a column of it.
type columnKind struct {
	sql        string
	values     []any
	expression string
}

var (
	keyKinds = []columnKind{
		{"INT", []any{0, 1, 2, 3, 4, 5, -7}, "%s + 11"},
		{"BIGINT UNSIGNED", []any{0, 1, 2, "9007199254740993", "9007199254740992", "18446744073709551615"}, "%s DIV 2"},
		{"VARCHAR(20) CHARSET latin1", []any{"", "a", "B", "é", "it's", `\`, "1,2;"}, "UPPER(%s)"},
		{"VARBINARY(20)", []any{"0x", "0x00", "0x0000", "0xff", "0x27", "a"}, "CONCAT(%s, x'00')"},
		{"DECIMAL(30,10)", []any{0, "0.0000000001", "-1.5", "12345678901234567890.1", "12345678901234567890.2"}, "-%s"},
		{"DATETIME(3)", []any{"2026-01-01", "2026-01-01 00:00:00.001", "1999-12-31 23:59:59", "2026-10-25 02:30:00"},
			"%s + INTERVAL 1 DAY"},
	}
	valueKinds = append([]columnKind{
		{"FLOAT", []any{0, 0.1, 1.2345678, -3.4e38, 1e-40}, "%s / 3"},
		{"DOUBLE", []any{0, 0.1, 1e300, 5e-324, -1.2345678901234567e-300}, "%s / 7"},
		{"BIT(13)", []any{0, 1, 49, 8191}, "%s ^ 5"},
		{"BLOB", []any{"0x", "0x00ff5c27", "0x" + strings.Repeat("00c3", 3000)}, "REVERSE(%s)"},
		{"TEXT CHARSET utf8mb4", []any{"", "😀\x00", strings.Repeat("名", 2000)}, "CONCAT(%s, '!')"},
		{"JSON", []any{`null`, `{"a": [1, 2.5, "é"]}`, `"text"`}, "JSON_ARRAY(%s)"},
		{"ENUM('b','1','a')", []any{"a", "b", "1"}, "IFNULL(%s, 'a')"},
		{"SET('x','y')", []any{"", "x", "x,y"}, "IFNULL(%s, 'y')"},
		{"TIMESTAMP(6) NULL", []any{"1970-01-02 00:00:00.000001", "2037-01-01", "0000-00-00"}, "IFNULL(%s, NOW(6))"},
		{"TIME(1)", []any{"-838:59:59", "00:00:00.1"}, "-%s"},
		{"YEAR", []any{0, 1901, 2155}, "IFNULL(%s, 2000)"},
		{"INT INVISIBLE", []any{1, 2}, "%s * 2"},
	}, keyKinds...)
)

type randomColumn struct {
	columnKind
	name     string
	nullable bool
}

type randomTable struct {
	name    string
	columns []randomColumn
	keyed   int              // how many of the first columns are the key
	parents [][]randomColumn // of each foreign key, its columns
	links   []*randomTable
}

type generator struct{ *rand.Rand }

func pick[Item any](g generator, items []Item) Item { return items[g.IntN(len(items))] }

// schema makes tables whose keys may include those of earlier tables, with further foreign keys to those or to
// themselves.
func (g generator) schema() (tables []*randomTable, sql string) {
	for i := range 2 + g.IntN(3) {
		t := &randomTable{name: fmt.Sprint("t", i)}
		var clauses []string
		add := func(kind columnKind, nullable bool) randomColumn {
			t.columns = append(t.columns, randomColumn{kind, fmt.Sprint("c", len(t.columns)), nullable})
			return t.columns[len(t.columns)-1]
		}
		link := func(parent *randomTable, rules []string) {
			var own []randomColumn
			for _, column := range parent.columns[:parent.keyed] {
				own = append(own, add(column.columnKind, len(rules) > 3))
			}
			t.parents, t.links = append(t.parents, own), append(t.links, parent)
			clauses = append(clauses, fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s",
				namesOf(own), parent.name, namesOf(parent.columns[:parent.keyed]), pick(g, rules), pick(g, rules)))
		}
		if i > 0 && g.IntN(4) > 0 {
			link(pick(g, tables), []string{"CASCADE"})
		}
		for len(t.columns) == 0 || len(t.columns) < 4 && g.IntN(2) == 0 {
			add(pick(g, keyKinds), false)
		}
		t.keyed, tables = len(t.columns), append(tables, t)
		for range g.IntN(3) {
			link(pick(g, tables), []string{"CASCADE", "CASCADE", "SET NULL", "SET NULL", "RESTRICT"})
		}
		for range 1 + g.IntN(4) {
			add(pick(g, valueKinds), true)
		}
		var columns []string
		for _, c := range t.columns {
			columns = append(columns, c.name+" "+c.sql+map[bool]string{false: " NOT NULL"}[c.nullable])
		}
		columns = append(columns, "plain INT DEFAULT 1",
			pick(g, []string{"derived INT AS (plain + 1) STORED", "derived INT AS (plain + 1) VIRTUAL",
				"touched DATETIME(6) DEFAULT NOW(6) ON UPDATE NOW(6)", "touched TIMESTAMP(6) NULL ON UPDATE NOW(6)",
				"untouched INT"}))
		t.columns = append(t.columns, randomColumn{keyKinds[0], "plain", true})
		sql += fmt.Sprintf("CREATE TABLE %s (%s, %s (%s)%s);\n", t.name, strings.Join(columns, ", "),
			pick(g, []string{"PRIMARY KEY", "UNIQUE"}),
			namesOf(t.columns[:t.keyed]), strings.Join(append([]string{""}, clauses...), ", "))
	}
	return tables, sql
}

func namesOf(columns []randomColumn) string {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

func (g generator) value(c randomColumn) any {
	if c.nullable && g.IntN(5) == 0 {
		return nil
	}
	return pick(g, c.values)
}

// row makes a row whose foreign keys name rows that were once inserted.
func (g generator) row(t *randomTable, inserted map[*randomTable][]testkit.Args) testkit.Args {
	row := testkit.Args{}
	for _, c := range t.columns {
		row[c.name] = g.value(c)
	}
	for i, own := range t.parents {
		parent := pick(g, append(inserted[t.links[i]], nil))
		for j, c := range own {
			row[c.name] = parent[t.links[i].columns[j].name]
		}
	}
	return row
}

func (g generator) change(t *randomTable) (tool string, args testkit.Args) {
	c := pick(g, t.columns[:t.keyed])
	args = testkit.Args{"table": t.name, "where": testkit.Args{c.name: testkit.Args{pick(g,
		[]string{"=", "!=", ">="}): g.value(c)}}, "limit": 1 + g.IntN(4)}
	if g.IntN(2) == 0 {
		c = pick(g, t.columns)
	}
	switch n := g.IntN(20); {
	case n == 0:
		return "db_execute", ddl("TRUNCATE "+t.name, true)
	case n < 6:
		return "db_delete", args
	case n < 13:
		args["expressions"] = testkit.Args{c.name: fmt.Sprintf(c.expression, c.name)}
	default:
		args["data"] = testkit.Args{c.name: g.value(c)}
	}
	return "db_update", args
}

// Random writes may break a constraint, and must then change nothing. UNDO_SEEDS runs more seeds.
func TestRandomWritesAreUndoneExactly(t *testing.T) {
	seeds, err := strconv.ParseUint(os.Getenv("UNDO_SEEDS"), 10, 64)
	if err != nil {
		seeds = 12
	}
	var undone, cascaded int
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // it must repeat
			tables, schema := g.schema()
			t.Log(schema)
			db := newDatabase(t, schema)
			c := connect(t, db)
			states, replies := []string{checksums(t, db)}, []testkit.Reply{}
			write := func(tool string, args testkit.Args) bool {
				r, err := c.Call(t.Context(), tool, args)
				testkit.Must(t, err)
				state := checksums(t, db)
				if r.Get("undo_id") != "" {
					states, replies = append(states, state), append(replies, r)
				} else if state != states[len(states)-1] || strings.Contains(r.Text, "cannot be undone") ||
					strings.Contains(r.Text, "SQL syntax") {
					t.Fatalf("%s %v has no undo: %s", tool, args, r.Text)
				}
				return !r.IsError
			}
			inserted := map[*randomTable][]testkit.Args{}
			for _, table := range tables {
				for range 10 {
					if row := g.row(table, inserted); write("db_insert",
						testkit.Args{"table": table.name, "data": row}) {
						inserted[table] = append(inserted[table], row)
					}
				}
			}
			for range 20 {
				write(g.change(pick(g, tables[:1+g.IntN(len(tables))]))) // parents more often
			}
			for i := len(replies) - 1; i >= 0; i-- {
				if c.OK(t, "db_undo", undoOf(replies[i])); checksums(t, db) != states[i] {
					t.Fatalf("undoing %s was not exact", replies[i].Text)
				}
				undone, cascaded = undone+1, cascaded+min(len(replies[i].Raw("cascades")), 1)
			}
		})
	}
	if t.Logf("%d writes were undone, %d with cascades", undone,
		cascaded); cascaded < int(seeds) { //nolint:gosec // a small count
		t.Error("too few writes cascaded to prove anything")
	}
}
