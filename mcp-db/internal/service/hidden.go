package service

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/mcplog"
)

// hiddenNames are the names that exist and that the policy hides. They keep those names out of texts that the guard
// has not checked: the server's errors, and what other callers left in the log.
type hiddenNames struct {
	databases []string
	tables    []domain.Name // in the allowed databases
}

func (in scope) hiddenNames(ctx context.Context, session *mariadb.Session) (hidden hiddenNames, err error) {
	databases, err := session.DatabaseNames(ctx)
	if err != nil {
		return hidden, err
	}
	for _, database := range databases {
		if !in.policy.AllowsDatabase(database) && !strings.EqualFold(database, "information_schema") {
			hidden.databases = append(hidden.databases, database)
		}
		if !in.policy.AllowsDatabase(database) || in.policy.AllowsEveryTable(database) {
			continue
		}
		tables, err := session.TableNames(ctx, database)
		if err != nil {
			return hidden, err
		}
		for _, table := range tables {
			if !in.policy.CanRead(database, table) {
				hidden.tables = append(hidden.tables, domain.Name{Database: database, Name: table})
			}
		}
	}
	return hidden, nil
}

// unquoted gives names one spelling, whichever way SQL or the server wrote them: `a`.`b`, 'a/b' or "a".
var unquoted = strings.NewReplacer("`", "", `"`, "", "'", "", "/", ".")

// inLogRow reports whether a row names a hidden database or table.
func (h hiddenNames) inLogRow(row mcplog.Row) bool {
	text := row.Request
	if row.ErrorMessage != nil {
		text += " " + *row.ErrorMessage
	}
	text = strings.ToLower(unquoted.Replace(text))
	return slices.ContainsFunc(h.tables, func(table domain.Name) bool { return mentions(text, table.Name) }) ||
		slices.ContainsFunc(h.databases, func(name string) bool {
			return mentions(text, name+".") || mentions(text, "database="+name) || mentions(text, "database "+name)
		})
}

// namesHidden reports whether SQL that someone else wrote names a hidden table or database, even a database
// that the account cannot see.
func (in scope) namesHidden(hidden hiddenNames, sql string) bool {
	for c := lexer.Read(sql); !c.AtEnd(); {
		if !c.AcceptAny("FROM", "JOIN", "INTO", "UPDATE", "TABLE", "CALL") || c.Peek(-2).Key == "KEY" {
			c.Next()
		} else if path := c.Names("."); len(path) == 2 && !in.policy.AllowsDatabase(path[0]) {
			return true
		}
	}
	return hidden.inLogRow(mcplog.Row{Request: sql})
}

// inError is inLogRow for the server's message, in which a table's name has its database or starts a constraint's name.
func (h hiddenNames) inError(message string) bool {
	text := strings.ToLower(unquoted.Replace(message))
	isAboutKey := strings.Contains(text, "foreign key")
	return slices.ContainsFunc(h.databases, func(name string) bool { return mentions(text, name+".") }) ||
		slices.ContainsFunc(h.tables, func(table domain.Name) bool {
			return mentions(text, table.Database+"."+table.Name) || mentions(text, "key "+table.Name+".") ||
				isAboutKey && mentions(strings.ReplaceAll(text, "_ibfk_", " "), table.Name)
		})
}

// mentions reports whether a lower-case text holds a phrase other than as part of a longer name.
func mentions(text, phrase string) bool {
	phrase = strings.ToLower(phrase)
	inName := func(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; ; from++ {
		at := strings.Index(text[from:], phrase)
		if at < 0 {
			return false
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(phrase):])
		if !inName(before) && (strings.HasSuffix(phrase, ".") || !inName(after)) {
			return true
		}
	}
}

// withholdHidden blanks the log rows that name something that the policy hides, but for their tool and outcome.
func (s *Service) withholdHidden(ctx context.Context, rows []mcplog.Row) error {
	in, err := s.serverScope(ctx)
	if err != nil {
		return err
	}
	return s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		hidden, err := in.hiddenNames(ctx, session)
		for i, row := range rows {
			if hidden.inLogRow(row) {
				tool, _, _ := strings.Cut(row.Request, " ")
				rows[i].Request = tool + " (withheld: it names something that the policy hides)"
				rows[i].ErrorMessage = nil
			}
		}
		return err
	})
}

// WithoutHiddenNames replaces an error of the server that names a hidden table, as one about a foreign key, a trigger
// or a view can. Other errors pass through.
func (s *Service) WithoutHiddenNames(ctx context.Context, cause error) error {
	const syntaxError = 1064
	number := dbpool.Number(cause)
	// These only repeat the caller's own words, so hiding them would tell which names exist.
	if number == 0 || number == syntaxError || number == dbpool.ErrUnknownColumn ||
		contracts.CodeOf(cause) == contracts.Unavailable {
		return cause
	}
	isHidden := false
	in, err := s.serverScope(ctx)
	if err == nil {
		err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
			hidden, err := in.hiddenNames(ctx, session)
			isHidden = hidden.inError(cause.Error())
			return err
		})
	}
	if err == nil && !isHidden {
		return cause
	}
	if dbpool.IsServerTrouble(cause) {
		return contracts.Errorf(contracts.CodeOf(cause), "Error %d: the server is out of disk space or memory, or its "+
			"storage failed; have its administrator look at its error log", number)
	}
	what := "a foreign key, trigger or view"
	if strings.Contains(strings.ToLower(cause.Error()), "foreign key") {
		what = "a foreign key"
	}
	return contracts.Errorf(contracts.CodeOf(cause), "Error %d: the server refused this because of %s that may "+
		"involve a table that the policy hides, so its message is withheld; ask the policy's owner", number, what)
}
