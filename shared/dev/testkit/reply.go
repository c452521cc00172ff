package testkit

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

// Reply is a tool's answer.
type Reply struct {
	Text    string // one JSON object
	IsError bool
}

// Raw returns the JSON at a dotted path such as "data.0.name", or "" if there is none.
// The step "#" gives the length of a list.
func (r Reply) Raw(path string) string {
	value := json.RawMessage(r.Text)
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		index, notIndex := strconv.Atoi(step)
		switch {
		case json.Unmarshal(value, &object) == nil:
			value = object[step]
		case json.Unmarshal(value, &list) != nil:
			return ""
		case step == "#":
			return strconv.Itoa(len(list))
		case notIndex == nil && index < len(list):
			value = list[index]
		default:
			return ""
		}
	}
	return string(value)
}

// Get is Raw, with a string's content in place of its JSON.
func (r Reply) Get(path string) string {
	raw := r.Raw(path)
	var text string
	if strings.HasPrefix(raw, `"`) && json.Unmarshal([]byte(raw), &text) == nil {
		return text
	}
	return raw
}

// Want fails the test unless Get gives each path its value. Paths and values alternate.
func (r Reply) Want(t testing.TB, pathsAndValues ...string) Reply {
	t.Helper()
	for i := 0; i < len(pathsAndValues); i += 2 {
		if path, want := pathsAndValues[i], pathsAndValues[i+1]; r.Get(path) != want {
			t.Errorf("%s is %.500q, want %.500q, in %.2000s", path, r.Get(path), want, r.Text)
		}
	}
	return r
}

// Decode unmarshals the whole reply.
func (r Reply) Decode(t testing.TB, target any) {
	t.Helper()
	Must(t, json.Unmarshal([]byte(r.Text), target))
}
