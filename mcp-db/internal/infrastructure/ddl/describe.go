package ddl

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// kind is what has a name.
type kind string

const (
	nothing  kind = ""
	aView    kind = "VIEW"
	sequence kind = "SEQUENCE"
)

func (k kind) isTable() bool { return k != nothing && k != aView }

func (s *session) kindOf(ctx context.Context, name domain.Name) (k kind, err error) {
	// Unlike the catalogue, this waits for an ALTER TABLE that has the table under another name for a moment.
	switch _, _, err := s.Definition(ctx, name); {
	case dbpool.Number(err) == dbpool.ErrUnknownTable:
		return nothing, nil
	case err != nil && !dbpool.IsVerdict(err):
		return nothing, err
	}
	err = s.GetContext(ctx, &k, `SELECT COALESCE(MAX(TABLE_TYPE), '') FROM information_schema.TABLES
		WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?`, name.Database, name.Name)
	return k, err
}

// printed returns a table's definition as the server prints it, which is not always exact.
func (s *session) printed(ctx context.Context, name domain.Name) (*definition.Table, error) {
	text, _, err := s.Definition(ctx, name)
	if err != nil {
		return nil, err
	}
	return definition.Parse(text, name.Database), nil
}

// exact returns a table's definition with the true defaults and ENUM members. The server garbles binary data
// and characters such as emoji when it prints them. It must run before any table is locked.
func (s *session) exact(ctx context.Context, name domain.Name) (*definition.Table, error) {
	t, err := s.printed(ctx, name)
	if err != nil {
		return nil, err
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		if mayBeGarbled(*c, c.Type) {
			if c.Type, err = s.exactMembers(ctx, name, *c); err != nil {
				return nil, err
			}
		}
		if c.ConstantDefault() && mayBeGarbled(*c, c.Default) {
			literals, err := s.sample(ctx, name, *c, []string{"DEFAULT"})
			if err != nil {
				return nil, err
			}
			c.Default = literals[0]
		}
	}
	return t, nil
}

func mayBeGarbled(c definition.Column, text string) bool {
	isBytes := c.Charset == "" || c.Charset == "binary"
	return strings.ContainsFunc(text, func(r rune) bool { return r == '?' || isBytes && r >= utf8.RuneSelf })
}

// asLiteral is SQL that gives the literal for a value of a column.
func asLiteral(c definition.Column, value string) string {
	if c.Charset == "" || c.Charset == "binary" {
		return "CONCAT('x''',HEX(CONCAT(" + value + ")),'''')"
	}
	// ParseType reads a doubled quote, which QUOTE does not write.
	return "CONCAT('''',REPLACE(REPLACE(CONVERT(" + value + ` USING utf8mb4),'\\','\\\\'),'''',''''''),'''')`
}

// sample stores rows in a scratch table that has one of a table's columns, and reads them back as literals.
func (s *session) sample(
	ctx context.Context, table domain.Name, c definition.Column, cells []string,
) (literals []string, err error) {
	rows := make([]string, len(cells))
	for i, cell := range cells {
		rows[i] = fmt.Sprintf("(%d,%s)", i, cell)
	}
	err = s.withDDL(ctx, func(s *session) error {
		scratch, err := s.newScratch(ctx)
		if err != nil {
			return err
		}
		err = s.do(ctx,
			fmt.Sprintf("CREATE TABLE %s (place INT PRIMARY KEY) SELECT %s AS cell FROM %s LIMIT 0",
				scratch.Quoted(), quoted(c), table.Quoted()),
			"INSERT INTO "+scratch.Quoted()+" (place,cell) VALUES "+strings.Join(rows, ","))
		if err != nil {
			return err
		}
		return s.SelectContext(ctx, &literals, "SELECT "+asLiteral(c, "cell")+" FROM "+scratch.Quoted()+
			" ORDER BY place")
	})
	return literals, err
}

// exactMembers stores each member of an ENUM or SET by its number.
func (s *session) exactMembers(ctx context.Context, table domain.Name, c definition.Column) (string, error) {
	t := c.DataType()
	numbers := make([]string, len(t.Members))
	for i := range numbers {
		if numbers[i] = strconv.Itoa(i + 1); t.Kind == domain.Set {
			numbers[i] = strconv.FormatUint(1<<i, 10)
		}
	}
	members, err := s.sample(ctx, table, c, numbers)
	return t.Name + "(" + strings.Join(members, ",") + ")", err
}

// checkPrintable returns an Obstacle if SQL that an undo would send has an expression that MySQL printed wrongly.
func (s *session) checkPrintable(sql string) error {
	for c := lexer.Read(sql); !s.MariaDB && !c.AtEnd(); c.Next() {
		introduced := strings.HasPrefix(c.Peek(0).Key, "_") && c.Peek(1).Kind == lexer.String
		if introduced && strings.Contains(c.Raw(c.Peek(1)), "???") {
			return changes.Obstaclef("the server does not print the text in one of the table's expressions exactly")
		}
	}
	return nil
}

// unchanged fails if a table, now locked, no longer has the definition that was read before.
func (s *session) unchanged(ctx context.Context, name domain.Name, printed *definition.Table) error {
	now, err := s.printed(ctx, name)
	if err == nil && !now.Equal(printed) {
		return errAlteredMeanwhile
	}
	return err
}

var errAlteredMeanwhile = contracts.Errorf(contracts.Conflict, "someone else altered the table meanwhile; try again")
