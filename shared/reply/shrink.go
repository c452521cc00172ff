package reply

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

const shrunkNote = "Long texts and lists were cut to fit the reply. " +
	"Ask for less at a time, or raise MCP_MAX_REPLY_BYTES."

// Shrink fits a JSON object of any shape into limit bytes, and marks it as truncated. It is the last resort for a
// reply that its tool did not fit, as it can't say how to get the rest.
func Shrink(object []byte, limit int) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var whole map[string]any
	if err := decoder.Decode(&whole); err != nil {
		return nil, err
	}
	_, encoded, err := fit(limit, func(size Size) map[string]any {
		cut := map[string]any{"truncated": true, "truncated_note": shrunkNote}
		for key, value := range whole {
			if _, taken := cut[key]; !taken {
				cut[key] = clip(size, &value)
			}
		}
		return cut
	})
	return encoded, err
}

// clip cuts a decoded JSON value. An object keeps far more members than a list keeps items, so that rows stay whole.
func clip(size Size, value *any) any {
	const bytesPerMember = 2
	switch value := (*value).(type) {
	case string:
		if cut := size.Text(value); len(cut) < len(value) {
			return cut + "…"
		}
	case []any:
		return Each(size, value, clip)
	case map[string]any:
		members := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value))[:min(len(value), int(size)/bytesPerMember)] {
			members[key] = clip(size, new(value[key]))
		}
		return members
	}
	return *value
}
