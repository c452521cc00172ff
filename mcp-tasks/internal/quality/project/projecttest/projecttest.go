// Package projecttest lays out small projects for tests.
package projecttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// Files maps slash-separated paths to their content. Content that starts with #! is executable.
type Files = map[string]string

// New writes the files into a temporary folder, and returns it.
func New(t testing.TB, files Files) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	Write(t, root, files)
	return root
}

// Write adds or replaces files under a folder.
func Write(t testing.TB, root string, files Files) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(root, name), os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.Must(t, os.WriteFile(path, []byte(content), mode))
	}
}
