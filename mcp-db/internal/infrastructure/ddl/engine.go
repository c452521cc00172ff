// Package ddl rehearses, runs and takes back schema changes.
//
// The server cannot roll one back, so each is recorded before it runs: the definitions before and after it, and kept
// tables for the values that it destroys. An undo compares the record with what is there and removes the difference.
// It can therefore start from wherever the change, or an earlier undo, was cut off.
package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// Engine works on sessions of DB.Batch, outside any transaction. It leaves their settings as it finds them.
type Engine struct {
	DB      *mariadb.DB
	Journal *journal.Journal
	// IsMasked reports whether a column's values must not show under another name.
	IsMasked func(table domain.Name, column string, holdsText bool) bool
}

// Impact is what a schema change destroys, and whether it can be undone.
type Impact struct {
	Losses   []string // each completes "the statement ..."
	Rows     int64    // that the losses apply to
	Obstacle changes.Obstacle
	// Caveat says what must change on the server before an undo can finish. All that it needs is kept meanwhile.
	Caveat string
	// Unchecked says what a dry run could not check.
	Unchecked []string
}

// Summary says what is lost, as a clause.
func (i Impact) Summary() string {
	count := strconv.FormatInt(i.Rows, 10)
	switch {
	case i.Rows == 0:
		return "the statement destroys no data"
	case i.Rows >= maxCounted:
		count = "at least " + count
	}
	return fmt.Sprintf("the statement %s, with %s rows at stake", strings.Join(i.Losses, ", and "), count)
}

// absorb notes an error if it is the first Obstacle, and returns any other error.
func (i *Impact) absorb(err error) error {
	obstacle, found := errors.AsType[changes.Obstacle](err)
	if !found {
		return err
	}
	i.Obstacle = cmp.Or(i.Obstacle, obstacle)
	return nil
}

// refusal is the reason why a recorded change cannot be undone now.
func refusal(format string, args ...any) error {
	return contracts.Errorf(contracts.Conflict, format, args...)
}

// rejected reports whether the server answered a statement with an error, so that the statement did nothing.
func rejected(err error) bool {
	const interrupted = 1317
	number := dbpool.Number(err)
	return number != 0 && number != interrupted && !dbpool.IsConnectionLost(err)
}
