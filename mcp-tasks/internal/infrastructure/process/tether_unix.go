//go:build unix

package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// watchdog leaves a shell in the program's group, and becomes the program. The shell reads from a pipe that only
// this process holds open, so it wakes when this process dies, however that happens, and ends the group.
// Only the shell keeps the shared locks, which follow the pipe, since the program may leave a daemon behind.
const watchdog = `( (trap '' TERM; read _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) & ) </dev/null >/dev/null 2>&1
exec "$@" 3<&- 4<&- 5<&- 6<&- 7<&- 8<&- 9<&-`

// tether prepares a command that runs as a group. Release it when the group has ended.
func tether(cmd *exec.Cmd) (release func(), err error) {
	watched, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Args = append([]string{"sh", "-c", watchdog, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.ExtraFiles = "/bin/sh", append([]*os.File{watched}, cmd.ExtraFiles...)
	cmd.Cancel = func() error {
		// An agent runs its shell commands in groups of their own. Where /proc does not show them,
		// SIGTERM gives it the time to end them itself.
		for _, pid := range descendants(cmd.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended meanwhile.
		}
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	return func() { _, _ = watched.Close(), held.Close() }, nil
}

func descendants(ancestor int) []int {
	children := map[string][]int{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		// The file reads "PID (NAME) STATE PARENT ...", and a name may hold anything.
		stat, _ := os.ReadFile(file) //nolint:gosec // the kernel's own file
		afterName := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
		if pid, err := strconv.Atoi(filepath.Base(filepath.Dir(file))); err == nil && len(afterName) > 1 {
			children[afterName[1]] = append(children[afterName[1]], pid)
		}
	}
	family := []int{ancestor}
	for i := 0; i < len(family); i++ {
		parent := strconv.Itoa(family[i])
		family = append(family, children[parent]...)
		delete(children, parent)
	}
	return family[1:]
}
