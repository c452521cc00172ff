package advice

import (
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/validators"
)

// twoColumns is a database whose tables all have the columns a and b, and no rows.
type twoColumns struct{}

func (twoColumns) Describe(name domain.Name) (*domain.Table, error) {
	columns := []domain.Column{{Name: "a", Type: domain.ParseType("int")}, {Name: "b", Type: domain.ParseType("text")}}
	return &domain.Table{Database: name.Database, Name: name.Name, Columns: columns}, nil
}

func (twoColumns) Sample(*domain.Table, []string, []string) domain.Sample { return domain.Sample{} }

// FuzzAdvise checks that, whatever the server prints as the query, each suggestion is an index that may be created.
func FuzzAdvise(f *testing.F) {
	f.Add("/* select#1 */ select min(`d`.`t`.`a`) AS `m` from `d`.`t` " +
		"left join `d`.`u` on(`d`.`u`.`a` = `d`.`t`.`a`) " +
		"where `d`.`t`.`a` between 1 and <cache>(2) and (`d`.`u`.`b` like '%x' or `d`.`u`.`a` in (1,2)) " +
		"order by `d`.`t`.`a` desc limit 5")
	policy := config.NewPolicy("d")
	steps := []domain.PlanStep{{Select: 1, Alias: "t", Access: "ALL"}, {Select: 1, Alias: "u", Access: "ALL"}}
	f.Fuzz(func(t *testing.T, rewritten string) {
		advice, err := Advise(domain.Plan{Steps: steps, Rewritten: rewritten}, policy, twoColumns{})
		if err != nil || len(advice.Plan) != len(steps) {
			t.Fatal(advice, err)
		}
		for _, suggestion := range advice.Suggestions {
			_, err := validators.CheckScript(policy, "d", strings.ToValidUTF8(suggestion, "?"), nil)
			if err != nil && !strings.Contains(suggestion, "#mysql50#") {
				t.Fatalf("%s: %v", suggestion, err)
			}
		}
	})
}
