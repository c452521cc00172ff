package validators

import (
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
)

// readSource cuts one statement into tokens, with balanced brackets and as many placeholders as params.
func readSource(policy *config.Policy, text string, params int) (lexer.Source, error) {
	err := checkLength(policy, utf8.RuneCountInString(text))
	if err == nil {
		text, err = cleanText(text)
	}
	if err != nil {
		return lexer.Source{}, err
	}
	mode := modeOf(policy.Server)
	mode.Percent = params > 0 && strings.Contains(text, "%s")
	s, err := lexer.Lex(text, mode)
	if questionMarks, _ := s.CountPlaceholders(); mode.Percent && questionMarks > 0 {
		mode.Percent = false
		s, err = lexer.Lex(text, mode)
	}
	if err == nil {
		err = checkSingleStatement(&s)
	}
	if err == nil {
		questionMarks, percents := s.CountPlaceholders()
		err = placeholders{questionMarks, percents}.check(params)
	}
	return s, err
}

func modeOf(server config.Server) lexer.Mode {
	return lexer.Mode{MySQL: server.MySQL, Version: server.Version, ANSIQuotes: server.ANSIQuotes}
}

func checkLength(policy *config.Policy, characters int) error {
	if most := policy.Limits.MaxQueryLength; characters > most {
		return contracts.Errorf(contracts.Denied,
			"the SQL has %d characters, and the policy's max_query_length is %d; "+
				"shorten it, or pass long values in params",
			characters, most)
	}
	return nil
}

// cleanText returns valid text without its byte order mark.
func cleanText(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", contracts.Errorf(contracts.Invalid,
			"the SQL is not valid UTF-8; write binary values as 0x... or UNHEX(?)")
	}
	return strings.TrimPrefix(text, "\ufeff"), nil
}

// ErrEmpty refuses SQL that has no statement.
var ErrEmpty = contracts.Errorf(contracts.Invalid, "the SQL is empty, or only a comment")

// checkSingleStatement also drops trailing semicolons.
func checkSingleStatement(s *lexer.Source) error {
	for len(s.Tokens) > 0 && s.Tokens[len(s.Tokens)-1].Key == ";" {
		s.Tokens = s.Tokens[:len(s.Tokens)-1]
	}
	if len(s.Tokens) == 0 {
		return ErrEmpty
	}
	for _, t := range s.Tokens {
		if t.Key == ";" {
			return s.Deny(t.Start, "a second statement is not allowed; send one statement a call, "+
				"or a script of writes to db_apply")
		}
	}
	return nil
}

// placeholders counts those of each style.
type placeholders struct{ questionMarks, percents int }

func (p placeholders) check(params int) error {
	if p.questionMarks > 0 && p.percents > 0 {
		return contracts.Errorf(contracts.Invalid, "the SQL mixes the placeholders ? and %%s; use one kind")
	}
	if n := p.questionMarks + p.percents; n != params {
		return contracts.Errorf(contracts.Invalid, "the SQL has %d placeholder(s) but params has %d value(s); "+
			"give one value for each ? or %%s, and put no quotes round a placeholder", n, params)
	}
	return nil
}
