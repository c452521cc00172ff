package journal

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// claimSeconds is how long an undo waits for another of the same record, or for the statement of one that was killed.
const claimSeconds = 20

// BringBack undoes a DROP TABLE or TRUNCATE; with dry, it only checks that it could. DDL cannot be
// rolled back, so every step is safe to repeat, and calling it again finishes an interrupted undo.
// It returns the triggers whose definer it had to change.
func (r *Record) BringBack(ctx context.Context, s *mariadb.Session, dry bool) (adopted []string, err error) {
	s.Retire()
	var claimed bool
	if err := s.GetContext(ctx, &claimed, "SELECT GET_LOCK(LEFT(SHA2(?, 256), 60), ?) <=> 1", r.copyName(&keptTable{}).Quoted(), claimSeconds); err != nil {
		return nil, err
	}
	if !claimed {
		return nil, refusal("another call is undoing it; wait for that one to end")
	}
	if err := r.reload(ctx, s, ""); err != nil {
		return nil, err
	}
	for i := range r.Copies {
		if err := r.checkReturn(ctx, s, &r.Copies[i]); err != nil {
			return nil, err
		}
		if err := r.checkTriggerRight(ctx, s, &r.Copies[i]); err != nil {
			return nil, err
		}
	}
	if dry {
		return nil, nil
	}
	if err := r.save(ctx, s, stateRestoring); err != nil {
		return nil, err
	}
	for i := range r.Copies {
		some, err := r.refill(ctx, s, &r.Copies[i])
		if err != nil {
			return nil, err
		}
		adopted = append(adopted, some...)
	}
	if err := r.save(ctx, s, stateUndone); err != nil {
		return nil, err
	}
	_ = r.dropCopies(ctx, s) // they are empty, and expiry tries again
	return adopted, nil
}

// checkReturn refuses if the table has no room for the copy's rows as they are.
func (r *Record) checkReturn(ctx context.Context, s *mariadb.Session, k *keptTable) error {
	tx := changes.NewTx(s, false)
	defer tx.Close(ctx)
	kept, err := tx.Open(ctx, r.copyName(k))
	if dbpool.Number(err) == dbpool.ErrUnknownTable {
		return refusal("the copy of table %q was removed", k.Name)
	} else if err != nil {
		return err
	}
	keys := mariadb.ForeignKeysOf(k.Definition, k.Database)
	_, _, err = s.Definition(ctx, k.tableName)
	switch missing := dbpool.Number(err) == dbpool.ErrUnknownTable; {
	case r.Operation == Drop && missing:
	case r.Operation == Drop && err == nil && r.State == stateDone:
		return refusal("a table or view named %q exists again; rename or drop it first", k.Name)
	default:
		table, err := openTable(ctx, tx, k.tableName, k.Fields)
		if err != nil {
			return err
		}
		if err := r.checkRoom(ctx, tx, k, table, kept); err != nil {
			return err
		}
		keys = table.ForeignKeys
	}
	for _, key := range keys {
		if slices.Contains(k.Dangling, key.Name) || slices.Contains(r.Tables(), key.Parent) ||
			slices.ContainsFunc(key.Columns, func(column string) bool { return kept.Column(column) == nil }) {
			continue
		}
		if orphan, err := (changes.Reference{ForeignKey: key, Child: kept.ID()}).Orphan(ctx, tx, kept.Table, "TRUE"); err != nil {
			return err
		} else if orphan != "" {
			return parentGone(k.Name, orphan)
		}
	}
	return nil
}

// checkRoom looks at a table that exists. It also notes the triggers that restored rows must not fire.
func (r *Record) checkRoom(ctx context.Context, tx *changes.Tx, k *keptTable, table, kept *changes.Table) (err error) {
	for _, f := range k.Fields {
		if now := table.Column(f.Name).Type; !now.Keeps(domain.ParseType(f.Type)) {
			return refusal("column %q of table %q was %.60s and is now %.60s, which could round the restored values; change it back first",
				f.Name, k.Name, f.Type, now.Declared)
		}
	}
	// Rows added since may stay, if a key and a transaction can keep the old ones from coming in twice.
	if table.Obstacle() != "" && (r.State == stateDone || !table.Transactional()) {
		var both bool
		err := tx.GetContext(ctx, &both, "SELECT EXISTS (SELECT 1 FROM "+table.Quoted()+") AND EXISTS (SELECT 1 FROM "+kept.Quoted()+")")
		if err != nil {
			return err
		}
		if both {
			return refusal("table %q has changed since: it has rows again; empty it first", k.Name)
		}
	}
	if r.State != stateDone {
		return nil
	}
	if err := checkUniqueValues(ctx, tx, table, kept); err != nil {
		return err
	}
	k.Triggers, err = keepTriggers(ctx, tx.Session, k.tableName, changes.Insert)
	return err
}

// checkUniqueValues finds a collision before anything is moved, so that a dry run finds it too.
// It leaves to the server a hashed key, and one whose columns have changed.
func checkUniqueValues(ctx context.Context, tx *changes.Tx, table, kept *changes.Table) error {
	for _, index := range table.Indexes {
		if !index.Unique || index.Type != "BTREE" || slices.ContainsFunc(index.Parts, func(part domain.IndexPart) bool {
			old := kept.Column(part.Column)
			return old == nil || old.Collation != table.Column(part.Column).Collation
		}) {
			continue
		}
		columns := domain.QuoteAll(changes.BatchOf(index.Parts, func(part domain.IndexPart) string { return part.Column }))
		var taken bool
		if err := tx.GetContext(ctx, &taken, "SELECT EXISTS (SELECT 1 FROM "+table.Quoted()+" JOIN "+kept.Quoted()+" USING ("+columns+"))"); err != nil {
			return err
		}
		if taken {
			return refusal("table %q has changed since: another row now has a restored row's unique value of %s; change that row first", table.Name, columns)
		}
	}
	return nil
}

