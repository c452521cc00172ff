package domain

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Fold maps the letter cases of every script to one.
func Fold(text string) string { return string(appendFolded(make([]byte, 0, len(text)), text)) }

// ContainsFolded reports whether text, once folded, holds a part that is folded already.
func ContainsFolded(text, part string) bool {
	var buffer [2048]byte // Most texts fit, and a search then allocates nothing.
	return bytes.Contains(appendFolded(buffer[:0], text), []byte(part))
}

// foldRune goes through upper case to join letters that have two lower forms, such as Greek sigma.
func foldRune(letter rune) rune { return unicode.ToLower(unicode.ToUpper(letter)) }

// appendFolded takes ASCII eight bytes at a time, because a search folds every text of a project.
func appendFolded(folded []byte, text string) []byte {
	const width, ones, highBits = 8, 0x0101010101010101, 0x8080808080808080
	for len(text) > 0 {
		if len(text) >= width {
			if word := binary.LittleEndian.Uint64([]byte(text[:width])); word&highBits == 0 {
				// A byte's high bit is set by the first sum if it is at least A, and by the second if it is past Z.
				capitals := (word + (0x80-'A')*ones) &^ (word + (0x7f-'Z')*ones) & highBits
				folded, text = binary.LittleEndian.AppendUint64(folded, word|capitals>>2), text[width:]
				continue
			}
		}
		letter, size := utf8.DecodeRuneInString(text)
		folded, text = utf8.AppendRune(folded, foldRune(letter)), text[size:]
	}
	return folded
}

// Spellings gives every character that folds to a folded one.
func Spellings(folded rune) []rune {
	// Unicode's case cycles leave out the Turkish forms of i.
	spellings := []rune{folded, 'İ', 'ı'}
	for other := unicode.SimpleFold(folded); other != folded; other = unicode.SimpleFold(other) {
		spellings = append(spellings, other)
	}
	return slices.DeleteFunc(spellings, func(letter rune) bool { return foldRune(letter) != folded })
}
