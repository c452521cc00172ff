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

func TestSecretsAreWithheld(t *testing.T) {
	for _, name := range []string{"DB_PASSWORD", "DB_PASSWORD_FILE", "LOG_DB_PASSWORD", "MYSQL_PWD", "GOOGLE_API_KEY", "GOPROXY", "ANY_NAME"} {
		t.Setenv(name, "hunter2")
	}
	t.Setenv("LC_TIME", "C")
	result, err := Run(t.Context(), t.TempDir(), "env")
	testkit.Must(t, err)
	if shown := string(result.Stdout); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "PATH=") || !strings.Contains(shown, "LC_TIME=C") {
		t.Errorf("the program saw:\n%s", shown)
	}
}

func TestCancellationEndsGrandchildren(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	ctx, cancel := context.WithCancelCause(t.Context())
	ended := make(chan error)
	go func() {
		_, err := Run(ctx, dir, "sh", "-c", "sleep 9999 >pipe & wait")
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
	if _, err := Run(t.Context(), t.TempDir(), "yes"); err == nil || !strings.Contains(err.Error(), "more than 32 MB") {
		t.Errorf("got %v", err)
	}
}
