package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// An untracked file or folder past these limits, such as a data set, is not copied into the repository.
// Each of its files is recorded by size and time.
const (
	maxUntrackedFiles = 2_000
	maxUntrackedBytes = 8 << 20
)

var generatedFolders = []string{"node_modules", ".venv", "__pycache__"}

// IsGenerated tells the folders that count as ignored while they are untracked, even if no ignore file names them.
func IsGenerated(name string) bool { return slices.Contains(generatedFolders, name) }

// Snapshot is the state of a work tree at one moment.
type Snapshot struct {
	// Branch is "" when HEAD is detached, and Commit is "" before the first commit.
	Branch, Commit string
	// Tree names every file that git does not ignore, as it is on disk. If none differs from the commit, it is the
	// commit's id; TreeOf gives the same id for the same files either way.
	Tree string
	// Dirty lists the files that differ from the commit, from the top of the work tree.
	Dirty []string

	// changes are those since base, if they were found on the way.
	base    string
	changes []Change
}

// IsDirty reports whether the files differ from the commit.
func (s Snapshot) IsDirty() bool { return s.Tree != s.Commit }

// Snapshot records the work tree. Uncommitted files become objects that no branch refers to,
// which git keeps for two weeks by default.
func (r Repo) Snapshot(ctx context.Context) (Snapshot, error) { return r.SnapshotAfter(ctx, "") }

// SnapshotAfter is Snapshot for the end of work that began at the tree base, which makes ChangesSince quick.
// Starting git takes longer than its work in a small repository, so some of its runs overlap.
func (r Repo) SnapshotAfter(ctx context.Context, base string) (Snapshot, error) {
	draft, err := r.startDraft(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer draft.remove()
	s := &snapshotter{repo: r}
	err = s.gather(ctx)
	if err = cmp.Or(err, draft.copyFiles(s.copied)); err == nil && (len(s.Dirty) > 0 || s.Commit == "") {
		err = s.writeTree(ctx, draft.privateIndex, base)
	}
	if err != nil {
		return Snapshot{}, err
	}
	return s.Snapshot, nil
}

// ChangesSince is Changes from a tree or commit to a snapshot.
func (r Repo) ChangesSince(ctx context.Context, base string, now Snapshot) ([]Change, error) {
	if base != "" && now.base == base {
		return now.changes, nil
	}
	return r.Changes(ctx, base, now.Tree)
}

// snapshotter gathers how the files on disk differ from the index.
type snapshotter struct {
	repo Repo
	Snapshot
	untracked []string
	// copied are the paths to read from disk, and deleted those that are gone from it.
	copied, deleted []string
	// links are index entries with the mode of a submodule, the only kind that needs no object behind its id.
	links []string
}

func (s *snapshotter) gather(ctx context.Context) error {
	status, err := s.repo.Status(ctx, "--untracked-files=normal")
	if err != nil {
		return err
	}
	s.Branch, s.Commit, s.Tree = status.Branch, status.Commit, status.Commit
	for _, file := range status.Files {
		if err := s.add(ctx, file); err != nil {
			return err
		}
	}
	return s.addUntracked(ctx)
}

func (s *snapshotter) add(ctx context.Context, file FileStatus) error {
	if file.State == Untracked {
		if !IsGenerated(path.Base(file.Path)) {
			s.untracked = append(s.untracked, file.Path)
		}
		return nil
	}
	switch s.Dirty = append(s.Dirty, file.Path); file.State {
	case DirtySubmodule:
		return s.addSubmodule(ctx, file.Path)
	case Deleted:
		s.addDeleted(file.Path)
	case Modified:
		s.copied = append(s.copied, file.Path)
	}
	return nil
}

// addDeleted also finds a folder that has taken the file's place, which git status does not list as untracked.
func (s *snapshotter) addDeleted(name string) {
	s.deleted = append(s.deleted, name)
	if info, err := os.Lstat(filepath.Join(s.repo.Top, name)); err == nil && info.IsDir() {
		s.untracked = append(s.untracked, name+"/")
	}
}

func (s *snapshotter) addSubmodule(ctx context.Context, name string) error {
	inner, found := s.repo.Submodule(filepath.Join(s.repo.Top, name))
	if !found {
		return fmt.Errorf("the submodule %s has no repository", name)
	}
	state, err := inner.Snapshot(ctx)
	s.link(name, state.Tree)
	return err
}

// Submodule gives the repository whose top is a folder inside this one.
func (r Repo) Submodule(dir string) (Repo, bool) {
	inner, found := Find(dir)
	return inner, found && inner.Top == inner.Dir && inner.Top != r.Top
}

func (s *snapshotter) link(name, id string) { s.links = append(s.links, linkMode+" "+id+"\t"+name) }

// addUntracked adds each untracked file, and the files of each untracked folder.
func (s *snapshotter) addUntracked(ctx context.Context) error {
	var folders []string
	for _, name := range s.untracked {
		if !strings.HasSuffix(name, "/") {
			if err := s.addFiles(ctx, []string{name}); err != nil {
				return err
			}
		} else if _, nested := s.repo.Submodule(filepath.Join(s.repo.Top, name)); !nested {
			folders = append(folders, name)
		}
	}
	const foldersPerCommand = 100
	for chunk := range slices.Chunk(folders, foldersPerCommand) {
		files, err := s.filesIn(ctx, chunk)
		if err != nil {
			return err
		}
		for _, folder := range chunk {
			outside := func(file string) bool { return !strings.HasPrefix(file, folder) }
			if err := s.addFiles(ctx, slices.DeleteFunc(slices.Clone(files), outside)); err != nil {
				return err
			}
		}
	}
	return nil
}

// filesIn leaves out other repositories, such as other agents' work trees, which git names with a slash.
func (s *snapshotter) filesIn(ctx context.Context, folders []string) ([]string, error) {
	files, err := listUntracked(ctx, s.repo.Top, literals(folders)...)
	return slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "/") }), err
}

