package cli_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcp-servers/shared/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func run(t *testing.T, env []string, args ...string) testkit.Outcome {
	t.Helper()
	return testkit.Run(t, testkit.Binary(t, "shared/toolkit/testdata/sampleserver"), testkit.Options{Env: env, Args: args})
}

func want(t *testing.T, got testkit.Outcome, exitCode int, text string) {
	t.Helper()
	if got.ExitCode != exitCode || !strings.Contains(got.Stdout+got.Stderr, text) {
		t.Errorf("want exit code %d and %q, got %+v", exitCode, text, got)
	}
}

func TestCommandsAndExitCodes(t *testing.T) {
	env := testkit.NewDatabase(t).Env()
	for _, c := range []struct {
		args     string
		exitCode int
		text     string
	}{
		{"--version", 0, "sample version dev"},
		{"--help", 0, "--env-file"},
		{"--frobnicate", 2, "unknown flag"},
		{"frobnicate", 2, "unknown command"},
		{"tools a b", 2, "the usage is `sample tools"},
		{"tools", 0, "Repeats its arguments"},
		{"tools echo", 0, "| `page` | integer | Rows on a page (1 to 100, default 10) |"},
		{`call echo title=a=b page=3 labels=["x","y"]`, 0, `{"status":"success","title":"a=b","page":3,"labels":["x","y"]}`},
		{"call act do=name", 0, `["user"]`},
		{"call act do=judge", 1, "did not pass"},
		{"call act do=deny", 3, `"status":"denied"`},
		{"call echo page=many", 2, "whole number"},
		{"call echo page", 2, "not key=value"},
		{"call echo page=1 page=2", 2, "given twice"},
		{"call nothing", 2, "`sample tools` lists them"},
		{"doctor", 0, "ok    mcp_log"},
	} {
		t.Run(c.args, func(t *testing.T) { want(t, run(t, env, strings.Fields(c.args)...), c.exitCode, c.text) })
	}
}

func TestABadSettingStopsTheStart(t *testing.T) {
	for setting, text := range map[string]string{
		"DB_PORT=http":                        `DB_PORT="http" is not valid: use a port number`,
		"DB_PORT=70000":                       `DB_PORT="70000" is not valid`,
		"DB_HOST=127.0.0.1:1":                 "DB_HOST is not valid: use a host name or an IP address alone",
		"LOG_DB_HOST=mysql://a:b@127.0.0.1:1": "LOG_DB_HOST is not valid",
		"DB_TLS=yes":                          "use off, preferred, ",
		"DB_TLS_CA=/nowhere":                  "DB_TLS_CA must name a readable file",
		"DB_PASSWORD_FILE=/nowhere":           "DB_PASSWORD_FILE must name a readable file",
		"MCP_MAX_REPLY_BYTES=10":              "use 2000 to",
		"MCP_MAX_REPLY_BYTES=40k":             "use a whole number",
	} {
		want(t, run(t, []string{setting}, "tools"), 2, text)
	}
}

func TestDoctorNamesTheFaultAndNoPassword(t *testing.T) {
	database := testkit.NewDatabase(t)
	closedPort, err := testkit.FreePort()
	testkit.Must(t, err)
	for setting, text := range map[string]string{ //nolint:gosec // The passwords are wrong on purpose.
		"DB_PASSWORD=wrong-secret":                 "check DB_USER and DB_PASSWORD",
		"LOG_DB_PASSWORD=wrong-secret":             "LOG_DB_*",
		"DB_NAME=absent":                           "check DB_NAME",
		"DB_PORT=" + strconv.Itoa(int(closedPort)): "DB_HOST and DB_PORT",
	} {
		got := run(t, database.Env(setting), "doctor")
		want(t, got, 1, text)
		if output := got.Stdout + got.Stderr; strings.Contains(output, "wrong-secret") || strings.Contains(output, database.Server.Password) {
			t.Errorf("%s: a password shows in %s", setting, output)
		}
	}
}

func writeEnvFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), ".env")
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	database := testkit.NewDatabase(t)
	database.Exec(t, "CREATE USER dollar IDENTIFIED BY 'a$B1#é'; GRANT ALL ON "+database.Name+".* TO dollar")
	clean := strings.Join(database.Env("# the account", "DB_USER=dollar", "DB_PASSWORD=a$B1#é"), "\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testkit.Must(t, err)
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16,
		"export, spacing": strings.NewReplacer("DB_", "export DB_", "=", " = ").Replace(clean),
		"quotes":          strings.ReplaceAll(clean, "a$B1#é", `"a$B1#é" # comment`),
	} {
		t.Run(name, func(t *testing.T) {
			want(t, run(t, nil, "--env-file", writeEnvFile(t, text), "doctor"), 0, "ok    mcp_log")
		})
	}
}

func TestBackslashesInAnEnvFileAreKept(t *testing.T) {
	for _, value := range []string{`C:\new\dir`, `"C:\new\dir"`, `'C:\new\dir'`, `"C:\\new\\dir"`} {
		want(t, run(t, nil, "--env-file", writeEnvFile(t, "DB_PASSWORD_FILE="+value), "tools"), 2, `C:\new\dir`)
	}
}

func TestTheEnvironmentWinsAndTheWorkingDirectoryIsIgnored(t *testing.T) {
	path := writeEnvFile(t, "DB_PORT=bad")
	want(t, run(t, nil, "--env-file", path, "tools"), 2, "DB_PORT")
	want(t, run(t, []string{"DB_PORT=1"}, "--env-file", path, "tools"), 0, "echo")
	binary := testkit.Binary(t, "shared/toolkit/testdata/sampleserver")
	want(t, testkit.Run(t, binary, testkit.Options{Dir: filepath.Dir(path), Args: []string{"tools"}}), 0, "echo")

	beside := filepath.Join(filepath.Dir(path), "sample")
	testkit.Must(t, os.Link(binary, beside))
	want(t, testkit.Run(t, beside, testkit.Options{Args: []string{"tools"}}), 2, "DB_PORT")
}

func TestABrokenEnvFileNamesItsLineAndNoPassword(t *testing.T) {
	for _, text := range []string{"DB_USER=a\nDB-HOST=b\nDB_PASSWORD=secret", "DB_USER=a\nDB_PASSWORD='secret"} {
		got := run(t, nil, "--env-file", writeEnvFile(t, text), "tools")
		want(t, got, 2, "line 2")
		if strings.Contains(got.Stderr, "secret") {
			t.Errorf("the password shows in %s", got.Stderr)
		}
	}
}
