package process

import (
	"net/url"
	"os"
	"slices"
	"strings"
)

// In these lists of variables, * stands for any ending.
const (
	// toolVariables are what programs need to find themselves, their libraries and their caches.
	toolVariables = `PATH PATHEXT HOME USER LOGNAME TMPDIR TEMP TMP TZ LANG LC_* XDG_* LD_LIBRARY_PATH
		SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES
		GOROOT GOPATH GOCACHE GOMODCACHE GOTMPDIR GOENV GOFLAGS GOWORK GOTOOLCHAIN GOEXPERIMENT GOOS GOARCH
		GOLANGCI_LINT_CACHE CGO_* CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR NIX_CFLAGS_COMPILE NIX_LDFLAGS
		PHPRC PHP_INI_SCAN_DIR PHP_CS_FIXER_IGNORE_ENV COMPOSER_HOME NODE_PATH NODE_OPTIONS VOLTA_HOME
		VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT PYENV_VERSION ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR`

	// serverVariables configure this server and reach its database.
	serverVariables = `DB_* LOG_DB_* MYSQL_PWD MCP_*`

	// hookVariables are set by git for a hook. They would point a program in another folder at the hook's repository.
	hookVariables = `GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX`
)

// ToolEnvironment is for programs that no person has accepted, such as linters, which run a project's plugins.
// A secret can have any name, so it holds only the variables that locate programs and caches.
func ToolEnvironment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !isListed(variable, toolVariables) })
	return append(kept, "NO_COLOR=1", "GOPROXY=off", "GIT_OPTIONAL_LOCKS=0")
}

// UserEnvironment is for the user's own commands. It holds every variable but this server's settings,
// and those that repeat its database password.
func UserEnvironment() []string {
	passwords := []string{os.Getenv("DB_PASSWORD"), os.Getenv("LOG_DB_PASSWORD")}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		if isListed(variable, serverVariables) || isListed(variable, hookVariables) {
			return true
		}
		_, value, _ := strings.Cut(variable, "=")
		decoded, _ := url.PathUnescape(value) // A URL spells p@ss as p%40ss. What is no URL decodes to nothing.
		isRevealed := func(password string) bool { return reveals(value, password) || reveals(decoded, password) }
		return slices.ContainsFunc(passwords, isRevealed) && !isListed(variable, toolVariables)
	})
}

// reveals reports whether a value holds a password. A short password, such as "test", occurs in other values by
// chance, so it counts only as the whole value or as part of a URL.
func reveals(value, password string) bool {
	const distinctive = 8
	if len(password) >= distinctive {
		return strings.Contains(value, password)
	}
	return password != "" && (value == password || strings.Contains(value, ":"+password+"@"))
}

func isListed(variable, list string) bool {
	name, _, _ := strings.Cut(variable, "=")
	name = strings.ToUpper(name)
	for listed := range strings.FieldsSeq(list) {
		if prefix, open := strings.CutSuffix(listed, "*"); name == listed || open && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
