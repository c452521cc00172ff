package toolkit

import (
	"context"
	"encoding/json"
	"testing"

	"mcp-servers/shared/contracts"
)

// FuzzArguments checks that any JSON is either refused as invalid, or reaches the handler within its bounds.
func FuzzArguments(f *testing.F) {
	type item struct {
		Path string `json:"path" arg:"required"`
	}
	type args struct {
		Page  int                        `json:"page" min:"1" max:"100" default:"10"`
		State string                     `json:"state" enum:"open,done" default:"open"`
		Flag  bool                       `json:"flag"`
		Items []item                     `json:"items" max:"2"`
		Data  map[string]json.RawMessage `json:"data"`
	}
	f.Add(`{"page":"5","state":"Done","flag":"true","items":{"path":"a"},"data":"{\"n\":1e999}"}`)
	f.Add(`"{\"items\":\"[{\\\"path\\\":\\\"\\ud83d\\ude00\\\"}]\"}"`)
	f.Fuzz(func(t *testing.T, text string) {
		var arguments json.RawMessage
		if json.Unmarshal([]byte(text), &arguments) != nil {
			return // The stdio loop refuses such a line.
		}
		tool := Define(Spec{Name: "echo"}, func(_ context.Context, got args) (args, error) {
			if got.Page < 1 || got.Page > 100 || len(got.Items) > 2 || got.State != "open" && got.State != "done" {
				t.Errorf("%s reached the handler as %+v", text, got)
			}
			return got, nil
		})
		result := new(Server).attempt(t.Context(), tool, arguments)
		if !json.Valid(result.Text) || result.Err != nil && contracts.CodeOf(result.Err) != contracts.Invalid {
			t.Errorf("%s gave %s", text, result.Text)
		}
	})
}
