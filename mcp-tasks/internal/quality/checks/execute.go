package checks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/quality/project"
)

const (
	// maxOutputBytes is how much of a check's output is kept, from its end.
	maxOutputBytes   = 16 << 10
	progressInterval = 2 * time.Second
)

// Shell prepares one of the configuration's commands to run in the root. It finds the project's own programs first,
// and does not see the server's settings.
func (p Project) Shell(script string) process.Command { return p.shellIn(p.Root, script) }

func (p Project) shellIn(dir, script string) process.Command {
	command := process.Shell(script)
	command.Dir, command.Tethered = dir, true
	command.Env = append(process.UserEnvironment(), "NO_COLOR=1")
	if tree, err := project.Open(p.Root); err == nil {
		command.Env = slices.Concat(command.Env,
			searchFirst("PATH", tree.CommandDirs()), searchFirst("PYTHONPATH", tree.PythonPath(dir)))
	}
	return command
}

// searchFirst gives the setting that puts folders at the head of a search path, if there are any.
func searchFirst(variable string, folders []string) []string {
	if len(folders) == 0 {
		return nil
	}
	if rest := os.Getenv(variable); rest != "" {
		folders = append(folders, rest)
	}
	return []string{variable + "=" + strings.Join(folders, string(os.PathListSeparator))}
}

// insideVariable is set for a check, which may itself be `mcp-tasks call quality_report`.
const insideVariable = "MCP_TASKS_INSIDE_CHECK"

// Inside reports whether a check started this process. Running the checks from it would never end.
func Inside() bool { return os.Getenv(insideVariable) != "" }

var errTimeout = errors.New("the check timed out")

func (p Project) execute(ctx context.Context, check Check, dir string, progress Progress) (domain.CheckOutcome, error) {
	output := &process.Tail{Limit: maxOutputBytes}
	command := p.shellIn(dir, check.Command)
	command.Env = append(command.Env, insideVariable+"=1")
	command.Stdout, command.Stderr = output, output

	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, errTimeout)
	defer cancel()
	started := time.Now()
	if progress != nil {
		progress("running the check " + check.Name)
		stop := process.Every(progressInterval, func() {
			progress(fmt.Sprintf("running the check %s, for %s", check.Name, time.Since(started).Round(time.Second)))
		})
		defer stop()
	}
	code, err := command.Run(ctx)

	outcome := domain.CheckOutcome{
		Name: check.Name, Command: check.Command, Status: domain.CheckPassed,
		DurationMS: time.Since(started).Milliseconds(),
	}
	switch {
	case errors.Is(err, errTimeout):
		outcome.Status = domain.CheckTimedOut
		_, _ = fmt.Fprintf(output, "\n(stopped after %s, which is MCP_TASKS_CHECK_TIMEOUT)", p.Timeout)
	case err != nil:
		return outcome, fmt.Errorf("the check %q did not run to its end: %w", check.Name, err)
	case code != 0:
		outcome.Status, outcome.ExitCode = domain.CheckFailed, code
	}
	outcome.Output = output.String()
	return outcome, nil
}