func listUntracked(ctx context.Context, dir string, options ...string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	for _, name := range generatedFolders {
		args = append(args, "--exclude="+name)
	}
	listed, err := Run(ctx, dir, append(args, options...)...)
	return Records(listed), err
}

// addFiles copies a group of untracked files, or records their sizes and times if the group is too large.
func (s *snapshotter) addFiles(ctx context.Context, names []string) error {
	s.Dirty = append(s.Dirty, names...)
	var total int64
	for _, name := range names {
		if info, err := os.Lstat(filepath.Join(s.repo.Top, name)); err == nil {
			total += info.Size()
		}
	}
	if len(names) <= maxUntrackedFiles && total <= maxUntrackedBytes {
		s.copied = append(s.copied, names...)
		return nil
	}
	anyID, err := s.repo.EmptyTree(ctx) // The length of an id depends on the repository's hash function.
	for _, name := range names {
		stamp := name + Stamp(filepath.Join(s.repo.Top, name))
		s.link(name, fmt.Sprintf("%x", sha256.Sum256([]byte(stamp)))[:len(anyID)])
	}
	return err
}

// writeTree takes an index that has the copied files.
func (s *snapshotter) writeTree(ctx context.Context, index privateIndex, base string) (err error) {
	// Without force, git refuses a path whose folder has become a symbolic link.
	if err := index.update(ctx, s.repo.Top, s.deleted, "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	if err := index.set(ctx, s.repo.Top, s.links); err != nil {
		return err
	}
	var comparing sync.WaitGroup
	defer comparing.Wait()
	if base != "" {
		comparing.Go(func() {
			args := compare("diff-index", []string{base}, "--cached", "-z", "--raw", "--numstat")
			if listed, err := output(ctx, index.command(s.repo.Dir, args...)); err == nil {
				s.base, s.changes = base, s.repo.parseChanges(listed)
			}
		})
	}
	s.Tree, err = output(ctx, index.command(s.repo.Top, "write-tree"))
	return err
}
