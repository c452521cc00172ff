package advice

import (
	"cmp"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
)

// Tables is how advice learns about the tables of a plan.
type Tables interface {
	Describe(domain.Name) (*domain.Table, error)
	// Sample looks at some of a table's rows. The sample is empty if the server would not, or not quickly.
	Sample(table *domain.Table, conditions, columns []string) domain.Sample
}

const (
	// fewRows is the size below which a table says nothing of how a query will fare in use, as in a new project.
	fewRows = 100
	// assumedRows is the size that stands in for it.
	assumedRows = 10_000
	// maxSampledTables bounds the work for one query.
	maxSampledTables = 20
)

// assumedShare is the share of rows that a comparison is taken to keep where the data cannot tell.
func assumedShare(c comparison) float64 {
	switch c {
	case equal:
		return 0.001
	case isNull, oneOf:
		return 0.01
	case inRange:
		return 0.1
	}
	return 0.5
}

// sampler measures joins, and counts the tables that it has sampled for that.
type sampler struct {
	Tables
	sampled int
}

// measure gives each step of a join its size, and each term the share of rows that it keeps.
// It reports whether those come from the data.
func (m *sampler) measure(j join) (measured bool) {
	samples := make([]domain.Sample, len(j))
	for i, s := range j {
		if s.table != nil && m.sampled < maxSampledTables {
			m.sampled++
			samples[i] = m.Sample(s.table, s.filters(), s.joinColumns())
		}
		measured = measured || samples[i].TableRows >= fewRows
	}
	for _, s := range j {
		for _, t := range s.terms() {
			t.share = 0
		}
	}
	for i, s := range j {
		if sample := samples[i]; measured && sample.Rows > 0 {
			s.takeSample(sample)
		} else {
			s.size = max(assumedRows, float64(s.rows()))
		}
	}
	for _, s := range j {
		for _, t := range s.terms() {
			if t.share == 0 {
				t.share = s.guess(t)
			}
		}
	}
	return measured
}

// terms are those that have a column of the step's table.
func (s *step) terms() []*term {
	return slices.DeleteFunc(slices.Clone(s.block.terms), func(t *term) bool {
		return !slices.ContainsFunc(t.columns, func(c column) bool { return c.alias == s.Alias })
	})
}

// filters are the terms that the step's table decides alone, as SQL.
func (s *step) filters() (filters []string) {
	for _, t := range s.terms() {
		if t.filter != "" {
			filters = append(filters, t.filter)
		}
	}
	return filters
}

// joinColumns are those that must equal a column of another table.
func (s *step) joinColumns() (columns []string) {
	for _, c := range s.conditions() {
		if c.joins() && !slices.Contains(columns, c.name) {
			columns = append(columns, c.name)
		}
	}
	return columns
}

func (s *step) takeSample(sample domain.Sample) {
	s.size = sample.TableRows
	for _, t := range s.terms() {
		if matches, counted := sample.Matches[t.filter]; counted {
			// What no sampled row matches may still be in the rest of the table.
			t.share = cmp.Or(matches, 0.5) / sample.Rows
		}
	}
	for _, c := range s.conditions() {
		if !c.joins() {
			continue
		}
		values := max(sample.Distinct[c.name], 1)
		if values > sample.Rows/10 { // there are more to be found in the rest
			values *= sample.TableRows / sample.Rows
		}
		// Of two joined columns, the one with more values decides how many pairs match.
		if c.term.share == 0 || 1/values < c.term.share {
			c.term.share = 1 / values
		}
	}
}

// guess is the share that a term keeps, by its form alone.
func (s *step) guess(t *term) float64 {
	for _, c := range s.conditions() {
		if c.term == t && c.joins() {
			return 1 / s.size
		} else if c.term == t {
			return assumedShare(c.comparison)
		}
	}
	return assumedShare(inExpression)
}
