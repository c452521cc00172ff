// Package ollama asks a model on an Ollama server for one answer, and sees to it that the model
// reads the whole prompt.
package ollama

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"

	"mcp-servers/shared/contracts"
)

const (
	// answerRoom is how many tokens a window keeps for the answer, where the model allows.
	answerRoom = 4_096
	// assumedLimit is the largest window asked of a model that doesn't state its own.
	assumedLimit = 131_072
	// MaxAnswerBytes ends an answer that doesn't end by itself.
	MaxAnswerBytes = 1_000_000
)

var (
	errOverflow = errors.New("the prompt exceeds the context window")
	errTooLong  = errors.New("the answer is too long")
)

// Client talks to one server.
type Client struct {
	api     *api.Client
	address string
}

// New reads OLLAMA_HOST with Ollama's own code, so that every spelling means the same to both.
// It makes no connection.
func New() (*Client, error) {
	// The value isn't repeated, since it may hold a password.
	invalid := contracts.Errorf(contracts.Invalid, "OLLAMA_HOST is not valid: use a host, host:port or an http or https URL, with a port up to 65535 and no user or password")
	if written := envconfig.Var("OLLAMA_HOST"); strings.Contains(written, "@") || hasBadPort(written) {
		return nil, invalid
	}
	host := envconfig.ConnectableHost()
	if _, err := url.Parse(host.String()); err != nil || host.Scheme != "http" && host.Scheme != "https" {
		return nil, invalid
	}
	return &Client{api: api.NewClient(host, http.DefaultClient), address: host.String()}, nil
}

// hasBadPort spots a port that Ollama would replace by its default, sending tasks elsewhere.
func hasBadPort(written string) bool {
	if _, rest, ok := strings.Cut(written, "://"); ok {
		written = rest
	}
	written, _, _ = strings.Cut(strings.TrimSpace(written), "/")
	_, port, _ := net.SplitHostPort(written)
	_, err := strconv.ParseUint(port, 10, 16)
	return port != "" && err != nil
}

// Address is the server's URL.
func (c *Client) Address() string { return c.address }

// Answer is what a model wrote. Token counts are the server's, and 0 if it never gave them.
type Answer struct {
	Text                      string
	InputTokens, OutputTokens int
	// CutShort, when set, says why the text ends before the model had finished.
	CutShort string
}

// Model is a model that the server has.
type Model struct {
	Name string
	// Limit is its largest context window, in tokens.
	Limit int
	// preferred is the window that its Modelfile asks for.
	preferred int
}

// Model looks a model up, which also shows that the server answers.
func (c *Client) Model(ctx context.Context, name string) (Model, error) {
	shown, err := c.api.Show(ctx, &api.ShowRequest{Model: name})
	if err != nil {
		return Model{}, c.explain(ctx, name, err, contracts.Unavailable)
	}
	limit, _ := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64)
	model := Model{Name: name, Limit: cmp.Or(int(limit), assumedLimit)}
	for line := range strings.Lines(shown.Parameters) {
		if value, ok := strings.CutPrefix(line, "num_ctx "); ok {
			model.preferred, _ = strconv.Atoi(strings.TrimSpace(value))
		}
	}
	return model, nil
}

// Generate answers a prompt, calling progress with the number of pieces received so far. The window
// starts from an estimate and doubles while the server finds the prompt too long. With an error,
// the answer holds what had arrived.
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
		answer, err := c.generate(ctx, name, prompt, window, progress)
		switch {
		case errors.Is(err, errOverflow) && window < model.Limit:
		case errors.Is(err, errOverflow):
			return Answer{}, contracts.Errorf(contracts.Invalid, "the prompt (%d bytes) doesn't fit the context window of model %q at %s (%d tokens); shorten or split the task, or choose a model with a larger window", len(prompt), name, c.address, window)
		case isRefusal(err):
			return answer, c.explain(ctx, name, err, contracts.Unavailable)
		case err != nil:
			return answer, c.explain(ctx, name, err, contracts.Failed)
		default:
			return answer, nil
		}
	}
}

