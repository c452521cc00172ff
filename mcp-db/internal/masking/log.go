package masking

import (
	"slices"
	"strings"
	"unicode"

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

// FromLog returns a logged request as it may be shown. It may have been logged before its column was masked,
// so if it names one that may be, all from its first quote to its last is cut.
func FromLog(policy *config.Policy, request string) string {
	quotes := `'"`
	if strings.Contains(request, " expressions=") { // whose double quotes are those of JSON
		quotes = `'\`
	}
	first, last := strings.IndexAny(request, quotes), strings.LastIndexAny(request, quotes)
	endsName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if first < 0 || !slices.ContainsFunc(strings.FieldsFunc(request, endsName), policy.MayMask) {
		return request
	}
	if strings.Count(request, request[first:first+1])%2 == 1 { // the log has cut it within a text
		last = len(request) - 1
	}
	return request[:first] + "?" + request[last+1:]
}
