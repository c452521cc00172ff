package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
)

// conversion is a column on its way from one type to another.
type conversion struct{ from, to definition.Column }

func (c conversion) retypes() bool { return c.from.Type != c.to.Type || c.from.Charset != c.to.Charset }

// misfit is the SQL condition for a value that the new type cannot hold, where that is simple to say.
func (c conversion) misfit(value string) (condition string, known bool) {
	if !c.retypes() {
		return "FALSE", true
	}
	return c.to.DataType().Misfit(value, c.from.DataType())
}

// lossTest finds values that would not survive conversions.
type lossTest struct {
	table       domain.Name
	conversions []conversion
	// probe is a table in which the server itself converts the columns that have no misfit condition, and back.
	probe  domain.Name
	probed []conversion
}

// newLossTest must run before any table is locked.
func (s *session) newLossTest(ctx context.Context, table domain.Name, conversions []conversion) (*lossTest, error) {
	test := &lossTest{table: table, conversions: conversions}
	var columns []definition.Column
	for _, c := range conversions {
		if c.needsProbe() {
			value := c.from
			value.Name = fmt.Sprint("v", len(test.probed))
			columns = append(columns, value, definition.Column{Name: fmt.Sprint("d", len(test.probed)), Type: "char(64)"})
			test.probed = append(test.probed, c)
		}
	}
	if len(columns) == 0 {
		return test, nil
	}
	var err error
	if test.probe, err = s.newScratch(ctx); err != nil {
		return nil, err
	}
	return test, s.do(ctx, createHolder(test.probe, columns))
}

func (c conversion) needsProbe() bool {
	_, known := c.misfit("")
	return !known
}

// lossy is a lossTest outside any lock.
func (s *session) lossy(ctx context.Context, table domain.Name, conversions []conversion) (lossy []conversion, err error) {
	run := func(s *session) error {
		test, err := s.newLossTest(ctx, table, conversions)
		if err == nil {
			lossy, err = test.run(ctx, s)
		}
		return err
	}
	if slices.ContainsFunc(conversions, conversion.needsProbe) {
		err = s.withDDL(ctx, run)
	} else {
		err = run(s)
	}
	return lossy, err
}

// tables are those that run uses.
func (t *lossTest) tables() []domain.Name {
	if len(t.probed) == 0 {
		return []domain.Name{t.table}
	}
	return []domain.Name{t.table, t.probe}
}

// run returns the conversions that would change a value. It can run once.
func (t *lossTest) run(ctx context.Context, s *session) (lossy []conversion, err error) {
	digest := func(c definition.Column, value string) string { return "SHA2(" + bytesOf(c, value) + ",256)" }
	var read, there, back []string
	for i, c := range t.probed {
		read = append(read, quoted(c.from), digest(c.from, quoted(c.from)))
		there = append(there, fmt.Sprintf("MODIFY v%d %s NULL", i, c.to.Storage()))
		back = append(back, fmt.Sprintf("MODIFY v%d %s NULL", i, c.from.Storage()))
	}
	if len(t.probed) > 0 {
		err := s.do(ctx, slices.Concat(
			[]string{"INSERT INTO " + t.probe.Quoted() + " SELECT NULL," + strings.Join(read, ",") + " FROM " + t.table.Quoted()},
			alterTable(t.probe, strings.Join(there, ",")), alterTable(t.probe, strings.Join(back, ",")))...)
		if err != nil {
			return nil, err
		}
	}
	for _, c := range t.conversions {
		var queries []string
		if c.to.NotNull && !c.from.NotNull && !c.to.AutoIncrement {
			queries = append(queries, t.table.Quoted()+" WHERE "+quoted(c.from)+" IS NULL")
		}
		if i := slices.Index(t.probed, c); i >= 0 {
			same := fmt.Sprintf("d%d<=>CAST(%s AS BINARY)", i, digest(c.from, fmt.Sprint("v", i)))
			queries = append(queries, t.probe.Quoted()+" WHERE NOT "+same)
		} else if condition, _ := c.misfit(quoted(c.from)); condition != "FALSE" {
			queries = append(queries, t.table.Quoted()+" WHERE "+condition)
		}
		for _, query := range queries {
			found, err := s.any(ctx, "SELECT 1 FROM "+query)
			if err != nil {
				return nil, err
			}
			if found {
				lossy = append(lossy, c)
				break
			}
		}
	}
	return lossy, nil
}

// differsFromDefault is the SQL condition that a column holds something else than what ADD COLUMN fills it with.
func differsFromDefault(c definition.Column) string {
	value := quoted(c)
	switch t := c.DataType(); {
	case c.Default == "NULL" || c.Default == "" && !c.NotNull:
		return value + " IS NOT NULL"
	case c.Default != "":
		return "NOT " + bytesOf(c, value) + "<=>" + bytesOf(c, "DEFAULT("+value+")")
	case t.Kind == domain.Enum:
		return value + "+0<>1"
	case t.Kind == domain.JSON:
		return "JSON_TYPE(" + value + ")<>'NULL'"
	case t.Kind == domain.Text || t.Kind == domain.Binary:
		return "LENGTH(TRIM(x'00' FROM CAST(" + value + " AS BINARY)))>0"
	}
	return value + "+0<>0"
}
