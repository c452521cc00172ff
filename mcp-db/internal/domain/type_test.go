package domain

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzParseType(f *testing.F) {
	f.Add("decimal(10,2) unsigned")
	f.Add("it's, (a) \\")
	f.Fuzz(func(t *testing.T, text string) {
		if got := ParseType(text); got.Declared != text {
			t.Errorf("%q is declared as %q", text, got.Declared)
		}
		text = strings.ReplaceAll(text, `\`, `\\`)
		members := ParseType("enum('" + strings.ReplaceAll(text, "'", "''") + "','last')").Members
		if utf8.ValidString(text) && !slices.Equal(members, []string{text, "last"}) {
			t.Errorf("the member %q was read as %q", text, members)
		}
	})
}
