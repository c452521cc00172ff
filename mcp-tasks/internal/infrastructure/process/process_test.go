//go:build unix

package process

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestToolsSeeOnlyListedVariables(t *testing.T) {
	for _, name := range []string{"DB_PASSWORD", "LOG_DB_PASSWORD", "MYSQL_PWD", "GOOGLE_API_KEY", "GOPROXY", "ANY"} {
		t.Setenv(name, "hunter2")
	}
	t.Setenv("LC_TIME", "C")
	result, err := Command{Program: "env", Env: ToolEnvironment()}.Capture(t.Context())
	testkit.Must(t, err)
	if shown := string(result.Stdout); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "LC_TIME=C") {
		t.Errorf("the program saw:\n%s", shown)
	}
}

func TestTheUsersCommandsSeeAllButThePassword(t *testing.T) {
	for _, name := range []string{"DB_PASSWORD", "DB_PASSWORD_FILE", "LOG_DB_PASSWORD", "MYSQL_PWD", "COPY"} {
		t.Setenv(name, "hunter2")
	}
	t.Setenv("DATABASE_URL", "mysql://app:hunter2@localhost/app")
	t.Setenv("JAVA_HOME", "/opt/java")
	result, err := Command{Program: "env", Env: UserEnvironment()}.Capture(t.Context())
	testkit.Must(t, err)
	if shown := string(result.Stdout); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "/opt/java") {
		t.Errorf("the program saw:\n%s", shown)
	}
}

func TestTailKeepsTheEndAsPlainText(t *testing.T) {
	tail := &Tail{Limit: 24}
	for range 100 {
		_, _ = tail.Write([]byte("0123456789"))
	}
	_, _ = tail.Write([]byte("\x1b[31mred\x1b[0m\r\n\x00end\xff\n"))
	if got := tail.String(); got != "…6789red\nend\uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestCancellationEndsGrandchildren(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	ctx, cancel := context.WithCancelCause(t.Context())
	ended := make(chan error)
	go func() {
		_, err := Command{Dir: dir, Program: "sh", Args: []string{"-c", "sleep 9999 >pipe & wait"}}.Run(ctx)
		ended <- err
	}()
	pipe, err := os.OpenInRoot(dir, "pipe") // returns once the grandchild has the other end
	testkit.Must(t, err)
	cause := errors.New("too slow")
	cancel(cause)
	_, err = io.ReadAll(pipe) // returns once it is dead
	testkit.Must(t, errors.Join(err, pipe.Close()))
	if err := <-ended; !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestEndlessOutputIsStopped(t *testing.T) {
	_, err := Command{Program: "yes"}.Capture(t.Context())
	if err == nil || !strings.Contains(err.Error(), "more than 32 MB") {
		t.Errorf("got %v", err)
	}
}
