// Package contracts holds the types that cross package and server boundaries.
// It imports no driver and no SDK.
package contracts

import (
	"errors"
	"fmt"
	"slices"
)

// Code says what kind of failure an error is, and so what a caller can do about it.
type Code int

// The first three codes mean that the request could not be carried out; the rest, that a rule refused it.
const (
	Failed      Code = iota // execution went wrong
	NotFound                // the thing named does not exist
	Unavailable             // a database or service cannot be reached; a later call may succeed
	Invalid                 // the arguments are malformed or out of range
	Denied                  // the policy or the workflow forbids it
	Conflict                // someone else holds or has changed the thing
)

// IsRefusal reports whether a rule turned the request down.
func (c Code) IsRefusal() bool { return c == Invalid || c == Denied || c == Conflict }

// Error is a failure whose message names the cause and the next step.
type Error struct {
	Code     Code
	message  error
	redacted string
}

func (e *Error) Error() string { return e.message.Error() }
func (e *Error) Unwrap() error { return e.message }

// Errorf formats like fmt.Errorf. Arguments marked with Private are left out of the Redacted message.
func Errorf(code Code, format string, args ...any) error {
	shown, logged := slices.Clone(args), slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case private:
			shown[i], logged[i] = arg.value, arg
		case error:
			logged[i] = errors.New(Redacted(arg))
		}
	}
	return &Error{Code: code, message: fmt.Errorf(format, shown...), redacted: fmt.Errorf(format, logged...).Error()}
}

// Private marks an argument of Errorf as row data or a bound value: the caller sees it and mcp_log does not.
func Private(value any) any { return private{value} }

type private struct{ value any }

func (private) Format(state fmt.State, _ rune) { _, _ = state.Write([]byte("?")) }
func (private) Error() string                  { return "?" }

// Redacted returns the message of err without its Private parts.
func Redacted(err error) string {
	if e, ok := errors.AsType[*Error](err); ok && e.redacted != e.Error() {
		return e.redacted
	}
	return err.Error()
}

// CodeOf returns the code of the outermost Error in err's chain, or Failed if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Failed
}
