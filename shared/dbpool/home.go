package dbpool

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"
)

// sharedDatabase is the default of DB_NAME. The servers that these replace keep their tables in it.
const sharedDatabase = "ki_dev"

// Home decides in which database one of our own tables lives, such as mcp_log. By default that is a database beside the
// application's, so that the application's schema tools and dumps never meet our tables.
type Home struct {
	// Application is DB_NAME.
	Application string
	// Chosen is the database that the user named for the table, if any. No other is tried.
	Chosen string
	// Former is a database in which the table stays if it is there, and is never created.
	Former string
	// Inside creates a missing table in Application, for a server whose other tables are there anyway.
	Inside bool
}

// OwnDatabase names the database beside an application's.
func OwnDatabase(application string) string { return application + "_mcp" }

// candidates lists the databases that may hold the table, the preferred one first.
func (h Home) candidates() []string {
	const maxNameChars = 64
	own := OwnDatabase(h.Application)
	switch {
	case h.Chosen != "":
		return []string{h.Chosen}
	case h.Application == sharedDatabase || utf8.RuneCountInString(own) > maxNameChars:
		return []string{h.Application}
	}
	return []string{own, h.Application}
}

// Find returns the database that has the table, or "" if the account sees it in none.
func (h Home) Find(ctx context.Context, db sqlx.QueryerContext, table string) (string, error) {
	candidates := h.candidates()
	if h.Former != "" && h.Chosen == "" {
		candidates = append(candidates, h.Former)
	}
	for _, database := range candidates {
		var found int
		err := sqlx.GetContext(ctx, db, &found,
			"SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?", database, table)
		if err != nil {
			return "", err
		}
		if found > 0 {
			return database, nil
		}
	}
	return "", nil
}

// Create makes a table that Find did not find, in the first database to which the account has the right, and returns
// that database. statement gives the CREATE TABLE IF NOT EXISTS for a database, whose name it must quote.
func (h Home) Create(
	ctx context.Context, db sqlx.ExecerContext, statement func(database string) string,
) (database string, err error) {
	candidates := h.candidates()
	if h.Inside {
		slices.Reverse(candidates)
	}
	for _, database = range candidates {
		if err = createIn(ctx, db, database, statement(database)); !LacksPrivilege(err) {
			break
		}
	}
	return database, err
}

// createIn makes the database only if it is missing, so an existing one needs no right beyond the table's.
func createIn(ctx context.Context, db sqlx.ExecerContext, database, statement string) error {
	_, err := db.ExecContext(ctx, statement)
	if Number(err) != ErrUnknownDatabase {
		return err
	}
	_, err = db.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS "+QuoteName(database)+" CHARACTER SET utf8mb4")
	if err == nil {
		_, err = db.ExecContext(ctx, statement)
	}
	return err
}
