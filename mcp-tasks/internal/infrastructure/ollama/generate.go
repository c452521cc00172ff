package ollama

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ollama/ollama/api"

	"mcp-servers/shared/contracts"
)

const (
	// answerRoom is how many tokens a window keeps for the answer, where the model allows.
	answerRoom = 4_096
	// MaxAnswerBytes ends an answer that doesn't end by itself.
	MaxAnswerBytes = 1_000_000
)

var (
	errOverflow = errors.New("the prompt exceeds the context window")
	errTooLong  = errors.New("the answer is too long")
)

// Answer is what a model wrote. Token counts are the server's, and 0 if it never gave them.
type Answer struct {
	Text                      string
	InputTokens, OutputTokens int
	// CutShort, when set, says why the text ends before the model had finished.
	CutShort string
	// crowdedOut is set if the model's thinking left its answer too little of the window.
	crowdedOut bool
}

// Generate answers a prompt, calling progress with the number of pieces received so far. The window starts from
// an estimate, and doubles while the prompt or the model's thinking overflows it. With an error, the answer holds
// what had arrived.
func (c *Client) Generate(ctx context.Context, name, prompt string, progress func(pieces int)) (Answer, error) {
	model, err := c.Model(ctx, name)
	if err != nil {
		return Answer{}, err
	}
	// Every change of window reloads the model, so windows are few: powers of two.
	window := 2 * answerRoom
	for window < len(prompt)/3+answerRoom {
		window *= 2
	}
	for window = max(window, model.preferred); ; window *= 2 {
		window = min(window, model.Limit)
		answer, err := retried(ctx, func() (Answer, error) { return c.generate(ctx, name, prompt, window, progress) })
		switch {
		case (errors.Is(err, errOverflow) || answer.crowdedOut) && window < model.Limit:
		case errors.Is(err, errOverflow):
			return Answer{}, contracts.Errorf(contracts.Invalid,
				"the prompt (%d bytes) doesn't fit the context window of model %q at %s (%d tokens); "+
					"shorten or split the task, or choose a model with a larger window",
				len(prompt), name, c.address, window)
		case isRefusal(err):
			return answer, c.explain(ctx, name, err, contracts.Unavailable)
		case err != nil:
			return answer, c.explain(ctx, name, err, contracts.Failed)
		default:
			return answer, nil
		}
	}
}

func (c *Client) generate(ctx context.Context, model, prompt string, window int, progress func(int)) (Answer, error) {
	request := &api.GenerateRequest{
		Model: model, Prompt: prompt, Options: map[string]any{"num_ctx": window},
		// By default Ollama drops what doesn't fit, before and while it answers, and says nothing.
		Truncate: new(false), Shift: new(false),
	}
	var text strings.Builder
	var last api.GenerateResponse
	pieces, thought := 0, false
	err := c.api.Generate(ctx, request, func(piece api.GenerateResponse) error {
		last, pieces, thought = piece, pieces+1, thought || piece.Thinking != ""
		if text.Len()+len(piece.Response) > MaxAnswerBytes {
			return errTooLong
		}
		text.WriteString(piece.Response)
		progress(pieces)
		return ctx.Err()
	})
	answer := Answer{Text: text.String(), InputTokens: last.PromptEvalCount, OutputTokens: last.EvalCount}
	empty, cut := strings.TrimSpace(answer.Text) == "", last.DoneReason == "length"
	// An answer that ends well short of the window has met num_predict, which a larger window does not raise.
	answer.crowdedOut = cut && (empty || thought) && answer.InputTokens+answer.OutputTokens > window/2
	switch {
	case errors.Is(err, errTooLong) && !empty:
		answer.CutShort = fmt.Sprintf("it was stopped at %d bytes", MaxAnswerBytes)
	case err != nil && pieces == 0 && mentionsOverflow(err.Error()):
		return answer, errOverflow
	case err != nil:
		return answer, err
	case !last.Done:
		return answer, errors.New("the connection closed before the answer was complete")
	case answer.InputTokens == window:
		// A server too old to know `truncate` cuts the prompt to the window. A cloud model ignores the window,
		// and may read and write more.
		return answer, errOverflow
	case empty:
		return answer, fmt.Errorf("the answer is empty, and ended for the reason %q", last.DoneReason)
	case cut:
		answer.CutShort = fmt.Sprintf(
			"it reached the model's num_predict, or filled the context window of %d tokens", window)
	}
	return answer, nil
}

// mentionsOverflow goes by wording, since the status code differs among Ollama's versions and runners.
func mentionsOverflow(message string) bool {
	return strings.Contains(message, "context") &&
		(strings.Contains(message, "exceeds") || strings.Contains(message, "longer than"))
}
