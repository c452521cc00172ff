// Package toolkit declares an MCP tool once, as an argument struct and a handler, and derives the rest from that:
// schema, argument repair, the reply's envelope and budget, the mcp_log row, and serving over stdio.
package toolkit

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
)

// Effect is what a tool does to stored data.
type Effect int

// The effects, from least to most harmful.
const (
	ReadOnly    Effect = iota + 1
	Additive           // adds, and overwrites nothing
	Destructive        // may overwrite or remove
)

// Spec is what a client learns about a tool, apart from its arguments.
type Spec struct {
	Name        string
	Description string
	Effect      Effect
	Idempotent  bool // a second identical call changes nothing more; implied by ReadOnly
	OpenWorld   bool // reaches beyond the server's own database and project folder
}

// Verdict is implemented by the reply of a tool that judges something. The call succeeds either way,
// but the command line exits with 1 when the verdict is negative.
type Verdict interface {
	Negative() bool
}

// Tool is a declared tool.
type Tool struct {
	Spec
	args  *shape
	route *Route
	run   func(ctx context.Context, args reflect.Value) (any, error)
}

// Define declares a tool. Reply must encode as a JSON object. The fields of Args are the parameters, with these tags:
//
//	json:"name"      the parameter's name
//	desc:"..."       its description; bounds and the default are added to it
//	arg:"required"   it must be given
//	arg:"audit"      its value goes into mcp_log
//	arg:"keepzero"   "" or 0 is a value, where otherwise it means absent
//	min:"1" max:"9"  bounds on a number, or on the length of a text or list
//	default:"5"      the value when it is absent
//	enum:"a,b"       its values; a type can give them with a method Enum() []string
//	type:"integer"   its schema type, where the Go type does not tell
//
// A pointer is nil when its parameter is absent. An encoding.TextUnmarshaler takes a text or a number.
// A json.RawMessage is passed on as it came. Define panics on a struct that has no plain schema.
func Define[Args, Reply any](spec Spec, handler func(context.Context, Args) (Reply, error)) Tool {
	return Tool{
		Spec: spec,
		args: shapeOf(reflect.TypeFor[Args](), ""),
		run: func(ctx context.Context, args reflect.Value) (any, error) {
			typed, _ := reflect.TypeAssert[Args](args)
			return handler(ctx, typed)
		},
	}
}

// Around returns the tool with a function that runs in place of its handler, and calls that.
func (t Tool) Around(wrap func(ctx context.Context, handler func(context.Context) (any, error)) (any, error)) Tool {
	run := t.run
	t.run = func(ctx context.Context, args reflect.Value) (any, error) {
		return wrap(ctx, func(ctx context.Context) (any, error) { return run(ctx, args) })
	}
	return t
}

// MapError returns the tool with a function that gets each error of its handler, and gives the one to report.
func (t Tool) MapError(replace func(context.Context, error) error) Tool {
	return t.Around(func(ctx context.Context, handler func(context.Context) (any, error)) (any, error) {
		answer, err := handler(ctx)
		if err != nil {
			err = replace(ctx, err)
		}
		return answer, err
	})
}

// Schema describes the tool's arguments.
func (t Tool) Schema() Schema {
	schema := t.args.schema()
	if t.route != nil && t.route.Listed {
		route := Schema{Type: "string", Description: t.route.Description}
		schema.Properties = append(schema.Properties, Property{Name: t.route.Parameter, Schema: route})
	}
	return schema
}

func (t Tool) listing() (mcp.Tool, error) {
	schema, err := json.Marshal(t.Schema())
	listed := mcp.NewToolWithRawSchema(t.Name, t.Description, schema)
	listed.Annotations = mcp.ToolAnnotation{
		ReadOnlyHint:    new(t.Effect == ReadOnly),
		DestructiveHint: new(t.Effect == Destructive),
		IdempotentHint:  new(t.Idempotent || t.Effect == ReadOnly),
		OpenWorldHint:   new(t.OpenWorld),
	}
	return listed, err
}
