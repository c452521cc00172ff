package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/archive/taskfiles"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/mcplog"
)

func importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the tasks of a Shrimp, Task Master or beads file, or of an export",
		Args:  cobra.ExactArgs(1),
	}
	dryRun := command.Flags().Bool("dry-run", false, "report what would be added, and change nothing")
	command.RunE = func(_ *cobra.Command, args []string) error {
		file, err := taskfiles.Read(args[0])
		if err != nil {
			return err
		}
		return withService(func(s *service.Service, _ *mcplog.Writer) error {
			added, err := s.Import(command.Context(), service.Person(service.CommandLine), file.Archive, filepath.Base(args[0]), *dryRun)
			if err != nil {
				return fmt.Errorf("importing %s: %w", args[0], err)
			}
			fmt.Printf("Read %s in the format of %s.\n", count(len(file.Archive.Tasks), "task"), file.Format)
			reportImport(file, added, fmt.Sprintf("project %q in %s", s.Project(), s.StoreName()), *dryRun)
			return nil
		})
	}
	return command
}

func reportImport(file *taskfiles.File, added *domain.Restoration, target string, dryRun bool) {
	parts := []string{count(len(added.Tasks), "task")}
	for _, part := range []struct {
		n    int
		noun string
	}{
		{added.Parents, "parent link"}, {added.Dependencies, "dependency link"}, {added.Assignments, "assignment"}, {added.Results, "result"},
		{added.Documents, "document"}, {added.LogEntries, "log line"}, {added.OtherRows, "other row"},
	} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun))
		}
	}
	verb := "Added"
	if dryRun {
		verb = "Dry run: would add"
	}
	fmt.Printf("%s %s to %s.\n", verb, strings.Join(parts, ", "), target)
	if added.Present > 0 {
		fmt.Printf("Already there, and left unchanged: %s.\n", count(added.Present, "task"))
	}
	if added.Deleted > 0 {
		fmt.Printf("Deleted here, and not added again: %s. `mcp-tasks call tasks_restore` lists the backups.\n", count(added.Deleted, "task"))
	}
	if added.Renumbered > 0 && file.Format != taskfiles.Shrimp && file.Format != taskfiles.Beads {
		fmt.Println("The file's task numbers are taken in this store, so the tasks get new ones. Their links follow.")
	}
	for _, note := range slices.Concat(file.Notes, added.Warnings) {
		fmt.Println("Note:", note)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
