package project

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/shared/contracts"
)

var errNoRepository = errors.New("not a git repository")

// Sources lists the files at or under a path that the project's checkers should see, in order.
// Below that path it leaves out hidden folders and what git ignores.
func (t Tree) Sources(ctx context.Context, under string) ([]string, error) {
	// Without git's answer, more files are checked and none is missed.
	names, _ := t.git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for _, name := range names {
		ignored[strings.TrimSuffix(name, "/")] = name != under
	}
	files, err := t.list(ctx, under, func(dir string) bool { return !ignored[dir] && path.Base(dir)[0] != '.' })
	return slices.DeleteFunc(files, func(file string) bool { return ignored[file] }), err
}

func (t Tree) list(ctx context.Context, under string, enters func(dir string) bool) (files []string, err error) {
	unlisted := func(dir string, cause error) {
		err = contracts.Errorf(contracts.Failed, "the folder %s can't be read: %w; fix that, have git ignore it, or check another path", dir, cause)
	}
	t.walk(ctx, []string{under}, Visitor{Enters: enters, Unlisted: unlisted}, func(file string) { files = append(files, file) })
	slices.Sort(files)
	return files, errors.Join(err, ctx.Err())
}

// Changes is what differs from the last commit or, outside a repository, from the last report.
type Changes struct {
	Files []string
	// Since names what the files were compared with.
	Since string

	stamps map[string]stamp
	record string
}

type stamp struct {
	Size, Modified int64
}

// Changes finds the new and modified files. Outside a repository it compares them with what
// Remember last stored in stateDir.
func (t Tree) Changes(ctx context.Context, stateDir string) (Changes, error) {
	prefix, err := t.git(ctx, "rev-parse", "--show-prefix")
	if errors.Is(err, errNoRepository) {
		return t.changesSinceReport(ctx, stateDir)
	}
	if err != nil {
		return Changes{}, err
	}
	entries, err := t.git(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none", ".")
	var files []string
	for _, entry := range entries {
		name := strings.TrimPrefix(entry[len("XY "):], strings.TrimSuffix(prefix[0], "\n"))
		switch info, gone := os.Lstat(t.Abs(name)); {
		case gone != nil, slices.ContainsFunc(strings.Split(name, "/"), foreign):
		case t.IsFile(name):
			files = append(files, name)
		case info.IsDir() && t.stat(name+"/.git") != nil: // Of a submodule, git names only the folder.
			inner, innerErr := Tree{t.Abs(name)}.Changes(ctx, stateDir)
			for _, file := range inner.Files {
				files = append(files, path.Join(name, file))
			}
			err = errors.Join(err, innerErr)
		}
	}
	slices.Sort(files)
	return Changes{Files: slices.Compact(files), Since: "the last commit"}, err
}

func (t Tree) changesSinceReport(ctx context.Context, stateDir string) (Changes, error) {
	changes := Changes{
		Since:  "the last report",
		stamps: map[string]stamp{},
		record: filepath.Join(stateDir, fmt.Sprintf("quality-%.6x.json", sha256.Sum256([]byte(t.root)))),
	}
	// A record that is absent or damaged makes every file count as changed.
	var before map[string]stamp
	if stored, err := os.ReadFile(changes.record); err == nil {
		_ = json.Unmarshal(stored, &before)
	}
	state, _ := t.Resolve(stateDir)
	files, err := t.list(ctx, ".", func(dir string) bool { return dir != state })
	for _, file := range files {
		if info, err := os.Stat(t.Abs(file)); err == nil {
			changes.stamps[file] = stamp{info.Size(), info.ModTime().UnixNano()}
			if changes.stamps[file] != before[file] {
				changes.Files = append(changes.Files, file)
			}
		}
	}
	return changes, err
}

// Remember makes the files as they were found the basis of the next comparison. In a repository it does nothing.
func (c Changes) Remember() error {
	if c.record == "" {
		return nil
	}
	encoded, err := json.Marshal(c.stamps)
	return errors.Join(err, os.MkdirAll(filepath.Dir(c.record), 0o700), os.WriteFile(c.record, encoded, 0o600))
}

// git returns the NUL-separated names that a git command prints.
func (t Tree) git(ctx context.Context, args ...string) ([]string, error) {
	if !t.inRepository() {
		return nil, errNoRepository
	}
	result, err := process.Command{Dir: t.root, Program: "git", Args: append([]string{"-c", "core.fsmonitor=false"}, args...), Env: process.ToolEnvironment()}.Capture(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errNoRepository
	}
	if err == nil && result.ExitCode != 0 {
		complaint, _, _ := bytes.Cut(result.Stderr, []byte("\n"))
		err = errors.New(string(complaint))
	}
	if err != nil {
		return nil, contracts.Errorf(contracts.Failed, "git %s failed in %s: %w; repair the repository, or use the scope full", args[0], t.root, err)
	}
	return strings.FieldsFunc(string(result.Stdout), func(r rune) bool { return r == 0 }), nil
}

func (t Tree) inRepository() bool {
	for dir, child := t.root, ""; dir != child; dir, child = filepath.Dir(dir), dir {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return true
		}
	}
	return false
}
