package foreign

import (
	"strings"
	"testing"
)

func widened(column, definition string) string {
	return sharedTables()[2].widen(column, tableShape{definitions: map[string]string{column: definition}})
}

func TestWidenKeepsTheRestOfADefinition(t *testing.T) {
	for _, c := range []struct{ column, definition, want string }{
		{"executor_type", "enum('a b','c''d') NOT NULL", "enum('a b','c''d','agent') NOT NULL"},
		{"executor_type", "enum('Agent')", "enum('Agent')"},
		{"response", "text NOT NULL", "mediumtext " + anyScript + " NULL"},
		{"theirs", "set('a b') NOT NULL", "set('a b') NULL"},
	} {
		if got := widened(c.column, c.definition); got != c.want {
			t.Errorf("%s became %s, want %s", c.definition, got, c.want)
		}
	}
}

// FuzzWiden checks that an adoption which is repeated changes no column again, and that none loses its comment.
func FuzzWiden(f *testing.F) {
	f.Add("executor_type", "a b", "NOT NULL")
	f.Add("theirs", "')", " DEFAULT ")
	f.Fuzz(func(t *testing.T, column, value, comment string) {
		escapes := strings.NewReplacer("'", "''", "\n", `\n`)
		quoted := func(text string) string { return "'" + escapes.Replace(text) + "'" }
		for _, kind := range []string{"enum(" + quoted(value) + ")", "varchar(20) CHARACTER SET latin1", "int"} {
			once := widened(column, kind+" NOT NULL COMMENT "+quoted(comment))
			if widened(column, once) != once || !strings.HasSuffix(once, "NULL COMMENT "+quoted(comment)) {
				t.Fatalf("%s becomes %s, and then %s", kind, once, widened(column, once))
			}
		}
	})
}
