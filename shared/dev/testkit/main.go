package testkit

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"
)

// shared is what the tests of one package have in common. Main removes it.
var shared struct {
	sync.Mutex
	underMain bool
	server    *Server
	binDir    string
	binaries  map[string]string
}

// Main is the TestMain of a package that uses NewDatabase, SharedServer or Binary.
func Main(m *testing.M) {
	shared.underMain, shared.binaries = true, map[string]string{}
	m.Run()
	if shared.server != nil {
		shared.server.Close()
	}
	_ = os.RemoveAll(shared.binDir)
}

func lockShared(t testing.TB) (unlock func()) {
	t.Helper()
	if !shared.underMain {
		t.Fatal("this package's TestMain must call testkit.Main")
	}
	shared.Lock()
	return shared.Unlock
}

// SharedServer returns the server that the package's tests share, starting it on first use.
func SharedServer(t testing.TB) *Server {
	t.Helper()
	defer lockShared(t)()
	if shared.server == nil {
		server, err := StartServer()
		Must(t, err)
		shared.server = server
	}
	return shared.server
}

// Binary builds a program of the workspace, such as "mcp-db", once for the package's tests.
// It has the race detector if they do.
func Binary(t testing.TB, name string) string {
	t.Helper()
	defer lockShared(t)()
	if path, built := shared.binaries[name]; built {
		return path
	}
	if shared.binDir == "" {
		dir, err := os.MkdirTemp("", "mcp-bin-")
		Must(t, err)
		shared.binDir = dir
	}
	path := filepath.Join(shared.binDir, filepath.Base(name))
	args := []string{"build", "-o", path, "-ldflags=-s -w"}
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := command("go", append(args, "mcp-servers/"+name)...).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", name, err, output)
	}
	shared.binaries[name] = path
	return path
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience is how long a test waits for something that should come at once, even on a loaded machine.
const patience = 2 * time.Minute

// Eventually polls until holds is true, for things that give no signal.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
