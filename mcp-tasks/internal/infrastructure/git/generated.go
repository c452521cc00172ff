package git

import "slices"

// IsGenerated tells the folders that count as ignored while they are untracked, even if no ignore file names them.
func IsGenerated(name string) bool { return slices.Contains(generatedFolders, name) }
