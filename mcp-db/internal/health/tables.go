package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

const (
	largestShown = 5
	// The shares of a limit at which its use becomes a warning, and critical.
	warningShare, criticalShare = 0.75, 0.9
)

func severityOfShare(share float64) Severity {
	switch {
	case share >= criticalShare:
		return Critical
	case share >= warningShare:
		return Warning
	}
	return Info
}

// Tables finds missing primary keys, duplicate indexes and counters near their limit, and names the largest tables.
func Tables(tables []domain.Survey) []Finding {
	var findings []Finding
	for _, t := range tables {
		for _, finding := range slices.Concat(missingKey(t), duplicateIndexes(t), counterNearLimit(t)) {
			finding.Table = t.Database + "." + t.Name
			findings = append(findings, finding)
		}
	}
	return append(findings, largest(tables)...)
}

func missingKey(t domain.Survey) []Finding {
	if len(t.Indexes) > 0 && t.Indexes[0].Name == "PRIMARY" {
		return nil
	}
	finding := Finding{
		Check: "no_primary_key", Severity: Warning,
		Evidence: "The table has no primary key, and nothing else that identifies a row.",
		Remedy: "Add a primary key. Until then, writes to the table cannot be undone, " +
			"and replicas scan it for each changed row.",
	}
	if t.Key() != nil {
		finding.Severity = Info
		finding.Evidence = "The table has no primary key; a unique index on NOT NULL columns stands in for one."
		finding.Remedy = "Make that index the primary key."
	}
	return []Finding{finding}
}

func duplicateIndexes(t domain.Survey) []Finding {
	var findings []Finding
	for i, index := range t.Indexes {
		for j, other := range t.Indexes {
			// Of two equal indexes the earlier one stays, and the primary key is the first.
			if i == j || !covers(other, index) || j > i && covers(index, other) {
				continue
			}
			findings = append(findings, Finding{
				Check: "duplicate_index", Severity: Warning,
				Evidence: fmt.Sprintf("Index %s (%s) adds nothing to %s (%s), and slows every write.",
					index.Name, strings.Join(index.PartNames(), ", "), other.Name,
					strings.Join(other.PartNames(), ", ")),
				Remedy: domain.DropIndexStatement(domain.Name{Database: t.Database, Name: t.Name}, index.Name),
			})
			break
		}
	}
	return findings
}

// covers reports whether wide does every job of narrow.
func covers(wide, narrow domain.Index) bool {
	onExpression := slices.ContainsFunc(narrow.Parts, func(part domain.IndexPart) bool { return part.Column == "" })
	switch {
	case wide.Type != narrow.Type || len(narrow.Parts) > len(wide.Parts) || onExpression:
		return false
	case narrow.Unique:
		return wide.Unique && slices.Equal(wide.Parts, narrow.Parts)
	case narrow.Type != "BTREE":
		return slices.Equal(wide.Parts, narrow.Parts)
	}
	return slices.Equal(wide.Parts[:len(narrow.Parts)], narrow.Parts)
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

func counterNearLimit(t domain.Survey) []Finding {
	at := slices.IndexFunc(t.Columns, func(c domain.Column) bool { return c.AutoIncrement() })
	if at < 0 || t.Status.AutoIncrement == nil {
		return nil
	}
	column := t.Columns[at]
	bits, isInteger := integerBits[column.Type.Name]
	if !column.Type.Unsigned {
		bits--
	}
	limit := uint64(math.MaxUint64) >> (64 - bits)
	share := float64(*t.Status.AutoIncrement) / float64(limit)
	if !isInteger || share < warningShare {
		return nil
	}
	return []Finding{{
		Check: "auto_increment", Severity: severityOfShare(share),
		Evidence: fmt.Sprintf("The next %s is %d, and %s ends at %d (%.0f%% used).",
			column.Name, *t.Status.AutoIncrement, column.Type.Declared, limit, min(share, 1)*100),
		Remedy: "Widen the column, and those that refer to it, before inserts start to fail.",
	}}
}

func largest(tables []domain.Survey) []Finding {
	if len(tables) == 0 {
		return nil
	}
	tables = slices.Clone(tables)
	slices.SortStableFunc(tables, func(a, b domain.Survey) int { return cmp.Compare(b.Status.Bytes, a.Status.Bytes) })
	var sizes []string
	for _, t := range tables[:min(len(tables), largestShown)] {
		sizes = append(sizes, fmt.Sprintf("%s.%s %.1f MB, about %d rows",
			t.Database, t.Name, float64(t.Status.Bytes)/(1<<20), *cmp.Or(t.Status.Rows, new(int64))))
	}
	return []Finding{{
		Check: "largest_tables", Severity: Info, Evidence: strings.Join(sizes, "; ") + ".",
		Remedy: "On large tables, check queries with db_explain, and change rows in batches.",
	}}
}
