package domain

import (
	"fmt"
	"strings"
)

// Text reads a nullable column, with "" for NULL.
func Text(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// Nullable fills a nullable column, with NULL for "".
func Nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// Clip gives at most limit characters of text, the last an ellipsis if it was cut.
func Clip(text string, limit int) string {
	count, last := 0, 0
	for at := range text {
		if count == limit {
			return text[:last] + "…"
		}
		count, last = count+1, at
	}
	return text
}

// Excerpt is Clip on one line.
func Excerpt(text string, limit int) string {
	return Clip(strings.Join(strings.Fields(Clip(text, 4*limit)), " "), limit)
}

// Enumerate names the first few items in a message, and says if there are more.
func Enumerate[T fmt.Stringer](items []T) string {
	const shown = 5
	names := make([]string, 0, shown+1)
	for _, item := range items[:min(shown, len(items))] {
		names = append(names, item.String())
	}
	if len(items) > shown {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}
