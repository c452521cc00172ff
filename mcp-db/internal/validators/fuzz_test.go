package validators

import (
	"slices"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/config"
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

func checkSentTokens(t *testing.T, judged source) {
	checked := judged.checked()
	bound := []byte(checked.SQL)
	for _, offset := range checked.Placeholders {
		bound[offset] = '7'
	}
	sent, err := lex("("+string(bound)+")", false, config.Server{})
	if err != nil {
		if strings.Contains(err.Error(), "nested more than") {
			return // the brackets added here were one too many
		}
		t.Fatalf("%q is sent as %q: %v", judged.text, bound, err)
	}
	sent.tokens = sent.tokens[1 : len(sent.tokens)-1]
	if want, got := spellings(judged), spellings(sent); !slices.Equal(got, want) {
		t.Fatalf("%q was judged as %q and is sent as %q", judged.text, want, got)
	}
}

func spellings(s source) []string {
	var words []string
	for _, t := range s.tokens {
		switch word := s.name(t); {
		case t.kind == tokenPlaceholder && word == "%s" && !s.percent:
			words = append(words, "%", "s") // in sent text, this is what the server sees
		case t.kind == tokenPlaceholder:
			words = append(words, "7")
		case t.kind == tokenSymbol && word == "%%":
			words = append(words, "%")
		default:
			words = append(words, word)
		}
	}
	return words
}
