package config

import "path/filepath"

// UserDir is the folder for what mcp-tasks keeps outside any project.
func UserDir() (string, error) {
	base, err := userDataDir()
	return filepath.Join(base, "mcp-tasks"), err
}
