package domain

import (
	"encoding/json"
	"slices"

	"mcp-servers/shared/contracts"
)

// ReplacedTexts gives what an edit of a task overwrote. Labels and related files come as JSON.
func ReplacedTexts(before, after *contracts.Task) []ReplacedText {
	var replaced []ReplacedText
	keep := func(field, old, now string) {
		if old != "" && old != now {
			replaced = append(replaced, ReplacedText{Field: field, Text: old})
		}
	}
	keep("title", before.Title, after.Title)
	keep("description", Text(before.Description), Text(after.Description))
	keep("notes", Text(before.Notes), Text(after.Notes))
	keep("verification_criteria", Text(before.VerificationCriteria), Text(after.VerificationCriteria))
	keep("labels", dropped(before.Labels, after.Labels), "")
	keep("related_files", dropped(before.RelatedFiles, after.RelatedFiles), "")
	return replaced
}

// dropped gives, as JSON, the items that a list has lost, or "" if there are none.
func dropped[Item string | contracts.RelatedFile](before, after []Item) string {
	kept := SetOf(after)
	lost := slices.DeleteFunc(slices.Clone(before), func(item Item) bool { return kept[item] })
	if len(lost) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(lost) // Texts and numbers always encode.
	return string(encoded)
}
