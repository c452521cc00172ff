package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// keptTrigger is all that it takes to create a trigger again.
type keptTrigger struct {
	Name      string `json:"name" db:"Trigger"`
	Statement string `json:"statement" db:"SQL Original Statement"`
	SQLMode   string `json:"sql_mode" db:"sql_mode"`
	Collation string `json:"collation" db:"collation_connection"`
}

// The events whose triggers are meant.
const (
	onInsert = "INSERT"
	onUpdate = "UPDATE"
	onAny    = ""
)

// A server that keeps a binary log lets few accounts create triggers. MySQL lets the others drop them all the same.
const (
	errBinlogNeedsSuper = 1419
	binlogRemedy        = "the server keeps a binary log, so this account may not create triggers; " +
		"have log_bin_trust_function_creators switched on, or use an account with SUPER"
)

// triggerNames lists a table's triggers for an event, in the order that they fire.
func (s *session) triggerNames(ctx context.Context, table domain.Name, event string) (names []string, err error) {
	err = s.SelectContext(ctx, &names, `SELECT TRIGGER_NAME FROM information_schema.TRIGGERS
		WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ? AND EVENT_MANIPULATION LIKE ?
		ORDER BY ACTION_ORDER, TRIGGER_NAME`, table.Database, table.Name, "%"+event+"%")
	if err != nil {
		return nil, err
	}
	return names, s.CheckNoneSkipped(ctx)
}

// triggers reads a table's triggers for an event. It returns an Obstacle if the account may not.
func (s *session) triggers(ctx context.Context, table domain.Name, event string) ([]keptTrigger, error) {
	names, err := s.triggerNames(ctx, table, event)
	kept := make([]keptTrigger, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		name := domain.Name{Database: table.Database, Name: names[i]}
		err = s.GetContext(ctx, &kept[i], "SHOW CREATE TRIGGER "+name.Quoted())
	}
	if dbpool.LacksPrivilege(err) {
		return nil, changes.Obstaclef("the account may not read the triggers of table %q; grant it TRIGGER on %s.*",
			table.Name, domain.QuoteName(table.Database))
	}
	return kept, err
}

// triggerCaveat says why the triggers that an undo takes away or brings back could not be created now, or gives "".
func (s *session) triggerCaveat(ctx context.Context, table domain.Name, triggers []keptTrigger) string {
	none := absent(table.Database).Quoted()
	probe := "CREATE TRIGGER " + none + " BEFORE INSERT ON " + none + " FOR EACH ROW BEGIN END"
	try := func(s *session) error { return s.do(ctx, probe) }
	if len(triggers) == 0 || dbpool.Number(s.withDDL(ctx, try)) != errBinlogNeedsSuper {
		return ""
	}
	return fmt.Sprintf("it must create the triggers of table %q again, and %s", table.Name, binlogRemedy)
}

func dropTriggers(database string, triggers []keptTrigger) (statements []string) {
	for _, t := range triggers {
		name := domain.Name{Database: database, Name: t.Name}
		statements = append(statements, "DROP TRIGGER IF EXISTS "+name.Quoted())
	}
	return statements
}

// create leaves the trigger's settings in the session. It ends in a newline, as the trigger may end in a comment.
func (t keptTrigger) create(database string) []string {
	return []string{
		use(database),
		"SET collation_connection=" + string(values.Quote(t.Collation)) + ",sql_mode=" +
			string(values.Quote(t.SQLMode)),
		strings.TrimRight(t.Statement, "; \r\n") + "\n",
	}
}

// withoutDefiner is the trigger as it runs with the rights of the account that creates it.
func (t keptTrigger) withoutDefiner() keptTrigger {
	if c := lexer.Read(t.Statement); c.Find("TRIGGER") {
		t.Statement = "CREATE " + t.Statement[c.Peek(-1).Start:]
	}
	return t
}

