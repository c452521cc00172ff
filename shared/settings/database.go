package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Variables are settings by their names, as one source gives them: the environment, a file or a URL.
type Variables map[string]string

// fill sets a variable that has no value yet.
func (v Variables) fill(name, value string) {
	if v[name] == "" && value != "" {
		v[name] = value
	}
}

// Add adds the variables of a weaker source, where v has not set them.
func (v Variables) Add(weaker Variables) {
	hasPassword := v["DB_PASSWORD"] != "" || v["DB_PASSWORD_FILE"] != ""
	for name, value := range weaker {
		_, isSet := v[name]
		isSecondPassword := hasPassword && (name == "DB_PASSWORD" || name == "DB_PASSWORD_FILE")
		if !isSet && !isSecondPassword {
			v[name] = value
		}
	}
}

// ExpandURL puts the parts of the URL in the variable name in its place. Other variables supply what it leaves out.
// One that says something else is an error, since either may be the one that is out of date.
func (v Variables) ExpandURL(name string) error {
	return v.expandURL(name, false)
}

func (v Variables) expandURL(name string, overrides bool) error {
	text := v[name]
	delete(v, name)
	if text == "" {
		return nil
	}
	parts, err := urlVariables(text)
	if err != nil {
		return fmt.Errorf("%s is not valid: %w", name, err)
	}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		if v[part] != "" && v[part] != parts[part] && !overrides {
			return fmt.Errorf("%s and %s disagree: remove one of them, or make them say the same", name, part)
		}
	}
	maps.Copy(v, parts)
	if parts["DB_HOST"] != "" {
		// A weaker source's port or socket belongs to its own host. An empty value keeps it out.
		v.Add(Variables{"DB_PORT": "", "DB_SOCKET": ""})
	}
	return nil
}

// laravelNames are the names that Laravel has for ours.
var laravelNames = map[string]string{
	"DB_DATABASE": "DB_NAME", "DB_USERNAME": "DB_USER", "MYSQL_ATTR_SSL_CA": "DB_TLS_CA",
}

// adoptFrameworkNames turns the variables of an application's own .env into ours, which win where it has both.
func (v Variables) adoptFrameworkNames() error {
	if v["DB_HOST"]+v["DB_SOCKET"] != "" && v["DB_USER"] != "" && v["DB_NAME"] != "" {
		return v.ExpandURL("DB_URL") // the file was written for us, and says it all
	}
	isLaravel := v["DB_CONNECTION"]+v["DB_DATABASE"]+v["DB_USERNAME"] != ""
	if driver := v["DB_CONNECTION"]; slices.Contains([]string{"sqlite", "pgsql", "sqlsrv", "mongodb"}, driver) {
		return fmt.Errorf("DB_CONNECTION is %s, and only MariaDB and MySQL are supported; name another file", driver)
	}
	for name, value := range v {
		if isLaravel && strings.HasPrefix(name, "DB_") && strings.Trim(strings.ToLower(value), "()") == "null" {
			delete(v, name)
		}
	}
	for theirs, ours := range laravelNames {
		v.fill(ours, v[theirs])
	}
	// Laravel lets a URL override the single variables, so its files keep unused ones.
	if v["DB_URL"] != "" {
		return v.expandURL("DB_URL", isLaravel)
	}
	return v.expandURL("DATABASE_URL", isLaravel)
}

// NamesDatabase reports whether any variable says where a database is, or how to log in.
func (v Variables) NamesDatabase() bool {
	names := strings.Fields("DB_HOST DB_PORT DB_SOCKET DB_USER DB_PASSWORD DB_PASSWORD_FILE DB_NAME")
	return slices.ContainsFunc(names, func(name string) bool { return v[name] != "" })
}
