package mariadb

import (
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/dbpool"
)

// Reach is what a statement names: its tables, and the functions that it calls, built in or not.
type Reach struct {
	Tables, Functions []domain.Name
}

// ViewReader returns the tables and views that the definition of a view names.
// Inert says that it calls no stored code itself.
type ViewReader func(server Server, database, definition string) (tables []domain.Name, inert bool)

// RetireIfCode retires the session if statements with this reach may run stored code, and reports that.
// A stored function can leave locks, variables and settings in the session, and the driver cannot reset one.
func (s *Session) RetireIfCode(ctx context.Context, reach Reach) (retired bool) {
	names := s.Names(ctx)
	isStored := func(function domain.Name) bool {
		_, stored, err := names.Routine(function)
		return stored || err != nil
	}
	if retired = slices.ContainsFunc(reach.Functions, isStored) || s.leadToCode(names, reach.Tables); retired {
		s.Retire()
	}
	return retired
}

// leadToCode follows views down to their base tables. What the account may not see under a view counts as code.
func (s *Session) leadToCode(names *Names, named []domain.Name) bool {
	tables := slices.Clip(named)
	for i := 0; i < len(tables); i++ {
		if strings.EqualFold(tables[i].Database, "information_schema") {
			continue
		}
		d, err := names.Describe(tables[i], false)
		if err != nil || i >= len(named) && d.Table == nil {
			return true
		}
		if d.Table == nil || !d.Table.View {
			continue
		}
		under, inert := s.db.readView(s.Server, tables[i].Database, d.Definition)
		if !inert {
			return true
		}
		s.mayBeCut = s.mayBeCut || mayBeCutSilently(d.Definition)
		for _, table := range under {
			if !slices.Contains(tables, table) {
				tables = append(tables, table)
			}
		}
	}
	return false
}

// Routine returns the code of a stored function or procedure, or of both if they share the name. It is empty if the
// account may not see it. Stored is false for a built-in function, and for one that the account has no right to.
func (n *Names) Routine(name domain.Name) (code string, stored bool, err error) {
	bodies, known := n.routines[name]
	if _, builtIn := n.db.builtIn.Load(name); !known && !builtIn {
		err = n.ask(func(ctx context.Context, s *Session) error {
			err := s.SelectContext(ctx, &bodies, `SELECT COALESCE(ROUTINE_DEFINITION, '')
				FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ?`,
				name.Database, name.Name)
			if err == nil && bodies == nil && s.isBuiltIn(ctx, name.Name) {
				n.db.builtIn.Store(name, nil)
			}
			return err
		})
		if n.routines == nil {
			n.routines = map[domain.Name][]string{}
		}
		n.routines[name] = bodies
	}
	if slices.Contains(bodies, "") {
		return "", true, err
	}
	return strings.Join(bodies, ";"), len(bodies) > 0, err
}

// isBuiltIn reports whether the server's parser knows a function. Any other name may be given to a stored one later.
func (s *Session) isBuiltIn(ctx context.Context, name string) bool {
	const syntaxError, wrongArgumentCount = 1064, 1582
	if tokens := lexer.Printed(name).Tokens; len(tokens) != 1 || tokens[0].Key != lexer.Upper(name) {
		return false
	}
	_, err := s.ExecContext(ctx, "SELECT "+name+"() LIMIT 0")
	return err == nil || dbpool.Number(err) == syntaxError || dbpool.Number(err) == wrongArgumentCount
}

// MayOpenTables is false for a stored function that uses no table, even if its code is hidden. The server opens every
// table that a function may use before it looks at the arguments, and counts that.
func (n *Names) MayOpenTables(function domain.Name) (opens bool, err error) {
	const wrongArgumentCount = 1318
	err = n.ask(func(ctx context.Context, s *Session) error {
		var counts [2][]struct {
			Value string `db:"Value"`
		}
		for i := range counts { // the first call also opens the table that holds the code
			_, err := s.ExecContext(ctx, "SELECT "+function.Quoted()+"() LIMIT 0")
			opens = err != nil && dbpool.Number(err) != wrongArgumentCount
			if err := s.selectAll(ctx, &counts[i], "SHOW SESSION STATUS LIKE 'Table_open_cache_%'"); err != nil {
				return err
			}
		}
		opens = opens || len(counts[0]) == 0 || !slices.Equal(counts[0], counts[1])
		return nil
	})
	return opens, err
}
