package journal

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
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

// keepTriggers reads a table's triggers, or only those of some events, in the order that they fire.
func keepTriggers(ctx context.Context, s *mariadb.Session, table domain.Name, events ...changes.Operation) (kept []keptTrigger, err error) {
	triggers, err := changes.Triggers(ctx, s, table)
	if err != nil {
		return nil, err
	}
	for _, trigger := range triggers {
		if len(events) > 0 && !slices.Contains(events, trigger.Event) {
			continue
		}
		var k keptTrigger
		if err := s.GetContext(ctx, &k, "SHOW CREATE TRIGGER "+domain.Name{Database: table.Database, Name: trigger.Name}.Quoted()); err != nil {
			return nil, err
		}
		kept = append(kept, k)
	}
	return kept, nil
}

// create is the statements that create the trigger in the current database. They leave its sql_mode
// set, and end in a newline, as the trigger may end in a comment.
func (k keptTrigger) create() string {
	return "SET collation_connection=" + string(values.Quote(k.Collation)) + ",sql_mode=" + string(values.Quote(k.SQLMode)) + ";" +
		strings.TrimRight(k.Statement, "; \r\n") + "\n"
}

func (k keptTrigger) among(triggers []changes.Trigger) bool {
	return slices.ContainsFunc(triggers, func(t changes.Trigger) bool { return t.Name == k.Name })
}

func (k keptTrigger) drop() string { return "DROP TRIGGER IF EXISTS " + domain.QuoteName(k.Name) + ";" }

// A server that keeps a binary log lets few accounts create triggers. MySQL lets the others drop them all the same.
const (
	errBinlogNeedsSuper = 1419
	binlogRemedy        = "the server keeps a binary log, so this account may not create triggers; " +
		"have log_bin_trust_function_creators switched on, or use an account with SUPER"
)

func (j *Journal) binlogBarsTriggers(ctx context.Context, s *mariadb.Session, database string) bool {
	absent := j.absentTable(database)
	_, err := s.ExecContext(ctx, "CREATE TRIGGER "+absent+" BEFORE INSERT ON "+absent+" FOR EACH ROW BEGIN END")
	return dbpool.Number(err) == errBinlogNeedsSuper
}

// Hindrance says what must change on the server before a DROP or TRUNCATE of these tables can be undone, or gives "".
// Unlike an Obstacle, it leaves the copy worth keeping.
func (j *Journal) Hindrance(ctx context.Context, s *mariadb.Session, operation changes.Operation, tables []*domain.Table) (string, error) {
	for _, t := range tables {
		triggers, err := changes.Triggers(ctx, s, t.ID())
		if err != nil {
			return "", err
		}
		recreated := func(t changes.Trigger) bool { return operation == Drop || t.Event == changes.Insert }
		if slices.ContainsFunc(triggers, recreated) && j.binlogBarsTriggers(ctx, s, t.Database) {
			return fmt.Sprintf("it must create the triggers of table %q again, and "+binlogRemedy, t.Name), nil
		}
	}
	return "", nil
}

// checkTriggerRight refuses if triggers that the undo takes away for a moment could not be put back.
func (r *Record) checkTriggerRight(ctx context.Context, s *mariadb.Session, k *keptTable) error {
	if r.Operation != Truncate || len(k.Triggers) == 0 {
		return nil
	}
	if r.journal.binlogBarsTriggers(ctx, s, k.Database) {
		return refusal("the INSERT triggers of table %q must be away while its rows return, but "+binlogRemedy, k.Name)
	}
	return nil
}

// ownSettings undoes what keptTrigger.create sets.
const ownSettings = "SET NAMES utf8mb4,sql_mode='" + asFound + "'"

// ensureTriggers creates those of a table's kept triggers that it lacks, in the current database. It returns
// the names of any that now run as this account, which may not name another as their definer.
func (k *keptTable) ensureTriggers(ctx context.Context, s *mariadb.Session) (adopted []string, err error) {
	const definer = "^(?is)(CREATE\\s+(?:OR\\s+REPLACE\\s+)?)DEFINER\\s*=(?:`[^`]*`|[^`])*?\\s(TRIGGER\\s)"
	existing, err := changes.Triggers(ctx, s, k.tableName)
	if err != nil {
		return nil, err
	}
	for _, trigger := range k.Triggers {
		// MySQL keeps the semicolon after a trigger that a script made, which would break a dump of it.
		if s.MariaDB && trigger.among(existing) {
			continue
		}
		_, err := s.ExecContext(ctx, trigger.drop()+trigger.create())
		if dbpool.Number(err) == dbpool.ErrPrivilegeDenied {
			trigger.Statement = regexp.MustCompile(definer).ReplaceAllString(trigger.Statement, "$1$2")
			_, err = s.ExecContext(ctx, trigger.create())
			adopted = append(adopted, trigger.Name)
		}
		if dbpool.Number(err) == errBinlogNeedsSuper {
			return nil, contracts.Errorf(contracts.Failed, "table %q is back, but without its triggers: "+binlogRemedy, k.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	_, err = s.ExecContext(ctx, ownSettings)
	return adopted, err
}
