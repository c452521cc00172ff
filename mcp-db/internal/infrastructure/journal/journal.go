// Package journal keeps the table mcp_undo, and takes back the changes that it records.
//
// A record is a head row (seq 0) and, for a change to rows, one more row for each of them.
// The head may itself hold an insert's only row. For a dropped or truncated table, the rows are in a copy of it.
package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// formatVersion is stored in each record. Records of a later version are neither undone nor expired.
const formatVersion = 1

const definition = ` (
	id BIGINT NOT NULL AUTO_INCREMENT,
	seq INT NOT NULL,
	format_version SMALLINT,
	created_at DATETIME COMMENT 'UTC',
	state VARCHAR(10),
	operation VARCHAR(10),
	database_name VARCHAR(64),
	table_name TEXT,
	row_count BIGINT,
	manifest LONGTEXT,
	part SMALLINT,
	before_key BLOB,
	before_image LONGBLOB,
	after_key BLOB,
	after_digest VARBINARY(64),
	PRIMARY KEY (id, seq),
	KEY (created_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COMMENT='The undo journal of mcp-db'`

// The states of a record.
const (
	stateCopying   = "copying" // the copy is incomplete, and the table untouched
	stateDone      = "done"
	stateRestoring = "restoring" // the undo of a table has begun, and can be resumed
	stateUndone    = "undone"
)

// Journal is the undo journal in one database.
type Journal struct {
	db    *mariadb.DB
	table domain.Name
	days  int
	// writable says that the latest record was written without trouble.
	writable atomic.Bool
	sweeper
}

// New returns the journal of a database, whose records last some days. It does not connect.
func New(db *mariadb.DB, database string, days int) *Journal {
	return &Journal{db: db, table: domain.Name{Database: database, Name: config.UndoTable}, days: days}
}

// Record is the head of one change.
type Record struct {
	ID        int64             `db:"id"`
	Version   int               `db:"format_version"`
	CreatedAt string            `db:"created_at"`
	Expired   bool              `db:"expired"`
	State     string            `db:"state"`
	Operation changes.Operation `db:"operation"`
	Database  string            `db:"database_name"`
	Table     string            `db:"table_name"`
	Rows      int64             `db:"row_count"`
	Manifest  []byte            `db:"manifest"`

	Steps []*Step `db:"-"`

	manifest
	journal *Journal
	lastSeq int
}

// manifest says what a record's rows or copies are of.
type manifest struct {
	Parts  []recordedPart `json:"parts,omitempty"`
	Copies []keptTable    `json:"copies,omitempty"`
}

// keptTable is a table that a record of format 1 has a copy of.
type keptTable struct {
	tableName
	Copy int `json:"copy"`
}

// tableName lets a manifest embed a name and still have a Name of its own.
type tableName = domain.Name

// Tables lists the tables that undoing the record changes.
func (r *Record) Tables() (names []domain.Name) {
	for _, part := range r.Parts {
		names = append(names, part.tableName)
	}
	for _, kept := range r.Copies {
		names = append(names, kept.tableName)
	}
	for _, step := range r.Steps {
		names = append(names, step.Tables...)
	}
	return names
}

// Prepare creates the journal if it is missing, and returns its database. An Obstacle says that there can be none.
func (j *Journal) Prepare(ctx context.Context, s *mariadb.Session) (string, error) {
	err := j.explain(changes.Try(ctx, s, "INSERT INTO "+j.table.Quoted()+" (id,seq) VALUES (0,0)"))
	if errors.Is(err, ErrMissing) {
		err = j.Create(ctx, s)
	}
	return j.table.Database, err
}

// ErrMissing means that the journal's table did not exist when the transaction began.
var ErrMissing = errors.New("the undo journal does not exist")

// Create makes the journal's table. Like all DDL, it must run outside a transaction.
func (j *Journal) Create(ctx context.Context, s *mariadb.Session) error {
	_, err := s.ExecContext(ctx, j.createStatement())
	return j.explain(err)
}

func (j *Journal) createStatement() string {
	return "CREATE TABLE IF NOT EXISTS " + j.table.Quoted() + definition
}

// CheckRights returns an Obstacle if the account could not keep a record. It changes nothing.
func (j *Journal) CheckRights(ctx context.Context, s *mariadb.Session) error {
	err := j.explain(changes.Try(ctx, s, "INSERT INTO "+j.table.Quoted()+" (id,seq) VALUES (0,0) ON DUPLICATE KEY UPDATE seq=seq"))
	if errors.Is(err, ErrMissing) {
		return j.explain(changes.Try(ctx, s, j.createStatement()))
	}
	return err
}

// explain turns the errors of a write to the journal into ErrMissing or an Obstacle, where they are.
func (j *Journal) explain(err error) error {
	const mariaDBTableTooNew, mySQLTableTooNew = 159, 1412
	if err != nil {
		j.writable.Store(false)
	}
	switch number := dbpool.Number(err); {
	case number == dbpool.ErrUnknownTable || number == mariaDBTableTooNew || number == mySQLTableTooNew:
		return ErrMissing
	case dbpool.LacksPrivilege(err):
		return changes.Obstaclef("the account has no right to write the journal; grant it CREATE, SELECT, INSERT, UPDATE and DELETE on %s", j.table.Quoted())
	case number == dbpool.ErrUnknownDatabase:
		return changes.Obstaclef("the journal belongs in the database %q (DB_NAME), which does not exist", j.table.Database)
	case number == dbpool.ErrUnknownColumn:
		return changes.Obstaclef("the table %s is not a journal that this version can write", j.table.Quoted())
	}
	return err
}

