package reply

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

const shrunkNote = "Long texts and lists were cut to fit the reply. Ask for less at a time, or raise MCP_MAX_REPLY_BYTES."

// Shrink cuts the long texts and lists of a JSON object until it takes at most limit bytes, and marks it as truncated.
// It is the last resort for a reply that its tool did not fit.
func Shrink(object []byte, limit int) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var whole map[string]any
	if err := decoder.Decode(&whole); err != nil {
		return nil, err
	}
	for size := limit; ; size = size * 2 / 3 {
		cut := map[string]any{"truncated": true, "truncated_note": shrunkNote}
		for key, value := range whole {
			if _, taken := cut[key]; !taken {
				cut[key] = clip(value, size)
			}
		}
		encoded, err := Marshal(cut)
		if err != nil || len(encoded) <= limit || size == 0 {
			return encoded, err
		}
	}
}

// clip keeps about size bytes of each text, and a number of members of each list and object in proportion.
func clip(value any, size int) any {
	const bytesPerItem, bytesPerKey, shortText = 20, 2, 40
	switch value := value.(type) {
	case string:
		if cut := CutText(value, max(size, shortText)); len(cut) < len(value) {
			return cut + "…"
		}
	case []any:
		items := make([]any, min(len(value), size/bytesPerItem))
		for i := range items {
			items[i] = clip(value[i], size)
		}
		return items
	case map[string]any:
		members := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value))[:min(len(value), size/bytesPerKey)] {
			members[key] = clip(value[key], size)
		}
		return members
	}
	return value
}
