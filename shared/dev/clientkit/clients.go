package clientkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// Env gives the variables with which both clients use the model, and keep their files in a folder of the test.
// It fails the test where the clients could reach more than loopback.
func (m *Model) Env(t testing.TB) []string {
	t.Helper()
	interfaces, err := net.Interfaces()
	testkit.Must(t, err)
	for _, network := range interfaces {
		if network.Flags&net.FlagUp != 0 && network.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the network interface %s is up; run this test through make test-clients", network.Name)
		}
	}
	home := t.TempDir()
	config := fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`, m.URL)
	testkit.Must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(config), 0o600))
	return []string{
		"ANTHROPIC_BASE_URL=" + m.URL, "ANTHROPIC_API_KEY=scripted", "CLAUDE_CONFIG_DIR=" + home,
		"CLAUDE_CODE_MAX_RETRIES=0", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// Codex wants its home outside the temporary folder.
		"CODEX_HOME=" + home, "TMPDIR=" + t.TempDir(),
	}
}

// Run runs "claude" or "codex" from PATH to its end, against the model.
func (m *Model) Run(t testing.TB, client string, options testkit.Options) testkit.Outcome {
	t.Helper()
	program, err := exec.LookPath(client)
	testkit.Must(t, err)
	options.Env = append(m.Env(t), options.Env...)
	return testkit.Run(t, program, options)
}
