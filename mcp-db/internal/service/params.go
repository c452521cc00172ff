package service

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/mcp-db/internal/params"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// bindQuery writes each parameter into the place of its placeholder. The guard has compared their numbers.
func (s *Service) bindQuery(
	ctx context.Context, in scope, query *validators.Query, given []json.RawMessage,
) (string, error) {
	literals, err := s.literals(ctx, in, query.SQL, query.Tables, given)
	if err != nil {
		return "", err
	}
	if len(literals) == 0 {
		return query.SQL, nil
	}
	var sql strings.Builder
	from := 0
	for i, at := range query.Placeholders {
		sql.WriteString(query.SQL[from:at])
		sql.WriteString(literals[i])
		from = at + len("?")
	}
	sql.WriteString(query.SQL[from:])
	return sql.String(), nil
}

// literals returns the parameters as SQL, for a statement or script that the guard has passed and that names tables.
// The JSON type decides, except for hexadecimal: only then are the tables described, to see whether it means bytes.
func (s *Service) literals(
	ctx context.Context, in scope, sql string, tables []domain.Name, given []json.RawMessage,
) (literals []string, err error) {
	uses := make([]params.Use, len(given))
	if mayHaveBytes(sql, given) {
		if uses, err = s.usesOf(ctx, in, sql, tables, len(given)); err != nil {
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

// mayHaveBytes reports whether SQL or its parameters have a string that may stand for bytes.
func mayHaveBytes(sql string, given []json.RawMessage) bool {
	isInSQL := func(start string) bool { return strings.Contains(sql, start) }
	return slices.ContainsFunc([]string{`'0x`, `"0x`, `'0X`, `"0X`}, isInSQL) ||
		slices.ContainsFunc(given, func(value json.RawMessage) bool {
			_, _, found := values.Hexadecimal(value)
			return found
		})
}

func literalFor(use params.Use, value json.RawMessage, number int) (values.Literal, error) {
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
	ctx context.Context, in scope, sql string, names []domain.Name, count int,
) (uses []params.Use, err error) {
	names = slices.Clone(names)
	slices.SortFunc(names, func(a, b domain.Name) int { return cmp.Compare(a.Quoted(), b.Quoted()) })
	var tables []*domain.Table
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		tables = nil
		for _, name := range slices.Compact(slices.Clone(names)) {
			// A script may create a table that is missing. If not, the statement itself says what is wrong.
			if table, err := session.Table(ctx, name.Database, name.Name); err == nil {
				tables = append(tables, table)
			} else if dbpool.Number(err) != dbpool.ErrUnknownTable {
				return err
			}
		}
		return nil
	})
	server := in.policy.Server
	for _, percent := range []bool{false, true} { // the style of the placeholders
		var script []lexer.Source
		mode := lexer.Mode{MySQL: server.MySQL, Version: server.Version, ANSIQuotes: server.ANSIQuotes}
		mode.Percent = percent
		for statement, err := range lexer.Statements(sql, mode, in.policy.Limits.MaxQueryLength) {
			if err == nil { // else this is not the style that the guard read
				script = append(script, statement)
			}
		}
		uses, quoted := params.Uses(script, tables)
		if quoted != nil {
			return nil, contracts.Errorf(contracts.Invalid,
				"column %q is binary, and '0x...' in quotes is text, which does not equal those bytes; "+
					"drop the quotes, or for the text write CONCAT('0x...')", quoted.Name)
		}
		if len(uses) == count && len(script) > 0 {
			return uses, err
		}
	}
	return slices.Repeat([]params.Use{{Meaning: params.Unclear}}, count), err
}
