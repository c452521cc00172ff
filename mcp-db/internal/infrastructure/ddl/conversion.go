package ddl

import (
	"cmp"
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

// narrows reports whether the new definition could refuse or change a value that is stored.
func (c conversion) narrows() bool { return c.retypes() || c.to.NotNull && !c.from.NotNull }

// misfit is the SQL condition for a value that the new type cannot hold, where that is simple to say.
func (c conversion) misfit(value string) (condition string, known bool) {
	if !c.retypes() {
		return "FALSE", true
	}
	return c.to.DataType().Misfit(value, c.from.DataType())
}

// orNull widens a condition by the NULLs that the new definition would replace.
func (c conversion) orNull(condition string) string {
	if c.to.NotNull && !c.from.NotNull && !c.to.AutoIncrement {
		return condition + " OR " + quoted(c.from) + " IS NULL"
	}
	return condition
}

// lossTest finds the values of a table that would not survive conversions.
type lossTest struct {
	table       domain.Name
	conversions []conversion
	// values are held in kept. What they were converted to is no loss, as they come back from there.
	values *keptValues
	kept   domain.Name

	// probe is a table in which the server itself converts the columns that have no misfit condition, and back.
	// Its rows have the weight 1 if they are the table's, and -1 if they are kept ones.
	probe  domain.Name
	probed []conversion
}

// restores reports whether a column's old values are kept.
func (t *lossTest) restores(c conversion) bool {
	return t.values != nil && slices.Contains(t.values.Converted, c.to.Name)
}

// needsProbe is also true where a misfit could be a kept value, rounded up.
func (t *lossTest) needsProbe(c conversion) bool {
	_, known := c.misfit("")
	return !known || t.restores(c)
}

// prepare must run before any table is locked.
func (t *lossTest) prepare(ctx context.Context, s *session) (err error) {
	columns := []definition.Column{{Name: "weight", Type: "tinyint"}}
	for _, c := range t.conversions {
		if t.needsProbe(c) {
			value, digest := c.from, definition.Column{Name: fmt.Sprint("d", len(t.probed)), Type: "binary(64)"}
			value.Name = fmt.Sprint("v", len(t.probed))
			columns, t.probed = append(columns, value, digest), append(t.probed, c)
		}
	}
	if len(t.probed) == 0 {
		return nil
	}
	if t.probe, err = s.newScratch(ctx); err != nil {
		return err
	}
	return s.do(ctx, createHolder(t.probe, columns))
}

// tables are those that run uses, beside kept.
func (t *lossTest) tables() []domain.Name {
	if len(t.probed) == 0 {
		return []domain.Name{t.table}
	}
	return []domain.Name{t.table, t.probe}
}

// runUnlocked prepares and runs the test.
func (t *lossTest) runUnlocked(ctx context.Context, s *session) (lossy []conversion, err error) {
	run := func(s *session) error {
		if err = t.prepare(ctx, s); err == nil {
			lossy, err = t.run(ctx, s)
		}
		return err
	}
	if slices.ContainsFunc(t.conversions, t.needsProbe) {
		err = s.withDDL(ctx, run)
	} else {
		err = run(s)
	}
	return lossy, err
}

func hashOf(c definition.Column, value string) string {
	return "CAST(SHA2(" + c.Bytes(value) + ",256) AS BINARY)"
}

// fillProbe returns the statements that note each value's hash, and convert the value there and back.
func (t *lossTest) fillProbe() []string {
	var present, old, hashes, there, back []string
	for i, c := range t.probed {
		value := fmt.Sprint("v", i)
		present, old = append(present, quoted(c.from), hashOf(c.from, quoted(c.from))), append(old, "NULL", "NULL")
		if t.restores(c) {
			old[2*i] = quoted(t.values.held("old", c.to))
			hashes = append(hashes, fmt.Sprintf("d%d=%s", i, hashOf(c.from, value)))
		}
		there = append(there, "MODIFY "+value+" "+c.to.Storage()+" NULL")
		back = append(back, "MODIFY "+value+" "+c.from.Storage()+" NULL")
	}
	insert := func(weight string, cells []string, from domain.Name) string {
		return "INSERT INTO " + t.probe.Quoted() + " SELECT NULL," + weight + "," + strings.Join(cells, ",") +
			" FROM " + from.Quoted()
	}
	var statements []string
	if len(hashes) > 0 {
		statements = []string{insert("-1", old, t.kept),
			"UPDATE " + t.probe.Quoted() + " SET " + strings.Join(hashes, ",")}
	}
	return slices.Concat(statements, []string{insert("1", present, t.table)},
		alterTable(t.probe, strings.Join(there, ",")), alterTable(t.probe, strings.Join(back, ",")))
}

// run returns the conversions that would change a value. It can run once.
func (t *lossTest) run(ctx context.Context, s *session) (lossy []conversion, err error) {
	suspect := "FALSE"
	for _, c := range t.probed {
		condition, _ := c.misfit(quoted(c.from))
		suspect += " OR " + cmp.Or(condition, quoted(c.from)+" IS NOT NULL")
	}
	found, err := s.any(ctx, rowsOf(t.table).find(suspect))
	if found {
		err = s.do(ctx, t.fillProbe()...)
	}
	if err != nil {
		return nil, err
	}
	for _, c := range t.conversions {
		condition, _ := c.misfit(quoted(c.from))
		if t.needsProbe(c) {
			condition = "FALSE"
		}
		found, err := s.any(ctx, rowsOf(t.table).find(c.orNull(condition)))
		if i := slices.Index(t.probed, c); i >= 0 && !found && err == nil {
			changed := fmt.Sprintf("NOT d%d<=>%s", i, hashOf(c.from, fmt.Sprint("v", i)))
			found, err = s.any(ctx, fmt.Sprintf("%s GROUP BY d%d HAVING SUM(weight)>0", rowsOf(t.probe).find(changed),
				i))
		}
		if err != nil {
			return nil, err
		}
		if found {
			lossy = append(lossy, c)
		}
	}
	return lossy, nil
}
