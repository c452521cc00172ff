package ollama

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ollama/ollama/api"

	"mcp-servers/shared/contracts"
)

// retried repeats a request that meets a passing fault, after 0.5, 1 and 2 seconds.
func retried[T any](ctx context.Context, request func() (T, error)) (T, error) {
	for pause := 500 * time.Millisecond; ; pause *= 2 {
		response, err := request()
		if !mayPass(err) || pause > 2*time.Second {
			return response, err
		}
		select {
		case <-ctx.Done():
			return response, err
		case <-time.After(pause):
		}
	}
}

// mayPass spots a server, or a proxy before it, that is busy or cannot load the model.
// An error comes with a status only before the first piece of an answer.
func mayPass(err error) bool {
	status, _ := errors.AsType[api.StatusError](err)
	return status.StatusCode == http.StatusTooManyRequests || status.StatusCode >= http.StatusInternalServerError
}

// isRefusal spots a server that takes no work at present, whatever the prompt.
func isRefusal(err error) bool {
	_, unauthorized := errors.AsType[api.AuthorizationError](err)
	status, _ := errors.AsType[api.StatusError](err)
	return unauthorized || status.StatusCode == http.StatusForbidden || mayPass(err)
}

// explain words an error for the user. One that it doesn't recognize gets the given code.
func (c *Client) explain(ctx context.Context, model string, err error, code contracts.Code) error {
	status, _ := errors.AsType[api.StatusError](err)
	unreachable, isUnreachable := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(context.Cause(ctx), context.Canceled):
		return contracts.Errorf(contracts.Failed,
			"model %q at %s didn't finish: the run was cancelled", model, c.address)
	case ctx.Err() != nil:
		return contracts.Errorf(contracts.Failed,
			"model %q at %s didn't finish: %w", model, c.address, context.Cause(ctx))
	case isUnreachable:
		return contracts.Errorf(contracts.Unavailable,
			"can't reach Ollama at %s to run model %q: %w; start it with `ollama serve`, or check OLLAMA_HOST",
			c.address, model, unreachable.Err)
	case strings.Contains(status.ErrorMessage, "does not support generate"):
		return contracts.Errorf(contracts.NotFound,
			"model %q at %s writes no text; name another in model or OLLAMA_MODEL", model, c.address)
	case status.StatusCode == http.StatusNotFound && strings.Contains(status.ErrorMessage, "model"),
		strings.HasPrefix(status.ErrorMessage, "invalid model"):
		return contracts.Errorf(contracts.NotFound,
			"Ollama at %s has no model %q; get it with `ollama pull %s`, or name another in model or OLLAMA_MODEL",
			c.address, model, model)
	}
	return contracts.Errorf(code,
		"model %q at %s failed: %.500s; see Ollama's log, and check OLLAMA_HOST", model, c.address, err.Error())
}
