package config

import (
	"encoding/json"
	"path"
	"strings"
	"testing"
)

// FuzzPolicy checks that a policy file is refused with its line, or else hides what a plain JSON decoder finds in it.
func FuzzPolicy(f *testing.F) {
	f.Add(`{"denied_tables": {"app": ["users", "wp_*"]}, "limits": {"max_rows": 5}, "_comment": [1]}`)
	f.Add(`{"connections": {"b": {"url": "mysql://u@h/app", "read_only": true}}, "masked_columns": {"a": ["*.b"]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := ParsePolicy(text, "app")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("the error has no line: %v", err)
			}
			return
		}
		var plain struct {
			Denied map[string][]string `json:"denied_tables"`
		}
		_ = json.Unmarshal([]byte(text), &plain) // a comment among the lists may be of any type
		for _, pattern := range plain.Denied["app"] {
			if hides, _ := path.Match(pattern, "users"); hides && policy.CanRead("app", "users") {
				t.Fatalf("%q does not hide users", pattern)
			}
		}
	})
}
