package ollama_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ollama/ollama/api"

	"mcp-servers/mcp-tasks/internal/infrastructure/ollama"
	"mcp-servers/mcp-tasks/internal/infrastructure/ollama/ollamatest"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

func connect(t *testing.T, host string) *ollama.Client {
	t.Helper()
	t.Setenv("OLLAMA_HOST", host)
	client, err := ollama.New()
	testkit.Must(t, err)
	return client
}

func wantError(t *testing.T, err error, code contracts.Code, texts ...string) {
	t.Helper()
	if err == nil || contracts.CodeOf(err) != code {
		t.Fatalf("got error %v, want one with code %d", err, code)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q should hold %q", err, text)
		}
	}
}

func ignore(int) {}

// conforms holds what must be true of the stand-in and of a real server alike.
func conforms(t *testing.T, host string) {
	client := connect(t, host)
	const framing = 4 // tokens that a real model puts around a prompt
	for _, c := range []struct {
		name, model string
		promptBytes int
		cutShort    bool
	}{
		{"a finished answer", ollamatest.Brief, 100, false},
		{"a prompt beyond the default window", ollamatest.Brief, 5_000, false},
		{"a prompt beyond the estimated window", ollamatest.Brief, 9_000, false},
		{"an answer that reaches num_predict", ollamatest.Capped, 100, true},
		{"an answer that fills the window", ollamatest.Endless, 400, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			pieces := 0
			prompt := strings.Repeat("x", c.promptBytes)
			answer, err := client.Generate(t.Context(), c.model, prompt, func(n int) { pieces = n })
			testkit.Must(t, err)
			t.Logf("%d tokens in, %d out, %d pieces, cut short %q: %.50q",
				answer.InputTokens, answer.OutputTokens, pieces, answer.CutShort, answer.Text)
			if answer.InputTokens < c.promptBytes || answer.InputTokens > c.promptBytes+framing {
				t.Errorf("the model read %d tokens of %d", answer.InputTokens, c.promptBytes)
			}
			words := len(strings.Fields(answer.Text))
			if words == 0 || pieces < 2 || answer.OutputTokens < words || answer.OutputTokens > words+1 ||
				(answer.CutShort != "") != c.cutShort {
				t.Errorf("got %+v in %d pieces", answer, pieces)
			}
		})
	}
	t.Run("a prompt beyond the model", func(t *testing.T) {
		_, err := client.Generate(t.Context(), ollamatest.Endless, strings.Repeat("x", 600), ignore)
		wantError(t, err, contracts.Invalid, host, `"endless"`, "512 tokens")
	})
	t.Run("left to its defaults, the server drops part of a prompt silently", func(t *testing.T) {
		raw, err := api.ClientFromEnvironment()
		testkit.Must(t, err)
		read := 0
		request := &api.GenerateRequest{Model: ollamatest.Capped, Prompt: strings.Repeat("x", 5_000)}
		testkit.Must(t, raw.Generate(t.Context(), request,
			func(piece api.GenerateResponse) error { read = piece.PromptEvalCount; return nil }))
		if t.Logf("it read %d of 5000 tokens", read); read == 0 || read > 4_096 {
			t.Fail()
		}
	})
	t.Run("an unknown model", func(t *testing.T) {
		_, err := client.Generate(t.Context(), "absent", "hello", ignore)
		wantError(t, err, contracts.NotFound, host, "ollama pull absent")
	})
	t.Run("a name that no model can have", func(t *testing.T) {
		_, err := client.Generate(t.Context(), "two words", "hello", ignore)
		wantError(t, err, contracts.NotFound, host, "has no model")
	})
	t.Run("cancellation", func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		answer, err := client.Generate(ctx, ollamatest.Endless, "x", func(int) { cancel(errors.New("enough")) })
		wantError(t, err, contracts.Failed, host, "enough")
		if answer.Text == "" {
			t.Error("what had arrived is lost")
		}
	})
}

func TestStandIn(t *testing.T) { conforms(t, ollamatest.Start(t, ollamatest.Options{}).URL) }

func TestServerThatAlwaysTruncates(t *testing.T) {
	conforms(t, ollamatest.Start(t, ollamatest.Options{Old: true}).URL)
}

func answering(t *testing.T, reply ollamatest.Reply) *ollamatest.Server {
	script := func(context.Context, string) ollamatest.Reply { return reply }
	return ollamatest.Start(t, ollamatest.Options{Script: script})
}

func TestThinkingGetsALargerWindow(t *testing.T) {
	server := answering(t, ollamatest.Reply{Text: "Whole.", Thinking: 10_000})
	answer, err := connect(t, server.URL).Generate(t.Context(), ollamatest.Brief, "hello", ignore)
	if err != nil || answer.Text != "Whole." || answer.CutShort != "" || len(server.Prompts()) != 2 {
		t.Errorf("got %+v and error %v after %d requests", answer, err, len(server.Prompts()))
	}
	server = answering(t, ollamatest.Reply{Text: "Never reached.", Thinking: 20_000})
	_, err = connect(t, server.URL).Generate(t.Context(), ollamatest.Brief, "hello", ignore)
	wantError(t, err, contracts.Failed, "the answer is empty")
}

