//go:build unix

package process

import (
	"os"
	"testing"
)

func TestNoLaterCommandHidesAFailure(t *testing.T) {
	t.Parallel()
	for script, passes := range map[string]bool{
		"true | tee /dev/null":               true,
		"false | tee /dev/null":              false,
		"true && false 2>&1 | tail -5":       false,
		"false | cat\ntrue":                  false,
		"! echo fine | grep error":           true,
		"! (echo error; false) | grep error": false,
		"yes | grep -q y && exit 1; true":    false,
		"if yes | grep -q y; then false; fi": false,
	} {
		command := Shell(script)
		command.Env = os.Environ()
		if code, err := command.Run(t.Context()); err != nil || (code == 0) != passes {
			t.Errorf("%q ended with %d, %v", script, code, err)
		}
	}
}
