package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/dbpool"
)

// Even to prepare a statement, MariaDB opens every table that it could cascade into, at any depth, and those that
// their triggers name. So if it opens more tables than the visible foreign keys and triggers account for, there is
// a hidden key. The handler counters would be simpler to read, but they miss a cascade.

// opensOnlyListedTables reports whether all that the server opens for an operation on a table is accounted for.
func (tx *Tx) opensOnlyListedTables(ctx context.Context, table domain.Name, operation Operation) (bool, error) {
	t, err := tx.Open(ctx, table)
	if err != nil {
		return false, err
	}
	opened, err := tx.countOpened(ctx, t.harmless(operation))
	if err != nil || opened == 1 {
		return err == nil, err
	}
	f := forecast{tx: tx, tables: 1, queue: []tableUse{{table, []Operation{operation}}}, seen: map[string]bool{}}
	for i := 0; i < len(f.queue) && err == nil; i++ {
		err = f.follow(ctx, f.queue[i])
	}
	return opened == f.tables, err
}

// countOpened counts the tables that the server opens for a statement, apart from its statistics. It runs nothing.
func (tx *Tx) countOpened(ctx context.Context, statement string) (opened int, err error) {
	const counter = "SELECT SUM(VARIABLE_VALUE) FROM information_schema.SESSION_STATUS " +
		"WHERE VARIABLE_NAME IN ('Table_open_cache_hits','Table_open_cache_misses')"
	prepare := "SET STATEMENT use_stat_tables=NEVER FOR PREPARE mcp_probe FROM " + string(values.Quote(statement))
	err = tx.Each(ctx, counter+";"+prepare+";DEALLOCATE PREPARE mcp_probe;"+counter, func(row []sql.RawBytes) error {
		count, err := strconv.Atoi(string(row[0]))
		opened = count - opened
		return err
	})
	return opened, err
}

// tableUse is a table that the server opens, with what may be done to its rows.
type tableUse struct {
	table      domain.Name
	operations []Operation
}

// forecast counts tables as the server opens them, and in its order.
type forecast struct {
	tx     *Tx
	tables int
	queue  []tableUse      // those that may be written
	seen   map[string]bool // the server takes each trigger, routine and cascade's child once
}

func (f *forecast) isNew(kind string, name domain.Name) bool {
	key := kind + name.Quoted()
	known := f.seen[key]
	f.seen[key] = true
	return !known
}

// follow adds what the triggers and the children of a written table bring in.
func (f *forecast) follow(ctx context.Context, use tableUse) error {
	t, err := f.tx.Open(ctx, use.table)
	if err != nil {
		return err
	}
	for _, trigger := range t.TriggersOn(use.operations...) {
		if f.isNew("trigger", domain.Name{Database: t.Database, Name: trigger.Name}) {
			if err := f.addCode(ctx, t.Database, trigger.Body); err != nil {
				return err
			}
		}
	}
	references, err := f.tx.ReferencesTo(ctx, use.table)
	for _, r := range references {
		if !r.Hidden && slices.ContainsFunc(use.operations, r.Follows) && f.isNew("child", r.Child) {
			f.tables, f.queue = f.tables+1, append(f.queue, tableUse{r.Child, use.operations})
		}
	}
	return err
}

// addCode adds the tables of a trigger or routine, and of the routines that it calls.
func (f *forecast) addCode(ctx context.Context, database, body string) error {
	uses, calls := readCode(database, body)
	for _, use := range uses {
		opened, err := f.tx.countOpened(ctx, "SELECT 1 FROM "+use.table.Quoted()) // a view has several
		switch writes := len(use.operations) > 0; {
		case err == nil && writes:
			f.tables, f.queue = f.tables+opened, append(f.queue, *use)
		case err == nil:
			f.tables += opened
		case dbpool.LacksPrivilege(err) && writes: // such as a log in another database
			f.tables++
		case !dbpool.LacksPrivilege(err) && dbpool.Number(err) != dbpool.ErrUnknownTable: // else it is a column's name
			return err
		}
	}
	for _, call := range calls {
		if !f.isNew("routine", call) {
			continue
		}
		var body string
		err := f.tx.GetContext(ctx, &body, `SELECT COALESCE(MAX(ROUTINE_DEFINITION), '')
			FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ?`, call.Database, call.Name)
		if err == nil {
			err = f.addCode(ctx, call.Database, body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readCode finds the names in stored code that stand where a table or a routine would. Its statements share a table
// that they name with the same alias, but one statement that does so twice needs it twice.
func readCode(database, body string) (uses []*tableUse, calls []domain.Name) {
	type aliased struct {
		table domain.Name
		alias string
	}
	shared, taken := map[aliased][]*tableUse{}, map[aliased]int{}
	var writes []Operation // what the statement does to the next table that it names
	c := lexer.Read(body)
	name := func() domain.Name {
		names := append([]string{"", database}, c.Names(".")...)
		return domain.Name{Database: names[len(names)-2], Name: names[len(names)-1]}
	}
	atName := func() bool { return c.Peek(0).IsName() && !lexer.IsReserved(c.Peek(0).Key) }
	tables := func() {
		for c.AcceptAny("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO", "(") {
			continue
		}
		for more := true; more && atName(); more = c.Accept(",") {
			key := aliased{table: name()}
			if c.Accept("AS"); atName() && !c.At("END") {
				key.alias = c.Name(c.Next())
			}
			if taken[key]++; taken[key] > len(shared[key]) {
				uses = append(uses, &tableUse{table: key.table})
				shared[key] = append(shared[key], uses[len(uses)-1])
			}
			use := shared[key][taken[key]-1]
			use.operations, writes = domain.Union(use.operations, writes...), nil
		}
	}
	for !c.AtEnd() {
		switch {
		case c.AcceptAny(";", "THEN", "DO"):
			clear(taken)
		case c.Accept("FOR", "UPDATE"), c.Accept("KEY", "UPDATE"), c.Accept("INSERT", "("), c.Accept("REPLACE", "("):
		case c.Accept("DELETE"):
			writes = []Operation{Delete}
		case c.AcceptAny("INSERT", "REPLACE", "UPDATE"):
			writes = operationsOf(*c)
			tables()
		case c.AcceptAny("FROM", "JOIN", "STRAIGHT_JOIN", "NEXTVAL", "LASTVAL"), c.Accept("VALUE", "FOR"):
			tables()
		case atName():
			isCall := c.Peek(-1).Key == "CALL"
			if routine := name(); isCall || c.At("(") {
				calls = append(calls, routine)
			}
		default:
			c.Next()
		}
	}
	return uses, calls
}

// operationsOf says what the INSERT, REPLACE or UPDATE whose first word a cursor has just passed may do to its table.
func operationsOf(c lexer.Cursor) []Operation {
	switch c.Peek(-1).Key {
	case "UPDATE":
		return []Operation{Update}
	case "REPLACE":
		return []Operation{Insert, Delete}
	}
	for ; !c.AtEnd() && !c.At(";"); c.Next() {
		if c.At("KEY", "UPDATE") {
			return []Operation{Insert, Update}
		}
	}
	return []Operation{Insert}
}
