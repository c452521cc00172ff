package validators

import (
	"slices"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
)

// FuzzLexer checks that no text makes the guard panic or loop, and that the text it
// lets through has the very tokens that it judged, also with values in place.
func FuzzLexer(f *testing.F) {
	for _, file := range []string{"reads.txt", "statements.txt"} {
		for _, s := range readScenarios(f, file, config.Server{}) {
			f.Add(s.sql, uint8(0))
		}
	}
	f.Add("SELECT %s, '%%', 7%%2, `a%%` FROM u WHERE x=--%s", uint8(2))
	f.Add("SELECT ?e1, @?, 1.?, a?.b /*+ x */", uint8(4))
	policy := parsePolicy(f, fixturePolicy)
	f.Fuzz(func(t *testing.T, sql string, n uint8) {
		params := int(n % 8)
		_, queryErr := CheckQuery(policy, "app", sql, params)
		_, statementErr := CheckStatement(policy, "app", sql, params)
		_, expressionErr := CheckExpression(policy, "app", sql)
		for _, err := range []error{queryErr, statementErr, expressionErr} {
			if err != nil && !contracts.CodeOf(err).IsRefusal() {
				t.Fatalf("not a refusal: %v", err)
			}
		}
		if queryErr == nil && statementErr == nil {
			t.Fatal("passed both as a read and as a schema change")
		}
		if judged, err := readSource(policy, sql, params); err == nil {
			checkSentTokens(t, judged)
		}
	})
}

func checkSentTokens(t *testing.T, judged lexer.Source) {
	sql, placeholders := judged.Render(0, len(judged.Tokens))
	bound := []byte(sql)
	for _, offset := range placeholders {
		bound[offset] = '7'
	}
	sent, err := lexer.Lex("("+string(bound)+")", lexer.Mode{})
	if err != nil {
		if strings.Contains(err.Error(), "nested more than") {
			return // the brackets added here were one too many
		}
		t.Fatalf("%q is sent as %q: %v", judged.Text, bound, err)
	}
	sent.Tokens = sent.Tokens[1 : len(sent.Tokens)-1]
	if want, got := spellings(judged, false), spellings(sent, true); !slices.Equal(got, want) {
		t.Fatalf("%q was judged as %q and is sent as %q", judged.Text, want, got)
	}
}

func spellings(s lexer.Source, sent bool) []string {
	var words []string
	for _, t := range s.Tokens {
		switch word := s.Name(t); {
		case t.Kind == lexer.Placeholder && word == "%s" && sent:
			words = append(words, "%", "s") // in sent text, this is what the server sees
		case t.Kind == lexer.Placeholder:
			words = append(words, "7")
		case t.Kind == lexer.Symbol && word == "%%":
			words = append(words, "%")
		default:
			words = append(words, word)
		}
	}
	return words
}
