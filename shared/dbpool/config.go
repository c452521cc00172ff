package dbpool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/shared/textfile"
)

// SQLMode is set on every connection. It is strict, so that the server refuses a value that it would have to change,
// and it has no flag that moves the end of a string or name (ANSI_QUOTES, NO_BACKSLASH_ESCAPES, ORACLE, MSSQL).
const SQLMode = "STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"

const (
	dialTimeout        = 5 * time.Second
	tunnelTimeout      = 20 * time.Second
	maxSecretFileBytes = 1 << 20
)

// DriverConfig turns the settings into a driver configuration, which the caller may adjust before Open.
// Dates arrive as the server's own text, and parameters are escaped in the client to save a round trip.
func (s Settings) DriverConfig() (*mysql.Config, error) {
	if err := cmp.Or(checkHost("LOG_DB_HOST", s.LogHost), checkHost("DB_HOST", s.Host)); err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", s.Address()
	if s.Socket != "" {
		config.Net = "unix"
	}
	config.User, config.DBName = s.User, s.Name
	config.Timeout = dialTimeout
	if s.Tunnel != nil {
		// The address tells accounts apart, and behind each SSH host 127.0.0.1 is another server.
		config.Addr, config.Timeout = s.Place(), tunnelTimeout
		config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return s.Tunnel.Dial(ctx, s.Address())
		}
	}
	config.InterpolateParams = true
	config.Logger = &mysql.NopLogger{}
	config.Params = map[string]string{"sql_mode": "'" + SQLMode + "'", "autocommit": "1"}

	// The file is read for each login, since it may hold a token that another program renews.
	setPassword := func(_ context.Context, config *mysql.Config) (err error) {
		config.Passwd, err = s.password()
		return err
	}
	if err := cmp.Or(setPassword(context.Background(), config), s.configureTLS(config)); err != nil {
		return nil, err
	}
	return config, config.Apply(mysql.Charset("utf8mb4", ""), mysql.BeforeConnect(setPassword))
}

// checkHost does not quote the value, which may be a URL with a password.
func checkHost(variable, host string) error {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err != nil && strings.ContainsAny(host, ":/@") {
		return fmt.Errorf("%s is not valid: use a host name or an IP address alone; "+
			"the rest goes into DB_PORT, DB_SOCKET, DB_USER and DB_PASSWORD, or a whole URL into DB_URL", variable)
	}
	return nil
}

func (s Settings) password() (string, error) {
	if s.PasswordFile == "" {
		return s.Password, nil
	}
	if s.Password != "" {
		return "", errors.New("DB_PASSWORD and DB_PASSWORD_FILE are both set: keep one")
	}
	text, err := textfile.Read(s.PasswordFile, maxSecretFileBytes)
	if err != nil {
		return "", fmt.Errorf("%s must name a readable file: %w", s.setting("DB_PASSWORD_FILE", "password_file"), err)
	}
	return strings.TrimRight(string(text), "\r\n"), nil
}
