// Package scaffold sets a project up for mcp-tasks: it proposes checks, and adds the server and its start-up hook to
// an agent client's files. It only ever adds to what is there.
package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/textfile"
)

const maxFileBytes = 1 << 20

// Plan is what setting up would write. All files are read and understood before any is written.
type Plan struct {
	Files  []File  `json:"files"`
	Checks []Check `json:"checks"`
	// Notes say what is left for a person to do.
	Notes   []string `json:"notes"`
	Written bool     `json:"written"`
	root    string
}

// File is a file of the project, by its path from the root.
type File struct {
	Path    string `json:"path"`
	About   string `json:"about"`
	Changes bool   `json:"changes"`
	content string
}

// Propose plans the set-up of the project for one of Clients.
func Propose(settings config.Settings, clientName string) (*Plan, error) {
	client, known := clients[strings.ToLower(clientName)]
	switch {
	case !known:
		return nil, contracts.Errorf(contracts.Invalid,
			"--client is %.40q; use one of %s", clientName, strings.Join(Clients(), ", "))
	case settings.Root == "":
		return nil, contracts.Errorf(contracts.Invalid, "this is no project's folder; run init inside the project")
	}
	plan := &Plan{root: settings.Root, Checks: []Check{}, Notes: []string{}}
	plan.addChecks()
	return plan, plan.addClient(client, ownEntry(settings))
}

// Write writes the files that change.
func (p *Plan) Write() error {
	for _, file := range p.Files {
		if !file.Changes {
			continue
		}
		path := filepath.Join(p.root, file.Path)
		//nolint:gosec // These files are committed, and shared like the rest of the project.
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file.content), 0o644))
		if err != nil {
			return contracts.Errorf(contracts.Failed, "cannot write %s (%w); fix that and run init again", file.Path,
				err)
		}
	}
	p.Written = true
	return nil
}

// read gives "" for a file that does not exist.
func (p *Plan) read(path string) (string, error) {
	text, err := textfile.Read(filepath.Join(p.root, path), maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// has reports whether a file matches one of the patterns.
func (p *Plan) has(patterns ...string) bool {
	for _, pattern := range patterns {
		if found, _ := fs.Glob(os.DirFS(p.root), pattern); len(found) > 0 {
			return true
		}
	}
	return false
}

func (p *Plan) addChecks() {
	if p.has(checks.File, checks.OtherFile) {
		p.Files = append(p.Files, File{Path: checks.File, About: "the project's checks"})
		return
	}
	// An empty file would still have to be accepted before any agent could complete a task.
	if p.Checks = p.proposeChecks(); len(p.Checks) == 0 {
		p.Notes = append(p.Notes, "No test command was recognised, so completed tasks are marked unchecked. To have "+
			"them checked, write `checks: {test: YOUR COMMAND}` into "+checks.File+", and run: mcp-tasks trust")
		return
	}
	var text strings.Builder
	text.WriteString("# An agent can complete a task only when these pass. After an edit, run: mcp-tasks trust\n")
	text.WriteString("checks:\n")
	for _, check := range p.Checks {
		text.WriteString("  " + check.Name + ": " + check.Command + "\n")
	}
	text.WriteString("review: false # true: a person accepts every agent's work\n")
	p.Files = append(p.Files, File{checks.File, "the project's checks", true, text.String()})
	p.Notes = append(p.Notes, "Correct the checks if need be, then accept them with: mcp-tasks trust")
}
