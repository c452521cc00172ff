package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
)

// Change is a file that differs between two trees. Its paths start at the repository's folder.
type Change struct {
	domain.FileChange
	Old, New Entry
	// repoDir is a folder of the repository that has the entries' content.
	repoDir string
}

// linkMode is the mode of a submodule's entry.
const linkMode = "160000"

// Entry is what a tree holds under a path. It is zero where the tree has nothing.
type Entry struct{ Mode, ID string }

// IsFile reports whether the entry is a regular file whose content the repository has.
func (e Entry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// IsLink reports whether the entry is a submodule, or a file that a snapshot recorded without its content.
func (e Entry) IsLink() bool { return e.Mode == linkMode }

// compare gives the arguments of diff-tree or diff-index.
func compare(command string, trees []string, format ...string) []string {
	return slices.Concat([]string{command, "-r", "--find-renames", "--relative", "--ignore-submodules=none"},
		format, []string{"--end-of-options"}, trees, []string{"--"})
}

// Changes compares two trees or commits, within the repository's folder.
func (r Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	listed, err := Run(ctx, r.Dir, compare("diff-tree", []string{from, to}, "-z", "--raw", "--numstat")...)
	if err != nil {
		return nil, err
	}
	return r.parseChanges(listed), nil
}

func (r Repo) parseChanges(listed string) []Change {
	fields := Records(listed)
	next := func() (field string) {
		if len(fields) > 0 {
			field, fields = fields[0], fields[1:]
		}
		return field
	}
	// Git prints ":MODE MODE ID ID STATUS" and the path for each file, and then "ADDED\tREMOVED\tPATH" for each.
	// A renamed file has its two paths as fields of their own in both lists.
	var changes []Change
	for len(fields) > 0 && strings.HasPrefix(fields[0], ":") {
		raw := strings.Fields(next()[1:])
		c := Change{Old: Entry{raw[0], raw[2]}, New: Entry{raw[1], raw[3]}, repoDir: r.Dir}
		switch c.Status = domain.FileModified; raw[4][0] {
		case 'A':
			c.Status, c.Old = domain.FileAdded, Entry{}
		case 'D':
			c.Status, c.New = domain.FileDeleted, Entry{}
		case 'R':
			c.Status, c.From = domain.FileRenamed, next()
		}
		c.Path = next()
		changes = append(changes, c)
	}
	for i := range changes {
		c := &changes[i]
		added, rest, _ := strings.Cut(next(), "\t")
		removed, _, _ := strings.Cut(rest, "\t")
		if c.Binary = added == "-" || c.Old.IsLink() || c.New.IsLink(); !c.Binary {
			c.Added, _ = strconv.Atoi(added)
			c.Removed, _ = strconv.Atoi(removed)
		}
		if c.Status == domain.FileRenamed {
			_, _ = next(), next()
		}
	}
	return changes
}

func asText(bytes string) string { return strings.ToValidUTF8(bytes, "\uFFFD") }

// Files gives the changes as text to store and show. A file's name may be any bytes.
func Files(changes []Change) []domain.FileChange {
	files := make([]domain.FileChange, len(changes))
	for i, change := range changes {
		files[i] = change.FileChange
		files[i].Path, files[i].From = asText(change.Path), asText(change.From)
	}
	return files
}

// ChangesWithSubmodules is Changes with a submodule's own changed files in place of its entry.
func (r Repo) ChangesWithSubmodules(ctx context.Context, from, to string) ([]Change, error) {
	changes, err := r.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	var all []Change
	for _, change := range changes {
		var inner Repo
		found := change.New.IsLink()
		if found {
			inner, found = r.Submodule(filepath.Join(r.Dir, change.Path))
		}
		if !found {
			all = append(all, change)
			continue
		}
		before := change.Old.ID
		if !change.Old.IsLink() {
			if before, err = inner.EmptyTree(ctx); err != nil {
				return nil, err
			}
		}
		inside, err := inner.ChangesWithSubmodules(ctx, before, change.New.ID)
		if err != nil {
			return nil, err
		}
		for _, file := range inside {
			if file.Path = change.Path + "/" + file.Path; file.From != "" {
				file.From = change.Path + "/" + file.From
			}
			all = append(all, file)
		}
	}
	return all, nil
}

// Diff gives the patch from one tree or commit to another, cut after the last whole line within maxBytes.
// Without paths it covers the whole folder.
func (r Repo) Diff(
	ctx context.Context, from, to string, paths []string, maxBytes int,
) (patch string, cut bool, err error) {
	args := append(compare("diff-tree", []string{from, to}, "--patch"), literals(paths)...)
	err = stream(ctx, command(r.Dir, args...), func(output *bufio.Reader) error {
		text, err := io.ReadAll(io.LimitReader(output, int64(maxBytes)+1))
		if cut = len(text) > maxBytes; cut {
			text = text[:bytes.LastIndexByte(text[:maxBytes], '\n')+1]
		}
		patch = asText(string(text))
		return err
	})
	return patch, cut, err
}

// Before picks the earlier side of a change.
func Before(c Change) Entry { return c.Old }

// After picks the later side of a change.
func After(c Change) Entry { return c.New }

// ReadFiles hands over one side of each change, with one run of git for each repository.
// The reader is valid during the call.
func ReadFiles(ctx context.Context, changes []Change, side func(Change) Entry, each func(Change, io.Reader)) error {
	byRepo := map[string][]Change{}
	for _, change := range changes {
		byRepo[change.repoDir] = append(byRepo[change.repoDir], change)
	}
	for dir, changes := range byRepo {
		ids := make([]string, len(changes))
		for i, change := range changes {
			ids[i] = side(change).ID
		}
		if err := readObjects(ctx, dir, ids, func(i int, content io.Reader) { each(changes[i], content) }); err != nil {
			return err
		}
	}
	return nil
}

func readObjects(ctx context.Context, dir string, ids []string, each func(i int, content io.Reader)) error {
	cmd := command(dir, "cat-file", "--batch=%(objectsize)", "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	return stream(ctx, cmd, func(output *bufio.Reader) error {
		for i, id := range ids {
			header, err := output.ReadString('\n')
			size, notNumber := strconv.ParseInt(strings.TrimSpace(header), 10, 64)
			if err != nil || notNumber != nil {
				return cmp.Or(err, fmt.Errorf("the repository lacks the object %s", id))
			}
			content := &io.LimitedReader{R: output, N: size}
			each(i, content)
			if _, err := io.CopyN(io.Discard, output, content.N+1); err != nil { // A line break follows.
				return err
			}
		}
		return nil
	})
}

// stream hands git's output to read as it comes, and ends git when read returns.
func stream(ctx context.Context, cmd process.Command, read func(*bufio.Reader) error) error {
	ctx, stop := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	stderr := &process.Tail{Limit: 1_000}
	cmd.Stdout, cmd.Stderr = writer, stderr
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		code, err := cmd.Run(ctx)
		writer.CloseWithError(failure(cmd, code, stderr.String(), err))
	}()
	err := read(bufio.NewReader(reader))
	stop()
	err = errors.Join(err, reader.Close())
	<-ended
	return err
}
