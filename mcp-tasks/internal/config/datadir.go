package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// findDataDir sets DataDir and FormerDataDir. A project has one data folder for all its work trees, and keeps it
// whatever happens to its permissions, so a folder that exists always comes before one that could be made.
func (s *Settings) findDataDir() (err error) {
	if s.DataDir != "" {
		s.DataDir, err = resolve(s.DataDir, s.Root)
		return err
	}
	if s.Root == "" {
		s.DataDir, err = UserDir()
		return err
	}
	repo, _ := git.Find(s.Root)
	if repo.Top != "" && repo.GitDir == "" && s.Store == Embedded {
		return fmt.Errorf("%s is a git work tree whose repository is gone or has moved, and the task list is kept "+
			"there. Run `git worktree repair` in the repository's new folder, or set MCP_TASKS_DATA_DIR", repo.Top)
	}
	project, inProject, inWorkTree := projectFolders(s.Root, repo)
	base, noHome := UserDir()
	inHome := filepath.Join(base, "projects", uniqueName(project))
	switch writable := isWritable(firstExisting(inProject)); {
	case exists(inProject):
		s.DataDir = inProject
	case exists(inWorkTree) && !writable:
		s.DataDir = inWorkTree
	case noHome == nil && exists(inHome), !writable:
		s.DataDir, err = inHome, noHome
	default:
		s.DataDir = inProject
	}
	if s.DataDir != inWorkTree {
		s.FormerDataDir = inWorkTree
	}
	return err
}

// projectFolders gives the project's folder in the main work tree, and the place of its data: in the repository's
// common git folder, where git clean does not reach, or else in the work tree.
func projectFolders(root string, repo git.Repo) (project, data, inWorkTree string) {
	below := func(folder string) string { return filepath.Join(folder, ".mcp-tasks", "data") }
	switch {
	case repo.GitDir == "":
		return root, below(root), below(root)
	case repo.Prefix() != ".":
		// MCP_TASKS_ROOT names a part of a repository, which has a list of its own.
		return root, filepath.Join(repo.CommonDir, "mcp-tasks-"+uniqueName(repo.Prefix())), below(root)
	case !repo.IsLinked():
		project = root
	case filepath.Base(repo.CommonDir) == ".git":
		project = filepath.Dir(repo.CommonDir)
	default:
		project = repo.CommonDir
	}
	return project, filepath.Join(repo.CommonDir, "mcp-tasks"), below(project)
}

// uniqueName is a folder name that a person can recognise, and that no other path gets.
func uniqueName(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		path = resolved
	}
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%.40s-%x", filepath.Base(path), sum[:6])
}

// firstExisting gives a path, or the nearest of its parents that exists.
func firstExisting(path string) string {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

// UserDir is the folder for what mcp-tasks keeps outside any project.
func UserDir() (string, error) {
	base, err := os.UserConfigDir()
	if runtime.GOOS != "windows" && runtime.GOOS != "darwin" {
		if base, err = os.Getenv("XDG_DATA_HOME"), nil; !filepath.IsAbs(base) {
			base, err = os.UserHomeDir()
			base = filepath.Join(base, ".local", "share")
		}
	}
	if err != nil {
		return "", errors.New("there is no project folder or home folder to keep data in: set MCP_TASKS_DATA_DIR")
	}
	return filepath.Join(base, "mcp-tasks"), nil
}
