// Package e2e tests the mcp-db binary over stdio, on a real database server.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// connect starts mcp-db on a database, with more variables if given.
func connect(t testing.TB, db *testkit.Database, env ...string) *testkit.Client {
	t.Helper()
	return testkit.Connect(t, testkit.Binary(t, "mcp-db"), testkit.Options{Env: db.Env(env...)})
}

// newDatabase makes a database and runs statements in it.
func newDatabase(t testing.TB, statements string) *testkit.Database {
	t.Helper()
	db := testkit.NewDatabase(t)
	db.Exec(t, statements)
	return db
}

// policyVariable writes a policy file, and returns the variable that names it.
func policyVariable(t testing.TB, policy string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "policy.json")
	testkit.Must(t, os.WriteFile(path, []byte(policy), 0o600))
	return "MCP_DB_CONFIG=" + path
}
