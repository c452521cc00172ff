package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestABadConnectionNamesItsLineAndNoPassword(t *testing.T) {
	const url = `"url": "mysql://u:c4nary@h/d"` //nolint:gosec // The password is made up.
	for entry, want := range map[string]string{
		`"a": {}`:                                     "either url or env_file",
		`"a": {` + url + `, "env_file": ".env"}`:      "either url or env_file",
		`"a": "mysql://u:c4nary@h/d"`:                 "must be an object",
		`"a": {` + url + `, "readonly": true}`:        "read_only",
		`"a": {` + url + `, "read_only": "true"}`:     "without quotes",
		`"a": {` + url + `, "ssh": "-oProxyCommand"}`: "~/.ssh/config",
		`"a": {` + url + `, "ssh": "ssh -p 22 h"}`:    "~/.ssh/config",
		`"a": {` + url + `, "limits": {"max": 1}}`:    "unknown limit",
		`"Default": {` + url + `}`:                    "DB_*",
		`"mysql://u:c4nary@h/d": {}`:                  "name",
		`"a": {` + url + `}, "A": {` + url + `}`:      "twice",
	} {
		_, err := ParsePolicy("{\n\"connections\": {\n" + entry + "\n}}")
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "c4nary") {
			t.Errorf("%s gives %v; want %q", entry, err, want)
		}
	}
}

func TestAConnectionInheritsRestrictionsAndNoCredentials(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.json")
	testkit.Must(t, os.WriteFile(path, []byte(`{"allowed_databases": ["dev"], "read_only_tables": {"shop": ["t"]},
		"limits": {"max_rows": 5, "max_query_length": 50},
		"connections": {"live": {"url": "mysql://u@h", "ssh": "me@host:2222", "password_file": "secret",
			"allowed_databases": ["shop", "blog"], "limits": {"max_rows": 7}}}}`), 0o600))
	for name, value := range map[string]string{
		"MCP_DB_CONFIG": path, "MCP_DB_READ_ONLY": "true", "DB_PASSWORD": "p", "DB_PORT": "1", "LOG_DB_HOST": "l",
	} {
		t.Setenv(name, value)
	}
	defaults, err := Load()
	testkit.Must(t, err)
	source := NewSource(defaults)
	connections, err := source.Connections()
	testkit.Must(t, err)
	live, err := defaults.For(source.Locate(connections[0]))
	testkit.Must(t, err)
	if live.Address() != "h:3306" || live.Name != "shop" || live.Password != "" || live.LogHost != "" ||
		!live.ReadOnly ||
		live.SSH != "ssh://me@host:2222" || live.PasswordFile != filepath.Join(filepath.Dir(path), "secret") {
		t.Errorf("the settings are %+v", live)
	}
	policy, err := NewSource(live).Current()
	testkit.Must(t, err)
	if !slices.Equal(policy.Databases(), []string{"shop", "blog"}) || policy.CanWrite("shop", "t") ||
		policy.Limits.MaxRows != 7 || policy.Limits.MaxQueryLength != 50 {
		t.Errorf("the policy is %+v", policy)
	}
	if own, err := source.Current(); err != nil || own.Limits.MaxRows != 5 || own.AllowsDatabase("shop") {
		t.Errorf("the default policy is %+v, %v", own, err)
	}
}
