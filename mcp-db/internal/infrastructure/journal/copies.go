package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// maxCopyBytes is the most that the copies of one statement may hold, with their indexes.
const maxCopyBytes = 1 << 30

// The operations whose record is a copy of the table.
const (
	Drop     changes.Operation = "drop"
	Truncate changes.Operation = "truncate"
)

// keptTable is a dropped or truncated table, as it was.
type keptTable struct {
	tableName
	Copy       int            `json:"copy"` // numbers the copies of one record, from 1
	Definition string         `json:"definition"`
	Fields     changes.Fields `json:"fields"`
	// Triggers are those that the table must have when the undo ends.
	Triggers []keptTrigger `json:"triggers,omitempty"`
	Dangling []string      `json:"dangling,omitempty"` // as in recordedPart
}

// columns lists those that hold values of their own, invisible ones too.
func (k *keptTable) columns() string {
	return domain.QuoteAll(slices.DeleteFunc(slices.Clone(k.Fields), func(f changes.Field) bool { return f.Computed }).Names())
}

// chooseZone prepares for copying the rows of a table. MySQL copies a TIMESTAMP by its local time, which
// fails for the hour that repeats. UTC is used only then, since generated columns may depend on the zone.
func (k *keptTable) chooseZone(ctx context.Context, s *mariadb.Session, from domain.Name) error {
	instants := slices.DeleteFunc(slices.Clone(k.Fields), func(f changes.Field) bool { return !f.IsInstant() })
	if s.MariaDB || len(instants) == 0 {
		return nil
	}
	ambiguous := changes.BatchOf(instants, func(f changes.Field) string { return changes.InRepeatedHour(f.Quoted()) }).Any()
	var found bool
	if err := s.GetContext(ctx, &found, "SET time_zone=DEFAULT;SELECT EXISTS (SELECT 1 FROM "+from.Quoted()+" WHERE "+ambiguous+")"); err != nil || !found {
		return err
	}
	_, err := s.ExecContext(ctx, "SET time_zone='+00:00'")
	return err
}

// copyName is mcp_undo_<id>, and mcp_undo_<id>_2 and so on for further tables of one DROP.
func (r *Record) copyName(k *keptTable) domain.Name {
	name := r.journal.table
	if name.Name += "_" + strconv.FormatInt(r.ID, 10); k.Copy > 1 {
		name.Name += "_" + strconv.Itoa(k.Copy)
	}
	return name
}

// lockStatement locks tables, their copies, and the sequences that their defaults use, without which no row can be inserted.
func (r *Record) lockStatement(tables ...keptTable) string {
	const name = "`(?:[^`]|``)+`"
	sequence := regexp.MustCompile(`\b(?:next|last)val\((` + name + `\.` + name + `)\)`)
	var names []string
	for _, k := range tables {
		names = append(names, k.tableName.Quoted(), r.copyName(&k).Quoted())
		for _, m := range sequence.FindAllStringSubmatch(k.Definition, -1) {
			names = append(names, m[1])
		}
	}
	slices.Sort(names)
	return "LOCK TABLES " + strings.Join(slices.Compact(names), " WRITE,") + " WRITE"
}

func (r *Record) dropCopies(ctx context.Context, s *mariadb.Session) error {
	names := changes.BatchOf(r.Copies, func(k keptTable) string { return r.copyName(&k).Quoted() })
	_, err := s.ExecContext(ctx, "DROP TABLE IF EXISTS "+strings.Join(names, ","))
	return err
}

