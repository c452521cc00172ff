//go:build unix

package process

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Shell gives the command that runs a script in the system's shell. A script of several lines stops at the first
// line that fails, so that a later line cannot hide the failure.
func Shell(script string) Command {
	if strings.Contains(strings.TrimSpace(script), "\n") {
		return Command{Program: "/bin/sh", Args: []string{"-e", "-c", script}}
	}
	return Command{Program: "/bin/sh", Args: []string{"-c", script}}
}

func runAsGroup(cmd *exec.Cmd, tethered bool, locks []*os.File) error {
	cmd.ExtraFiles = locks
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	killGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if cmd.Cancel = killGroup; tethered {
		release, err := tether(cmd)
		if err != nil {
			return err
		}
		defer release()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = killGroup() // This fails if the program left no child behind.
	return err
}
