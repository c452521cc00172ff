package journal

import (
	"context"
	"database/sql"
	"slices"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/contracts"
)

// vanishing is the values that an undo takes away from the parent of a foreign key.
type vanishing struct {
	changes.Reference
	values []changes.Image
}

// vanishingParents must run before the rows are restored.
func (u *Undo) vanishingParents(ctx context.Context) (all []vanishing, err error) {
	for _, p := range u.parts {
		if len(p.deletes) == 0 && !p.table.Indexed(p.Changed) {
			continue
		}
		references, err := changes.References(ctx, u.tx.Session, p.tableName)
		if err != nil {
			return nil, err
		}
		for _, r := range references {
			entries := p.deletes
			if r.Touches(p.Changed) {
				entries = slices.Concat(entries, p.updates)
			}
			if len(entries) == 0 {
				continue
			}
			if r.Hidden {
				return nil, refusal("a table that the account may not read refers to table %q, and may depend on the rows; grant SELECT on it", p.Name)
			}
			v := vanishing{Reference: r}
			err := changes.Lookup(ctx, u.tx, p.tableName, entries, p.after, changes.FieldsOf(p.table.Table, r.ParentColumns).Image(),
				func(_ *entry, row []sql.RawBytes) error {
					v.values = append(v.values, changes.Image(row[0]))
					return nil
				})
			if err != nil {
				return nil, err
			}
			all = append(all, v)
		}
	}
	return all, nil
}

// checkForeignKeys does, after the restore, what the server was told not to.
func (u *Undo) checkForeignKeys(ctx context.Context, all []vanishing) error {
	for _, v := range all {
		child, err := u.tx.Table(ctx, v.Child.Database, v.Child.Name)
		if err != nil {
			return err
		}
		orphan, err := changes.OrphanAmong(ctx, u.tx, v.Reference, child, v.values, changes.FieldsOf(child, v.Columns).Equal)
		if err != nil {
			return err
		}
		if orphan != "" {
			return refusal("%w", &OrphanError{Reference: v.Reference, Value: orphan})
		}
	}
	for _, p := range u.parts {
		for _, key := range p.table.ForeignKeys {
			entries := p.inserts
			if overlap(key.Columns, p.Changed) {
				entries = slices.Concat(entries, p.updates)
			}
			if slices.Contains(p.Dangling, key.Name) {
				continue
			}
			orphan, err := changes.OrphanAmong(ctx, u.tx, changes.Reference{ForeignKey: key, Child: p.tableName}, p.table.Table, entries, p.before)
			if err != nil {
				return err
			}
			if orphan != "" {
				return parentGone(p.Name, orphan)
			}
		}
	}
	return nil
}

// OrphanError means that rows added since depend on what an undo would take away. Its own message
// names neither them nor their table, which the policy may hide.
type OrphanError struct {
	changes.Reference
	Value string // of the foreign key, in words
}

func (e *OrphanError) Error() string {
	return "rows of another table have come to refer to its rows since, and would be left without a parent"
}

func parentGone(table, value string) error {
	return refusal("a restored row of table %q would refer to a row that is gone (%s); bring that row back first", table, contracts.Private(value))
}
