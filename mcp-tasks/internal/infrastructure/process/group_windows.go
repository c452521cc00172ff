package process

import (
	"os/exec"
	"strconv"
)

func runAsGroup(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() //nolint:gosec // the argument is a number
	}
	return cmd.Run()
}
