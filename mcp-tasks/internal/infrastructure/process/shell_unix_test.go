//go:build unix

package process

import (
	"os"
	"strings"
	"testing"
)

func TestNoLaterCommandHidesAFailure(t *testing.T) {
	t.Parallel()
	// Each script passes with the first command in the place of CMD, and fails with the second.
	const green, red, long = "echo 3 passed", "sh -c 'echo 1 error, 3 passed; exit 1'", "seq 300000"
	for script, commands := range map[string][2]string{
		"CMD | tee /dev/null":                                  {green, red},
		"CMD | tee /dev/null || exit 1":                        {green, red},
		"true && CMD 2>&1 | tail -5":                           {green, red},
		"if true; then :; fi\nCMD | cat\ntrue":                 {green, red},
		"if CMD | cat; then :; else exit 1; fi":                {green, red},
		"if ! CMD | grep -v warning; then exit 1; fi":          {green, red},
		"CMD | grep -v warning && true":                        {green, red},
		"CMD | grep -v warning && exit 0; exit 1":              {green, red},
		"CMD | cat | grep -q passed":                           {green, red},
		"CMD | grep -q 1":                                      {long, green},
		"CMD | grep -q y":                                      {"yes", green},
		"(CMD || true) | grep -q error":                        {red, green},
		"! CMD | grep error":                                   {green, red},
		"! (CMD | awk '/error/ { n++ } END { exit !n }')":      {green, red},
		"! CMD | grep TODO | grep -v vendor":                   {"echo vendor TODO", "echo src TODO"},
		"CMD | grep -q error && echo no && exit 1; true":       {green, red},
		"if CMD | grep -q error; then false; fi":               {green, red},
		"! CMD | grep error\ntrue":                             {green, red},
		"cd . && CMD && true # why\ntrue":                      {green, red},
		"[ -f absent ] && true\nfalse | cat || true\nCMD":      {green, red},
		"CMD | grep error && exit 1\ntrue":                     {green, red},
		"cat <<END | grep -q passed && true\n$(CMD)\nEND\n:":   {green, "true"},
		"for i in 1 2; do\n  CMD && true\n  echo $i\ndone":     {green, red},
		"for i in 1 2; do false && break; done\nCMD":           {green, red},
		"CMD; echo done":                                       {green, red},
		"CMD | grep -q error; test $? = 1":                     {green, "echo error"},
		"(cd . && CMD && true)\ntrue":                          {green, red},
		"if\n  false && true\n  true\nthen\n  CMD\nfi\necho a": {green, red},
	} {
		for i, part := range commands {
			command := Shell(strings.Replace(script, "CMD", part, 1))
			command.Env = os.Environ()
			if result, err := command.Capture(t.Context()); err != nil || (result.ExitCode == 0) != (i == 0) {
				t.Errorf("%q ended with %d, %v: %s", command.Args, result.ExitCode, err, result.Stderr)
			}
		}
	}
}