// refill moves the copy's rows into the table, which it creates if need be.
func (r *Record) refill(ctx context.Context, s *mariadb.Session, k *keptTable) (adopted []string, err error) {
	if _, err := s.ExecContext(ctx, "SET foreign_key_checks=0,sql_safe_updates=0;"+ownSettings+";USE "+domain.QuoteName(k.Database)); err != nil {
		return nil, err
	}
	if r.Operation == Drop {
		if err := r.recreate(ctx, s, k); err != nil {
			return nil, err
		}
	}
	script, err := r.moveScript(ctx, s, k)
	if err != nil {
		return nil, err
	}
	_, moving := s.ExecContext(ctx, script)
	if _, err := s.ExecContext(ctx, "ROLLBACK;SET autocommit=1;"+ownSettings); err != nil {
		return nil, errors.Join(moving, err)
	}
	if adopted, err = k.ensureTriggers(ctx, s); err != nil {
		return nil, err
	}
	var left bool
	if err := s.GetContext(ctx, &left, "SELECT EXISTS (SELECT 1 FROM "+r.copyName(k).Quoted()+")"); err != nil {
		return nil, errors.Join(moving, err)
	}
	if _, err := s.ExecContext(ctx, "UNLOCK TABLES"); err != nil {
		return nil, err
	}
	if left && r.Operation == Truncate {
		k.Triggers = nil
		return nil, errors.Join(rejected(moving, k.Name), r.save(ctx, s, stateDone))
	}
	if left {
		return nil, contracts.Errorf(contracts.Failed, "table %q is back, but still without its rows (%w); they are safe, so remove the cause and call db_undo again",
			k.Name, contracts.Private(moving))
	}
	if counter := regexp.MustCompile(`\n\) ENGINE=\w+( AUTO_INCREMENT=\d+)`).FindStringSubmatch(k.Definition); counter != nil {
		// TRUNCATE reset it, and LIKE leaves it out. The server ignores a value that rows have passed, and the rows matter more than a failure.
		_, _ = s.ExecContext(ctx, "ALTER TABLE "+k.tableName.Quoted()+counter[1])
	}
	return adopted, nil
}

// recreate makes a dropped table, or what it lacks of one. In a default or an ENUM, the server prints
// a character such as an emoji as ?. Where it may have, the copy is the pattern instead of the
// definition. The copy has no foreign keys, and adding them can rename the indexes that they imply.
func (r *Record) recreate(ctx context.Context, s *mariadb.Session, k *keptTable) error {
	const lossy = `(?:enum\(|set\(|DEFAULT )(?:'(?:[^']|'')*',)*'(?:[^']|'')*\?`
	create := strings.Replace(k.Definition, "CREATE TABLE ", "CREATE TABLE IF NOT EXISTS ", 1)
	if regexp.MustCompile(lossy).MatchString(k.Definition) {
		create = "CREATE TABLE IF NOT EXISTS " + k.tableName.Quoted() + " LIKE " + r.copyName(k).Quoted()
	}
	if _, err := s.ExecContext(ctx, create); err != nil {
		return err
	}
	table, err := s.Table(ctx, k.Database, k.Name)
	for _, key := range mariadb.ForeignKeysOf(k.Definition, k.Database) {
		if err == nil && !slices.ContainsFunc(table.ForeignKeys, func(other domain.ForeignKey) bool { return other.Name == key.Name }) {
			_, err = s.ExecContext(ctx, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s", k.tableName.Quoted(),
				domain.QuoteName(key.Name), domain.QuoteAll(key.Columns), key.Parent.Quoted(), domain.QuoteAll(key.ParentColumns), key.OnDelete, key.OnUpdate))
		}
	}
	return err
}

// moveScript goes to the server in one piece, so that it runs to its end even if this process does not.
// The rows leave the copy in the transaction that brings them back, which makes it safe to run again.
// Triggers are away meanwhile, under a lock that keeps other writers out.
func (r *Record) moveScript(ctx context.Context, s *mariadb.Session, k *keptTable) (string, error) {
	table, kept := k.tableName.Quoted(), r.copyName(k).Quoted()
	now, err := s.Table(ctx, k.Database, k.Name)
	if err != nil {
		return "", err
	}
	if err := k.chooseZone(ctx, s, r.copyName(k)); err != nil {
		return "", err
	}
	mode := asFound
	if len(now.Columns) == len(k.Fields) { // strict mode would refuse an added column that has no default
		mode += ",STRICT_ALL_TABLES"
	}
	script := fmt.Sprintf("SET autocommit=0,sql_mode='%s';%s;", mode, r.lockStatement(*k))
	existing, err := changes.Triggers(ctx, s, k.tableName)
	if err != nil {
		return "", err
	}
	for _, trigger := range k.Triggers {
		if trigger.among(existing) {
			script += trigger.drop()
		}
	}
	script += fmt.Sprintf("INSERT INTO %s (%[2]s) SELECT %[2]s FROM %s;DELETE FROM %[3]s;COMMIT;", table, k.columns(), kept)
	for _, trigger := range k.Triggers {
		script += trigger.create() + ";"
	}
	return script + ownSettings, nil
}

// Resumable reports whether BringBack has begun and not ended.
func (r *Record) Resumable() bool { return r.State == stateRestoring }
