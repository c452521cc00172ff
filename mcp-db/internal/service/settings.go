package service

import (
	"context"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/dbpool"
)

// runSet runs a step that sets variables or settings.
func (w *write) runSet(ctx context.Context, tx *changes.Tx, st *step) error {
	tx.NoteCopied(st.Tables)
	tx.NoteQueried(st.Tables)
	if err := tx.Do(ctx, st.SQL); err != nil {
		return err
	}
	if err := w.ownSettings.apply(ctx, tx, st); err != nil || !st.SetsForeignKeyChecks {
		return err
	}
	return tx.GetContext(ctx, &w.noForeignKeys, "SELECT NOT @@foreign_key_checks")
}

// ownSettings holds the session's own value of each setting that a script has changed, to which it may go back.
type ownSettings map[string]string

// apply gives a session the Settings of a step.
func (own ownSettings) apply(ctx context.Context, tx *changes.Tx, st *step) error {
	for name, value := range st.Settings {
		if _, known := own[name]; !known {
			var present string
			if err := tx.GetContext(ctx, &present, "SELECT @@"+name); err != nil {
				return err
			}
			own[name] = present
		}
		if value == "" {
			value = own[name]
		} else if name == validators.SQLMode {
			value = dbpool.SQLMode + "," + value
		}
		if err := tx.Outside(ctx, "SET "+name+"="+string(values.Quote(value))); err != nil {
			return err
		}
	}
	return nil
}

// leaveGeneratedToServer replaces the values that an INSERT gives for generated columns. mariadb-dump writes them,
// and counts on its lax sql_mode to have them ignored, while the session here stays strict.
func leaveGeneratedToServer(ctx context.Context, tx *changes.Tx, st *step) error {
	insert := st.Rows
	if !st.Lax || !tx.MariaDB || insert.Values == nil {
		return nil
	}
	table, err := tx.Open(ctx, insert.Table)
	if err != nil {
		return err
	}
	names := insert.Columns
	if names == nil {
		names = changes.BatchOf(table.Columns, func(c domain.Column) string { return c.Name })
	}
	for i, name := range names {
		if column := table.Column(name); column == nil || !column.Generated() {
			continue
		}
		for _, row := range insert.Values {
			if len(row) == len(names) {
				row[i] = changes.Default
			}
		}
	}
	return nil
}