// CheckCopy returns an Obstacle if tables could not be kept and brought back. It changes nothing.
func (j *Journal) CheckCopy(ctx context.Context, s *mariadb.Session, tables []*domain.Table) error {
	var bytes int64
	for _, t := range tables {
		if !slices.Contains([]string{"innodb", "myisam", "aria"}, strings.ToLower(t.Engine)) {
			return changes.Obstaclef("table %q uses the %s engine, of which no copy is kept", t.Name, cmp.Or(t.Engine, "unknown"))
		}
		statuses, err := s.Statuses(ctx, t.Database, []string{t.Name})
		if err != nil {
			return err
		}
		if bytes += statuses[t.Name].Bytes; bytes > maxCopyBytes {
			return changes.Obstaclef("at %d MB it is larger than the 1 GB of which a copy is kept", bytes>>20)
		}
		if t.Versioned || statuses[t.Name].Type == "SEQUENCE" {
			return changes.Obstaclef("%q is a sequence or is system-versioned, and a copy would not hold all of it", t.Name)
		}
		triggers, err := changes.Triggers(ctx, s, t.ID())
		if err != nil {
			return err
		}
		if slices.ContainsFunc(triggers, func(t changes.Trigger) bool { return t.Hidden }) {
			return changes.Obstaclef("the account lacks the TRIGGER privilege, so the triggers of table %q cannot be kept", t.Name)
		}
	}
	return errors.Join(j.CheckRights(ctx, s), j.checkCopyRights(ctx, s, tables))
}

func (j *Journal) checkCopyRights(ctx context.Context, s *mariadb.Session, tables []*domain.Table) error {
	sample := (&Record{journal: j}).copyName(&keptTable{}).Quoted()
	for _, statement := range []string{"CREATE TABLE " + sample + " (n INT)", "INSERT INTO " + sample + " VALUES (0)"} {
		if dbpool.LacksPrivilege(changes.Try(ctx, s, statement)) {
			return changes.Obstaclef("the account has no right to create and fill a copy in database %q", j.table.Database)
		}
	}
	for _, database := range append(changes.BatchOf(tables, func(t *domain.Table) string { return t.Database }), j.table.Database) {
		_, err := s.ExecContext(ctx, "LOCK TABLES "+j.absentTable(database)+" READ")
		if dbpool.Number(err) == dbpool.ErrDatabaseDenied {
			return changes.Obstaclef("the account lacks LOCK TABLES on database %q, without which a copy could miss rows", database)
		}
	}
	return nil
}

// absentTable never exists. A statement on it tests a right, which the server checks before it looks for the table.
func (j *Journal) absentTable(database string) string {
	return domain.Name{Database: database, Name: j.table.Name + "_0"}.Quoted()
}

// Destruction is a DROP TABLE or TRUNCATE, to run once its tables are copied.
type Destruction struct {
	Operation changes.Operation
	Tables    []*domain.Table
	// Approve may stop it, given the number of rows while nobody can add any.
	Approve func(rows int64) error
	Call    mariadb.Call
}

// statement names only the tables that exist, as under the lock even IF EXISTS fails on another.
func (d Destruction) statement() string {
	return strings.ToUpper(string(d.Operation)) + " TABLE " + strings.Join(changes.BatchOf(d.Tables, (*domain.Table).Quoted), ",")
}

// Destroy copies the tables and runs the statement, under one lock, and returns the record's id.
// The record is marked as done only when the copies are whole, and the statement runs only after that,
// so an interruption at any point loses nothing.
func (j *Journal) Destroy(ctx context.Context, s *mariadb.Session, d Destruction) (int64, error) {
	s.Retire()
	r := &Record{journal: j, State: stateCopying, Operation: d.Operation, Database: d.Tables[0].Database, Table: d.Tables[0].Name}
	for i, t := range d.Tables {
		definition, _, err := s.Definition(ctx, t.ID())
		if err != nil {
			return 0, err
		}
		k := keptTable{tableName: t.ID(), Copy: i + 1, Definition: definition}
		if k.Dangling, err = danglingKeys(ctx, s, t); err != nil {
			return 0, err
		}
		r.Copies = append(r.Copies, k)
	}
	err := r.insert(ctx, s)
	if errors.Is(err, ErrMissing) {
		if err = j.Create(ctx, s); err == nil {
			err = r.insert(ctx, s)
		}
	}
	if err != nil {
		return 0, err
	}
	if err = r.fillCopies(ctx, s); err == nil {
		err = d.Approve(r.Rows)
	}
	if err == nil { // from another session, as locking the journal too would stall every other write
		err = j.db.Run(ctx, d.Call, func(ctx context.Context, other *mariadb.Session) error { return r.save(ctx, other, stateDone) })
	}
	if err == nil {
		if _, err = changes.RunDDL(ctx, s, d.statement()); errors.Is(err, changes.ErrOutcomeUnknown) {
			return r.ID, err
		}
	}
	if _, unlocking := s.ExecContext(ctx, "UNLOCK TABLES"); err == nil || unlocking != nil {
		return r.ID, err
	}
	return r.withdraw(ctx, s), err
}

