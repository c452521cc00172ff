package masking

import (
	"os"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

// FuzzTracer checks that nothing that the guard passes makes the tracer panic, loop, or fail without a refusal.
func FuzzTracer(f *testing.F) {
	for _, file := range []string{
		"../../e2e/testdata/masking/reads.txt", "../../e2e/testdata/masking/writes.txt",
		"../validators/testdata/reads.txt", "../validators/testdata/statements.txt",
		"../validators/testdata/scripts.txt",
	} {
		text, err := os.ReadFile(file) //nolint:gosec // The tests' own data.
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			sql, _, _ := strings.Cut(line, " => ")
			f.Add(sql)
		}
	}
	table := &domain.Table{Columns: []domain.Column{{Name: "id"}, {Name: "password"}, {Name: "email"}}}
	policy, err := config.ParsePolicy(`{"masked_columns": {"app": ["*.email"]}}`, "app")
	if err != nil {
		f.Fatal(err)
	}
	checker := Checker{Policy: policy, Database: "app", Catalog: oneTable{table: table}}
	f.Fuzz(func(t *testing.T, sql string) {
		wantVerdict := func(err error) {
			if err != nil && !contracts.CodeOf(err).IsRefusal() {
				t.Fatalf("not a refusal: %v", err)
			}
		}
		ForLog(policy, sql)
		if query, err := validators.CheckQuery(policy, "app", sql, 0); err == nil {
			_, err = checker.Read(query.Bound(nil), query.Tables)
			wantVerdict(err)
		}
		steps, _ := validators.CheckScript(policy, "app", sql, nil)
		for _, step := range steps {
			var err error
			switch step.Kind {
			case validators.RowsStep:
				_, err = checker.Rows(step.Rows)
			case validators.SchemaStep:
				_, err = checker.Schema(step.Schema)
			case validators.SetStep:
				err = checker.Setting(step.SQL)
			}
			wantVerdict(err)
		}
	})
}