func TestCloudModelIgnoresTheWindow(t *testing.T) {
	server := answering(t, ollamatest.Reply{Text: strings.Repeat("la ", 9_000)})
	answer, err := connect(t, server.URL).Generate(t.Context(), ollamatest.Brief, "hello", ignore)
	if err != nil || answer.CutShort != "" || answer.OutputTokens != 9_000 {
		t.Errorf("got %d tokens, cut short %q, error %v", answer.OutputTokens, answer.CutShort, err)
	}
}

func TestPassingFaultIsRetried(t *testing.T) {
	var requests atomic.Int32
	server := ollamatest.Start(t, ollamatest.Options{Script: func(context.Context, string) ollamatest.Reply {
		if requests.Add(1) == 1 {
			return ollamatest.Reply{Status: http.StatusServiceUnavailable, Text: "server busy"}
		}
		return ollamatest.Reply{Text: "Done."}
	}})
	answer, err := connect(t, server.URL).Generate(t.Context(), ollamatest.Brief, "hello", ignore)
	if err != nil || answer.Text != "Done." {
		t.Errorf("got %+v and error %v", answer, err)
	}
}

func TestBrokenAnswers(t *testing.T) {
	for want, reply := range map[string]ollamatest.Reply{
		"runner crashed": {Text: "so far",
			After: func(context.Context) error { return errors.New("runner crashed") }},
		"connection closed": {Text: "so far", HangUp: true},
		"answer is empty":   {Text: " "},
	} {
		server := answering(t, reply)
		answer, err := connect(t, server.URL).Generate(t.Context(), ollamatest.Brief, "hello", ignore)
		wantError(t, err, contracts.Failed, want, server.URL, `"brief"`)
		if answer.Text != reply.Text {
			t.Errorf("%s: kept %q", want, answer.Text)
		}
	}
}

func TestRunawayAnswerIsStopped(t *testing.T) {
	text := strings.Repeat(strings.Repeat("y", 99_999)+" ", 20)
	server := answering(t, ollamatest.Reply{Text: text})
	answer, err := connect(t, server.URL).Generate(t.Context(), ollamatest.Brief, "hello", ignore)
	if err != nil || answer.CutShort == "" || len(answer.Text) != 1_000_000 {
		t.Errorf("got %d bytes, cut short %q, error %v", len(answer.Text), answer.CutShort, err)
	}
}

func TestRefusalsThatNoPromptCauses(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    contracts.Code
	}{
		{http.StatusServiceUnavailable, "server busy, please try again", contracts.Unavailable},
		{http.StatusInternalServerError, "llama runner process has terminated", contracts.Unavailable},
		{http.StatusUnauthorized, "unauthorized", contracts.Unavailable},
		{http.StatusBadRequest, `"m" does not support generate`, contracts.NotFound},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/generate" {
				w.WriteHeader(c.status)
			}
			_, _ = fmt.Fprintf(w, `{"error":%q}`, c.message)
		}))
		t.Cleanup(server.Close)
		_, err := connect(t, server.URL).Generate(t.Context(), "m", "hello", ignore)
		wantError(t, err, c.want, server.URL, `"m"`)
	}
}

func TestStoppedServer(t *testing.T) {
	address := ollamatest.FreeAddress(t)
	_, err := connect(t, address).Generate(t.Context(), "mistral", "hello", ignore)
	wantError(t, err, contracts.Unavailable, address, `"mistral"`, "ollama serve")
}

// New connects to nothing, so these addresses are only parsed.
func TestHostSpellings(t *testing.T) {
	for written, want := range map[string]string{
		"":                         "http://127.0.0.1:11434",
		"gpu.test":                 "http://gpu.test:11434",
		"gpu.test:1234":            "http://gpu.test:1234",
		":1234":                    "http://:1234",
		"0.0.0.0":                  "http://127.0.0.1:11434",
		"[::]:1234":                "http://[::1]:1234",
		"::1":                      "http://[::1]:11434",
		"http://gpu.test":          "http://gpu.test:80",
		"https://gpu.test/ollama/": "https://gpu.test:443/ollama/",
		` "gpu.test:1234/" `:       "http://gpu.test:1234",
	} {
		if got := connect(t, written).Address(); got != want {
			t.Errorf("%q is %s, want %s", written, got, want)
		}
	}
	for _, written := range []string{
		"gpu.test:99999", "gpu.test:port", "ftp://gpu.test", "a b",
		"http://me:hunter2@gpu.test:1", "me:hunter2@gpu.test", "me:1/hunter2@gpu.test",
	} {
		t.Setenv("OLLAMA_HOST", written)
		_, err := ollama.New()
		if wantError(t, err, contracts.Invalid, "OLLAMA_HOST"); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q shows the password", err)
		}
	}
}