// insertStatement writes the head, with SQL for its part, after_key and after_digest.
func (r *Record) insertStatement(outcome string) (string, error) {
	manifest, err := json.Marshal(r.manifest)
	return fmt.Sprintf("INSERT INTO %s (seq,format_version,created_at,state,operation,database_name,table_name,row_count,manifest,part,after_key,after_digest)"+
		" VALUES (0,%d,UTC_TIMESTAMP(),'%s','%s',%s,%s,%d,%s,%s);", r.journal.table.Quoted(), max(r.Version, formatVersion), r.State, r.Operation,
		values.Quote(r.Database), values.Quote(r.Table), r.Rows, values.Quote(string(manifest)), outcome), err
}

// insert writes the head, and learns its id.
func (r *Record) insert(ctx context.Context, s *mariadb.Session) error {
	statement, err := r.insertStatement("NULL,NULL,NULL")
	if err != nil {
		return err
	}
	result, err := s.ExecContext(ctx, statement)
	if err != nil {
		return r.journal.explain(err)
	}
	r.journal.writable.Store(true)
	r.ID, err = result.LastInsertId()
	return err
}

// save writes the head again, in a new state.
func (r *Record) save(ctx context.Context, s *mariadb.Session, state string) (err error) {
	if r.Manifest, err = json.Marshal(r.manifest); err != nil {
		return err
	}
	r.State = state
	_, err = s.ExecContext(ctx, "UPDATE "+r.journal.table.Quoted()+" SET state=?,row_count=?,manifest=? WHERE id=? AND seq=0",
		state, r.Rows, string(r.Manifest), r.ID)
	return err
}

func (j *Journal) cutoff() string { return fmt.Sprintf("UTC_TIMESTAMP() - INTERVAL %d DAY", j.days) }

// heads selects records. Columns starts with a comma.
func (j *Journal) heads(columns string) string {
	return "SELECT id,format_version,created_at,created_at < " + j.cutoff() + " AS expired,state,operation,database_name,table_name,row_count" +
		columns + " FROM " + j.table.Quoted() + " WHERE seq=0 AND "
}

// Find returns a record, whether or not it can still be undone.
func (j *Journal) Find(ctx context.Context, s *mariadb.Session, id int64) (*Record, error) {
	return j.find(ctx, s, id, "")
}

func (j *Journal) find(ctx context.Context, s *mariadb.Session, id int64, lock string) (*Record, error) {
	r := &Record{journal: j}
	err := s.GetContext(ctx, r, j.heads(",manifest")+"id=?"+lock, id)
	switch {
	case errors.Is(err, sql.ErrNoRows) || dbpool.Number(err) == dbpool.ErrUnknownTable:
		return nil, contracts.Errorf(contracts.NotFound, "no change has the undo_id %d, or it has expired; call db_undo without undo_id to list the latest", id)
	case err != nil:
		return nil, err
	case r.Version > 2:
		return nil, refusal("a newer version of mcp-db recorded it (format %d); upgrade this one", r.Version)
	}
	if err := json.Unmarshal(r.Manifest, &r.manifest); err != nil {
		return nil, contracts.Errorf(contracts.Failed, "the record of change %d is damaged (%w), and cannot be undone", id, err)
	}
	return r, r.loadSteps(ctx, s)
}

// reload reads the record again, now that the caller can exclude others, and checks that it may be undone.
func (r *Record) reload(ctx context.Context, s *mariadb.Session, lock string) error {
	now, err := r.journal.find(ctx, s, r.ID, lock)
	if err != nil {
		return err
	}
	switch *r = *now; {
	case r.State == stateUndone:
		return refusal("it was already undone, and a change is undone only once")
	case r.State == stateCopying:
		return refusal("it was interrupted before it changed anything")
	case r.Expired && r.State != stateRestoring:
		return refusal("it has expired, as records last %d days (MCP_DB_UNDO_DAYS)", r.journal.days)
	}
	return nil
}

// refusal is the reason why a recorded change cannot be undone now.
func refusal(format string, args ...any) error {
	return contracts.Errorf(contracts.Conflict, format, args...)
}

// Latest lists the newest changes that have not expired.
func (j *Journal) Latest(ctx context.Context, s *mariadb.Session, limit int) ([]contracts.Change, error) {
	var records []Record
	err := s.SelectContext(ctx, &records, j.heads("")+"created_at >= "+j.cutoff()+" AND state<>? ORDER BY created_at DESC, id DESC LIMIT ?", stateCopying, limit)
	if dbpool.Number(err) == dbpool.ErrUnknownTable {
		err = nil
	}
	latest := make([]contracts.Change, len(records))
	for i, r := range records {
		latest[i] = contracts.Change{
			UndoID: r.ID, At: strings.Replace(r.CreatedAt, " ", "T", 1) + "Z", Operation: string(r.Operation),
			Database: r.Database, Table: r.Table, Rows: r.Rows, Undone: r.State == stateUndone,
		}
	}
	return latest, err
}
