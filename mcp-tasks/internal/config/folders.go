package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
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

func findDataDir(configured, root string) (string, error) {
	if configured != "" {
		return resolve(configured, root)
	}
	if root != "" {
		home := mainWorkTree(root)
		if dir := filepath.Join(home, ".mcp-tasks", "data"); exists(dir) || isWritable(home) {
			return dir, nil
		}
	}
	base, err := userDataDir()
	if err != nil {
		return "", errors.New("there is neither a project folder nor a home folder to keep data in: set MCP_TASKS_DATA_DIR")
	}
	return filepath.Join(base, "mcp-tasks"), nil
}

// mainWorkTree gives the folder that all work trees of root's repository have in common.
// In a linked work tree .git is a file that names its git folder, whose commondir names the main one.
func mainWorkTree(root string) string {
	gitDir, ok := follow(root, ".git", "gitdir:")
	if !ok {
		return root
	}
	common, ok := follow(gitDir, "commondir", "")
	switch {
	case !ok: // a submodule, which is a project of its own
		return root
	case filepath.Base(common) == ".git":
		return filepath.Dir(common)
	}
	return common
}

// follow reads the path that a file of git's holds.
func follow(folder, file, prefix string) (string, bool) {
	content, err := os.ReadFile(filepath.Join(folder, file)) //nolint:gosec // Git's own files in the user's project.
	target, ok := strings.CutPrefix(string(content), prefix)
	if err != nil || !ok {
		return "", false
	}
	path, err := resolve(strings.TrimSpace(target), folder)
	return path, err == nil && exists(path)
}

func userDataDir() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
