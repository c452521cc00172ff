package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
	"mcp-servers/shared/settings"
)

// load reads the settings in a folder of a home that has these files. $HOME in a variable stands for the home.
func load(t *testing.T, files map[string]string, workDir string, env ...string) (Settings, string, error) {
	t.Helper()
	home := t.TempDir()
	for _, variable := range settings.Describe(Settings{}) {
		t.Setenv(variable.Name, "")
	}
	for _, variable := range append([]string{"HOME=" + home, "XDG_DATA_HOME=", "CLAUDE_PROJECT_DIR="}, env...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, strings.ReplaceAll(value, "$HOME", home))
	}
	for path, content := range files {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, path)), 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(home, path), []byte(content), 0o600))
	}
	t.Chdir(filepath.Join(home, workDir))
	s, err := Load()
	return s, home, err
}

func TestFolders(t *testing.T) {
	files := map[string]string{
		".git/HEAD": "", "plain/src/a": "", "shop/src/a": "",
		"shop/.git/worktrees/feature/commondir": "../..\n",
		"feature/.git":                          "gitdir: ../shop/.git/worktrees/feature\r\n",
		"shop/.git/modules/lib/HEAD":            "", "shop/lib/.git": "gitdir: ../.git/modules/lib\n",
	}
	partOfShop := "~/shop/.git/mcp-tasks-" + uniqueName("src")
	for name, c := range map[string]struct{ workDir, env, root, data string }{
		"inside a repository":        {"shop/src", "A=", "~/shop", "~/shop/.git/mcp-tasks"},
		"a linked work tree":         {"feature", "A=", "~/feature", "~/shop/.git/mcp-tasks"},
		"a submodule":                {"shop/lib", "A=", "~/shop/lib", "~/shop/.git/modules/lib/mcp-tasks"},
		"below a home under git":     {"plain/src", "A=", "~/plain/src", "~/plain/src/.mcp-tasks/data"},
		"the client's project":       {"plain", "CLAUDE_PROJECT_DIR=$HOME/shop/src", "~/shop", "~/shop/.git/mcp-tasks"},
		"a chosen root":              {"plain", "MCP_TASKS_ROOT=~/shop/src", "~/shop/src", partOfShop},
		"a data folder in the root":  {"shop/src", "MCP_TASKS_DATA_DIR=var", "~/shop", "~/shop/var"},
		"the home folder is no root": {".", "MCP_TASKS_DATA_DIR=~/tasks", "", "~/tasks"},
	} {
		t.Run(name, func(t *testing.T) {
			s, home, err := load(t, files, c.workDir, c.env)
			testkit.Must(t, err)
			if got := strings.ReplaceAll(s.Root+" "+s.DataDir, home, "~"); got != c.root+" "+c.data {
				t.Errorf("root and data folder are %s, want %s %s", got, c.root, c.data)
			}
		})
	}
}

func TestWithoutARootDataGoesToTheUsersFolder(t *testing.T) {
	s, _, err := load(t, nil, ".", "CLAUDE_PROJECT_DIR=/")
	testkit.Must(t, err)
	base, err := UserDir()
	testkit.Must(t, err)
	if s.Root != "" || s.ContractsDir != "" || s.DataDir != base {
		t.Errorf("root %q, contracts %q, data %q", s.Root, s.ContractsDir, s.DataDir)
	}
}

func TestTheStoreFollowsTheDatabaseVariables(t *testing.T) {
	for env, want := range map[string]Store{
		"LOG_DB_NAME=log": Embedded, "DB_CONNECTION=pgsql": Embedded, "DB_NAME=shop": MariaDB, "DB_SOCKET=/s": MariaDB,
		"MCP_TASKS_STORE=MySQL": MariaDB, "DB_NAME=shop MCP_TASKS_STORE=embedded": Embedded,
	} {
		if s, _, err := load(t, nil, ".", strings.Fields(env)...); err != nil || s.Store != want {
			t.Errorf("with %s the store is %q, %v", env, s.Store, err)
		}
	}
}

func TestABadValueNamesItsVariableAndWhatItAccepts(t *testing.T) {
	for env, accepts := range map[string]string{ //nolint:gosec // No value is a secret.
		"MCP_TASKS_STORE=postgres":                      "embedded or mariadb",
		"MCP_TASKS_TOOLSETS=tasks,plans":                "tasks, planning, documents and quality",
		"MCP_TASKS_LEASE=120":                           "such as 90s",
		"MCP_TASKS_LEASE=0s":                            "from 100ms to 24h",
		"MCP_TASKS_STORE_TIMEOUT=-1s":                   "from 100ms to 24h",
		"MCP_TASKS_ROOT=~/absent":                       "a folder that exists",
		"MCP_TASKS_DATA_DIR=${PROJECT}/x":               "${PROJECT}, which nothing has expanded",
		"CONTRACTS_DIR=$PWD/rules":                      "$PWD, which nothing has expanded",
		"MCP_TASKS_AGENT= ":                             "1 to 100 characters",
		"MCP_TASKS_PROJECT=" + strings.Repeat("p", 101): "1 to 100 characters",
	} {
		name, _, _ := strings.Cut(env, "=")
		_, _, err := load(t, nil, ".", env)
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), accepts) {
			t.Errorf("%s gave %v", env, err)
		}
	}
}
