package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// findRoot gives the project's folder, or "" if the server runs in none: desktop
// clients start it at the top of the disk, in the home folder or in a system folder.
func findRoot(configured string) (string, error) {
	if configured != "" {
		root, err := resolve(configured, "")
		if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
			return "", fmt.Errorf("MCP_TASKS_ROOT=%q is not valid: use a folder that exists", configured)
		}
		return root, nil
	}
	start, err := filepath.Abs(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), "."))
	if err != nil || !exists(start) || isOutsideProjects(start) {
		return "", nil //nolint:nilerr // A working directory that is gone is no project, and no reason not to start.
	}
	// The walk ends below the home folder, which may be a repository of dotfiles.
	for folder := start; !isOutsideProjects(folder); folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, ".git")) {
			return folder, nil
		}
	}
	return start, nil
}

func isOutsideProjects(folder string) bool {
	home, _ := os.UserHomeDir()
	return folder == filepath.Dir(folder) || folder == filepath.Clean(home) || isSystemFolder(folder)
}

func exists(path string) bool {
	_, err := os.Stat(path) //nolint:gosec // The user's own settings name the path.
	return err == nil
}
