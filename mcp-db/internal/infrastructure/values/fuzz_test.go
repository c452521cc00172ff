package values

import (
	"encoding/json"
	"math/big"
	"slices"
	"testing"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// FuzzLiterals checks that no JSON value becomes more SQL than one literal, and that a DECIMAL keeps its value.
func FuzzLiterals(f *testing.F) {
	for _, seed := range []string{`"a'; -- \\"`, `-1.50e1`, `"0x00ff"`, `"2026-01-02T03:04:05.5"`, `{"a": "'"}`} {
		f.Add(seed)
	}
	types := []string{"text", "int", "decimal(65,30)", "double", "datetime(6)", "time", "blob", "json", "enum('a')"}
	words := []string{"", "-", "NULL", "_BINARY", "X", "CAST", "(", "AS", "JSON", ")"}
	f.Fuzz(func(t *testing.T, value string) {
		if !json.Valid([]byte(value)) {
			return
		}
		for _, declared := range types {
			literal, err := Stored(domain.ParseType(declared), "c", json.RawMessage(value))
			if err != nil {
				continue
			}
			source, err := lexer.Lex(string(literal), lexer.Mode{})
			values := 0
			for _, token := range source.Tokens {
				if token.Key == "" {
					values++
				}
				if err != nil || values > 1 || !slices.Contains(words, token.Key) {
					t.Fatalf("%s as %s gives %s", value, declared, literal)
				}
			}
			if declared != "decimal(65,30)" {
				continue
			}
			want, isNumber := new(big.Rat).SetString(value)
			if got, _ := new(big.Rat).SetString(string(literal)); isNumber && got.Cmp(want) != 0 {
				t.Fatalf("%s becomes %s", value, literal)
			}
		}
	})
}