func danglingKeys(ctx context.Context, s *mariadb.Session, t *domain.Table) (names []string, err error) {
	tx := changes.NewTx(s, true)
	defer tx.Close(ctx)
	for _, key := range t.ForeignKeys {
		orphan, err := changes.Reference{ForeignKey: key, Child: t.ID()}.Orphan(ctx, tx, t, "TRUE")
		if orphan != "" || dbpool.LacksPrivilege(err) {
			names = append(names, key.Name)
		} else if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// fillCopies leaves the tables and their copies locked.
func (r *Record) fillCopies(ctx context.Context, s *mariadb.Session) error {
	for i := range r.Copies {
		table, kept := r.Copies[i].tableName.Quoted(), r.copyName(&r.Copies[i]).Quoted()
		if _, err := s.ExecContext(ctx, "SET sql_mode='"+asFound+"';CREATE TABLE "+kept+" LIKE "+table); err != nil {
			return err
		}
	}
	if _, err := s.ExecContext(ctx, r.lockStatement(r.Copies...)); err != nil {
		return err
	}
	for i := range r.Copies {
		k := &r.Copies[i]
		if err := k.describe(ctx, s, r.Operation); err != nil {
			return err
		}
		if err := k.chooseZone(ctx, s, k.tableName); err != nil {
			return err
		}
		result, err := s.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%[2]s) SELECT %[2]s FROM %s", r.copyName(k).Quoted(), k.columns(), k.tableName.Quoted()))
		if err != nil {
			return err
		}
		rows, _ := result.RowsAffected() // this driver never fails here
		r.Rows += rows
	}
	return nil
}

// describe runs under the table's lock.
func (k *keptTable) describe(ctx context.Context, s *mariadb.Session, operation changes.Operation) error {
	definition, _, err := s.Definition(ctx, k.tableName)
	if err != nil {
		return err
	}
	if mariadb.WithoutCounter(definition) != mariadb.WithoutCounter(k.Definition) {
		return refusal("table %q was altered while its copy was being made, so nothing was changed; try again", k.Name)
	}
	table, err := s.TableAs(ctx, k.tableName, definition, false)
	if err != nil {
		return err
	}
	k.Definition, k.Fields = definition, changes.FieldsOf(table, table.ColumnNames())
	if operation == Drop {
		k.Triggers, err = keepTriggers(ctx, s, k.tableName)
	}
	return err
}

// withdraw removes the record of a statement that failed, and returns 0. If a DROP of several tables
// took some of them, it keeps the record for those, and returns its id. What it cannot remove, expires.
func (r *Record) withdraw(ctx context.Context, s *mariadb.Session) int64 {
	var gone []keptTable
	spare := *r
	spare.Copies = nil
	for _, k := range r.Copies {
		if _, _, err := s.Definition(ctx, k.tableName); err == nil {
			spare.Copies = append(spare.Copies, k)
		} else {
			gone = append(gone, k)
		}
	}
	if r.State == stateDone && len(gone) > 0 {
		if r.Copies = gone; r.save(ctx, s, stateDone) == nil && len(spare.Copies) > 0 {
			_ = spare.dropCopies(ctx, s)
		}
		return r.ID
	}
	if r.save(ctx, s, stateCopying) == nil && r.dropCopies(ctx, s) == nil {
		_ = r.journal.remove(ctx, s, strconv.FormatInt(r.ID, 10))
	}
	return 0
}
