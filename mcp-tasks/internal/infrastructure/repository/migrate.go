package repository

import (
	"cmp"
	"context"
	"embed"
	"io/fs"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"mcp-servers/shared/contracts"
)

//go:embed migrations
var migrations embed.FS

const versionTable = "mcp_task_versions"

// migration says how one engine brings its tables up to date.
type migration struct {
	dialect goose.Dialect
	folder  string
	code    []*goose.Migration
	// patient is a pool for statements that take long, if the usual one would time out.
	patient *sqlx.DB
	// countTables counts the tables with a given name.
	countTables string
	// lock keeps other processes from migrating. It covers goose's creation of
	// its version table, which goose's own lockers do not.
	lock func(context.Context) (unlock func(), err error)
	// first runs before anything is written to a store that has no version yet.
	first func(context.Context) error
}

func migrate(ctx context.Context, db *sqlx.DB, m migration) error {
	folder, err := fs.Sub(migrations, "migrations/"+m.folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(m.dialect, cmp.Or(m.patient, db).DB, folder,
		goose.WithTableName(versionTable), goose.WithGoMigrations(m.code...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	latest := sources[len(sources)-1].Version
	if version, err := m.version(ctx, db, latest); err != nil || version == latest {
		return err
	}

	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	version, err := m.version(ctx, db, latest)
	if err != nil || version == latest {
		return err
	}
	if version <= 0 {
		err = m.first(ctx)
	}
	if version == 0 && err == nil {
		_, err = db.ExecContext(ctx, repairVersionTable)
	}
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// version reads the store's version without writing anything, and refuses a newer one.
// It gives -1 if there is no table of versions.
func (m migration) version(ctx context.Context, db *sqlx.DB, latest int64) (int64, error) {
	var tables, version int64
	if err := db.GetContext(ctx, &tables, m.countTables, versionTable); err != nil || tables == 0 {
		return -1, err
	}
	if err := db.GetContext(ctx, &version, "SELECT COALESCE(MAX(version_id), 0) FROM "+versionTable); err != nil {
		return 0, err
	}
	if version > latest {
		return 0, contracts.Errorf(contracts.Unavailable,
			"the task store was written by a newer mcp-tasks (schema version %d; this one knows %d) and was left "+
				"untouched; upgrade mcp-tasks",
			version, latest)
	}
	return version, nil
}

// repairVersionTable adds the row for version 0, without which goose cannot go on. It is
// missing if a start was interrupted just after MariaDB committed the table's creation.
const repairVersionTable = "INSERT INTO " + versionTable + " (version_id, is_applied) " +
	"SELECT 0, 1 FROM (SELECT COUNT(*) AS found FROM " + versionTable + ") versions WHERE found = 0"
