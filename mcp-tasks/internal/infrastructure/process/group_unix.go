//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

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
