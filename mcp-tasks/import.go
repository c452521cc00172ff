package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/archive"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/terminal"
	"mcp-servers/mcp-tasks/internal/worker/console"
)

func importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the tasks of a Markdown checklist, GitHub's issues, Shrimp, Task Master, beads or an export",
		Args:  cobra.ExactArgs(1),
	}
	var options service.ImportOptions
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "report what would be added, and change nothing")
	command.Flags().BoolVar(&options.Update, "update", false,
		"replace the tasks and documents that are newer in the file, after a backup")
	command.RunE = func(_ *cobra.Command, args []string) error {
		ctx := command.Context()
		file, err := archive.Open(args[0])
		if err != nil {
			return err
		}
		options.Source = filepath.Base(args[0])
		return errors.Join(withService(func(s *service.Service) error {
			added, err := s.Import(ctx, service.ActorOf(ctx), file, options)
			if err != nil {
				return fmt.Errorf("importing %s: %w", args[0], err)
			}
			say("Read %s in the format of %s.", count(file.Tasks(), "task"), file.Format)
			reportImport(file, added, fmt.Sprintf("project %q in %s", s.Project(), s.StoreName()), options)
			return nil
		}), file.Close())
	}
	return command
}

func reportImport(file *archive.File, added *service.Restoration, target string, options service.ImportOptions) {
	parts := []string{count(len(added.Tasks), "task")}
	for _, part := range []struct {
		n    int
		noun string
	}{
		{added.Parents, "parent link"}, {added.Dependencies, "dependency link"}, {added.Assignments, "assignment"},
		{added.Results, "result"}, {added.Documents, "document"}, {added.LogEntries, "log line"},
		{added.OtherRows, "other row"},
	} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(added.Records)) {
		parts = append(parts, count(added.Records[kind], kind))
	}
	verb := "Added"
	if options.DryRun {
		verb = "Dry run: would add"
	}
	say("%s %s to %s.", verb, strings.Join(parts, ", "), target)
	if unchanged := added.Present - len(added.Replaced()); unchanged > 0 {
		say("Already there, and left unchanged: %s.", count(unchanged, "task"))
	}
	reportDifferences(added, options)
	if added.Deleted > 0 {
		say("Deleted here, and not added again: %s. `mcp-tasks call tasks_restore` lists the backups.",
			count(added.Deleted, "task"))
	}
	if added.Renumbered > 0 && file.Numbered() {
		say("The file's task numbers are taken in this store, so the tasks get new ones. Their links follow.")
	}
	for _, note := range slices.Concat(file.Notes, added.Warnings) {
		say("Note: %s", terminal.InCommands(note))
	}
}

func reportDifferences(added *service.Restoration, options service.ImportOptions) {
	for _, task := range added.Differences {
		verb, outcome := "Differs", "it was changed here last, so it is kept"
		switch {
		case task.Taken && options.DryRun:
			verb, outcome = "Would update", "the file's is newer"
		case task.Taken:
			verb, outcome = "Updated", "the file's is newer"
		case task.FileIsNewer && task.Holder != "":
			outcome = "the file's is newer, but it is held by " + task.Holder
		case task.FileIsNewer:
			outcome = "the file's is newer, and --update takes it"
		}
		sides := ""
		if task.Status != task.FileStatus {
			sides = fmt.Sprintf(" (%s here, %s in the file)", task.Status, task.FileStatus)
		}
		say("%s: #%d %q%s; %s.", verb, task.ID, task.Title, sides, outcome)
	}
	if added.Backup != 0 {
		say("What was replaced is in backup %d: `mcp-tasks call tasks_restore backup=%[1]d` puts it back.",
			added.Backup)
	}
}

func say(format string, args ...any) { fmt.Println(console.OneLine(format, args...)) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
