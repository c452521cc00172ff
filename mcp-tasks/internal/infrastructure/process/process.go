// Package process runs other programs on a project's behalf: without a shell, without the server's
// secrets, and so that a timeout ends their children too.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// MaxOutputBytes is how much a program may write to each of its output streams.
const MaxOutputBytes = 32 << 20

// Result is what a program that ran to its end left behind.
type Result struct {
	ExitCode       int
	Stdout, Stderr []byte
}

// Run runs a program in a folder. An exit code other than 0 is no error. When ctx ends, so does the
// program's whole process group, and the error is the context's cause.
func Run(ctx context.Context, dir, program string, args ...string) (Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := capped{stop: stop}, capped{stop: stop}
	cmd := exec.CommandContext(ctx, program, args...) //nolint:gosec // running the project's own tools is this package's job
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, environment(), &stdout, &stderr
	cmd.WaitDelay = 2 * time.Second // for a child that left the group and still holds the pipes
	err := runAsGroup(cmd)
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return Result{}, err
	}
	return Result{cmd.ProcessState.ExitCode(), stdout.buffer.Bytes(), stderr.buffer.Bytes()}, nil
}

type capped struct {
	buffer bytes.Buffer
	stop   context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	if c.buffer.Len()+len(p) > MaxOutputBytes {
		c.stop(fmt.Errorf("it wrote more than %d MB; check a smaller path", MaxOutputBytes>>20))
		return len(p), nil
	}
	return c.buffer.Write(p)
}

// inherited names the variables that programs need to find themselves, their libraries and their
// caches; * stands for any ending. Linters run a project's own plugins, and a secret can have any
// name, so whatever isn't listed is withheld.
const inherited = `PATH PATHEXT HOME USER LOGNAME TMPDIR TEMP TMP TZ LANG LC_* XDG_* LD_LIBRARY_PATH
	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES
	GOROOT GOPATH GOCACHE GOMODCACHE GOTMPDIR GOENV GOFLAGS GOWORK GOTOOLCHAIN GOEXPERIMENT GOOS GOARCH GOLANGCI_LINT_CACHE
	CGO_* CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR NIX_CFLAGS_COMPILE NIX_LDFLAGS
	PHPRC PHP_INI_SCAN_DIR PHP_CS_FIXER_IGNORE_ENV COMPOSER_HOME NODE_PATH NODE_OPTIONS VOLTA_HOME
	VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT PYENV_VERSION ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR`

func environment() []string {
	names := strings.Fields(inherited)
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return !slices.ContainsFunc(names, func(allowed string) bool {
			prefix, open := strings.CutSuffix(allowed, "*")
			return name == allowed || open && strings.HasPrefix(name, prefix)
		})
	})
	return append(kept, "NO_COLOR=1", "GOPROXY=off", "GIT_OPTIONAL_LOCKS=0")
}
