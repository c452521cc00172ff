// Package datadir keeps the data folder: the embedded database and the backup files, private to the user.
package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"mcp-servers/shared/contracts"
)

// Dir is the path of the data folder. It is made when something is first written there.
type Dir string

// ignored names only what mcp-tasks writes, since the user may have chosen a folder with other files in it.
const ignored = "/.gitignore\n/tasks.db*\n/backups/\n/quality-*\n"

// Database is the path of the embedded store.
func (d Dir) Database() string { return filepath.Join(string(d), "tasks.db") }

// Ensure makes the folder, for the user alone, and has git ignore it.
func (d Dir) Ensure() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return d.unwritable(err)
	}
	return d.unwritable(createNew(filepath.Join(string(d), ".gitignore"), ignored))
}

// Touch makes an empty private file in the folder. It never opens one that exists:
// closing that would drop the locks which SQLite holds on it in this process.
func (d Dir) Touch(path string) error {
	if err := d.Ensure(); err != nil {
		return err
	}
	return d.unwritable(createNew(path, ""))
}

func createNew(path, content string) error {
	//nolint:gosec // The user names the data folder.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// WriteBackup stores a backup, and gives its path.
func (d Dir) WriteBackup(project string, id int64, at time.Time, write func(io.Writer) error) (string, error) {
	name := fmt.Sprintf("%.40s-%s-%d.json", safeName(project), at.UTC().Format("20060102T150405Z"), id)
	path := filepath.Join(string(d), "backups", name)
	return path, d.writeWhole(path, write)
}

// writeWhole stores a file durably, in a subfolder. No file of that name is ever incomplete.
func (d Dir) writeWhole(path string, write func(io.Writer) error) error {
	if err := d.Ensure(); err != nil {
		return err
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return d.unwritable(err)
	}

	file, err := os.CreateTemp(folder, ".unfinished-*")
	if err != nil {
		return d.unwritable(err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	err = write(file)
	if _, ofTheFile := errors.AsType[*fs.PathError](err); err != nil && !ofTheFile {
		return errors.Join(err, file.Close())
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return d.unwritable(err)
	}
	return d.unwritable(os.Rename(file.Name(), path))
}

func safeName(project string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, project)
}

func (d Dir) unwritable(err error) error {
	if err == nil {
		return nil
	}
	return contracts.Errorf(contracts.Unavailable,
		"cannot write to the data folder %s (%w), so nothing was changed; make room or fix its permissions, or set "+
			"MCP_TASKS_DATA_DIR", d, err)
}
