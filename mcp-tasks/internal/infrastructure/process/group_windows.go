package process

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const shell = "cmd.exe"

// Shell gives the command that runs a script in the system's shell. A script of several lines stops at the first
// line that fails, so that a later line cannot hide the failure.
func Shell(script string) Command {
	// Joined as they are, a comment, an `if` or an `||` would swallow the lines that follow it.
	blankOrComment := regexp.MustCompile(`(?i)^\s*($|#|::|@?rem(\s|$))`)
	lines := slices.DeleteFunc(strings.Split(script, "\n"), blankOrComment.MatchString)
	if len(lines) > 1 {
		for i, line := range lines {
			lines[i] = "(" + line + ")"
		}
	}
	return Command{Program: shell, Args: []string{"/D", "/S", "/C", `"` + strings.Join(lines, " && ") + `"`}}
}

func runAsGroup(cmd *exec.Cmd, _ bool, _ []*os.File) error {
	if cmd.Args[0] == shell { // It does not understand the quoting that other programs expect.
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: strings.Join(cmd.Args, " ")}
	}
	cmd.Cancel = func() error {
		pid := strconv.Itoa(cmd.Process.Pid)
		return exec.Command("taskkill", "/T", "/F", "/PID", pid).Run() //nolint:gosec // the argument is a number
	}
	return cmd.Run()
}
