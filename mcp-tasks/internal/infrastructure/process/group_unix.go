//go:build unix

package process

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

// Shell gives the command that runs a script in the system's shell. So that no later command hides a failure, a script
// of several lines stops at the first line that fails, and a pipe fails if any of its commands does.
func Shell(script string) Command {
	command := Command{Program: "/bin/sh"}
	if strings.Contains(script, "|") && !branches().MatchString(script) {
		command.Args = []string{"-o", "pipefail"}
		if bash, err := exec.LookPath("bash"); err == nil { // Debian's sh lacks the option.
			command = Command{Program: bash, Args: []string{"--posix", "-o", "pipefail"}}
		}
	}
	if strings.Contains(strings.TrimSpace(script), "\n") {
		command.Args = append(command.Args, "-e")
	}
	command.Args = append(command.Args, "-c", script)
	return command
}

// branches finds the words by which a script turns a failure into a success. There pipefail would do harm:
// `! lint | grep error` would pass when lint fails.
var branches = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s;&|(])(!|if|while|until|exit)\s|\|\|`)
})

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
