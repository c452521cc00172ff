// Package ollama asks a model on an Ollama server for one answer, and sees to it that the model
// reads the whole prompt.
package ollama

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"

	"mcp-servers/shared/contracts"
)

// assumedLimit is the largest window asked of a model that doesn't state its own.
const assumedLimit = 131_072

// Client talks to one server.
type Client struct {
	api     *api.Client
	address string
}

// New reads OLLAMA_HOST with Ollama's own code, so that every spelling means the same to both.
// It makes no connection.
func New() (*Client, error) {
	// The value isn't repeated, since it may hold a password.
	invalid := contracts.Errorf(contracts.Invalid, "OLLAMA_HOST is not valid: "+
		"use a host, host:port or an http or https URL, with a port up to 65535 and no user or password")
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
	shown, err := retried(ctx, func() (*api.ShowResponse, error) {
		return c.api.Show(ctx, &api.ShowRequest{Model: name})
	})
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
