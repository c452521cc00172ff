package masking

import (
	"strings"
	"testing"
)

func TestWithoutValues(t *testing.T) {
	for _, c := range []struct {
		number        uint16
		message, want string // want is empty for a message that stays whole
	}{
		{1238, "Variable 'version' is a read only variable", ""},
		{1193, "Unknown system variable 'nope'", ""},
		{1146, "Table 'shop.x' doesn't exist", ""},
		{1061, "Duplicate key name 'by_token'", ""},
		{1553, "Cannot drop index 'i': needed in a foreign key constraint", ""},
		{1005, "Can't create table 'shop.t' (errno: 150)", ""},
		{1054, "Unknown column 'a' in 'field list'", ""},
		{1231, "Variable 'x' can't be set to the value of 'hunter2'",
			"Variable 'x' can't be set to the value of [masked]"},
		{1062, "Duplicate entry 'a' for key 'b' for key 'token'", "Duplicate entry [masked] for key 'token'"},
		{1062, "Duplicate entry 't table 'x' for key 'token'", "Duplicate entry [masked] for key 'token'"},
		{1761, "Foreign key constraint for table 't', record 'hunter2' would lead to a duplicate entry",
			"Foreign key constraint for table 't', record [masked]"},
		{1292, "Truncated incorrect DOUBLE value: 'hunter2'", "Truncated incorrect DOUBLE value: [masked]"},
	} {
		if got := WithoutValues(c.number, c.message); got != c.want && (c.want != "" || got != c.message) {
			t.Errorf("%s\ngives %s", c.message, got)
		}
	}
}

// FuzzWithoutValues checks that what is left of a message does not depend on the value in it.
func FuzzWithoutValues(f *testing.F) {
	f.Add("t' for key 'a' for column 'b")
	f.Fuzz(func(t *testing.T, value string) {
		for _, form := range []string{
			"Duplicate entry '?' for key 'token'", "Incorrect integer value: '?' for column `d`.`t`.`n` at row 1",
		} {
			got := WithoutValues(0, strings.Replace(form, "?", value, 1))
			if got != WithoutValues(0, form) {
				t.Fatalf("%q gives %s", value, got)
			}
		}
	})
}
