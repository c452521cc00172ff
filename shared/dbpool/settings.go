// Package dbpool opens MariaDB and MySQL connection pools, and puts the driver's errors into plain words.
package dbpool

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Settings are the DB_* and LOG_DB_* variables.
type Settings struct {
	Host         string  `env:"DB_HOST" envDefault:"localhost"`
	Port         uint16  `env:"DB_PORT" envDefault:"3306" accepts:"a port number up to 65535"`
	Socket       string  `env:"DB_SOCKET"`
	User         string  `env:"DB_USER" envDefault:"claude_code"`
	Password     string  `env:"DB_PASSWORD"`
	PasswordFile string  `env:"DB_PASSWORD_FILE"`
	Name         string  `env:"DB_NAME" envDefault:"ki_dev"`
	TLS          TLSMode `env:"DB_TLS" envDefault:"preferred"`
	TLSCA        string  `env:"DB_TLS_CA"`

	LogHost     string `env:"LOG_DB_HOST"`
	LogName     string `env:"LOG_DB_NAME"`
	LogUser     string `env:"LOG_DB_USER"`
	LogPassword string `env:"LOG_DB_PASSWORD"`

	// Connection is the name that the policy file gives these settings. It is empty for those of the environment.
	Connection string `env:"-"`
	Tunnel     Tunnel `env:"-"`
}

// Tunnel reaches a server through another machine. It prints as that machine's name.
type Tunnel interface {
	fmt.Stringer
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// ForLog returns the settings of the connection that writes mcp_log.
func (s Settings) ForLog() Settings {
	if s.LogHost != "" {
		s.Host, s.Socket = s.LogHost, ""
	}
	if s.LogPassword != "" {
		s.Password, s.PasswordFile = s.LogPassword, ""
	}
	s.Name, s.User = cmp.Or(s.LogName, s.Name), cmp.Or(s.LogUser, s.User)
	return s
}

// Address is the socket's path, or else host:port.
func (s Settings) Address() string {
	return cmp.Or(s.Socket, net.JoinHostPort(strings.Trim(s.Host, "[]"), strconv.Itoa(int(s.Port))))
}

// Place is where the server is, for messages.
func (s Settings) Place() string {
	if s.Tunnel != nil {
		return fmt.Sprintf("%s behind %s", s.Address(), s.Tunnel)
	}
	return s.Address()
}

// setting names something as its user wrote it: as variables, or as that part of a named connection.
func (s Settings) setting(variables, part string) string {
	if s.Connection == "" {
		return variables
	}
	return fmt.Sprintf("the %s of connection %q", part, s.Connection)
}