// on is the trigger for another table.
func (t keptTrigger) on(table domain.Name) keptTrigger {
	c := lexer.Read(t.Statement)
	c.Find("ON")
	start := c.Peek(0).Start
	c.Find("FOR", "EACH")
	t.Statement = t.Statement[:start] + domain.QuoteName(table.Name) + " " + t.Statement[c.Peek(-2).Start:]
	return t
}

// ensureTriggers creates those of the triggers that a table lacks.
func (u *undo) ensureTriggers(ctx context.Context, table domain.Name, triggers []keptTrigger) error {
	existing, err := u.triggerNames(ctx, table, onAny)
	for _, t := range triggers {
		// MySQL keeps the semicolon after a trigger that a script made, which would break a dump of it.
		if err != nil || u.MariaDB && slices.Contains(existing, t.Name) {
			continue
		}
		statements := t.create(table.Database)
		if slices.Contains(existing, t.Name) {
			statements = append(dropTriggers(table.Database, []keptTrigger{t}), statements...)
		}
		if err = u.do(ctx, statements...); dbpool.Number(err) == dbpool.ErrPrivilegeDenied {
			err = u.do(ctx, t.withoutDefiner().create(table.Database)...)
			u.adopted = append(u.adopted, t.Name)
		}
		if dbpool.Number(err) == dbpool.ErrUnknownColumn {
			u.Waiting, err = append(u.Waiting, waitingTrigger{table, t}), nil
		}
	}
	if dbpool.Number(err) == errBinlogNeedsSuper {
		err = contracts.Errorf(contracts.Failed, "table %q is back, but without its triggers: %s", table.Name,
			binlogRemedy)
	}
	return cmp.Or(err, u.do(ctx, u.own))
}

// waitingTrigger names a column that its table lacks. The undo of an earlier step may bring that back.
type waitingTrigger struct {
	Table   domain.Name `json:"table"`
	Trigger keptTrigger `json:"trigger"`
}

// createWaiting tries again the triggers that a record's undone steps left waiting, and returns those that still do.
func (u *undo) createWaiting(ctx context.Context) ([]waitingTrigger, error) {
	trial := &undo{change: change{session: u.session}}
	for _, recorded := range effectsOf(u.record) {
		for _, w := range recorded.Waiting {
			existing, err := u.triggerNames(ctx, w.Table, onAny)
			if err == nil && !slices.Contains(existing, w.Trigger.Name) {
				err = trial.ensureTriggers(ctx, w.Table, []keptTrigger{w.Trigger})
			}
			if err != nil && dbpool.Number(err) != dbpool.ErrUnknownTable { // an earlier step made or renamed the table
				return nil, err
			}
		}
	}
	return trial.Waiting, nil
}

// triggersToPause reads the triggers that restored values must not fire, and refuses if they could not be put back.
func (u *undo) triggersToPause(ctx context.Context, table domain.Name, event string) ([]keptTrigger, error) {
	triggers, err := u.triggers(ctx, table, event)
	if caveat := u.triggerCaveat(ctx, table, triggers); caveat != "" {
		return nil, refusal("%s", caveat)
	}
	return triggers, err
}

// emptyInto runs statements that move what a kept table holds into a table, with triggers away, which needs both
// tables locked. It is sent in one piece, so that the server may run it to its end even if this process dies.
func (u *undo) emptyInto(ctx context.Context, table, kept domain.Name, paused []keptTrigger, move []string) error {
	script := slices.Concat(dropTriggers(table.Database, paused), []string{"SET autocommit=0"}, move)
	for _, t := range paused {
		script = append(script, t.create(table.Database)...)
	}
	moving := u.do(ctx, script...)
	if err := u.do(ctx, "ROLLBACK", "SET autocommit=1", u.own); err != nil {
		return cmp.Or(moving, err)
	}
	if err := u.ensureTriggers(ctx, table, paused); err != nil {
		u.changed = true
		return err
	}
	left, err := u.any(ctx, "SELECT 1 FROM "+kept.Quoted())
	if left {
		return moving
	}
	u.changed = true
	return err
}
