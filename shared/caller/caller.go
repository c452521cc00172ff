// Package caller says who is behind a call, and reaches them: with progress reports, and with questions for a person.
// A face puts the Caller into the context. The package knows no protocol, so a service may use it.
package caller

import "context"

// Kind tells people from agents.
type Kind int

// A context without a Caller is Unknown, which never has a person's rights.
const (
	Unknown Kind = iota
	Agent
	Person
)

// Caller is who asked for a call.
type Caller struct {
	Kind Kind
	// Name is the name that an agent's client gave itself, or a person's login.
	Name string
	// Report sends a progress report. It is nil if nobody listens.
	Report func(done, total float64, message string)
	// Dialogue holds the call's questions and answers. It is nil if the client cannot ask a person.
	Dialogue *Dialogue
}

type contextKey struct{}

// With makes c the caller of everything under ctx.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the caller of ctx.
func From(ctx context.Context) Caller {
	if c, ok := ctx.Value(contextKey{}).(Caller); ok {
		return c
	}
	return Caller{Name: "unknown"}
}

// IsPerson reports whether a person made the call themselves, as opposed to through an agent.
func IsPerson(ctx context.Context) bool { return From(ctx).Kind == Person }

// Progress tells a client that asked for it how far the call has come; total is 0 if unknown.
// As the protocol requires, a report is dropped if its done has not grown, or if it comes after the reply.
func Progress(ctx context.Context, done, total float64, message string) {
	if report := From(ctx).Report; report != nil {
		report(done, total, message)
	}
}