func (c *Client) generate(ctx context.Context, model, prompt string, window int, progress func(pieces int)) (Answer, error) {
	request := &api.GenerateRequest{
		Model: model, Prompt: prompt, Options: map[string]any{"num_ctx": window},
		// By default Ollama drops what doesn't fit, before and while it answers, and says nothing.
		Truncate: new(false), Shift: new(false),
	}
	var text strings.Builder
	var last api.GenerateResponse
	pieces := 0
	err := c.api.Generate(ctx, request, func(piece api.GenerateResponse) error {
		last, pieces = piece, pieces+1
		if text.Len()+len(piece.Response) > MaxAnswerBytes {
			return errTooLong
		}
		text.WriteString(piece.Response)
		progress(pieces)
		return ctx.Err()
	})
	answer := Answer{Text: text.String(), InputTokens: last.PromptEvalCount, OutputTokens: last.EvalCount}
	switch {
	case errors.Is(err, errTooLong) && strings.TrimSpace(answer.Text) != "":
		answer.CutShort = fmt.Sprintf("it was stopped at %d bytes", MaxAnswerBytes)
	case err != nil && pieces == 0 && mentionsOverflow(err.Error()):
		return answer, errOverflow
	case err != nil:
		return answer, err
	case !last.Done:
		return answer, errors.New("the connection closed before the answer was complete")
	case answer.InputTokens >= window: // a server too old to know `truncate` cuts the prompt to the window
		return answer, errOverflow
	case strings.TrimSpace(answer.Text) == "":
		return answer, fmt.Errorf("the answer is empty, and ended for the reason %q", last.DoneReason)
	case last.DoneReason == "length" || answer.InputTokens+answer.OutputTokens > window:
		answer.CutShort = fmt.Sprintf("it reached the model's num_predict, or filled the context window of %d tokens", window)
	}
	return answer, nil
}

// isRefusal spots a server, or a proxy before it, that takes no work at present.
func isRefusal(err error) bool {
	_, unauthorized := errors.AsType[api.AuthorizationError](err)
	status, _ := errors.AsType[api.StatusError](err)
	return unauthorized || slices.Contains([]int{http.StatusForbidden, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable}, status.StatusCode)
}

// mentionsOverflow goes by wording, since the status code differs among Ollama's versions and runners.
func mentionsOverflow(message string) bool {
	return strings.Contains(message, "context") && (strings.Contains(message, "exceeds") || strings.Contains(message, "longer than"))
}

// explain gives code to any error that it doesn't recognize. That is Unavailable where the prompt can't be to blame.
func (c *Client) explain(ctx context.Context, model string, err error, code contracts.Code) error {
	status, _ := errors.AsType[api.StatusError](err)
	unreachable, isUnreachable := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(context.Cause(ctx), context.Canceled):
		return contracts.Errorf(contracts.Failed, "model %q at %s didn't finish: the run was cancelled", model, c.address)
	case ctx.Err() != nil:
		return contracts.Errorf(contracts.Failed, "model %q at %s didn't finish: %w", model, c.address, context.Cause(ctx))
	case isUnreachable:
		return contracts.Errorf(contracts.Unavailable, "can't reach Ollama at %s to run model %q: %w; start it with `ollama serve`, or check OLLAMA_HOST", c.address, model, unreachable.Err)
	case strings.Contains(status.ErrorMessage, "does not support generate"):
		return contracts.Errorf(contracts.NotFound, "model %q at %s writes no text; name another in model or OLLAMA_MODEL", model, c.address)
	case status.StatusCode == http.StatusNotFound && strings.Contains(status.ErrorMessage, "model"), strings.HasPrefix(status.ErrorMessage, "invalid model"):
		return contracts.Errorf(contracts.NotFound, "Ollama at %s has no model %q; get it with `ollama pull %s`, or name another in model or OLLAMA_MODEL", c.address, model, model)
	}
	return contracts.Errorf(code, "model %q at %s failed: %.500s; see Ollama's log, and check OLLAMA_HOST", model, c.address, err.Error())
}
