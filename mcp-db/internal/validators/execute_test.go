package validators

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

func TestStatementScenarios(t *testing.T) {
	f := newFixture(t)
	f.runScenarios(t, "statements.txt", f.admin, func(sql string) (string, error) {
		statement, err := CheckStatement(f.policy, "app", sql, 0)
		if err != nil {
			return "", err
		}
		return statement.Text.SQL, nil
	})
}

func TestEngineCannotBeAParam(t *testing.T) {
	_, err := CheckStatement(config.NewPolicy("app"), "app", "CREATE TABLE t (id INT) ENGINE = ?", 1)
	wantRefusal(t, "ENGINE = ?", err, contracts.Denied, "the engine")
}

func TestAlterationDescription(t *testing.T) {
	for clauses, want := range map[string]domain.Alteration{
		"DROP INDEX i, DROP PRIMARY KEY, DROP FOREIGN KEY f, DROP PERIOD FOR p, ALTER c DROP DEFAULT": {},
		"WAIT 1 DROP x, DROP COLUMN IF EXISTS `y z`, DROP period, DROP system, DROP a.w": {
			DroppedColumns: []string{"x", "y z", "period", "system", "w"},
		},
		"MODIFY x INT AUTO_INCREMENT, CHANGE COLUMN y z DOUBLE AS (x IS NULL) AFTER engine, RENAME COLUMN b TO c": {
			ChangedColumns: []domain.ColumnChange{
				{Name: "x", NewName: "x"}, {Name: "y", NewName: "z"}, {Name: "b", NewName: "c"},
			},
		},

		"ORDER BY id, DROP x":                       {DroppedColumns: []string{"x"}},
		"COMMENT 'DROP x' AUTO_INCREMENT = 5":       {SetsCounter: true},
		"DROP PARTITION IF EXISTS p, q":             {EmptiedPartitions: []string{"p", "q"}},
		"TRUNCATE PARTITION ALL":                    {AllPartitions: true},
		"REORGANIZE PARTITION p INTO (PARTITION q)": {ReorganizedPartitions: []string{"p"}},
		"EXCHANGE PARTITION p WITH TABLE b":         {Partners: []domain.Name{{Database: "app", Name: "b"}}},
	} {
		got, err := CheckStatement(config.NewPolicy("app"), "app", "ALTER TABLE a "+clauses, 0)
		testkit.Must(t, err)
		if diff := cmp.Diff(want, got.Alteration); diff != "" {
			t.Errorf("%s: %s", clauses, diff)
		}
	}
}

// A rehearsal replaces these places, so one that is missed would let it reach the real table.
func TestEveryTableOfAStepIsLocated(t *testing.T) {
	for sql, want := range map[string]string{
		"ALTER TABLE /* a */ a ADD a INT DEFAULT ? REFERENCES `other` . b (a), RENAME c":  "a|`other` . b|c",
		"CREATE TABLE a (b INT DEFAULT ?) WITH c AS (SELECT a FROM b) SELECT * FROM c, d": "a|b|d",
		"CREATE INDEX a ON .a (a) COMMENT ?":                                              ".a",
		"UPDATE a SET a = ? WHERE a IN (SELECT /* x */ b FROM app.b)":                     "a|app.b",
		"INSERT INTO a (a) SELECT ? FROM b":                                               "a|b",
	} {
		steps, err := CheckScript(config.NewPolicy("app", "other"), "app", "BEGIN; "+sql+"; COMMIT", []string{"'long'"})
		testkit.Must(t, err)
		var got []string
		for _, m := range steps[1].Text.Mentions {
			got = append(got, steps[1].Text.SQL[m.Start:m.End])
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %s", sql, got, want)
		}
	}
}
