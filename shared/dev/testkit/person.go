package testkit

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// Person answers the forms that a server shows through a Client.
type Person struct {
	// Answer gives the value of a form's one field: true, false or a text. nil declines the form.
	Answer func(message string) any

	mu    sync.Mutex
	asked []string
}

// Answering returns a person who gives the same answer to every question.
func Answering(answer any) *Person { return &Person{Answer: func(string) any { return answer }} }

// Asked returns the messages of the forms so far.
func (p *Person) Asked() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.asked)
}

// Elicit implements mcp-go's client.ElicitationHandler.
func (p *Person) Elicit(_ context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	p.mu.Lock()
	p.asked = append(p.asked, request.Params.Message)
	p.mu.Unlock()
	var schema struct{ Required [1]string }
	text, err := json.Marshal(request.Params.RequestedSchema)
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	response := mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionDecline}
	if answer := p.Answer(request.Params.Message); answer != nil {
		response.Action, response.Content = mcp.ElicitationResponseActionAccept, Args{schema.Required[0]: answer}
	}
	return &mcp.ElicitationResult{ElicitationResponse: response}, err
}
