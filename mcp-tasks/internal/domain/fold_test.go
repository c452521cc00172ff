package domain

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"mcp-servers/shared/dev/testkit"
)

func TestFoldTreatsEachCharacterAlike(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.StringMatching(`[\x00-\x7f]{0,20}.?`)).Draw(t, "pieces"), "")
		if got, want := Fold(text), strings.Map(foldRune, text); got != want {
			t.Fatalf("%q became %q, want %q", text, got, want)
		}
	})
}

func TestSpellingsAreComplete(t *testing.T) {
	for letter := range unicode.MaxRune {
		if !slices.Contains(Spellings(foldRune(letter)), letter) {
			t.Errorf("%U is missing from the spellings of %U", letter, foldRune(letter))
		}
	}
}
