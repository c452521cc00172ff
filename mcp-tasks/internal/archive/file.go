package archive

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"mcp-servers/mcp-tasks/internal/archive/taskfiles"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/textfile"
)

// File is a backup, an export or another tool's task list that was found sound, and can be restored.
type File struct {
	// Format names the tool that wrote it.
	Format string
	// Notes say what could not be taken over from another tool as it was.
	Notes []string

	outline
	// rewind gives a file of ours from its start. Another tool's has lists instead: a slice of rows for each section.
	rewind func() (io.Reader, error)
	lists  map[string]any
	close  func() error
}

// Tasks counts the file's tasks.
func (f *File) Tasks() int { return len(f.tasks) }

// Numbered tells whether the tool that wrote the file calls its tasks by number.
func (f *File) Numbered() bool {
	return f.Format == Format || f.Format == string(taskfiles.TaskMaster) || f.Format == string(taskfiles.GitHub)
}

// Close releases what Open took.
func (f *File) Close() error { return f.close() }

// Open reads a file in any of the formats, which it tells by content. The file must be closed.
func Open(path string) (*File, error) {
	source, closeSource, err := openSeekable(path)
	if err != nil {
		return nil, invalid("%w", err)
	}
	f := &File{Format: Format, close: closeSource}
	f.rewind = func() (io.Reader, error) {
		_, err := source.Seek(0, io.SeekStart)
		return transform.NewReader(textfile.Decode(source), encoding.UTF8Validator), err
	}
	if err = f.convert(path, source); err == nil {
		err = f.survey()
	}
	if err != nil {
		return nil, errors.Join(invalid("%s: %w", path, err), f.Close())
	}
	return f, nil
}

// openSeekable copies a pipe to a private temporary file, because a file is read more than once.
func openSeekable(path string) (_ *os.File, closeFile func() error, _ error) {
	file, err := os.Open(path) //nolint:gosec // The user chooses which of their files to read.
	if err != nil {
		return nil, nil, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file, file.Close, nil
	}
	defer func() { _ = file.Close() }()
	spool, err := os.CreateTemp("", "mcp-tasks-import-")
	if err != nil {
		return nil, nil, err
	}
	closeFile = func() error { return errors.Join(spool.Close(), os.Remove(spool.Name())) }
	start := make([]byte, headBytes)
	n, _ := io.ReadFull(file, start) // The copy meets any error again.
	whole := io.MultiReader(bytes.NewReader(start[:n]), file)
	if !startsAsExport(bytes.NewReader(start[:n])) {
		whole = io.LimitReader(whole, taskfiles.MaxBytes+1)
	}
	if _, err := io.Copy(spool, whole); err != nil {
		return nil, nil, errors.Join(err, closeFile())
	}
	return spool, closeFile, nil
}

const headBytes = 256

func startsAsExport(file io.Reader) bool {
	start, _ := io.ReadAll(io.LimitReader(textfile.Decode(file), headBytes))
	return regexp.MustCompile(`^\s*\{\s*"format"\s*:\s*"` + Format + `"`).Match(start)
}

// convert reads another tool's file into memory. An export stays on disk, so it may have any size.
func (f *File) convert(path string, source *os.File) error {
	if startsAsExport(io.NewSectionReader(source, 0, headBytes)) {
		return nil
	}
	text, err := textfile.Read(source.Name(), taskfiles.MaxBytes)
	if err != nil {
		return err
	}
	list, err := taskfiles.Parse(path, text)
	if errors.Is(err, taskfiles.ErrExport) { // Some program has put its keys in another order.
		return nil
	} else if err != nil {
		return err
	}
	slices.SortFunc(list.Tasks, func(a, b domain.ArchivedTask) int { return cmp.Compare(a.ID, b.ID) })
	f.Format, f.Notes, f.header = string(list.Format), list.Notes, header{Format: Format, Version: Version}
	f.lists = map[string]any{
		tasksSection: list.Tasks, dependenciesSection: list.Dependencies,
		assignmentsSection: list.Assignments, resultsSection: list.Results,
	}
	return nil
}

// OpenBackup reads one of the project's stored backups. The file is valid as long as tx is.
func OpenBackup(tx *repository.Tx, id int64) (*File, error) {
	f := &File{Format: Format, rewind: func() (io.Reader, error) { return tx.ReadBackup(id) }}
	return f, f.survey()
}

func invalid(format string, args ...any) error {
	return contracts.Errorf(contracts.Invalid, format, args...)
}
