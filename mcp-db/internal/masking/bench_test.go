package masking

import (
	"testing"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// oneTable is a catalog in which every name stands for the same table.
type oneTable struct {
	Catalog
	table *domain.Table
}

func (c oneTable) Describe(_ domain.Name, fresh bool) (domain.Description, error) {
	return domain.Description{Table: c.table, Remembered: !fresh}, nil
}

func (oneTable) Routine(domain.Name) (string, bool, error) { return "", false, nil }

func (oneTable) HoldsValues(domain.Name, string) (bool, error) { return true, nil }

// BenchmarkUnmaskedRead is what masking adds to a read that has nothing to mask.
func BenchmarkUnmaskedRead(b *testing.B) {
	names := []string{"id", "name", "price", "added", "created_by", "postal_code", "status", "description"}
	table := &domain.Table{}
	for _, name := range names {
		table.Columns = append(table.Columns, domain.Column{Name: name})
	}
	checker := Checker{Policy: config.NewPolicy("app"), Database: "app", Catalog: oneTable{table: table}}
	const sql = "SELECT * FROM items WHERE id >= 5 ORDER BY id LIMIT 100"
	b.ReportAllocs()
	for b.Loop() {
		read, err := checker.Read(lexer.Printed(sql), nil)
		if err == nil {
			_, err = read.Hiders(names)
		}
		if err != nil || ForLog(checker.Policy, sql) != sql {
			b.Fatal(err)
		}
	}
}
