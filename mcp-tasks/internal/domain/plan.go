package domain

import (
	"slices"
	"strings"
	"unicode"
)

// Section is a part of a plan, to be appended to it. It is empty if the text is blank.
func Section(heading, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return "\n" + heading + "\n\n" + strings.TrimSuffix(text, "\n") + "\n"
}

const maxKeywords = 12

// commonWords say nothing about a task's subject.
const commonWords = `the and for with that this from into should must will can are not all any our its has have when
	then than also each add new use make need needs want task tasks implement create build support
	der die das und mit von den ein eine ist für`

// Keywords gives the first distinctive words of a text, folded. Scripts that are written without spaces give pairs of
// characters.
func Keywords(text string) []string {
	common := SetOf(strings.Fields(commonWords))
	unspaced := func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	var keywords []string
	add := func(word string) {
		if len(keywords) < maxKeywords && !common[word] && !slices.Contains(keywords, word) {
			keywords = append(keywords, word)
		}
	}
	for word := range strings.FieldsFuncSeq(Fold(text), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
	}) {
		letters := []rune(word)
		if !slices.ContainsFunc(letters, unspaced) {
			if len(letters) > 4 {
				// A word is looked for inside others, so its singular finds the plural too.
				word = strings.TrimSuffix(word, "s")
			}
			if len(letters) >= 3 {
				add(word)
			}
			continue
		}
		for i := 1; i < len(letters); i++ {
			add(string(letters[i-1 : i+1]))
		}
	}
	return keywords
}
