package config

import (
	"os"
	"path/filepath"
	"slices"
)

// isSystemFolder recognises where Windows and installed programs live, which is where a desktop client starts its
// servers.
func isSystemFolder(folder string) bool {
	return slices.ContainsFunc([]string{"SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"},
		func(variable string) bool {
			relative, err := filepath.Rel(os.Getenv(variable), folder)
			return err == nil && filepath.IsLocal(relative)
		})
}

// isWritable cannot tell without trying, so a folder that is not gets its error at the first call.
func isWritable(string) bool { return true }
