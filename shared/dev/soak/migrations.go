//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"mcp-servers/shared/dev/testkit"
)

const (
	// canary starts each password, and must show in no reply and no log.
	canary = "CANARY"

	accountTable = `CREATE TABLE account (id INT PRIMARY KEY, price DECIMAL(6,2), views INT NOT NULL DEFAULT 0,
			password VARCHAR(40), note VARCHAR(40));
		INSERT INTO account SELECT seq, seq / 4, 0, CONCAT('` + canary + `', seq), CONCAT('note ', seq) FROM (
			WITH RECURSIVE s AS (SELECT 1 AS seq UNION ALL SELECT seq + 1 FROM s WHERE seq < 20) SELECT seq FROM s) ids`
	migration = "UPDATE account SET password = 'reset', note = NULL WHERE id < 9; ALTER TABLE account ADD cents INT; " +
		"UPDATE account SET cents = price * 100; ALTER TABLE account DROP price; " +
		"CREATE TABLE archive AS SELECT id, note FROM account"
	// accountState is all that the migration changes, and none of what the application does.
	accountState = `SELECT CONCAT_WS('|',
		(SELECT GROUP_CONCAT(TABLE_NAME, '.', COLUMN_NAME, ' ', COLUMN_TYPE ORDER BY TABLE_NAME, ORDINAL_POSITION)
			FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE()),
		(SELECT GROUP_CONCAT(CONCAT_WS(' ', id, price, password, note) ORDER BY id) FROM account))`

	// canAsk follows a call's arguments, and tells the server that this client can ask a person.
	canAsk = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
)

// migrationLoad runs a script with schema changes and undoes it, through an SSH tunnel and beside a live application.
// It also reads masked values, and leaves approvals unanswered. Each agent has a database of its own.
type migrationLoad struct {
	sites [agentsPerLoad]*site
}

// site is one agent's database, and what is known of it.
type site struct {
	*testkit.Database
	cache    string // holds the server's local log file
	original string
	// The application's increments of views: those that were acknowledged, and those whose outcome is unknown.
	counted, uncertain atomic.Int64
	stopped            chan struct{}
	reads, undone      int
	lastFailure        string
}

func (s *soak) hireMigrators(dir string) error {
	load := &migrationLoad{}
	s.hire("mcp-db migrations", s.db, load, nil)
	for i, a := range s.agents[len(s.agents)-agentsPerLoad:] {
		database, err := s.database.Server.CreateDatabase(fmt.Sprint("site", i))
		if err != nil {
			return err
		}
		site := &site{Database: database, cache: filepath.Join(dir, database.Name), stopped: make(chan struct{})}
		if _, err := site.DB.Exec(accountTable); err != nil {
			return err
		}
		policy := site.cache + ".json"
		url := fmt.Sprintf("mysql://%s:%s@%s/%s?ssl-mode=disabled",
			testkit.AdminUser, database.Server.Password, s.proxy.Address(), database.Name)
		err = errors.Join(site.DB.Get(&site.original, accountState), os.WriteFile(policy, fmt.Appendf(nil,
			`{"limits":{"query_timeout_sec":%.0f,"ddl_timeout_sec":%.0[1]f},"connections":{"far":{"url":%q,"ssh":%q}}}`,
			callTimeout.Seconds(), url, testkit.SSHHost), 0o600))
		if err != nil {
			return err
		}
		a.env = s.database.Env("MCP_DB_CONFIG="+policy, "XDG_CACHE_HOME="+site.cache, s.ssh.Path())
		a.patience *= 3 // A script is rehearsed, run, and taken back if it fails.
		load.sites[i] = site
		go site.runApplication(&s.over)
	}
	return nil
}

