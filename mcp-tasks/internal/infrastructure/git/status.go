package git

import (
	"context"
	"strings"
)

// Status is how a work tree differs from HEAD. Its paths start at the top of the work tree, and a folder's ends with /.
type Status struct {
	// Branch is "" when HEAD is detached, and Commit is "" before the first commit.
	Branch, Commit string
	Files          []FileStatus
	// Ignored is filled only on request.
	Ignored []string
}

// FileStatus is a file that differs from HEAD, or an untracked folder.
type FileStatus struct {
	Path  string
	State FileState
}

// FileState is how a file on disk compares with the index.
type FileState int

// The states. A dirty submodule has uncommitted changes of its own.
const (
	Staged FileState = iota
	Modified
	Deleted
	Untracked
	DirtySubmodule
)

// Status runs git status with further options, such as --ignored=matching.
func (r Repo) Status(ctx context.Context, options ...string) (Status, error) {
	listed, err := Run(ctx, r.Top, append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=none",
	}, options...)...)
	var s Status
	for _, record := range Records(listed) {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "#":
			switch key, value, _ := strings.Cut(rest, " "); {
			case key == "branch.oid" && value != "(initial)":
				s.Commit = value
			case key == "branch.head" && value != "(detached)":
				s.Branch = asText(value)
			}
		case "!":
			s.Ignored = append(s.Ignored, rest)
		case "?":
			s.Files = append(s.Files, FileStatus{rest, Untracked})
		case "u": // XY submodule mode mode mode mode id id id path
			s.Files = append(s.Files, FileStatus{strings.SplitN(rest, " ", 10)[9], Modified})
		case "1": // XY submodule mode mode mode id id path
			fields := strings.SplitN(rest, " ", 8)
			s.Files = append(s.Files, FileStatus{fields[7], stateOf(fields[0][1], fields[1])})
		}
	}
	return s, err
}

// stateOf takes git's letter for the file on disk, and those for a submodule: M for changed files and U for new ones.
func stateOf(onDisk byte, submodule string) FileState {
	switch {
	case strings.ContainsAny(submodule, "MU"):
		return DirtySubmodule
	case onDisk == 'D':
		return Deleted
	case onDisk == '.':
		return Staged
	}
	return Modified
}
