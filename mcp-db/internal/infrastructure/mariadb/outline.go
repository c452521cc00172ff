package mariadb

import (
	"context"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// MarkJSON declares as json the columns that MariaDB stores as LONGTEXT with a check. It changes the tables,
// which are in one database, so they must not be shared with other calls.
func (s *Session) MarkJSON(ctx context.Context, database string, tables map[string]*domain.Table) error {
	isLongText := func(c domain.Column) bool { return c.Type.Name == "longtext" }
	var names []string
	for name, table := range tables {
		if s.MariaDB && slices.ContainsFunc(table.Columns, isLongText) {
			names = append(names, name)
		}
	}
	var checks []struct {
		Table  string `db:"TABLE_NAME"`
		Clause string `db:"CHECK_CLAUSE"`
	}
	err := s.selectAbout(ctx, &checks, `SELECT TABLE_NAME, CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS
		WHERE CONSTRAINT_SCHEMA = ? AND TABLE_NAME IN (?)`, database, names)
	for _, check := range checks {
		c, table := lexer.Read(check.Clause), tables[check.Table]
		if table == nil || !c.Accept("JSON_VALID", "(") || c.Peek(2).Kind != lexer.End {
			continue
		}
		if column := table.Column(c.Name(c.Next())); column != nil && isLongText(*column) {
			column.Type.Declared = "json"
		}
	}
	return err
}

// TriggerOutlines lists the triggers of a table that the account can see, in the order that they fire.
func (s *Session) TriggerOutlines(
	ctx context.Context, table domain.Name,
) (triggers []domain.TriggerOutline, err error) {
	err = s.selectAll(ctx, &triggers, `
		SELECT TRIGGER_NAME AS name, ACTION_TIMING AS timing, EVENT_MANIPULATION AS event,
			COALESCE(ACTION_STATEMENT, '') AS statement
		FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?
		ORDER BY ACTION_TIMING <> 'BEFORE', EVENT_MANIPULATION, ACTION_ORDER`, table.Database, table.Name)
	if err != nil {
		return nil, err
	}
	return triggers, s.CheckNoneSkipped(ctx)
}
