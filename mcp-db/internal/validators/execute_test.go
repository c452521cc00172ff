package validators

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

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
		return statement.SQL, nil
	})
}

func TestEngineCannotBeAParam(t *testing.T) {
	_, err := CheckStatement(config.NewPolicy("app"), "app", "CREATE TABLE t (id INT) ENGINE = ?", 1)
	wantRefusal(t, "ENGINE = ?", err, contracts.Denied, "the engine")
}

func TestStatementDescription(t *testing.T) {
	a, b, otherB := domain.Name{Database: "app", Name: "a"}, domain.Name{Database: "app", Name: "b"}, domain.Name{Database: "other", Name: "b"}
	for sql, want := range map[string]Statement{
		"DROP TABLE IF EXISTS a, other.b":       {Verb: Drop, Object: TableObject, Targets: []domain.Name{a, otherB}, IfExists: true},
		"truncate a":                            {Verb: Truncate, Object: TableObject, Targets: []domain.Name{a}},
		"DROP INDEX b ON a":                     {Verb: Drop, Object: IndexObject, Targets: []domain.Name{a}},
		"CREATE SEQUENCE IF NOT EXISTS a":       {Verb: Create, Object: SequenceObject, Targets: []domain.Name{a}, IfNotExists: true},
		"CREATE VIEW a AS SELECT * FROM b":      {Verb: Create, Object: ViewObject, Targets: []domain.Name{a}, Reads: []domain.Name{b}, HasQuery: true, Query: Checked{SQL: "SELECT * FROM b"}},
		"CREATE OR REPLACE TABLE a LIKE b":      {Verb: Create, Object: TableObject, Targets: []domain.Name{a}, Reads: []domain.Name{b}, OrReplace: true},
		"ALTER TABLE a ENGINE = memory":         {Verb: Alter, Object: TableObject, Targets: []domain.Name{a}, Engine: "MEMORY"},
		"ALTER TABLE other.b RENAME a":          {Verb: Alter, Object: TableObject, Targets: []domain.Name{otherB}, Renames: []Renaming{{otherB, a}}},
		"RENAME TABLE a TO b, other.b TO app.a": {Verb: Rename, Object: TableObject, Targets: []domain.Name{a, otherB}, Renames: []Renaming{{a, b}, {otherB, a}}},
	} {
		got, err := CheckStatement(config.NewPolicy("app", "other"), "app", sql, 0)
		testkit.Must(t, err)
		want.SQL = sql
		if diff := cmp.Diff(want, *got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", sql, diff)
		}
	}
}

func TestAlterationDescription(t *testing.T) {
	changes := func(c ...ColumnChange) Alteration { return Alteration{ChangedColumns: c} }
	for sql, want := range map[string]Alteration{
		"ALTER TABLE a DROP INDEX i, DROP PRIMARY KEY, DROP FOREIGN KEY f, DROP PERIOD FOR p, ALTER c DROP DEFAULT, COMMENT 'DROP x'": {},

		"ALTER TABLE a WAIT 1 DROP x, DROP COLUMN IF EXISTS `y z`, DROP period, DROP system, DROP a.w": {
			DroppedColumns: []string{"x", "y z", "period", "system", "w"},
		},
		"ALTER TABLE a ORDER BY id, DROP x":                       {DroppedColumns: []string{"x"}},
		"ALTER IGNORE TABLE a ADD UNIQUE (x)":                     {Ignore: true},
		"ALTER TABLE a DROP SYSTEM VERSIONING":                    {DropsHistory: true},
		"ALTER TABLE a DROP PARTITION IF EXISTS p, q":             {EmptiedPartitions: []string{"p", "q"}},
		"ALTER TABLE a TRUNCATE PARTITION ALL":                    {AllPartitions: true},
		"ALTER TABLE a REORGANIZE PARTITION p INTO (PARTITION q)": {ReorganizedPartitions: []string{"p"}},
		"ALTER TABLE a EXCHANGE PARTITION p WITH TABLE b":         {Partners: []domain.Name{{Database: "app", Name: "b"}}},
		"ALTER TABLE a CONVERT TO CHARSET 'Latin1' COLLATE x":     {ConvertsTo: "latin1"},

		"ALTER TABLE a MODIFY x DECIMAL(12, 2) UNSIGNED NOT NULL, CHANGE COLUMN y z DOUBLE PRECISION AS (x IS NOT NULL) AFTER charset": changes(
			ColumnChange{Name: "x", NewName: "x", Type: "decimal", Arguments: []string{"12", "2"}, Unsigned: true, NotNull: true},
			ColumnChange{Name: "y", NewName: "z", Type: "double precision", Generated: true},
		),
		"ALTER TABLE a MODIFY x ENUM('a,', 'it''s') CHARACTER SET ascii, MODIFY y TEXT COLLATE latin1_bin, MODIFY z INT AUTO_INCREMENT": changes(
			ColumnChange{Name: "x", NewName: "x", Type: "enum", Arguments: []string{"a,", "it's"}, Charset: "ascii"},
			ColumnChange{Name: "y", NewName: "y", Type: "text", Charset: "latin1"},
			ColumnChange{Name: "z", NewName: "z", Type: "int", AutoIncrement: true},
		),
	} {
		got, err := CheckStatement(config.NewPolicy("app"), "app", sql, 0)
		testkit.Must(t, err)
		if diff := cmp.Diff(want, got.Alteration); diff != "" {
			t.Errorf("%s: %s", sql, diff)
		}
	}
}
