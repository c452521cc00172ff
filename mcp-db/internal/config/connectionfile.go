package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxConnections = 50

// notInherited are the top-level keys that open something. They hold for the default connection alone,
// so that what is opened on a development server stays closed on the others.
var notInherited = []string{"allowed_databases", "unmasked_columns"}

// namedPolicy is a connection and the policy that holds on it.
type namedPolicy struct {
	Connection
	policy *Policy
}

// parseConnections reads the connections of a policy file whose other keys are known to be valid.
// Each has the databases unless it has allowed_databases.
func parseConnections(text string, databases []string) (connections []namedPolicy, err error) {
	inherited := NewPolicy(databases...)
	err = walkPolicy(text, inherited, func(f policyFile, key string) error {
		if slices.Contains(notInherited, key) {
			return f.skip()
		}
		return f.setting(key)
	})
	if err != nil {
		return nil, err
	}
	err = walkPolicy(text, nil, func(f policyFile, key string) error {
		if key != "connections" {
			return f.skip()
		}
		return f.object(key, func(name string) error {
			if err := checkConnectionName(name, connections); err != nil {
				return err
			}
			own := *inherited
			connection, err := policyFile{f.Decoder, &own}.connection(name)
			connections = append(connections, namedPolicy{connection, &own})
			return err
		})
	})
	return connections, err
}

func (f policyFile) skip() error { return f.Decode(new(json.RawMessage)) }

func (f policyFile) connection(name string) (Connection, error) {
	c := Connection{Name: name}
	texts := map[string]*string{"url": &c.URL, "env_file": &c.EnvFile, "password_file": &c.PasswordFile, "ssh": &c.SSH}
	err := f.object(fmt.Sprintf("connection %q", name), func(key string) error {
		switch {
		case texts[key] != nil:
			if f.Decode(texts[key]) != nil || strings.TrimSpace(*texts[key]) == "" {
				return fmt.Errorf("%s of connection %q must be a string that is not empty", key, name)
			}
		case key == "read_only":
			token, _ := f.Token()
			var isBool bool
			if c.ReadOnly, isBool = token.(bool); !isBool {
				return fmt.Errorf("read_only of connection %q must be true or false, without quotes", name)
			}
		case key == "connections":
			return fmt.Errorf("connection %q has connections of its own; move them to the top level", name)
		default:
			if err := f.setting(key); err != nil {
				return fmt.Errorf("in connection %q, which takes url, env_file, password_file, ssh, read_only "+
					"and the policy's keys: %w", name, err)
			}
		}
		return nil
	})
	if err == nil && (c.URL == "") == (c.EnvFile == "") {
		err = fmt.Errorf("connection %q must have either url or env_file", name)
	}
	if err == nil && c.SSH != "" {
		c.SSH, err = sshDestination(c.SSH)
	}
	return c, err
}

// connectionName does not count: with {0,63} it would take a quarter of the start to compile.
var connectionName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

func checkConnectionName(name string, earlier []namedPolicy) error {
	switch {
	case !connectionName.MatchString(name) || utf8.RuneCountInString(name) > 64:
		return errors.New("a connection's name is up to 64 letters, digits, dots, - and _, such as staging")
	case strings.EqualFold(name, DefaultConnection):
		return errors.New("the name default belongs to the connection of the DB_* variables; choose another")
	case slices.ContainsFunc(earlier, func(c namedPolicy) bool { return strings.EqualFold(c.Name, name) }):
		return fmt.Errorf("connections has %q twice, in different letter case; rename one", name)
	case len(earlier) == maxConnections:
		return fmt.Errorf("there are more than %d connections; remove some", maxConnections)
	}
	return nil
}

var (
	sshHost         = regexp.MustCompile(`^(ssh://)?(\w[\w.@-]*@)?(\w[\w.-]*|\[[0-9a-fA-F:]+\])(:\d{1,5})?$`)
	errNotAnSSHHost = errors.New("ssh must be a host, user@host or user@host:port; " +
		"keys, jump hosts and other options go under that host in ~/.ssh/config")
)

// sshDestination returns the form that ssh takes, which for a host with a port is a URL.
func sshDestination(text string) (string, error) {
	switch {
	case !sshHost.MatchString(text):
		return "", errNotAnSSHHost
	case strings.Contains(text, ":"):
		return "ssh://" + strings.TrimPrefix(text, "ssh://"), nil
	}
	return text, nil
}
