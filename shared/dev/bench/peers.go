package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

var peerPackages = []string{
	"@bytebase/dbhub@2.1.0", "@toolbox-sdk/server@1.12.0",
	"mcp-shrimp-task-manager@1.0.21", "task-master-ai@0.43.1", "backlog.md@1.52.0",
}

// npmPlatform ends the name of a package that holds a native binary. Those run directly, without their Node launchers.
var npmPlatform = runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

// installPeers fetches the peers once, outside the repository, and returns the path of node.
func (l *lab) installPeers() (node string, err error) {
	var major int
	if version, err := exec.Command("node", "--version").Output(); err == nil {
		_, _ = fmt.Sscanf(string(version), "v%d", &major) // Anything else leaves it 0.
	}
	if major < 22 {
		return "", errors.New("the peers need Node 22 or later on PATH")
	}
	if _, err := os.Stat(l.peer(".package-lock.json")); err != nil {
		args := append([]string{"install", "--prefix", l.peers, "--no-audit", "--no-fund", "--no-update-notifier",
			"--ignore-scripts"}, peerPackages...)
		install := exec.Command("npm", args...) //nolint:gosec // The packages are constants.
		install.Stdout, install.Stderr = os.Stderr, os.Stderr
		if err := install.Run(); err != nil {
			return "", fmt.Errorf("installing the peers: %w", err)
		}
	}
	return exec.LookPath("node")
}

func (l *lab) peer(path string) string { return filepath.Join(l.peers, "node_modules", path) }
