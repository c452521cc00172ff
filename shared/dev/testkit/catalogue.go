package testkit

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// ListedTool is a tool as tools/list shows it.
type ListedTool struct {
	Name        string
	Description string
	InputSchema ListedSchema
	Annotations map[string]any
}

// ListedSchema has the keywords that every client accepts, and no others.
type ListedSchema struct {
	Type             string
	Description      string
	Enum             []string
	Minimum, Maximum *int64
	Items            *ListedSchema
	AnyOf            []ListedSchema
	Properties       map[string]ListedSchema
	Required         []string
}

// ListTools returns a binary's tools and the JSON that they came in. It fails on a keyword outside ListedSchema.
func ListTools(t testing.TB, wire *Wire) ([]ListedTool, json.RawMessage) {
	t.Helper()
	raw, err := wire.Request("tools/list", "{}")
	Must(t, err)
	var list struct{ Tools []ListedTool }
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	Must(t, decoder.Decode(&list))
	return list.Tools, raw
}

// CheckCatalogue lints a binary's tools/list, compares it with the snapshot file, and returns its size in bytes.
func CheckCatalogue(t testing.TB, binary string, options Options, snapshot string) int {
	t.Helper()
	wire, err := NewWire(Start(t, binary, options))
	Must(t, err)
	tools, raw := ListTools(t, wire)
	for _, tool := range tools {
		if tool.Description == "" || tool.InputSchema.Type != "object" || tool.InputSchema.Properties == nil {
			t.Errorf("%s needs a description, and an object with properties as its schema", tool.Name)
		}
		for _, hint := range []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} {
			if _, ok := tool.Annotations[hint].(bool); !ok {
				t.Errorf("%s lacks %s", tool.Name, hint)
			}
		}
		lintSchema(t, tool.Name, tool.InputSchema)
	}
	var indented bytes.Buffer
	Must(t, json.Indent(&indented, raw, "", "  "))
	CheckSnapshot(t, snapshot, indented.String()+"\n")
	return len(raw)
}

func lintSchema(t testing.TB, path string, schema ListedSchema) {
	t.Helper()
	switch {
	case !slices.Contains([]string{"object", "array", "string", "integer", "number", "boolean"}, schema.Type) ||
		schema.AnyOf != nil:
		t.Errorf("%s needs exactly one type", path)
	case schema.Enum != nil && schema.Type != "string":
		t.Errorf("%s is an enum, so it must be a string", path)
	case schema.Type == "array" && schema.Items == nil:
		t.Errorf("%s needs typed items", path)
	case schema.Type == "array" && schema.Items.AnyOf == nil:
		lintSchema(t, path+"[]", *schema.Items)
	}
	for name, property := range schema.Properties {
		lintSchema(t, path+"."+name, property)
	}
}

// CheckSnapshot compares text with a file. With UPDATE_SNAPSHOTS=1 it rewrites the file.
func CheckSnapshot(t testing.TB, path, text string) {
	t.Helper()
	if os.Getenv("UPDATE_SNAPSHOTS") != "" {
		Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		Must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	want, err := os.ReadFile(filepath.Clean(path))
	Must(t, err)
	if diff := cmp.Diff(string(want), text); diff != "" {
		t.Errorf("%s is out of date; rerun with UPDATE_SNAPSHOTS=1 if the change is meant (-file +now):\n%s", path, diff)
	}
}
