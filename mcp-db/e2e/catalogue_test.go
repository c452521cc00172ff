package e2e

import (
	"slices"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestCatalogue(t *testing.T) {
	testkit.CheckCatalogue(t, testkit.Binary(t, "mcp-db"), testkit.Options{}, "testdata/catalogue.json")
}

func TestReadOnlyModeListsNoWriteTool(t *testing.T) {
	wire, err := testkit.NewWire(testkit.Start(t, testkit.Binary(t, "mcp-db"),
		testkit.Options{Env: []string{"MCP_DB_READ_ONLY=true"}}))
	testkit.Must(t, err)
	tools, _ := testkit.ListTools(t, wire)
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	if got := strings.Join(names,
		" "); got != "db_databases db_describe db_explain db_health db_schema db_select db_stats db_tables" {
		t.Errorf("the tools are %s", got)
	}
}
