package validators

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const fixturePolicy = `{
	"allowed_databases": ["app", "other"],
	"allowed_tables": {"app": ["u", "o", "h", "sq", "t[0-9]*"]},
	"read_only_tables": {"other": ["ro_*"]}
}`

// The account oracle may do to the tables what fixturePolicy allows, and no more.
const fixtureSchema = `
	CREATE DATABASE app; CREATE DATABASE other; CREATE DATABASE vault;
	CREATE TABLE app.u (id INT PRIMARY KEY, ` + "`from` INT, `select` INT, `into` INT" + `, 1st INT);
	CREATE TABLE app.o (id INT PRIMARY KEY);
	CREATE TABLE app.hidden LIKE app.o; CREATE TABLE other.pub LIKE app.o; 
	CREATE TABLE other.ro_rates (id INT PRIMARY KEY, rate INT); INSERT INTO other.ro_rates VALUES (1, 5);
	CREATE TABLE app.t200 (id INT PRIMARY KEY, n INT); CREATE TABLE app.t201 (id INT PRIMARY KEY, m INT);
	INSERT INTO app.t201 VALUES (1, 1), (4, 4);
	CREATE TABLE vault.secret LIKE app.o; CREATE TABLE vault.u LIKE app.o;
	INSERT INTO app.u (id) VALUES (1); INSERT INTO app.o VALUES (2); INSERT INTO other.pub VALUES (3);
	CREATE FUNCTION app.twice(n INT) RETURNS INT DETERMINISTIC RETURN n * 2;
	CREATE FUNCTION vault.peek() RETURNS INT DETERMINISTIC RETURN 7;
	CREATE USER oracle IDENTIFIED BY 'oracle';
	GRANT SELECT ON app.u TO oracle; GRANT SELECT ON app.o TO oracle; GRANT EXECUTE ON app.* TO oracle;
	GRANT SELECT ON other.* TO oracle;
	GRANT SELECT, INSERT, UPDATE, DELETE ON app.t200 TO oracle;
	GRANT SELECT, INSERT, UPDATE, DELETE ON app.t201 TO oracle;
	GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, CREATE VIEW, REFERENCES ON app.t100 TO oracle;
	GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, CREATE VIEW, REFERENCES ON app.t101 TO oracle`

const fixtureForMariaDB = `
	CREATE TABLE app.h (id INT) WITH SYSTEM VERSIONING; CREATE SEQUENCE app.sq;
	GRANT SELECT ON app.h TO oracle; GRANT SELECT ON app.sq TO oracle WITH MAX_STATEMENT_TIME 30`

var loadFixture sync.Once

type fixture struct {
	policy        *config.Policy
	admin, oracle *sqlx.DB
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	server := testkit.SharedServer(t)
	loadFixture.Do(func() {
		_, err := server.Admin.Exec(fixtureSchema)
		if err == nil && !server.IsMySQL {
			_, err = server.Admin.Exec(fixtureForMariaDB)
		}
		testkit.Must(t, err)
	})
	settings := server.Settings("app")
	dialect := config.Server{MySQL: server.IsMySQL, Version: 100600}
	if server.IsMySQL {
		dialect.Version = 80000
	}
	f := fixture{policy: parsePolicy(t, fixturePolicy).On(dialect), admin: connect(t, settings)}
	settings.User, settings.Password = "oracle", "oracle"
	f.oracle = connect(t, settings)
	return f
}

func connect(t *testing.T, settings dbpool.Settings) *sqlx.DB {
	t.Helper()
	driver, err := settings.DriverConfig()
	testkit.Must(t, err)
	db, err := dbpool.Open(driver)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func parsePolicy(t testing.TB, text string) *config.Policy {
	t.Helper()
	policy, err := config.ParsePolicy(text, "app")
	testkit.Must(t, err)
	return policy
}

func wantRefusal(t *testing.T, sql string, err error, code contracts.Code, reason string) {
	t.Helper()
	if err == nil || contracts.CodeOf(err) != code || !strings.Contains(err.Error(), reason) {
		t.Errorf("%.200s\n got: %v\nwant: a refusal with %q", sql, err, reason)
	}
}

// scenario is a statement and the reason for which it is denied, or none if it runs.
type scenario struct{ sql, reason string }

// runScenarios gives each scenario of a file to a guard, and runs on db the SQL that the guard passes.
func (f fixture) runScenarios(t *testing.T, file string, db *sqlx.DB, guard func(sql string) (string, error)) {
	t.Helper()
	for _, s := range readScenarios(t, file, f.policy.Server) {
		sql, err := guard(s.sql)
		if s.reason != "" {
			wantRefusal(t, s.sql, err, contracts.Denied, s.reason)
			continue
		}
		if err == nil {
			_, err = db.Exec(sql)
		}
		if err != nil {
			t.Errorf("%s\n%v", s.sql, err)
		}
	}
}

func readScenarios(t testing.TB, file string, server config.Server) []scenario {
	t.Helper()
	text, err := os.ReadFile("testdata/" + file) //nolint:gosec // The tests' own data.
	testkit.Must(t, err)
	elsewhere := " on MySQL"
	if server.MySQL {
		elsewhere = " on MariaDB"
	}
	var scenarios []scenario
	var outcome, reason string
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "-- "):
			outcome, reason, _ = strings.Cut(line, ": ")
		case line != "" && !strings.HasPrefix(line, "==") && !strings.HasSuffix(outcome, elsewhere):
			scenarios = append(scenarios, scenario{strings.ReplaceAll(line, "⏎", "\n"), reason})
		}
	}
	return scenarios
}
