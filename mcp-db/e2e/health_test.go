package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-servers/mcp-db/internal/health"
	"mcp-servers/shared/dev/testkit"
)

// findingsOf returns the findings of one check, and a line that sums them up.
func findingsOf(t *testing.T, r testkit.Reply, check string) ([]health.Finding, string) {
	t.Helper()
	var report struct{ Findings []health.Finding }
	r.Decode(t, &report)
	findings := slices.DeleteFunc(report.Findings, func(f health.Finding) bool { return f.Check != check })
	var lines []string
	for _, f := range findings {
		lines = append(lines, string(f.Severity)+" "+f.Table+": "+f.Evidence)
	}
	return findings, strings.Join(lines, "\n")
}

func wantFindings(t *testing.T, r testkit.Reply, check string, texts ...string) {
	t.Helper()
	findings, summary := findingsOf(t, r, check)
	if len(findings) != len(texts) ||
		slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(summary, text) }) {
		t.Errorf("%s found:\n%s\nwant %q", check, summary, texts)
	}
}

func TestHealthOfTables(t *testing.T) {
	t.Parallel()
	db := newDatabase(t,
		shop+thousand+`CREATE TABLE heap (n INT, s CHAR(200)) ENGINE=MyISAM; INSERT INTO heap SELECT n, 'x' FROM k;
		CREATE TABLE keyed (n INT NOT NULL UNIQUE);
		CREATE TABLE twice (id INT PRIMARY KEY, a INT, b INT, s VARCHAR(20), UNIQUE again (id), KEY a (a), KEY ab (a,
			b), KEY ab2 (a, b),
			UNIQUE b (b), KEY ba (b, a), KEY s (s), FULLTEXT words (s));
		CREATE TABLE nearly (id TINYINT PRIMARY KEY AUTO_INCREMENT); INSERT INTO nearly VALUES (120);
		CREATE TABLE roomy (id TINYINT UNSIGNED PRIMARY KEY AUTO_INCREMENT); INSERT INTO roomy VALUES (120);
		CREATE TABLE vast (id BIGINT UNSIGNED PRIMARY KEY AUTO_INCREMENT); INSERT INTO vast
			VALUES (15000000000000000000)`)
	c := connect(t, db)
	report := c.OK(t, "db_health", nil)
	wantFindings(t, report, "no_primary_key", "warning "+db.Name+".heap", "info "+db.Name+".keyed")
	wantFindings(t, report, "duplicate_index", "again (id) adds nothing to PRIMARY", "a (a) adds nothing to ab",
		"ab2 (a, b) adds nothing to ab ")
	wantFindings(t, report, "auto_increment", "critical "+db.Name+".nearly: The next id is 121",
		"warning "+db.Name+".vast")
	wantFindings(t, report, "largest_tables", ": "+db.Name+".heap ")
	wantFindings(t, report, "connections", "of 500 connections")

	duplicates, _ := findingsOf(t, report, "duplicate_index")
	for _, finding := range duplicates {
		db.Exec(t, finding.Remedy)
	}
	wantFindings(t, c.OK(t, "db_health", nil), "duplicate_index")
}

func TestHealthShowsLockWaitsWithoutTheirValues(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, shop)
	c := connect(t, db)
	holder, err := db.DB.Begin()
	testkit.Must(t, err)
	_, err = holder.Exec("UPDATE customer SET email = 'private 1' WHERE id = 1")
	testkit.Must(t, err)
	waited := make(chan error)
	go func() {
		_, err := db.DB.Exec("UPDATE customer SET email = 'private 2' WHERE id = 1")
		waited <- err
	}()
	var report testkit.Reply
	// The server refreshes its list of transactions only after 100 ms in which nobody has read it.
	pace := time.Tick(300 * time.Millisecond)
	testkit.Eventually(t, "the wait to be reported", func() bool {
		<-pace
		report = c.OK(t, "db_health", nil)
		return strings.Contains(report.Text, "lock_wait")
	})
	testkit.Must(t, holder.Rollback())
	testkit.Must(t, <-waited)
	running, _ := findingsOf(t, report, "running_query")
	if len(running) != 1 || running[0].Query != "UPDATE customer SET email = ? WHERE id = ?" ||
		!strings.Contains(report.Text, "with 1 rows locked") || strings.Contains(report.Text, "private") {
		t.Errorf("the report is %s", report.Text)
	}
}

func TestHealthJudgesTheAccountAndSaysWhatItCouldNotCheck(t *testing.T) {
	t.Parallel()
	db, hidden := newDatabase(t, "CREATE TABLE heap (n INT)"), testkit.NewDatabase(t)
	user := db.Name
	db.Exec(t, "CREATE USER "+user+" IDENTIFIED BY 'p'; GRANT SELECT, INSERT (n) ON heap TO "+user)
	env := []string{"DB_USER=" + user, "DB_PASSWORD=p"}
	report := connect(t, db, env...).OK(t, "db_health", nil)
	wantFindings(t, report, "transactions", "PROCESS")
	wantFindings(t, report, "no_primary_key", "heap")
	wantFindings(t, report, "privileges")

	db.Exec(t, "GRANT FILE, PROCESS ON *.* TO "+user+"; GRANT SELECT ON "+hidden.Name+".* TO "+user)
	report = connect(t, db, append(env, "MCP_DB_READ_ONLY=true")...).OK(t, "db_health", nil)
	wantFindings(t, report, "transactions")
	wantFindings(t, report, "privileges", "critical : The account has FILE on the whole server",
		"has INSERT in "+db.Name, "1 grant(s) on databases outside")
}

func TestHealthShowsTheCostliestQueriesThatThePolicyAllows(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t, "--performance-schema=ON")
	db, other := server.NewDatabase(t), server.NewDatabase(t)
	db.Exec(t, shop+"CREATE TABLE secret (n INT); INSERT INTO secret VALUES (1)")
	other.Exec(t, "CREATE TABLE foreign_one (n INT); INSERT INTO foreign_one VALUES (1)")
	db.Exec(t, "TRUNCATE performance_schema.events_statements_summary_by_digest")
	for _, email := range []string{"private 1", "private 2"} {
		db.Exec(t, "SELECT id FROM customer WHERE CONCAT(email, '') = ?", email)
	}
	db.Exec(t, "SELECT n FROM secret")
	db.Exec(t, "SELECT n FROM "+other.Name+".foreign_one")
	other.Exec(t, "SELECT n FROM foreign_one")

	c := connect(t, db, policyVariable(t, `{"allowed_tables": {"`+db.Name+`": ["customer"]}}`))
	for range 2 { // the first call's own statements are not reported by the second
		report := c.OK(t, "db_health", nil)
		wantFindings(t, report, "costly_query", "2 call(s) in "+db.Name)
		if !strings.Contains(report.Text, "FROM `customer` WHERE") ||
			slices.ContainsFunc([]string{"private", "secret", "foreign_one"}, func(word string) bool {
				return strings.Contains(report.Text, word)
			}) {
			t.Errorf("the report is %s", report.Text)
		}
	}
}
