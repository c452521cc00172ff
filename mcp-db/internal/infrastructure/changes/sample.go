package changes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// SampleRows is how many rows a dry run shows.
const SampleRows = 5

// SampleQueries select the first rows as they are, and as they would be. A query is empty where
// there are no such rows. What the server or a trigger would set is left out of the second.
func (p *Plan) SampleQueries() (before, after string) {
	if p.Operation == Insert {
		return "", p.sampleInserts()
	}
	var old, changed []string
	for i := range p.Target().Columns {
		c := &p.Target().Columns[i]
		name := domain.QuoteName(c.Name)
		old = append(old, name)
		switch at := slices.IndexFunc(p.assignments, func(a Assignment) bool { return a.Column.Name == c.Name }); {
		case at >= 0 && p.assignments[at].Value != Default:
			changed = append(changed, asStored(p.assignments[at].Expression+string(p.assignments[at].Value), c))
		case at < 0 && !c.Generated() && !c.OnUpdate() && !domain.HasName(p.Target().Moved, c.Name):
			changed = append(changed, name)
		}
	}
	rows := min(p.Taken, SampleRows)
	before = p.first(strings.Join(old, ","), rows)
	if p.Operation == Update && len(changed) > 0 {
		after = p.first(strings.Join(changed, ","), rows)
	}
	return before, after
}

func (p *Plan) sampleInserts() string {
	var selects []string
	for _, row := range p.inserts[:min(len(p.inserts), SampleRows)] {
		if len(row.Columns) == 0 || !slices.Equal(row.Columns, p.inserts[0].Columns) {
			break
		}
		cells := make([]string, len(row.Columns))
		for i, c := range row.Columns {
			cells[i] = asStored(string(row.Values[i]), c)
		}
		selects = append(selects, "SELECT "+strings.Join(cells, ","))
	}
	return strings.Join(selects, " UNION ALL ")
}

// asStored selects a value under a column's name, in the form that the column would give it.
func asStored(value string, c *domain.Column) string {
	var form string
	switch c.Type.Kind {
	case domain.Integer:
		if form = "SIGNED"; c.Type.Unsigned {
			form = "UNSIGNED"
		}
	case domain.Decimal:
		form = fmt.Sprintf("DECIMAL(65,%d)", c.Type.Scale)
	case domain.Float:
		form = "FLOAT"
	case domain.DateTime:
		form = fmt.Sprintf("DATETIME(%d)", c.Type.Scale)
	case domain.Time:
		form = fmt.Sprintf("TIME(%d)", c.Type.Scale)
	}
	if form != "" {
		value = "CAST(" + value + " AS " + form + ")"
	}
	return value + " AS " + domain.QuoteName(c.Name)
}
