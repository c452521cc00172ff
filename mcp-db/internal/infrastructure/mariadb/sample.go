package mariadb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

const (
	// A sample is sampleParts runs of rows, spread over a table's primary key, or all of a table that is no larger.
	sampleParts = 200
	sampleRows  = 20_000
	// A range that is narrower than the gaps between the runs can fall into one of them. So in a table of up to
	// maxCountedRows, the conditions that fewer than fewMatches of the sampled rows meet are counted in all rows.
	fewMatches     = 3 * sampleRows / sampleParts
	maxCountedRows = 1_000_000
)

// SampleMark is a name near the start of each sampling query, by which it can be told from an application's.
const SampleMark = "mcp_sample"

// Sample counts, among some rows of a table, those that meet each condition and the values of each column.
// Conditions maps a name to SQL that the guard has passed, and that calls no stored function.
func (db *DB) Sample(
	ctx context.Context, call Call, table *domain.Table, conditions map[string]string, columns []string,
) (sample domain.Sample, err error) {
	err = db.lend(ctx, db.reads, call, true, func(ctx context.Context, s *Session) error {
		statuses, err := s.Statuses(ctx, table.Database, []string{table.Name})
		if err != nil {
			return err
		}
		estimate := float64(*cmp.Or(statuses[table.Name].Rows, new(int64)))
		parts, err := s.sampledParts(ctx, table, estimate)
		if err == nil {
			sample, err = s.count(ctx, call, table, parts, conditions, columns)
		}
		if sample.TableRows = max(estimate, sample.Rows); estimate <= sampleRows && sample.Rows < sampleRows {
			sample.TableRows = sample.Rows
		}
		rare := maps.Clone(conditions)
		maps.DeleteFunc(rare, func(name, _ string) bool { return sample.Matches[name] >= fewMatches })
		if err != nil || len(rare) == 0 || sample.TableRows == sample.Rows || estimate > maxCountedRows {
			return err
		}
		all, err := s.count(ctx, call, table, []string{""}, rare, nil)
		for name, matches := range all.Matches {
			sample.Matches[name] = matches * sample.Rows / max(all.Rows, 1)
		}
		return err
	})
	return sample, err
}

// count is Sample for the rows that some clauses pick.
func (s *Session) count(
	ctx context.Context, call Call, table *domain.Table, parts []string, conditions map[string]string, columns []string,
) (domain.Sample, error) {
	values, counts := []string{"1 AS " + SampleMark}, []string{"COUNT(" + SampleMark + ")"}
	names := slices.Collect(maps.Keys(conditions))
	for i, name := range names {
		values = append(values, fmt.Sprintf("%s IS TRUE AS m%d", conditions[name], i))
		counts = append(counts, fmt.Sprintf("COALESCE(SUM(m%d), 0)", i))
	}
	for i, column := range columns {
		values = append(values, fmt.Sprintf("CRC32(%s) AS d%d", domain.QuoteName(column), i))
		counts = append(counts, fmt.Sprintf("COUNT(DISTINCT d%d)", i))
	}
	for i, part := range parts {
		parts[i] = "(SELECT " + strings.Join(values, ", ") + " FROM " + table.Quoted() + part + ")"
	}
	found, targets := make([]float64, len(counts)), make([]any, len(counts))
	for i := range found {
		targets[i] = &found[i]
	}
	query, err := s.conn.confine(ctx, "SELECT "+strings.Join(counts, ", ")+
		" FROM ("+strings.Join(parts, " UNION ALL ")+") AS sample", limits{timeout: call.Timeout})
	if err == nil {
		err = s.QueryRowContext(ctx, query).Scan(targets...)
	}
	sample := domain.Sample{Rows: found[0], Matches: map[string]float64{}, Distinct: map[string]float64{}}
	for i, name := range names {
		sample.Matches[name] = found[1+i]
	}
	for i, column := range columns {
		sample.Distinct[column] = found[1+len(names)+i]
	}
	return sample, err
}

// sampledParts returns the clauses that pick each part of a sample. Old and new rows often differ, so both are in it.
func (s *Session) sampledParts(ctx context.Context, table *domain.Table, rows float64) ([]string, error) {
	if rows <= sampleRows || len(table.Indexes) == 0 || table.Indexes[0].Name != "PRIMARY" {
		return []string{fmt.Sprint(" LIMIT ", sampleRows)}, nil
	}
	column := table.Column(table.Indexes[0].Parts[0].Column)
	key := domain.QuoteName(column.Name)
	if column.Type.Kind != domain.Integer {
		return []string{
			fmt.Sprint(" ORDER BY ", key, " LIMIT ", sampleRows/2),
			fmt.Sprint(" ORDER BY ", key, " DESC LIMIT ", sampleRows/2),
		}, nil
	}
	var lowest, highest float64
	ends := "SELECT MIN(" + key + ") AS " + SampleMark + ", MAX(" + key + ") FROM " + table.Quoted()
	err := s.QueryRowContext(ctx, ends).Scan(&lowest, &highest)
	parts, stride := make([]string, sampleParts), (highest+1-lowest)/sampleParts
	for i := range parts {
		start := lowest + float64(i)*stride
		parts[i] = fmt.Sprintf(" WHERE %s >= %.0f AND %[1]s < %.0[3]f ORDER BY %[1]s LIMIT %[4]d",
			key, start, start+stride, sampleRows/sampleParts)
	}
	// Many queries ask for the newest rows.
	parts[sampleParts-1] = strings.Replace(parts[sampleParts-1], key+" LIMIT", key+" DESC LIMIT", 1)
	return parts, err
}
