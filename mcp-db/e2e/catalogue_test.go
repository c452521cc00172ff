package e2e

import (
	"testing"

	"mcp-servers/shared/testkit"
)

func TestCatalogue(t *testing.T) {
	testkit.CheckCatalogue(t, testkit.Binary(t, "mcp-db"), testkit.Options{}, "testdata/catalogue.json")
}
