package process

import (
	"os"
	"strings"
	"testing"
)

func TestNoLineHidesAnother(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"CMD\n",
		"CMD\necho done",
		"rem the tests\nCMD",
		":: the tests\n\n# all of them\nCMD",
		"if exist absent echo found\nCMD",
		"echo a || echo b\nCMD",
		"CMD\necho a || echo b",
		"echo \"a (b)\"\nCMD",
	} {
		for want, part := range []string{"cmd /c exit 0", "cmd /c exit 1"} {
			command := Shell(strings.Replace(script, "CMD", part, 1))
			command.Env = os.Environ()
			if result, err := command.Capture(t.Context()); err != nil || result.ExitCode != want {
				t.Errorf("%q ended with %d, %v: %s", command.Args, result.ExitCode, err, result.Stderr)
			}
		}
	}
}
