package masking

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/lexer"
)

// ForLog returns a caller's SQL as the log may hold it: without its literals, if they could be values of a masked
// column. It goes by names alone, as the SQL may have been refused, or never have reached a server.
func ForLog(policy *config.Policy, sql string) string {
	if !strings.ContainsAny(sql, `'"0123456789`) {
		return sql
	}
	source := lexer.Printed(sql)
	tells := func(t lexer.Token) bool {
		if t.Key == "INSERT" || t.Key == "REPLACE" && t == source.Tokens[0] { // their values need no names
			return true
		}
		isName := t.IsName() && !lexer.IsReserved(t.Key) || sql[t.Start] == '"'
		return isName && policy.MayMask(source.Name(t))
	}
	if slices.ContainsFunc(source.Tokens, tells) {
		return lexer.WithoutLiterals(sql)
	}
	return sql
}
