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
	for _, file := range []string{"reads.txt", "statements.txt", "scripts.txt"} {
		for _, s := range readScenarios(f, file, config.Server{}) {
			f.Add(s.sql, uint8(0))
		}
	}
	f.Add("SELECT %s, '%%', 7%%2, `a%%` FROM u WHERE x=--%s", uint8(2))
	f.Add("SELECT ?e1, @?, 1.?, a?.b /*+ x */", uint8(4))
	f.Add("UPDATE t200 SET \"n\" = ?; /*!40000 DELETE FROM\"t201\"`a`*/", uint8(9))
	plain := parsePolicy(f, fixturePolicy)
	f.Fuzz(func(t *testing.T, sql string, n uint8) {
		params, policy := int(n%8), plain.On(config.Server{Version: 100600, ANSIQuotes: n&8 != 0})
		steps, scriptErr := CheckScript(policy, "app", sql, slices.Repeat([]string{"7"}, params))
		_, queryErr := CheckQuery(policy, "app", sql, params)
		_, statementErr := CheckStatement(policy, "app", sql, params)
		_, expressionErr := CheckExpression(policy, "app", sql)
		for _, err := range []error{queryErr, statementErr, expressionErr, scriptErr} {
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
		for _, step := range steps {
			checkSentStep(t, plain, step)
		}
	})
}

// checkSentStep checks that the text sent for a step is one statement, which reaches what the step was judged to.
func checkSentStep(t *testing.T, policy *config.Policy, step Step) {
	if step.Kind == NoStep || strings.Contains(step.SQL, "%s") { // which in sent text is no placeholder
		return
	}
	again, err := CheckScript(policy, "app", step.SQL, nil)
	if err != nil && strings.Contains(err.Error(), "max_query_length") {
		return // empty comments have made it longer
	}
	if err != nil || len(again) != 1 || again[0].Kind != step.Kind || !slices.Equal(again[0].Tables, step.Tables) {
		t.Fatalf("%+v is sent as %+v, %v", step, again, err)
	}
}

func checkSentTokens(t *testing.T, judged lexer.Source) {
	judged.Bind(slices.Repeat([]string{"7"}, len(judged.Tokens)))
	bound := judged.Sent()
	sent, err := lexer.Lex("("+bound+")", lexer.Mode{})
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
