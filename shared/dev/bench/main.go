// Bench drives our binaries and their peers over stdio, in turns on the same data, and prints Markdown tables.
// It runs on Linux, from the repository's root, after `make build`. Its arguments name the suites to run.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mcp-servers/shared/dev/testkit"
)

// lab is what every suite works with.
type lab struct {
	server *testkit.Server
	dir    string // for data files; removed with the server
	bin    string
	peers  string // where the npm packages are, or will be, installed
}

var suites = []struct {
	name string
	run  func(*lab) error
}{
	{"db", (*lab).compareDatabaseServers},
	{"writes", (*lab).compareWrites},
	{"tasks", (*lab).compareTaskServers},
	{"released", (*lab).compareWithRelease},
	{"tasks-scale", (*lab).scaleTasks},
	{"evidence", (*lab).evidence},
	{"work", (*lab).work},
	{"crowd", (*lab).crowd},
	// Last, because its thousands of tables slow every look-up of foreign keys on the server.
	{"db-scale", (*lab).scaleDatabase},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	l := &lab{}
	flag.StringVar(&l.peers, "peers", filepath.Join(cache, "mcp-servers", "peers"), "`folder` for the peers' npm packages")
	flag.Parse()
	if l.bin, err = filepath.Abs("bin"); err != nil {
		return err
	}
	if l.server, err = testkit.StartServer("--innodb-buffer-pool-size=1G", "--innodb-log-file-size=256M"); err != nil {
		return err
	}
	defer l.server.Close()
	l.dir = l.server.Dir

	var names []string
	for _, suite := range suites {
		names = append(names, suite.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no suite %q; choose from %v", name, names)
		}
	}
	for _, suite := range suites {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), suite.name) {
			if err := suite.run(l); err != nil {
				return fmt.Errorf("%s: %w", suite.name, err)
			}
		}
	}
	return nil
}

// database creates a database and runs a script in it.
func (l *lab) database(name, script string) (*testkit.Database, error) {
	database, err := l.server.CreateDatabase(name)
	if err == nil && script != "" {
		_, err = database.DB.Exec(script)
	}
	return database, err
}

// writeFiles writes each path under the lab's folder.
func (l *lab) writeFiles(files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(l.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
