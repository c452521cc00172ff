package ddl

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// floatDefaults are the defaults of FLOAT columns that have more than six digits, by column. The server rounds them
// to six whenever it prints, copies or alters a definition, so they are set again after all else.
type floatDefaults map[string]float64

func (s *session) floatDefaults(ctx context.Context, table domain.Name, t *definition.Table) (floatDefaults, error) {
	defaults := floatDefaults{}
	for _, c := range t.Columns {
		printed, err := strconv.ParseFloat(strings.Trim(c.Default, "'"), 32)
		if c.DataType().Kind != domain.Float || err != nil {
			continue
		}
		// DEFAULT() needs a row. The outer joins stand in for one where the table is empty.
		query := fmt.Sprintf(`SELECT COALESCE((SELECT DEFAULT(%[1]s) FROM %[2]s LIMIT 1),
			(SELECT DEFAULT(t.%[1]s) FROM (SELECT 1) one LEFT JOIN %[2]s t ON FALSE),
			(SELECT DEFAULT(t.%[1]s) FROM (SELECT 1) one LEFT JOIN (SELECT %[1]s FROM %[2]s LIMIT 0) t ON TRUE))+0e0`,
			quoted(c), table.Quoted())
		var exact sql.NullFloat64
		if err = s.GetContext(ctx, &exact, query); err == nil && !exact.Valid {
			// For a NOT NULL column, MySQL takes only the row of an aggregate.
			query = "SELECT DEFAULT(" + quoted(c) + ")+0e0, COUNT(*) FROM " + table.Quoted()
			err = s.QueryRowContext(ctx, query).Scan(&exact, new(int64))
		}
		if err != nil && !dbpool.LacksPrivilege(err) {
			return nil, err
		}
		if exact.Valid && exact.Float64 != printed {
			defaults[c.Name] = exact.Float64
		}
	}
	return defaults, nil
}

// restore leaves alone a default that has been changed to another number since.
func (f floatDefaults) restore(ctx context.Context, s *session, table domain.Name, before *definition.Table) error {
	if len(f) == 0 {
		return nil
	}
	now, err := s.printed(ctx, table)
	if err != nil {
		return err
	}
	var clauses []string
	for name, exact := range f {
		old, _ := before.Column(name)
		if c, found := now.Column(name); found && c.Default == old.Default {
			clauses = append(clauses, "ALTER "+quoted(c)+" SET DEFAULT "+strconv.FormatFloat(exact, 'e', -1, 64))
		}
	}
	return s.do(ctx, alterTable(table, strings.Join(clauses, ","))...)
}
