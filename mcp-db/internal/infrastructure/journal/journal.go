// Package journal keeps the table mcp_undo, and takes back the changes to rows that it records.
//
// A record is all the rows with one id. The head (seq 0) sums it up. Each statement has a step: a row whose manifest
// describes it. The other rows hold what the steps point to: packed images, and large values. A schema change may
// also keep tables beside the journal.
package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// formatVersion is stored in each record. Records of a later version are neither undone nor expired.
const formatVersion = 2

// Only records of format 1 use part, the keys and the digest.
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

// Options say where a journal is kept, and for how long.
type Options struct {
	Home dbpool.Home
	Days int
	// FirstID is the first undo_id of a new journal.
	FirstID int64
}

// Journal is the undo journal of one connection.
type Journal struct {
	db *mariadb.DB
	Options
	database atomic.Pointer[string] // where the table was last found
	// writable says that the latest record was written without trouble.
	writable atomic.Bool
	sweeper
}

// New returns a journal. It does not connect.
func New(db *mariadb.DB, options Options) *Journal { return &Journal{db: db, Options: options} }

// ErrMissing means that the journal's table did not exist when the transaction began.
var ErrMissing = errors.New("the undo journal does not exist")

// Locate returns the journal's table, or ErrMissing.
func (j *Journal) Locate(ctx context.Context, s *mariadb.Session) (domain.Name, error) {
	database := j.database.Load()
	if database == nil {
		found, err := j.Home.Find(ctx, s, config.UndoTable)
		if err != nil {
			return domain.Name{}, err
		}
		if found == "" {
			return domain.Name{}, ErrMissing
		}
		database = &found
		j.database.Store(database)
	}
	return domain.Name{Database: *database, Name: config.UndoTable}, nil
}

// Prepare creates the journal if it is missing, and returns its database. It must run outside a transaction.
func (j *Journal) Prepare(ctx context.Context, s *mariadb.Session) (database string, err error) {
	table, err := j.Locate(ctx, s)
	if !errors.Is(err, ErrMissing) {
		return table.Database, err
	}
	database, err = j.Home.Create(ctx, s, j.createStatement)
	if dbpool.Number(err) == dbpool.ErrUnknownDatabase {
		return "", changes.Obstaclef("the journal belongs in the database %q, which does not exist", database)
	}
	if err == nil {
		j.database.Store(&database)
	}
	return database, j.explain(err, domain.Name{Database: database, Name: config.UndoTable})
}

func (j *Journal) createStatement(database string) string {
	table := domain.Name{Database: database, Name: config.UndoTable}
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s%s AUTO_INCREMENT=%d", table.Quoted(), definition,
		max(j.FirstID, 1))
}

// trier checks statements in place of running them.
type trier struct{ *mariadb.Session }

func (t trier) ExecContext(ctx context.Context, statement string, _ ...any) (sql.Result, error) {
	return nil, changes.Try(ctx, t.Session, statement)
}

// CheckRights returns an Obstacle if the account could not keep a record. It changes nothing.
func (j *Journal) CheckRights(ctx context.Context, s *mariadb.Session) error {
	table, err := j.Locate(ctx, s)
	if err == nil {
		insert := "INSERT INTO " + table.Quoted() + " (id,seq) VALUES (0,0) ON DUPLICATE KEY UPDATE seq=seq"
		err = j.explain(changes.Try(ctx, s, insert), table)
	}
	if !errors.Is(err, ErrMissing) {
		return err
	}
	database, err := j.Home.Create(ctx, trier{s}, j.createStatement)
	if dbpool.Number(err) == dbpool.ErrUnknownDatabase { // which the account may create
		return nil
	}
	return j.explain(err, domain.Name{Database: database, Name: config.UndoTable})
}

// explain turns the errors of a statement on the journal into ErrMissing or an Obstacle, where they are.
func (j *Journal) explain(err error, table domain.Name) error {
	const mariaDBTableTooNew, mySQLTableTooNew = 159, 1412
	if err != nil {
		j.writable.Store(false)
	}
	switch number := dbpool.Number(err); {
	case number == dbpool.ErrUnknownTable || number == dbpool.ErrUnknownDatabase ||
		number == mariaDBTableTooNew || number == mySQLTableTooNew:
		j.database.Store(nil)
		return ErrMissing
	case dbpool.LacksPrivilege(err):
		return changes.Obstaclef("the account has no right to write the journal; "+
			"grant it CREATE, SELECT, INSERT, UPDATE and DELETE on %s", table.Quoted())
	case number == dbpool.ErrUnknownColumn:
		return changes.Obstaclef("the table %s is not a journal that this version can write", table.Quoted())
	}
	return err
}

func (j *Journal) cutoff() string { return fmt.Sprintf("UTC_TIMESTAMP() - INTERVAL %d DAY", j.Days) }

// refusal is the reason why a recorded change cannot be undone now.
func refusal(format string, args ...any) error {
	return contracts.Errorf(contracts.Conflict, format, args...)
}
