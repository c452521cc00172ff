package definition

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/domain"
)

// printedTable is as MariaDB prints it, with places for a column's name and for a text.
const printedTable = "CREATE TABLE `t` (\n" +
	"  `id` int(10) unsigned NOT NULL AUTO_INCREMENT,\n" +
	"  %[1]s varchar(9) CHARACTER SET latin1 COLLATE latin1_bin NOT NULL DEFAULT %[2]s COMMENT %[2]s,\n" +
	"  `at` timestamp NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),\n" +
	"  `twice` int(11) GENERATED ALWAYS AS (`id` * 2) VIRTUAL,\n" +
	"  `note` text DEFAULT NULL,\n" +
	"  PRIMARY KEY (`id`),\n" +
	"  UNIQUE KEY `one` (%[1]s(3),`at`) COMMENT %[2]s,\n" +
	"  CONSTRAINT `owned` FOREIGN KEY (%[1]s) REFERENCES `other`.`p` (`code`) ON DELETE CASCADE,\n" +
	"  CONSTRAINT `filled` CHECK (%[1]s <> %[2]s)\n" +
	") ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci COMMENT=%[2]s"

// Whatever users call a column or write in a comment, it stays in its place.
func FuzzNamesAndTextsStayInTheirPlaces(f *testing.F) {
	f.Add("name", "text")
	f.Add("a`), KEY `b", "'), PARTITION BY \\")
	f.Add("PRIMARY", "x ON UPDATE y, NOT NULL /* AUTO_INCREMENT=9")
	f.Fuzz(func(t *testing.T, name, text string) {
		_ = Parse(text, "db").String() // a damaged record must not panic
		if name == "" || !utf8.ValidString(name+text) || domain.HasName([]string{"id", "at", "twice", "note"}, name) {
			return // the server has no such column
		}
		literal := "'" + strings.NewReplacer("'", "''", `\`, `\\`).Replace(text) + "'"
		table := Parse(fmt.Sprintf(printedTable, domain.QuoteName(name), literal), "db")
		if len(table.Columns) != 5 || len(table.Indexes) != 2 || len(table.ForeignKeys) != 1 || len(table.Checks) != 1 {
			t.Fatalf("it was cut into %+v", table)
		}
		c := table.Columns[1]
		if c.Name != name || c.Default != literal || !c.NotNull || c.OnUpdate() || c.AutoIncrement || c.Generated ||
			!slices.Equal(table.Indexes[1].Columns, []string{name, "at"}) || table.ForeignKeys[0].Columns[0] != name ||
			table.Option("COMMENT") != literal || table.Counter != "7" || table.Partitioning != "" {
			t.Fatalf("it was read as %+v", table)
		}
		if again := Parse(table.String(), "db"); !again.Equal(table) || Alter(table, again, nil) != "" {
			t.Fatalf("%s was read back as %s", table, again)
		}
	})
}

func tableOf(parts string) *Table { return Parse("("+parts+") ENGINE=InnoDB", "db") }

func TestAChangeIsTakenOutOfThePresentDefinition(t *testing.T) {
	const a, b, c = "`a` int NOT NULL", "`b` int DEFAULT NULL", "`c` int DEFAULT NULL"
	for _, test := range []struct {
		before, after, now string
		statement          domain.Alteration
		want               string // the clauses, or else the conflict
	}{
		{before: a, after: a + "," + b, now: a + "," + b + "," + c, want: "DROP COLUMN `b`"},
		{before: a + "," + b + "," + c, after: a + "," + c, now: a + "," + c, want: "ADD COLUMN " + b + " AFTER `a`"},
		{
			before: b, after: c, now: c, want: "CHANGE COLUMN `c` " + b,
			statement: domain.Alteration{ChangedColumns: []domain.ColumnChange{{Name: "b", NewName: "c"}}},
		},
		{before: b, after: c, now: c, want: "DROP COLUMN `c`, ADD COLUMN " + b + " FIRST"},
		{
			before: a + ",KEY `x` (`a`),KEY `y` (`a`)", after: a + ",KEY `y` (`a`)", now: a + ",KEY `y` (`a`)",
			want: "DROP KEY `y`, ADD KEY `x` (`a`), ADD KEY `y` (`a`)",
		},
		{before: a, after: a + "," + b, now: a + ",`b` text", want: `column "b"`},
		{before: a, after: a + "," + b, now: a + "," + b + ",KEY `late` (`b`)", want: `index "late"`},
	} {
		now := tableOf(test.now)
		back := NewChange(tableOf(test.before), tableOf(test.after), test.statement).Reverse(now)
		got := back.Conflict
		if got == "" {
			got = Alter(now, back.Want, back.Sources)
		}
		if got != test.want {
			t.Errorf("from %s\n  to %s\n got %s\nwant %s", test.before, test.after, got, test.want)
		}
	}
}
