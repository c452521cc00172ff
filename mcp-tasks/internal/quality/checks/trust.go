package checks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/textfile"
)

// Project is a project in one of its work trees.
type Project struct {
	// Root is "" if the server runs in no project, which then has no configuration.
	Root    string
	DataDir string
	// Timeout is the time that each check may take.
	Timeout time.Duration
	// Base is the tree at which the work to be checked began, or "". See git.Repo.SnapshotAfter.
	Base string
}

// State is the configuration in force, and how the project's file compares with it.
type State struct {
	// Config is the accepted configuration, and empty if there is none.
	Config
	Accepted bool
	// Pending says that the file is not what was accepted: it is new, edited or deleted.
	Pending bool
	// Withdrawn says that the last thing a person accepted was that the file is gone.
	Withdrawn bool
}

// withdrawn stands in for the accepted text once a person has accepted the file's removal. It is no valid file.
const withdrawn = "withdrawn"

// Note tells an agent that the file is not in force, or is "".
func (s State) Note() string {
	if !s.Accepted || !s.Pending {
		return ""
	}
	return File + " differs from the version that a person accepted, which stays in force until they run " +
		"`mcp-tasks trust`"
}

// Load gives the configuration in force. It never asks and never refuses: see Require.
func (p Project) Load() (State, error) {
	if p.Root == "" {
		return State{}, nil
	}
	text, fileErr := p.readFile()
	accepted, err := p.readAccepted()
	if errors.Is(err, fs.ErrNotExist) || accepted == withdrawn {
		return State{Pending: !errors.Is(fileErr, fs.ErrNotExist), Withdrawn: accepted == withdrawn}, nil
	}
	state := State{Accepted: true, Pending: fileErr != nil || text != accepted}
	if err == nil {
		state.Config, err = Parse(accepted)
	}
	if err != nil {
		return State{}, contracts.Errorf(contracts.Unavailable,
			"the accepted version of %s can't be read: %w. A person can accept it again with `mcp-tasks trust`", File,
			err)
	}
	return state, nil
}

// Require is Load for a caller that is about to run commands. If the project has a file that was never accepted,
// it asks a person where the client can, and otherwise refuses.
func (p Project) Require(ctx context.Context) (State, error) {
	state, err := p.Load()
	if err != nil || state.Accepted || !state.Pending {
		return state, err
	}
	text, config, err := p.parseFile()
	if err != nil {
		return state, err
	}
	yes, err := caller.Confirm(ctx, caller.Question{
		Key: "trust " + digest(p.Root, text),
		Message: fmt.Sprintf("Accept %s in %s? mcp-tasks will run these commands with your rights, outside the "+
			"client's sandbox, whenever an agent verifies or completes a task.\n\n%s", File, p.Root, config),
		Label: "Accept this configuration",
	})
	if err != nil {
		return state, err
	}
	if !yes {
		return state, contracts.Errorf(contracts.Denied, "no person has accepted %s, so its checks were not run. %w",
			File, domain.NextStep{
				ForAgent:  "Ask the user to read it and run `mcp-tasks trust` in " + p.Root + ", then try again",
				ForPerson: "Read it, and run `mcp-tasks trust` in " + p.Root,
			})
	}
	return State{Config: config, Accepted: true}, p.writeAccepted(text)
}

// Trust puts the project's file in force, as it is now, for all work trees of the repository.
// If the file is gone, so is the accepted version afterwards. The caller must be a person.
func (p Project) Trust() (State, error) {
	if p.Root == "" {
		return State{}, contracts.Errorf(contracts.NotFound, "this is no project's folder; run the command in one")
	}
	if _, err := p.readFile(); errors.Is(err, fs.ErrNotExist) {
		if _, err := p.readAccepted(); errors.Is(err, fs.ErrNotExist) {
			return State{}, contracts.Errorf(contracts.NotFound,
				"there is no %s in %s; `mcp-tasks init` writes one", File, p.Root)
		}
		return State{Withdrawn: true}, p.writeAccepted(withdrawn)
	}
	text, config, err := p.parseFile()
	if err != nil {
		return State{}, err
	}
	return State{Config: config, Accepted: true}, p.writeAccepted(text)
}

func (p Project) parseFile() (text string, config Config, err error) {
	if text, err = p.readFile(); err == nil {
		config, err = Parse(text)
	}
	if err != nil {
		err = contracts.Errorf(contracts.Invalid,
			"%s can't be used: %w. Correct it; a person then accepts it with `mcp-tasks trust`", File, err)
	}
	return text, config, err
}

// readFile gives the same text whichever line endings git checked out.
func (p Project) readFile() (string, error) {
	path := filepath.Join(p.Root, File)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		path = filepath.Join(p.Root, OtherFile)
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("it is not a file")
	}
	text, err := textfile.Read(path, maxFileBytes)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// TrustedPath is a place outside the project's files, which an agent may edit: in git's own folder or, without git,
// in the user's. Its name is made from the project's place, so a copy of the project is not trusted.
func (p Project) TrustedPath(suffix string) (string, error) {
	if repo, found := git.Find(p.Root); found {
		return filepath.Join(repo.CommonDir, "mcp-tasks-trusted", digest(repo.CommonDir, repo.Prefix())+suffix), nil
	}
	root, err := filepath.EvalSymlinks(p.Root)
	if err != nil {
		return "", err
	}
	folder := p.DataDir
	if inside, err := filepath.Rel(p.Root, folder); folder == "" || err == nil && filepath.IsLocal(inside) {
		if folder, err = os.UserConfigDir(); err != nil {
			return "", fmt.Errorf("%w: %w", fs.ErrNotExist, err)
		}
	}
	return filepath.Join(folder, "mcp-tasks-trusted", digest(root)+suffix), nil
}

func (p Project) readAccepted() (string, error) {
	path, err := p.TrustedPath(".yaml")
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path) //nolint:gosec // our own file
	return string(text), err
}

func (p Project) writeAccepted(text string) error {
	path, err := p.TrustedPath(".yaml")
	if err == nil {
		err = WriteWhole(path, []byte(text))
	}
	if err != nil {
		return contracts.Errorf(contracts.Unavailable, "the accepted configuration can't be stored: %w", err)
	}
	return nil
}

// WriteWhole replaces a private file in one step, so that no reader sees a part of it.
func WriteWhole(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".unfinished-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}
