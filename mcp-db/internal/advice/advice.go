// Package advice puts a query's plan into words, and finds the indexes that would improve it. It runs no SQL.
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
)

// Advice is the reply of db_explain.
type Advice struct {
	Plan        []string `json:"plan"`
	Findings    []string `json:"findings"`
	Suggestions []string `json:"suggestions"`
}

// step is a step of the plan, with what the query asks of its table.
type step struct {
	domain.PlanStep
	block  *block
	table  *domain.Table // nil for the server's own temporary tables, and for hidden ones
	hidden bool          // a view leads to a table that the policy hides
	join   join
	size   float64 // the rows of its table, once the join has been measured
}

// Advise judges a plan. It asks only about tables that the policy shows.
func Advise(plan domain.Plan, policy *config.Policy, tables Tables) (Advice, error) {
	joins, err := readJoins(plan, policy, tables)
	if err != nil {
		return Advice{}, err
	}
	a := Advice{Plan: []string{}, Findings: []string{}, Suggestions: []string{}}
	m, optimizers := &sampler{Tables: tables}, mariaDBPrices
	if policy.Server.MySQL {
		optimizers = mySQLPrices
	}
	var helpful []index
	for _, j := range joins {
		for _, s := range j {
			a.Plan = append(a.Plan, s.line())
			if s.table != nil {
				a.Findings = append(a.Findings, s.findings()...)
			}
		}
		indexes, finding := j.helpfulIndexes(m, optimizers)
		if helpful = append(helpful, indexes...); finding != "" {
			a.Findings = append(a.Findings, finding)
		}
	}
	a.suggest(helpful, policy)
	return a, nil
}

func readJoins(plan domain.Plan, policy *config.Policy, tables Tables) (joins []join, err error) {
	blocks := readBlocks(parse(plan.Rewritten))
	for i, row := range plan.Steps {
		s := &step{PlanStep: row, block: blockOf(row, blocks)}
		if name, stored := s.block.tables[row.Alias]; !stored || !policy.CanRead(name.Database, name.Name) {
			s.hidden = stored && !strings.EqualFold(name.Database, "information_schema")
		} else if s.table, err = tables.Describe(name); err != nil {
			return nil, err
		}
		if i == 0 || row.Select != plan.Steps[i-1].Select {
			joins = append(joins, nil)
		}
		joins[len(joins)-1] = append(joins[len(joins)-1], s)
	}
	for _, j := range joins {
		for _, s := range j {
			s.join = j
		}
	}
	return joins, nil
}

// before returns the steps of its join that are read before it.
func (s *step) before() join { return s.join[:slices.Index(s.join, s)] }

// blockOf finds the SELECT of a step.
// A subquery that became a join has its own number in the plan, but not in the text.
func blockOf(row domain.PlanStep, blocks []*block) *block {
	found := &block{}
	for _, b := range slices.Backward(blocks) {
		if _, has := b.tables[row.Alias]; has {
			if found = b; b.id == row.Select {
				break
			}
		}
	}
	return found
}

func (s *step) scansTable() bool { return s.Access == "ALL" || s.Access == "hash_ALL" }

// scansIndex is false for a scan in the order of an index that a LIMIT soon ends, as no table of the join drops rows.
func (s *step) scansIndex() bool {
	dropsRows := func(s *step) bool {
		return s.notes("Using filesort") || s.notes("Using where") && len(s.filters()) > 0
	}
	return s.Access == "index" && (!s.block.limited || slices.ContainsFunc(s.join, dropsRows))
}

func (s *step) notes(text string) bool { return strings.Contains(s.Extra, text) }

func (s *step) rows() int64 { return *cmp.Or(s.Rows, new(int64)) }

func (s *step) name() string {
	if s.table != nil && s.table.Name != s.Alias {
		return s.table.Name + " (as " + s.Alias + ")"
	}
	return s.Alias
}

// line is the step as one line of the plan.
func (s *step) line() string {
	prefix := ""
	if kind := s.SelectType; kind != "SIMPLE" {
		prefix = strings.ToLower(kind) + ": "
		if s.Select != 0 {
			prefix = fmt.Sprintf("#%d %s", s.Select, prefix)
		}
	}
	if s.Alias == "" {
		return prefix + cmp.Or(s.Extra, "no table")
	}
	name, index, extra := s.name(), s.Key, s.Extra
	if s.hidden {
		name, index, extra = "a table behind a view", "(hidden)", ""
	}
	line := prefix + name + ": " + access(s.Access, index)
	if s.Rows != nil {
		line += fmt.Sprintf(", about %d row(s)", s.rows())
	}
	if extra != "" {
		line += "; " + extra
	}
	return line
}

func access(kind, index string) string {
	switch kind {
	case "ALL", "hash_ALL":
		return "full scan"
	case "index":
		return "scan of index " + index
	case "const", "eq_ref":
		return "one row by index " + index
	case "ref", "ref_or_null":
		return "lookup by index " + index
	case "range":
		return "range of index " + index
	case "index_merge":
		return "merge of indexes " + index
	case "", "system":
		return "no search"
	}
	return kind + " by index " + index
}
