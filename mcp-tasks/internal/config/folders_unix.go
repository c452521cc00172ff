//go:build !windows

package config

import "syscall"

func isSystemFolder(string) bool { return false }

func isWritable(folder string) bool {
	const writePermission = 2
	return syscall.Access(folder, writePermission) == nil
}
