package ddl

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// unprinted is what a table's printed definition does not show, and so is put back after all else.
type unprinted struct {
	Floats floatDefaults `json:"floats,omitempty"`
	// Implicit names the indexes that the server made for foreign keys. Declaring one again makes it explicit.
	Implicit []string `json:"implicit,omitempty"`
}

func (s *session) readUnprinted(ctx context.Context, table domain.Name, t *definition.Table) (u unprinted, err error) {
	if u.Floats, err = s.floatDefaults(ctx, table, t); err == nil {
		u.Implicit, err = s.implicitIndexes(ctx, table, t)
	}
	return u, err
}

func (u unprinted) restore(ctx context.Context, s *session, table domain.Name, before *definition.Table) error {
	if err := s.restoreImplicit(ctx, table, before, u.Implicit); err != nil && !dbpool.LacksPrivilege(err) {
		return err
	}
	return u.Floats.restore(ctx, s, table, before)
}

// implicitIndexes gives an empty copy of a table a second index for each foreign key, and sees which first ones go.
func (s *session) implicitIndexes(ctx context.Context, table domain.Name, t *definition.Table) ([]string, error) {
	var names, rivals []string
	for i, index := range t.Indexes {
		if _, serves := t.KeyServedBy(index.Name); serves {
			names = append(names, index.Name)
			rivals = append(rivals, fmt.Sprintf("ADD KEY %s%d (%s)", scratchPrefix, i, domain.QuoteAll(index.Columns)))
		}
	}
	if names == nil {
		return nil, nil
	}
	empty, err := s.newScratch(ctx)
	if err == nil {
		err = s.do(ctx, "CREATE TABLE "+empty.Quoted()+" LIKE "+table.Quoted(),
			alterTable(empty, strings.Join(rivals, ","))[0])
	}
	if err == nil {
		t, err = s.printed(ctx, empty)
	}
	if err != nil && !dbpool.IsVerdict(err) {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(t.Indexes, func(index definition.Index) bool { return index.Name == name })
	}), nil
}

// restoreImplicit can go on from wherever it was cut off.
func (s *session) restoreImplicit(
	ctx context.Context, table domain.Name, before *definition.Table, names []string,
) error {
	if len(names) == 0 {
		return nil
	}
	now, err := s.printed(ctx, table)
	if err != nil {
		return err
	}
	implicit, err := s.implicitIndexes(ctx, table, now)
	if err == nil && slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(implicit, name) }) {
		first, second := definition.MakeImplicit(now, before, names)
		statements := slices.Concat(alterTable(table, first), alterTable(table, second))
		if err = s.addKeys(ctx, now.ForeignKeys, statements); err == nil {
			now, err = s.printed(ctx, table)
		}
	}
	if err != nil {
		return err
	}
	return s.reshape(ctx, table, now, now.WithoutTwins(before), nil)
}

// floatDefaults are the defaults of FLOAT columns that have more than six digits, by column. The server rounds them
// to six whenever it prints, copies or alters a definition.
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
