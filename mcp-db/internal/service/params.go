package service

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/mcp-db/internal/params"
	"mcp-servers/shared/contracts"
)

// literals returns the parameters as SQL, for a text that the guard has passed and that names tables. The JSON type
// decides, unless a value may stand for bytes or a FLOAT: only then are the statements read, to see what it meets.
func (s *Service) literals(
	ctx context.Context, in scope, text string, statements func() []lexer.Source, tables []domain.Name,
	given []json.RawMessage,
) (literals []string, err error) {
	uses := make([]params.Use, len(given))
	if dependsOnColumns(text, given) {
		if uses, err = s.usesOf(ctx, in, statements(), tables); err != nil {
			return nil, err
		}
	}
	literals = make([]string, len(given))
	for i, value := range given {
		literal, err := literalFor(uses[i], value, i+1)
		if err != nil {
			return nil, err
		}
		literals[i] = string(literal)
	}
	return literals, nil
}

// dependsOnColumns reports whether SQL or its parameters have a value that may stand for bytes or for a FLOAT.
func dependsOnColumns(sql string, given []json.RawMessage) bool {
	isInSQL := func(start string) bool { return strings.Contains(sql, start) }
	return slices.ContainsFunc([]string{`'0x`, `"0x`, `'0X`, `"0X`}, isInSQL) ||
		slices.ContainsFunc(given, func(value json.RawMessage) bool {
			_, _, found := values.Hexadecimal(value)
			_, _, isFloat := values.ShownFloat(value)
			return found || isFloat
		})
}

func literalFor(use params.Use, value json.RawMessage, number int) (values.Literal, error) {
	// An integer compares alike with a fraction and with its FLOAT, but a large whole number must keep its digits.
	stored, whole, isFloat := values.ShownFloat(value)
	if isFloat && use.MeetsFloat && (!whole || !use.MayMeetInteger) {
		return stored, nil
	}
	digits, prefixed, found := values.Hexadecimal(value)
	switch {
	case found && use.Column != nil:
		if _, ambiguous := values.AlsoEqual(use.Column.Type, value); !ambiguous || use.Stored {
			return values.Compared(use.Column.Type, use.Column.Name, value)
		}
	case !found || use.Meaning == params.Text || !prefixed && !use.MayMeetID:
		return values.Param(value)
	case !prefixed:
	case use.Meaning == params.Bytes:
		return values.Compared(domain.Type{Kind: domain.Binary, Declared: "binary"}, "?", value)
	case use.Meaning == params.Digits:
		return values.Quote(digits), nil
	}
	asBytes := "UNHEX(?)"
	if strings.Contains(digits, "-") {
		asBytes = "UNHEX(REPLACE(?, '-', ''))"
	}
	return "", contracts.Errorf(contracts.Invalid,
		"value %d of params is hexadecimal, and the SQL does not show whether "+
			"it is binary or text; in its place write %s for the bytes, or CONCAT(?) for the text", number, asBytes)
}

func (s *Service) usesOf(
	ctx context.Context, in scope, statements []lexer.Source, names []domain.Name,
) ([]params.Use, error) {
	catalog, tables := s.db.Names(ctx, in.policy.Limits.QueryTimeout), map[domain.Name]*domain.Table{}
	for _, name := range names {
		if tables[name] != nil {
			continue
		}
		d, err := catalog.Describe(name, true)
		if err != nil {
			return nil, err
		}
		// A script may create a table that is missing. If not, the statement itself says what is wrong.
		if d.Table != nil {
			tables[name] = d.Table
		}
	}
	uses, quoted := params.Uses(statements, slices.Collect(maps.Values(tables)))
	if quoted != nil {
		return nil, contracts.Errorf(contracts.Invalid,
			"column %q is binary, and '0x...' in quotes is text, which does not equal those bytes; "+
				"drop the quotes, or for the text write CONCAT('0x...')", quoted.Name)
	}
	return uses, nil
}
