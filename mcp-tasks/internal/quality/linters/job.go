package linters

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/shared/contracts"
)

// job is one command line of a tool.
type job struct {
	*linter
	tree       project.Tree
	dir        string
	config     string // "" when there is none
	targetArgs []string
}

func (j job) run(ctx context.Context, program string, args []string) (process.Result, error) {
	found, ok := j.find(program)
	if !ok {
		return process.Result{}, fmt.Errorf("%s wasn't found; to get it: %s", program, j.install)
	}
	// Windows hands a batch file's arguments to its shell, whatever the caller does.
	if extension := strings.ToLower(filepath.Ext(found)); extension == ".bat" || extension == ".cmd" {
		for _, name := range j.targetArgs {
			if strings.ContainsAny(name, `&|<>^%!"`) {
				return process.Result{},
					fmt.Errorf("the name %q can't be passed safely to %s; rename the file", name, found)
			}
		}
	}
	command := process.Command{
		Dir: j.tree.Abs(j.dir), Program: found, Args: slices.Concat(args, j.configArgs(found), j.targetArgs),
		Env: process.ToolEnvironment(),
	}
	output, err := command.Capture(ctx)
	if option := j.optional; err == nil && option.argument != "" && output.ExitCode != 0 &&
		says(output, option.refusal) {
		command.Args = slices.DeleteFunc(command.Args, func(arg string) bool { return arg == option.argument })
		return command.Capture(ctx)
	}
	return output, err
}

func (j job) succeeds(ctx context.Context, args []string) bool {
	j.targetArgs = nil
	output, err := j.run(ctx, j.program, args)
	return err == nil && output.ExitCode == 0
}

// says reports whether a tool printed a text. Some break their messages into lines of the terminal's width.
func says(output process.Result, text string) bool {
	printed := bytes.Join(bytes.Fields(slices.Concat(output.Stderr, output.Stdout)), nil)
	return bytes.Contains(printed, []byte(strings.ReplaceAll(text, " ", "")))
}

func (j job) configArgs(program string) []string {
	switch {
	case j.config == "":
		return j.unconfigured
	case j.configFlag != "":
		return []string{j.configFlag + j.tree.Abs(j.config)}
	}
	// A config that imports plugins finds them only beside the installed packages. So a linked work tree that
	// borrows the main one's program borrows its config too, if the two are the same.
	if main, linked := j.tree.Main(); linked && j.borrowFlag != "" {
		_, ownProgram := j.tree.Rel(program)
		own, _ := j.tree.ReadText(j.config)
		if theirs, err := main.ReadText(j.config); !ownProgram && err == nil && bytes.Equal(own, theirs) {
			return []string{j.borrowFlag + main.Abs(j.config)}
		}
	}
	return nil
}

// repair ignores the exit code: the check that follows shows what is left.
func (j job) repair(ctx context.Context) ([]Finding, error) {
	if j.targetArgs == nil || j.targets == goPackages { // The tool finds the files, and follows links to them.
		findings, err := j.check(ctx)
		if err != nil {
			return nil, err
		}
		for _, f := range findings {
			if _, err := j.tree.Resolve(f.File); contracts.CodeOf(err) == contracts.Denied {
				return nil, fmt.Errorf("nothing was fixed, since %s lies outside the project's root; "+
					"exclude it in the tool's configuration, or give a narrower path", f.File)
			}
		}
	}
	if _, err := j.run(ctx, j.fix[0], j.fix[1:]); err != nil {
		return nil, fmt.Errorf("fixing: %w", err)
	}
	return nil, nil
}

// check takes a run for clean only if both its exit code and its report say so.
func (j job) check(ctx context.Context) ([]Finding, error) {
	output, err := j.run(ctx, j.program, j.args)
	if err != nil {
		return nil, err
	}
	findings, err := j.parse(output)
	if len(findings) == 0 && !errors.Is(err, errIncomplete) && j.sawNoFile(ctx, output) {
		return nil, errAllIgnored
	}
	for i := range findings {
		findings[i].File, findings[i].Message = j.inProject(findings[i].File), clip(findings[i].Message)
	}
	explained := output.ExitCode == 0 || len(findings) > 0 && slices.Contains(j.findingCodes, output.ExitCode)
	if explained && (err == nil || errors.Is(err, errAllIgnored) || errors.Is(err, errIncomplete)) {
		return findings, err
	}
	problem := fmt.Sprintf("%s exited with code %d", j.program, output.ExitCode)
	if err != nil {
		problem += " (" + err.Error() + ")"
	}
	return findings, fmt.Errorf("%s: %s", problem, clip(string(output.Stderr)+"\n"+string(output.Stdout)))
}

func (j job) sawNoFile(ctx context.Context, output process.Result) bool {
	if j.list == nil || output.ExitCode != 0 {
		return j.noFiles != "" && (output.ExitCode == 0 || output.ExitCode == j.noFilesCode) &&
			says(output, j.noFiles)
	}
	targets := j.targetArgs
	j.targetArgs = nil
	listed, err := j.run(ctx, j.program, j.list)
	return err == nil && listed.ExitCode == 0 && !slices.ContainsFunc(targets, func(file string) bool {
		return bytes.Contains(listed.Stdout, []byte(filepath.FromSlash(file)))
	})
}

func (j job) inProject(file string) string {
	if file != "" && !filepath.IsAbs(file) {
		return path.Join(j.dir, filepath.ToSlash(file))
	}
	if relative, inside := j.tree.Rel(file); inside {
		return relative
	}
	return file
}

func clip(text string) string {
	const maxBytes = 1_000
	if text = strings.TrimSpace(text); len(text) > maxBytes {
		return strings.ToValidUTF8(text[:maxBytes], "") + "…"
	}
	return text
}
