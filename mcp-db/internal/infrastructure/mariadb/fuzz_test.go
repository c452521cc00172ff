package mariadb

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/domain"
)

func isName(name string) bool {
	return name != "" && utf8.ValidString(name) && !strings.Contains(name, "\x00")
}

// FuzzForeignKeys checks that a key is read as it was printed, whatever its names, and that it can be hidden.
func FuzzForeignKeys(f *testing.F) {
	f.Add("a`b", "x) REFERENCES `y", "CONSTRAINT c FOREIGN KEY (a) REFERENCES")
	f.Fuzz(func(t *testing.T, table, column, anyText string) {
		HideParents(anyText, "shop", func(domain.Name) bool { return true })
		if !isName(table) || !isName(column) {
			return
		}
		want := domain.ForeignKey{
			Name: column, Columns: []string{column, "n"}, Parent: domain.Name{Database: "shop", Name: table},
			ParentColumns: []string{"n", column}, OnDelete: "SET NULL", OnUpdate: "RESTRICT",
		}
		definition := fmt.Sprintf("CREATE TABLE %s (\n  %s int,\n  CONSTRAINT %[2]s FOREIGN KEY (%[2]s, `n`) "+
			"REFERENCES %[1]s (`n`, %[2]s) ON DELETE SET NULL\n)", domain.QuoteName(table), domain.QuoteName(column))
		if got := ForeignKeysOf(definition, "shop"); !reflect.DeepEqual(got, []domain.ForeignKey{want}) {
			t.Errorf("%s\ngives %+v", definition, got)
		}
		rest := HideParents(definition, "shop", func(domain.Name) bool { return true })
		if ForeignKeysOf(rest, "shop") != nil {
			t.Errorf("the key is still in %s", rest)
		}
	})
}

// FuzzGrants checks that no name is taken for a privilege, or for another name.
func FuzzGrants(f *testing.F) {
	f.Add("a.b", "x` WITH GRANT OPTION", "GRANT PROXY ON ''@'%' TO")
	f.Fuzz(func(t *testing.T, database, name, anyText string) {
		parseGrant(anyText)
		if !isName(database) || !isName(name) || strings.Contains(database, `\_`) {
			return
		}
		line := fmt.Sprintf("GRANT SELECT (%s), SHOW VIEW ON %s.%[1]s TO %[1]s@`%%`",
			domain.QuoteName(name), domain.QuoteName(database))
		want := domain.Grant{Privileges: []string{"SELECT", "SHOW VIEW"}, Database: database, Table: name}
		if got, ok := parseGrant(line); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngives %+v", line, got)
		}
	})
}
