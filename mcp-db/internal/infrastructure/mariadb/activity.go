package mariadb

import (
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// Activities lists open InnoDB transactions and waits for a table's lock, longest first.
// It needs the PROCESS privilege.
func (s *Session) Activities(ctx context.Context) (activities []domain.Activity, err error) {
	// INNODB_TRX gives its times in the zone of the server's machine.
	err = s.SelectContext(ctx, &activities, `
		SELECT p.ID AS id, COALESCE(p.DB, '') AS db, t.trx_rows_locked AS rows_locked,
			t.trx_state = 'LOCK WAIT' AS waiting,
			TIMESTAMPDIFF(SECOND, COALESCE(t.trx_wait_started, t.trx_started),
				CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')) AS seconds
		FROM information_schema.INNODB_TRX t JOIN information_schema.PROCESSLIST p ON p.ID = t.trx_mysql_thread_id
		UNION ALL
		SELECT ID, COALESCE(DB, ''), 0, TRUE, TIME FROM information_schema.PROCESSLIST
		WHERE STATE LIKE 'Waiting for%lock'
		ORDER BY seconds DESC, id`)
	return activities, err
}

// maxQueryChars is how much of a statement's text is fetched.
const maxQueryChars = 4000

// RunningQueries lists what other connections are running, the longest first.
// Without the PROCESS privilege those are only the account's own connections.
func (s *Session) RunningQueries(ctx context.Context) (queries []domain.RunningQuery, err error) {
	err = s.SelectContext(ctx, &queries, `
		SELECT ID AS id, COALESCE(DB, '') AS db, TIME AS seconds, COALESCE(STATE, '') AS state, LEFT(INFO, ?) AS text
		FROM information_schema.PROCESSLIST
		WHERE COMMAND IN ('Query', 'Execute') AND INFO IS NOT NULL AND ID <> CONNECTION_ID()
		ORDER BY TIME DESC, ID`, maxQueryChars)
	return queries, err
}

// Digests lists the forms of statement that have taken the most time in some databases, or with none current.
// Kept is false if the server counts none.
func (s *Session) Digests(ctx context.Context, databases []string) (digests []domain.Digest, kept bool, err error) {
	if err = s.GetContext(ctx, &kept, "SELECT @@performance_schema"); err != nil || !kept {
		return nil, kept, err
	}
	query, args, err := sqlx.In(`
		SELECT COALESCE(SCHEMA_NAME, '') AS db, LEFT(DIGEST_TEXT, ?) AS text, COUNT_STAR AS calls,
			SUM_TIMER_WAIT / 1e12 AS seconds, SUM_ROWS_EXAMINED AS rows_examined, SUM_ROWS_SENT AS rows_sent
		FROM performance_schema.events_statements_summary_by_digest
		WHERE COALESCE(SCHEMA_NAME, '') IN (?) AND DIGEST_TEXT IS NOT NULL
		ORDER BY SUM_TIMER_WAIT DESC LIMIT 500`, maxQueryChars, append([]string{""}, databases...))
	if err == nil {
		err = s.SelectContext(ctx, &digests, query, args...)
	}
	return digests, true, err
}

// Connections reads the server's counters.
func (s *Session) Connections(ctx context.Context) (domain.ConnectionUse, error) {
	var c domain.ConnectionUse
	var name string
	for counter, value := range map[string]*int{"Threads_connected": &c.Open, "Max_used_connections": &c.Peak} {
		if err := s.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE ?", counter).Scan(&name, value); err != nil {
			return c, err
		}
	}
	err := s.GetContext(ctx, &c.Max, "SELECT @@max_connections")
	return c, err
}

// Cipher names the cipher of the session's connection, or is empty without TLS.
func (s *Session) Cipher(ctx context.Context) (cipher string, err error) {
	var name string
	err = s.QueryRowContext(ctx, "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher)
	return cipher, err
}

// Grants lists the account's privileges, those of its active roles included.
func (s *Session) Grants(ctx context.Context) ([]domain.Grant, error) {
	var lines []string
	if err := s.SelectContext(ctx, &lines, "SHOW GRANTS"); err != nil {
		return nil, err
	}
	var grants []domain.Grant
	for _, line := range lines {
		if grant, ok := parseGrant(line); ok {
			grants = append(grants, grant)
		}
	}
	return grants, nil
}

// parseGrant reads a line of SHOW GRANTS. It is not ok for a role, a proxy or a partial revoke.
func parseGrant(line string) (grant domain.Grant, ok bool) {
	c := lexer.Read(line)
	for more := c.Accept("GRANT"); more; more = c.Accept(",") {
		var words []string
		for ; !c.AtEnd() && !c.At(",") && !c.At("ON"); c.Skip() {
			if t := c.Peek(0); t.Key != "(" { // which starts a list of columns
				words = append(words, c.Raw(t))
			}
		}
		if privilege := strings.Join(words, " "); privilege != "USAGE" {
			grant.Privileges = append(grant.Privileges, privilege)
		}
	}
	if !c.Accept("ON") || !c.Find(".") || c.Peek(1).Key != "TO" {
		return grant, false
	}
	grant.Database, grant.Table = strings.ReplaceAll(c.Name(c.Peek(-2)), `\_`, "_"), c.Name(c.Next())
	if c.Find("WITH", "GRANT", "OPTION") {
		grant.Privileges = append(grant.Privileges, "GRANT OPTION")
	}
	return grant, true
}
