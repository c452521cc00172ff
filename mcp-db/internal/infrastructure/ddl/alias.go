package ddl

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// constraintAlias gives the name that a constraint has on a copy, since the real one may be taken in that database.
// Only a constraint that is being defined gets a new one.
func (r *Rehearsal) constraintAlias(t *standIn, name string, defined bool) string {
	if aliased, follows := definition.FollowTable(name, t.name.Name, t.scratch.Name); follows {
		return aliased
	}
	key := domain.Name{Database: t.name.Database, Name: strings.ToLower(name)}
	if defined && r.constraints[key] == "" {
		r.constraints[key] = r.s.uniqueName()
		r.realNames = append(r.realNames, r.constraints[key], name)
	}
	return cmp.Or(r.constraints[key], name)
}

// withRealNames puts the real names back into a text.
func (r *Rehearsal) withRealNames(text string) string {
	pairs := slices.Clone(r.realNames)
	for _, t := range r.all {
		if t.scratch.Name != "" {
			pairs = append(pairs, t.scratch.Quoted(), t.name.Quoted(), t.scratch.String(), t.name.String(),
				t.scratch.Database+"/"+t.scratch.Name, t.name.Database+"/"+t.name.Name,
				domain.QuoteName(t.scratch.Name), domain.QuoteName(t.name.Name), t.scratch.Name, t.name.Name)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (r *Rehearsal) realError(err error) error {
	server, found := errors.AsType[*mysql.MySQLError](err)
	if !found || !rejected(err) {
		return err
	}
	return &mysql.MySQLError{Number: server.Number, SQLState: server.SQLState, Message: r.withRealNames(server.Message)}
}

// realTable gives a copy's definition the real names.
func (r *Rehearsal) realTable(aliased *definition.Table) *definition.Table {
	t := aliased.Clone()
	for i := range t.ForeignKeys {
		key := &t.ForeignKeys[i]
		key.Name = r.withRealNames(key.Name)
		if parent := slices.IndexFunc(r.all, func(t *standIn) bool { return t.scratch == key.Parent }); parent >= 0 {
			key.Parent = r.all[parent].name
		}
	}
	for i := range t.Checks {
		t.Checks[i].Name = r.withRealNames(t.Checks[i].Name)
	}
	return t
}

// giveIndexesRealNames renames the indexes that the server named after foreign keys' aliases.
func (r *Rehearsal) giveIndexesRealNames(ctx context.Context, t *standIn) error {
	made, err := r.s.printed(ctx, t.scratch)
	if err != nil {
		return err
	}
	var clauses []string
	for _, index := range made.Indexes {
		real := r.withRealNames(index.Name)
		if real != index.Name && !slices.ContainsFunc(made.Indexes,
			func(i definition.Index) bool { return i.Name == real }) {
			clauses = append(clauses, "RENAME INDEX "+domain.QuoteName(index.Name)+" TO "+domain.QuoteName(real))
		}
	}
	return r.s.do(ctx, alterTable(t.scratch, strings.Join(clauses, ","))...)
}

// forCopies rewrites a statement for the copies. copies gives the stand-in for each table that is to be replaced, and
// owner the one whose constraints the statement may name.
func (r *Rehearsal) forCopies(text domain.StatementText, copies map[domain.Name]*standIn, owner *standIn) string {
	c := lexer.Read(text.SQL)
	var aliased strings.Builder
	written := 0
	replace := func(start, end int, with string) {
		aliased.WriteString(text.SQL[written:start] + with)
		written = end
	}
	qualifiers := r.qualifiers(text, copies)
	mentions := text.Mentions
	for ; !c.AtEnd(); c.Next() {
		for len(mentions) > 0 && mentions[0].End <= c.Peek(0).Start {
			mentions = mentions[1:]
		}
		switch token := c.Peek(0); {
		case token.Start < written:
		case len(mentions) > 0 && mentions[0].Start <= token.Start:
			if t := copies[mentions[0].Table]; t != nil {
				replace(mentions[0].Start, mentions[0].End, " "+t.scratch.Quoted())
			}
		case !token.IsName():
		case c.Peek(1).Key == "." && c.Peek(-1).Key != ".":
			table := token
			if c.Peek(3).Key == "." { // a database comes first
				table = c.Peek(2)
			}
			if t := qualifiers[c.Name(table)]; t != nil {
				replace(token.Start, table.End, t.scratch.Quoted())
			}
		case c.Tokens[0].Key == "DELETE" && len(mentions) == len(text.Mentions): // a target, before the tables
			if t := qualifiers[c.Name(token)]; t != nil {
				replace(token.Start, token.End, t.scratch.Quoted())
			}
		case owner != nil:
			if named, defined := namesConstraint(c, r.s.MariaDB); named {
				replace(token.Start, token.End, domain.QuoteName(r.constraintAlias(owner, c.Name(token), defined)))
			}
		}
	}
	return aliased.String() + text.SQL[written:]
}

// qualifiers are the names that stand for a replaced table before a column: those that no alias has taken.
func (r *Rehearsal) qualifiers(text domain.StatementText, copies map[domain.Name]*standIn) map[string]*standIn {
	names := map[string]*standIn{}
	for name, t := range copies {
		names[name.Name] = t
	}
	for _, mention := range text.Mentions {
		const aliasRoom = 200
		after := lexer.Read(text.SQL[mention.End:min(mention.End+aliasRoom, len(text.SQL))])
		if after.Accept("AS"); after.Peek(0).IsName() {
			delete(names, after.Name(after.Peek(0)))
		}
	}
	return names
}

// namesConstraint reports whether the name at the cursor is a constraint's, and whether it defines one whose name must
// be unique in the database.
func namesConstraint(c *lexer.Cursor, mariaDB bool) (named, defined bool) {
	if t := c.Peek(0); t.Kind == lexer.Word && lexer.IsReserved(t.Key) {
		return false, false
	}
	back := -1
	for slices.Contains([]string{"IF", "NOT", "EXISTS"}, c.Peek(back).Key) {
		back--
	}
	word, before, next := c.Peek(back).Key, c.Peek(back-1).Key, c.Peek(1).Key
	switch {
	case word == "KEY" && before == "FOREIGN":
		dropped := c.Peek(back-2).Key == "DROP"
		return dropped || mariaDB && c.Peek(back-3).Key != "CONSTRAINT", !dropped
	case word == "CONSTRAINT" && before != "DROP" && before != "ALTER":
		defined = next == "FOREIGN" || next == "REFERENCES" || next == "CHECK" && !mariaDB
		return defined, defined
	}
	return word == "CONSTRAINT" || word == "CHECK" && (before == "DROP" || before == "ALTER"), false
}

// withDefaultCollation gives a CREATE TABLE the collation that it would take from its real database.
func withDefaultCollation(create, collation string) string {
	c := lexer.Read(create)
	c.Find("TABLE")
	c.Accept("IF", "NOT", "EXISTS")
	c.Names(".")
	if collation == "" || c.At("LIKE") || c.At("(", "LIKE") {
		return create
	}
	if c.At("(") && !slices.Contains([]string{"SELECT", "WITH", "("}, c.Peek(1).Key) {
		c.Skip()
	}
	options := c.Peek(-1).End
	for ; !c.AtEnd() && !c.At("SELECT"); c.Skip() {
		if c.AcceptAny("CHARSET", "CHARACTER", "CHAR", "COLLATE") {
			return create
		}
	}
	return create[:options] + " COLLATE " + collation + " " + create[options:]
}