func (site *site) runApplication(over *atomic.Bool) {
	defer close(site.stopped)
	for id := 0; !over.Load(); id++ {
		_, err := site.DB.Exec("UPDATE account SET views = views + 1 WHERE id = ?", id%20+1)
		if _, unreachable := errors.AsType[*net.OpError](err); err == nil {
			site.counted.Add(1)
		} else if !unreachable {
			site.uncertain.Add(1)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (l *migrationLoad) call(a *agent, tool, members, after string) (testkit.Reply, outcome) {
	reply, result := a.call(tool, `{"connection":"far",%s}%s`, members, after)
	if result == failed {
		l.sites[a.role].lastFailure = tool + ": " + reply.Text
	}
	if strings.Contains(reply.Text, canary) {
		a.violation("%s %s shows a masked value: %s", tool, members, reply.Text)
	}
	return reply, result
}

func (l *migrationLoad) step(a *agent) {
	site := l.sites[a.role]
	if l.undoAll(a, site) {
		l.call(a, "db_execute", `"statement":"DROP TABLE account","confirm":true`, canAsk)
		l.call(a, "db_apply", fmt.Sprintf(`"sql":%q,"dry_run":true`, migration), "")
		l.call(a, "db_apply", fmt.Sprintf(`"sql":%q,"confirm":true`, migration), "")
	}
	for _, query := range []string{"SELECT * FROM account", "SELECT password AS p FROM account UNION SELECT 'x'"} {
		l.call(a, "db_select", fmt.Sprintf(`"query":%q`, query), "")
		site.reads++
	}
	// db_stats writes the waiting rows of the log, so that none is lost when the server is examined.
	l.call(a, "db_stats", `"limit":20`, "")
}

// undoAll takes back whatever the list of changes shows as standing. It reports whether nothing does.
func (l *migrationLoad) undoAll(a *agent, site *site) bool {
	list, result := l.call(a, "db_undo", `"dry_run":false`, "")
	for i := 0; result == done && list.Raw(fmt.Sprint("changes.", i)) != ""; i++ {
		change := testkit.Reply{Text: list.Raw(fmt.Sprint("changes.", i))}
		if change.Get("undone") == "true" {
			continue
		}
		id := `"undo_id":` + change.Raw("undo_id")
		var reply testkit.Reply
		// This is the one question that a fault may leave, and nobody else writes to that table.
		if reply, result = l.call(a, "db_undo", id, ""); strings.Contains(reply.Text, "whose creation was cut off") {
			_, result = l.call(a, "db_undo", id+`,"confirm":true`, "")
		}
		if result == done {
			site.undone++
		}
	}
	return result == done
}

func (l *migrationLoad) verify(a *agent) string {
	var undone, logged, read int
	var views int64
	for _, owner := range a.agents {
		if owner.load != a.load {
			continue
		}
		site := l.sites[owner.role]
		<-site.stopped
		// The server needs a moment to end the sessions of a tunnel that died, and they hold the record's lock.
		for deadline := time.Now().Add(2 * hangsAfter); !l.undoAll(owner, site) && time.Now().Before(deadline); {
			time.Sleep(time.Second)
		}
		if l.undoAll(owner, site) {
			l.migrateWithoutFaults(owner, site)
		} else {
			a.violation("%s cannot be undone: %s", site.Name, site.lastFailure)
		}
		owner.stop()
		views += site.verify(a)
		undone += site.undone
		if owner.role != mortal {
			rows := site.loggedReads(a)
			if rows < site.reads {
				a.violation("%s: the log has %d of %d reads", site.Name, rows, site.reads)
			}
			logged, read = logged+rows, read+site.reads
		}
	}
	return fmt.Sprintf("%d migrations undone, and all of the application's %d writes stayed; no masked value showed; "+
		"the log has %d rows for the %d reads of servers that were not killed", undone, views, logged, read)
}

// migrateWithoutFaults is the control: a load whose every call failed would also leave the tables as they were.
func (l *migrationLoad) migrateWithoutFaults(a *agent, site *site) {
	_, result := l.call(a, "db_apply", fmt.Sprintf(`"sql":%q,"confirm":true`, migration), "")
	if result != done || !l.undoAll(a, site) {
		a.violation("%s: without any fault, %s", site.Name, site.lastFailure)
	}
}

func (site *site) verify(a *agent) (views int64) {
	var state string
	err := errors.Join(site.DB.Get(&state, accountState), site.DB.Get(&views, "SELECT SUM(views) FROM account"))
	if err != nil || state != site.original {
		a.violation("%s is not as it was (%v):\n%s\nwant\n%s\nafter %s", site.Name, err, state, site.original,
			site.lastFailure)
	}
	if least := site.counted.Load(); views < least || views > least+site.uncertain.Load() {
		a.violation("%s has %d views, and the application committed %d", site.Name, views, least)
	}
	return views
}

// loggedReads counts in the table and in the local file. A batch whose insert got no answer may be in both.
func (site *site) loggedReads(a *agent) int {
	var rows []string
	err := site.DB.Select(&rows, "SELECT CONCAT_WS(' ', request, error_message) FROM "+site.Own("mcp_log"))
	if err != nil {
		a.violation("reading the log of %s: %w", site.Name, err)
	}
	files, _ := filepath.Glob(filepath.Join(site.cache, "mcp-servers", "*-log.jsonl*"))
	for _, file := range files {
		text, _ := os.ReadFile(filepath.Clean(file)) // One that is unreadable shows in the count.
		rows = append(rows, string(text))
	}
	all := strings.Join(rows, "\n")
	if strings.Contains(all, canary) {
		a.violation("the log of %s holds a masked value", site.Name)
	}
	return strings.Count(all, "db_select query=")
}

// killTunnel ends the ssh client that a server started last, if that still runs.
func killTunnel(s *soak, _ *rand.Rand) error {
	pid, _ := s.ssh.ClientPID()
	if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.Contains(string(command), s.ssh.Dir()) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may just have ended.
	}
	return nil
}
