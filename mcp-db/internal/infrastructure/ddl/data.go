package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

const (
	// maxCounted is where counting the rows at stake stops.
	maxCounted = 10_000_000
	// maxCopyBytes is the most that one statement copies while its table is locked.
	maxCopyBytes = 1 << 30
)

// rows is SQL that can follow FROM: a table, or a query in brackets that shows its columns under other names.
type rows string

func rowsOf(table domain.Name) rows { return rows(table.Quoted()) }

// renamed shows columns under other names. Each term is "expression AS name".
func (r rows) renamed(terms []string) rows {
	return rows("(SELECT " + strings.Join(append(terms, "1 AS "+rowNumber), ",") + " FROM " + string(r) + " AS t)")
}

func (r rows) where(condition string) string {
	return "SELECT 1 FROM " + string(r) + " AS t WHERE " + condition
}

// count counts the rows of a table or of some of its partitions, with their history, up to maxCounted.
func (s *session) count(ctx context.Context, table domain.Name, partitions []string) (count int64, err error) {
	t, err := s.Table(ctx, table.Database, table.Name)
	if err != nil {
		return 0, err
	}
	from := table.Quoted()
	if len(partitions) > 0 {
		from += " PARTITION (" + domain.QuoteAll(partitions) + ")"
	} else if t.Versioned {
		from += " FOR SYSTEM_TIME ALL"
	}
	// A LIMIT in a subquery would fill a temporary table, so it is only used to look past the end.
	var more []int
	err = s.SelectContext(ctx, &more, "SELECT 1 FROM "+from+" LIMIT 1 OFFSET "+strconv.Itoa(maxCounted-1))
	if err != nil || len(more) > 0 {
		return maxCounted, err
	}
	err = s.GetContext(ctx, &count, "SELECT COUNT(*) FROM "+from)
	return count, err
}

// checkCopySize returns an Obstacle if some columns of a table hold too much to be copied.
func (s *session) checkCopySize(ctx context.Context, table domain.Name, from rows, columns []definition.Column) error {
	statuses, err := s.Statuses(ctx, table.Database, []string{table.Name})
	if err != nil || statuses[table.Name].Bytes <= maxCopyBytes {
		return err
	}
	var bytes int64
	length := func(c definition.Column) string { return "IFNULL(LENGTH(" + quoted(c) + "),0)" }
	err = s.GetContext(ctx, &bytes, "SELECT IFNULL(SUM("+joined(columns, length, "+")+"),0) FROM "+from.source())
	if err == nil && bytes > maxCopyBytes {
		return changes.Obstaclef("its values take %d MB, more than the 1 GB of which a copy is kept", bytes>>20)
	}
	return err
}

func quoted(c definition.Column) string { return domain.QuoteName(c.Name) }

func qualified(table domain.Name, c definition.Column) string {
	return table.Quoted() + "." + quoted(c)
}

// digestOf is SQL for a number that stands for some columns of a row.
func digestOf(columns []definition.Column) string { return digestIn("", columns) }

// digestIn is digestOf with a prefix for each name.
func digestIn(qualifier string, columns []definition.Column) string {
	one := func(c definition.Column) string { return "IFNULL(CRC32(" + c.Bytes(qualifier+quoted(c)) + "),-1)" }
	return "CRC32(CONCAT_WS(','," + list(columns, one) + "))"
}

// sumOf is a query for the sum of the rows' digests.
func sumOf(table domain.Name, columns []definition.Column) string {
	return "SELECT IFNULL(SUM(" + digestOf(columns) + "+1),0) FROM " + table.Quoted()
}

// fingerprint changes when a row comes or goes, or has another value in one of the columns.
func (s *session) fingerprint(
	ctx context.Context, table domain.Name, columns []definition.Column,
) (sum string, err error) {
	err = s.GetContext(ctx, &sum, sumOf(table, columns))
	return sum, err
}

func stored(t *definition.Table) []definition.Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c definition.Column) bool { return c.Virtual })
}

// zoneFor returns the statements that prepare for copying columns. MySQL copies a TIMESTAMP by its local time, which
// fails for the hour that repeats. UTC is used only then, since generated columns may depend on the zone.
func (s *session) zoneFor(ctx context.Context, from domain.Name, columns []definition.Column) ([]string, error) {
	for _, c := range columns {
		if s.MariaDB || c.DataType().Name != "timestamp" {
			continue
		}
		ambiguous := fmt.Sprintf("UNIX_TIMESTAMP(%[1]s)<>UNIX_TIMESTAMP(CONCAT(%[1]s))", quoted(c))
		if found, err := s.any(ctx, "SELECT 1 FROM "+from.Quoted()+" WHERE "+ambiguous); found || err != nil {
			return []string{"SET time_zone='+00:00'"}, err
		}
	}
	return nil, nil
}

// rowNumber is the key of a holder that has no other, as some servers insist on one.
const rowNumber = "mcp_row"

// hasOwnKey reports whether a holder has an index on its values.
func hasOwnKey(holder *definition.Table) bool {
	return slices.ContainsFunc(holder.Indexes, func(i definition.Index) bool { return i.Columns[0] != rowNumber })
}

// createHolder makes a table for values, with no rule but its key.
func createHolder(name domain.Name, columns []definition.Column, key ...definition.Column) string {
	primary := rowNumber + " BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY"
	if len(key) > 0 {
		primary = "PRIMARY KEY (" + list(key, quoted) + ")"
	}
	declare := func(c definition.Column) string {
		if slices.Contains(key, c) {
			return quoted(c) + " " + c.Storage() + " NOT NULL"
		}
		return quoted(c) + " " + c.Storage() + " NULL"
	}
	return "CREATE TABLE " + name.Quoted() + " (" + primary + "," + list(columns, declare) +
		") ENGINE=InnoDB ROW_FORMAT=DYNAMIC"
}

// find is like where for a condition that names no table. It gives a table no alias, which its lock would not cover.
func (r rows) find(condition string) string {
	return "SELECT 1 FROM " + r.source() + " WHERE " + condition
}

func (r rows) source() string {
	if strings.HasPrefix(string(r), "(") {
		return string(r) + " AS t"
	}
	return string(r)
}

// checkComputed returns an Obstacle if a stored column was computed from a TIMESTAMP under another time zone.
// The server computes it anew whenever it writes the row, so no undo could bring its value back.
func (s *session) checkComputed(ctx context.Context, r rows, t *definition.Table) error {
	isInstant := func(name string) bool {
		c, _ := t.Column(name)
		return c.DataType().Name == "timestamp"
	}
	for _, c := range stored(t) {
		if !slices.ContainsFunc(definition.Mentioned(c.Expression()), isInstant) {
			continue
		}
		differs, err := s.any(ctx, r.find("NOT "+quoted(c)+"<=>"+c.Expression()))
		if differs {
			return changes.Obstaclef("column %q was computed under another time zone, and would get other values",
				c.Name)
		}
		if err != nil && !dbpool.IsVerdict(err) {
			return err
		}
	}
	return nil
}

// checkCopy returns an Obstacle if a table's rows could not be copied and put back.
func (s *session) checkCopy(ctx context.Context, table domain.Name, t *definition.Table) error {
	return cmp.Or(s.checkCopySize(ctx, table, rowsOf(table), stored(t)), s.checkComputed(ctx, rowsOf(table), t))
}
