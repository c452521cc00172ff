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
		"CMD; echo done":                                       {green, red},
		"CMD | grep -q error; test $? = 1":                     {green, red},
		"(cd . && CMD && true)\ntrue":                          {green, red},
		"if\n  false && true\n  true\nthen\n  CMD\nfi\necho a": {green, red},

		"CMD | head -1 && true\ntrue":                                          {long, "sh -c 'seq 300000 && exit 1'"},
		"yes | head -1; CMD":                                                   {green, red},
		`test -z "$(CMD)"`:                                                     {"true", "absent-program"},
		`[ "$(CMD)" == "3 passed" ]`:                                           {green, red},
		`until [ "$(sh -c 'exit 7')" = up ]; do break; done; CMD`:              {green, red},
		"n=$(CMD | grep error | wc -l); [ $n = 0 ]":                            {green, red},
		"for i in 1 2; do CMD && break; sleep 0; done; true":                   {green, red},
		"for i in 1 2; do [ $i = 3 ] && break; done\nCMD":                      {green, red},
		"f() { for c in false \"$1\"; do $c && return; done; false; }\nf CMD":  {"true", "false"},
		"f() { CMD; true; }; cd . && f && true":                                {green, red},
		"cd . && for i in 1; do CMD; true; done\ntrue":                         {green, red},
		"(CMD; echo a) | grep -v b":                                            {green, red},
		"case a in a) CMD && true;; esac\ntrue":                                {green, red},
		"[ -d . ] && CMD && true\ntrue":                                        {green, red},
		`if [[ -z "$(CMD &>/dev/null || echo no)" ]]; then :; else exit 1; fi`: {green, red},
		"set -euo pipefail; a=(1); CMD":                                        {green, red},
		"if CMD | grep -q passed; then :; else exit 1; fi":                     {green, red},
		"if CMD | awk '/error/ { n++ } END { exit !n }'; then exit 1; fi":      {green, red},
		"has() { CMD | grep -q error; }; ! has":                                {green, red},
		"CMD; true; exit $?":                                                   {green, red},
		"CMD; code=$?; true; exit $code":                                       {green, red},
		"set +e\ntrue | CMD | grep -v a\nexit ${PIPESTATUS[1]}":                {green, red},
		"set +e\nCMD && true\n[ $? = 5 ]":                                      {"(exit 5)", red},
		"CMD | cat":                                                            {green, "sh -c 'kill -PIPE $$'"},
		"x=$(CMD; true)":                                                       {green, red},
		"CMD & true & wait":                                                    {green, red},
		`sleep 100 & trap "kill $!" EXIT; CMD`:                                 {green, red},
		"true | sh <<END && true\nCMD\nEND\ntrue":                              {green, red},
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

func FuzzARewrittenScriptStillParses(f *testing.F) {
	f.Add("! cat <<END | grep a && b & # why\n$(c | d)\nEND\nwait")
	f.Add("f() { for i in 1; do a && break; done; }; [ -z \"`f | b`\" ]; c=$?")
	f.Add("if [ $(case a in a) b;; esac) ]; then c | d; fi")
	f.Add("()0")
	f.Fuzz(func(t *testing.T, script string) {
		arguments := Shell(script).Args
		_, before := parse(script)
		if _, after := parse(arguments[len(arguments)-1]); before == nil && after != nil {
			t.Errorf("%q became %q: %v", script, arguments, after)
		}
	})
}
