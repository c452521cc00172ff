package domain

import (
	"fmt"
	"strings"

	"mcp-servers/shared/contracts"
)

// Evidence is what one period of work on a task left behind: where it began and, once the task was completed,
// what changed and how the project's checks ended. The git fields are empty outside a repository.
type Evidence struct {
	ID     int64 `json:"-"`
	TaskID int64 `json:"-"`
	// WorkTree is the folder in which the work was done.
	WorkTree string `json:"work_tree,omitempty"`
	Branch   string `json:"branch,omitempty"`
	// BaseCommit is HEAD at the claim, and Commit at the completion.
	BaseCommit string `json:"base_commit,omitempty"`
	Commit     string `json:"commit,omitempty"`
	// BaseTree and Tree name git's copy of the files at those two moments, uncommitted changes included.
	BaseTree string `json:"-"`
	Tree     string `json:"-"`
	// Uncommitted says that the files differed from Commit.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// Verdict is empty until the task is completed.
	Verdict Verdict `json:"verdict,omitempty"`
	// FilesChanged, LinesAdded and LinesRemoved cover all changes, and Files lists the first MaxListedFiles.
	FilesChanged int            `json:"files_changed,omitempty"`
	LinesAdded   int            `json:"lines_added,omitempty"`
	LinesRemoved int            `json:"lines_removed,omitempty"`
	Files        []FileChange   `json:"files,omitempty"`
	Checks       []CheckOutcome `json:"checks,omitempty"`
	CompletedBy  string         `json:"completed_by,omitempty"`
	// Reopened says that the task was completed or cancelled after this work, and then opened again.
	Reopened bool `json:"reopened,omitempty"`
}

// MaxListedFiles is how many changed files a completion records by name.
const MaxListedFiles = 1_000

// Verdict says what stands behind a completion.
type Verdict string

// The verdicts.
const (
	// Checked means that every check of the project passed on the completed files.
	Checked Verdict = "checked"
	// Unchecked means that the project has no checks.
	Unchecked Verdict = "unchecked"
	// Overridden means that a person completed the task although a check had not passed.
	Overridden Verdict = "overridden"
)

// FileChange is a file that was added, modified, deleted or renamed.
type FileChange struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// From is the earlier path of a renamed file.
	From string `json:"from,omitempty"`
	// Binary marks a file whose lines were not counted.
	Binary bool `json:"binary,omitempty"`
}

// The statuses of a FileChange.
const (
	FileAdded    = "added"
	FileModified = "modified"
	FileDeleted  = "deleted"
	FileRenamed  = "renamed"
)

func (f FileChange) String() string {
	if f.Binary {
		return fmt.Sprintf("%s (%s)", f.Path, f.Status)
	}
	return fmt.Sprintf("%s (+%d -%d)", f.Path, f.Added, f.Removed)
}

// CheckStatus is how one of the project's checks ended.
type CheckStatus string

// The statuses of a check.
const (
	CheckPassed   CheckStatus = "passed"
	CheckFailed   CheckStatus = "failed"
	CheckTimedOut CheckStatus = "timed_out"
	CheckNotRun   CheckStatus = "not_run"
)

// CheckOutcome is the result of one of the project's checks.
type CheckOutcome struct {
	Name       string      `json:"name"`
	Command    string      `json:"command"`
	Status     CheckStatus `json:"status"`
	ExitCode   int         `json:"exit_code,omitempty"`
	DurationMS int64       `json:"duration_ms"`
	// Remembered marks the outcome of an earlier run on the same files.
	Remembered bool `json:"remembered,omitempty"`
	// Output is the end of what the command printed.
	Output string `json:"output,omitempty"`
}

// Passed reports whether the check is green.
func (c CheckOutcome) Passed() bool { return c.Status == CheckPassed }

func (c CheckOutcome) String() string {
	return c.Name + " " + strings.ReplaceAll(string(c.Status), "_", " ")
}

// SetFiles records the files that changed.
func (e *Evidence) SetFiles(files []FileChange) {
	e.FilesChanged, e.LinesAdded, e.LinesRemoved = len(files), 0, 0
	for _, file := range files {
		e.LinesAdded += file.Added
		e.LinesRemoved += file.Removed
	}
	e.Files = files[:min(len(files), MaxListedFiles)]
}

// Describe puts a completion's evidence into a few sentences.
func (e *Evidence) Describe() string {
	var sentences []string
	switch {
	case e.FilesChanged > 0:
		sentences = append(sentences, fmt.Sprintf("Files changed: %d (+%d -%d): %s.",
			e.FilesChanged, e.LinesAdded, e.LinesRemoved, Enumerate(e.Files)))
	case e.BaseTree != "" && e.Tree != "":
		sentences = append(sentences, "No file changed.")
	}
	if e.Commit != "" {
		place := "Commit " + ShortCommit(e.Commit)
		if e.Branch != "" {
			place += " on " + e.Branch
		}
		if e.Uncommitted {
			place += ", with uncommitted changes"
		}
		sentences = append(sentences, place+".")
	}
	switch e.Verdict {
	case Checked:
		sentences = append(sentences, "Checks: "+Enumerate(e.Checks)+".")
	case Overridden:
		sentences = append(sentences, "A person completed it in spite of the checks: "+Enumerate(e.Checks)+".")
	case Unchecked:
		sentences = append(sentences, "Unchecked: no check ran.")
	}
	return strings.Join(sentences, " ")
}

// Place names the work tree, with its branch.
func (e *Evidence) Place() string {
	if e.Branch == "" {
		return e.WorkTree
	}
	return e.WorkTree + ", on the branch " + e.Branch
}

// Summarize makes the result of a task that was completed without one, and says that nobody wrote it.
func Summarize(task *contracts.Task, e *Evidence) string {
	subject := fmt.Sprintf("%q.", task.Title)
	if description := Excerpt(Text(task.Description), 250); description != "" {
		subject = fmt.Sprintf("%q: %s", task.Title, description)
	}
	return fmt.Sprintf("Completed %s\n\n[generated: the worker wrote no summary] %s", subject, e.Describe())
}

// ShortCommit abbreviates a commit's id for a message.
func ShortCommit(id string) string { return id[:min(len(id), 10)] }
