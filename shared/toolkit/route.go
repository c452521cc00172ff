package toolkit

import (
	"context"

	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

// Route is a parameter that chooses which of several like tools runs a call, such as the one on a given database.
type Route struct {
	Parameter, Description string
	// Listed puts the parameter into the schema. It is accepted either way.
	Listed bool
	// Choose gets the parameter's value, which is empty if the call has none.
	Choose func(ctx context.Context, value string) (Destination, error)
}

// Destination is where a Route leads.
type Destination struct {
	// Tool takes the same arguments as the routed one.
	Tool Tool
	// Shown, if set, is in the reply under the parameter's name.
	Shown string
}

// Routed returns the tool with one more parameter, by which route chooses the tool that runs.
func (t Tool) Routed(route Route) Tool {
	t.route = &route
	return t
}

// destination follows the tool's route, if it has one, and takes its parameter out of the arguments.
func (t Tool) destination(ctx context.Context, given members) (Destination, error) {
	if t.route == nil {
		return Destination{Tool: t}, nil
	}
	var value string
	if raw := given[t.route.Parameter]; len(raw) > 0 && string(raw) != "null" {
		var isScalar bool
		if value, isScalar = scalarText(raw); !isScalar {
			return Destination{}, mismatch(t.route.Parameter, "a string", raw)
		}
	}
	delete(given, t.route.Parameter)
	to, err := t.route.Choose(ctx, value)
	if err == nil && value != "" { // A value that led nowhere may be anything, such as a URL with its password.
		mcplog.Note(ctx, t.route.Parameter, value)
	}
	return to, err
}

// appendDestination adds the member that says where the call went, if it is to be shown.
func (t Tool) appendDestination(text []byte, to Destination) []byte {
	if to.Shown == "" {
		return text
	}
	text = reply.AppendString(append(text, ','), t.route.Parameter)
	return reply.AppendString(append(text, ':'), to.Shown)
}
