//go:build ollama

package ollama_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"testing"

	"github.com/ollama/ollama/api"

	"mcp-servers/mcp-tasks/internal/infrastructure/ollama/ollamatest"
	"mcp-servers/shared/dev/testkit"
)

// TestRealServer needs `ollama` on PATH. It runs a server of its own, with models that it writes itself.
func TestRealServer(t *testing.T) {
	address := ollamatest.FreeAddress(t)
	var log bytes.Buffer
	server := exec.CommandContext(t.Context(), "ollama", "serve")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "OLLAMA_HOST=" + address,
		"OLLAMA_NO_CLOUD=1", "OLLAMA_CONTEXT_LENGTH=4096"}
	server.Stderr = &log
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) } // which ends its runners too
	testkit.Must(t, server.Start())
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Logf("the end of the server's log:\n%s", log.Bytes()[max(0, log.Len()-3_000):])
		}
	})
	client := api.NewClient(&url.URL{Scheme: "http", Host: address}, http.DefaultClient)
	testkit.Eventually(t, "Ollama answers", func() bool { return client.Heartbeat(t.Context()) == nil })
	version, err := client.Version(t.Context())
	testkit.Must(t, err)
	t.Log("Ollama", version)

	for name, parameters := range map[string]map[string]any{
		ollamatest.Brief:   {"stop": []string{" " + words[0]}},
		ollamatest.Capped:  {"num_predict": 5},
		ollamatest.Endless: {},
	} {
		parameters["seed"], parameters["temperature"], parameters["top_k"] = 1, 5, len(words)
		model := tinyModel(ollamatest.Limits[name])
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(model))
		testkit.Must(t, client.CreateBlob(t.Context(), digest, bytes.NewReader(model)))
		testkit.Must(t, client.Create(t.Context(),
			&api.CreateRequest{Model: name, Files: map[string]string{"tiny.gguf": digest}, Template: "{{ .Prompt }}",
				Parameters: parameters},
			func(api.ProgressResponse) error { return nil }))
	}
	conforms(t, "http://"+address)
}

var words = []string{"omega", "alpha", "beta", "gamma", "delta", "zeta", "eta", "theta", "iota", "kappa"}

// width is the length of every row of weights.
const width = 64

// tinyModel writes a one-layer Llama in GGUF version 3. Its weights are random, but for one
// dimension that makes it prefer the words above to every other token.
func tinyModel(contextLength int) []byte {
	const control, byteToken, normal = 3, 6, 1
	tokens, kinds := []string{"<unk>", "<s>", "</s>"}, []int32{2, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, byteToken)
	}
	for _, word := range words {
		tokens, kinds = append(tokens, "▁"+word), append(kinds, normal)
	}
	var g gguf
	g.set("general.architecture", "llama")
	g.set("tokenizer.ggml.model", "llama")
	g.set("tokenizer.ggml.tokens", tokens)
	g.set("tokenizer.ggml.token_type", kinds)
	g.set("tokenizer.ggml.scores", make([]float32, len(tokens)))
	g.set("llama.attention.layer_norm_rms_epsilon", float32(1e-5))
	g.set("llama.context_length", contextLength)
	g.set("llama.block_count", 1)
	g.set("llama.embedding_length", width)
	g.set("llama.feed_forward_length", width)
	g.set("llama.rope.dimension_count", width)
	g.set("llama.attention.head_count", 1)
	g.set("llama.attention.head_count_kv", 1)

	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the model must be the same on every run
	noise := func(int, int) float32 { return float32(random.NormFloat64()) / 50 }
	lifted := func(firstRow int) func(row, column int) float32 {
		return func(row, column int) float32 {
			if column == 0 && row >= firstRow {
				return 2
			}
			return noise(row, column)
		}
	}
	g.tensor("token_embd", len(tokens), lifted(0))
	g.tensor("output", len(tokens), lifted(len(tokens)-len(words)))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.tensor(name, 1, func(int, int) float32 { return 1 })
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		g.tensor("blk.0."+name, width, noise)
	}
	return g.bytes()
}

type gguf struct {
	keys, tensors         int64
	metadata, index, data []byte
}

func put(dst []byte, values ...any) []byte {
	for _, value := range values {
		if text, ok := value.(string); ok {
			dst = append(put(dst, int64(len(text))), text...)
		} else {
			dst, _ = binary.Append(dst, binary.LittleEndian, value)
		}
	}
	return dst
}

func (g *gguf) set(key string, value any) {
	const uint32Type, int32Type, float32Type, stringType, arrayType int32 = 4, 5, 6, 8, 9
	g.keys++
	switch value := value.(type) {
	case int:
		g.metadata = put(g.metadata, key, uint32Type, uint32(value)) //nolint:gosec // small constants
	case float32:
		g.metadata = put(g.metadata, key, float32Type, value)
	case string:
		g.metadata = put(g.metadata, key, stringType, value)
	case []int32:
		g.metadata = put(g.metadata, key, arrayType, int32Type, int64(len(value)), value)
	case []float32:
		g.metadata = put(g.metadata, key, arrayType, float32Type, int64(len(value)), value)
	case []string:
		g.metadata = put(g.metadata, key, arrayType, stringType, int64(len(value)))
		for _, text := range value {
			g.metadata = put(g.metadata, text)
		}
	}
}

func (g *gguf) tensor(name string, rows int, weight func(row, column int) float32) {
	const dimensions, float32Tensor int32 = 2, 0
	g.tensors++
	g.index = put(g.index, name+".weight", dimensions, int64(width), int64(rows), float32Tensor, int64(len(g.data)))
	for i := range rows * width {
		g.data = put(g.data, weight(i/width, i%width))
	}
}

func (g *gguf) bytes() []byte {
	const version, alignment = int32(3), 32
	header := put([]byte("GGUF"), version, g.tensors, g.keys, g.metadata, g.index)
	return put(header, make([]byte, -len(header)&(alignment-1)), g.data)
}
