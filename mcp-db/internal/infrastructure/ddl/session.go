package ddl

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// ownMode lets every stored value be copied as it is, a zero id and an invalid date too. What a new type would cut
// is looked for beforehand.
const ownMode = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// ownSettings are for our own statements, on the servers that have them. Constraints are checked by queries instead,
// which can excuse the rows that broke one all along.
var ownSettings = map[string]string{
	"sql_mode":                        ownMode,
	"foreign_key_checks":              "OFF",
	"check_constraint_checks":         "OFF",
	"restrict_fk_on_non_standard_key": "OFF",
	"system_versioning_alter_history": "KEEP",
	"sql_safe_updates":                "OFF",
	"sql_select_limit":                "18446744073709551615", // a stored function may lower it
}

// session is the caller's session under our settings.
type session struct {
	*mariadb.Session
	*scratchSpace
	own, callers string // the statements that switch between the settings
	checksKeys   bool   // the caller has FOREIGN_KEY_CHECKS on
	zone         string // the caller's time zone
	engine       Engine
	// inTransaction says that the session may be in one, which DDL would commit.
	inTransaction bool
}

// aside lends a second session, which is closed afterwards. The call's own timeout does not reach it, so it waits for
// a connection only as long as patience says.
func (s *session) aside(ctx context.Context, patience, timeout time.Duration, work func(*mariadb.Session) error) error {
	ctx, cancel := context.WithCancel(dbpool.Urgent(ctx))
	defer cancel()
	waiting := time.AfterFunc(patience, cancel)
	defer waiting.Stop()
	err := s.engine.DB.Batch(ctx, mariadb.Call{Timeout: timeout}, func(_ context.Context, lent *mariadb.Session) error {
		if lent.Retire(); !waiting.Stop() {
			return errNoSecondConnection
		}
		return work(lent)
	})
	if errors.Is(err, context.Canceled) {
		return errNoSecondConnection
	}
	return err
}

var errNoSecondConnection = contracts.Errorf(contracts.Unavailable, "this needs a second connection, and none was "+
	"free in time; try again, or raise the server's max_connections or the account's MAX_USER_CONNECTIONS")

// withDDL runs work on a session that may send DDL, which is this one unless it may be in a transaction.
func (s *session) withDDL(ctx context.Context, work func(*session) error) error {
	if !s.inTransaction {
		return work(s)
	}
	return s.aside(ctx, 30*time.Second, 10*time.Minute, func(lent *mariadb.Session) error {
		return s.engine.with(ctx, lent, func(side *session) error {
			if err := side.useZone(ctx, s.zone); err != nil {
				return err
			}
			return work(side)
		})
	})
}

// with runs work on a session under our settings, and then clears away its scratch tables.
func (e Engine) with(ctx context.Context, lent *mariadb.Session, work func(*session) error) error {
	s, err := e.enter(ctx, lent, &scratchSpace{journal: e.Journal})
	if err != nil {
		return err
	}
	defer s.leave(ctx)
	defer s.dropScratch(ctx)
	defer e.DB.Forget()
	return work(s)
}

func (e Engine) enter(ctx context.Context, lent *mariadb.Session, scratch *scratchSpace) (*session, error) {
	lent.Retire() // a query in a statement may run stored code
	s := &session{Session: lent, scratchSpace: scratch, engine: e}
	var variables []struct {
		Name  string `db:"Variable_name"`
		Value string `db:"Value"`
	}
	names := append(slices.Collect(maps.Keys(ownSettings)), "time_zone", "collation_connection")
	err := s.SelectContext(ctx, &variables, "SHOW VARIABLES WHERE Variable_name IN ('"+strings.Join(names, "','")+"')")
	if err != nil {
		return nil, err
	}
	var own, callers []string
	for _, v := range variables {
		own = append(own, setting(v.Name, cmp.Or(ownSettings[v.Name], v.Value)))
		callers = append(callers, setting(v.Name, v.Value))
		s.checksKeys = s.checksKeys || v.Name == "foreign_key_checks" && v.Value == "ON"
		if v.Name == "time_zone" {
			s.zone = v.Value
		}
	}
	s.own, s.callers = "SET "+strings.Join(own, ","), "SET "+strings.Join(callers, ",")
	var database sql.NullString
	if err := s.GetContext(ctx, &database, "SELECT DATABASE()"); err != nil {
		return nil, err
	}
	if database.Valid {
		s.callers += ";" + use(database.String)
	}
	return s, s.do(ctx, s.own)
}

// useZone makes a time zone one of our own settings.
func (s *session) useZone(ctx context.Context, zone string) error {
	if zone == "" || zone == s.zone {
		return nil
	}
	s.own, s.zone = s.own+","+setting("time_zone", zone), zone
	return s.do(ctx, s.own)
}

func setting(name, value string) string {
	if _, err := strconv.ParseUint(value, 10, 64); err == nil {
		return name + "=" + value
	}
	return name + "=" + string(values.Quote(value))
}

// leave gives the session back. It can fail only with the connection, and then so does whatever comes next.
func (s *session) leave(ctx context.Context) { _ = s.do(ctx, s.callers) }

func use(database string) string { return "USE " + domain.QuoteName(database) }

// do sends statements in one piece. The server stops at the first that fails.
func (s *session) do(ctx context.Context, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	_, err := s.ExecContext(ctx, strings.Join(statements, ";"))
	return err
}

// checking is do with foreign keys checked or not.
func (s *session) checking(ctx context.Context, keys bool, statements ...string) error {
	if !keys || len(statements) == 0 {
		return s.do(ctx, statements...)
	}
	err := s.do(ctx, append([]string{"SET foreign_key_checks=1"}, statements...)...)
	return cmp.Or(err, s.do(ctx, s.own))
}

// run runs the caller's statement under the caller's settings, and returns how many rows the server wrote or copied.
func (s *session) run(ctx context.Context, statement string) (rows int64, err error) {
	return s.runThen(ctx, statement, func() {})
}

// runThen is run, and calls next after a success, while the session still has the statement's warnings.
func (s *session) runThen(ctx context.Context, statement string, next func()) (rows int64, err error) {
	if err := s.do(ctx, s.callers); err != nil {
		return 0, err
	}
	result, err := s.ExecContext(ctx, statement)
	if dbpool.IsConnectionLost(err) {
		return 0, fmt.Errorf("%w: no answer came to the statement (%w)", changes.ErrOutcomeUnknown, err)
	}
	if err == nil {
		rows, err = result.RowsAffected()
		next()
	}
	return rows, cmp.Or(err, s.do(ctx, s.own))
}

// alterTable is no statement if there are no clauses.
func alterTable(table domain.Name, clauses string) []string {
	if clauses == "" {
		return nil
	}
	return []string{"ALTER TABLE " + table.Quoted() + " " + clauses}
}

// any reports whether a query finds a row.
func (s *session) any(ctx context.Context, query string) (found bool, err error) {
	err = s.GetContext(ctx, &found, "SELECT EXISTS ("+query+")")
	return found, err
}
