package repository

import (
	"context"
	"slices"
	"strings"
)

// StoredContract is a row of a contracts table, which another program keeps.
type StoredContract struct{ Name, Version, Status, YAML string }

// Contracts gives the rows of the contracts table, with at most chars characters of each text.
// There are none if the table is absent, or is about something else.
func (s *Store) Contracts(ctx context.Context, chars int) (rows []StoredContract, err error) {
	err = s.Read(ctx, func(tx *Tx) error {
		columns, err := collect(tx, columnFields, tx.dialect.columns, "", "contracts")
		for _, needed := range []string{"name", "version", "status", "yaml_content"} {
			if !slices.ContainsFunc(columns, func(c column) bool { return strings.EqualFold(c.name, needed) }) {
				return err
			}
		}
		rows, err = collect(tx, func(c *StoredContract) []any {
			return []any{orEmpty(&c.Name), orEmpty(&c.Version), orEmpty(&c.Status), orEmpty(&c.YAML)}
		}, "SELECT name, version, status, SUBSTR(yaml_content, 1, ?) FROM contracts ORDER BY name, version", chars)
		return err
	})
	return rows, err
}
