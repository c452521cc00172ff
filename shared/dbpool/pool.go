package dbpool

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/textfile"
)

// SQLMode is set on every connection. It is strict, so that the server refuses a value that it would have to change,
// and it has no flag that moves the end of a string or name (ANSI_QUOTES, NO_BACKSLASH_ESCAPES, ORACLE, MSSQL).
const SQLMode = "STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"

const (
	dialTimeout        = 5 * time.Second
	maxConnections     = 16
	maxIdleConnections = 4
	maxIdleTime        = 5 * time.Minute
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
	config.InterpolateParams = true
	config.Logger = &mysql.NopLogger{}
	config.Params = map[string]string{"sql_mode": "'" + SQLMode + "'", "autocommit": "1"}

	var err error
	if config.Passwd, err = s.password(); err != nil {
		return nil, err
	}
	if err := s.configureTLS(config); err != nil {
		return nil, err
	}
	return config, config.Apply(mysql.Charset("utf8mb4", ""))
}

// Open returns a pool that connects on first use, so a database that is down does not stop the start.
func Open(config *mysql.Config) (*sqlx.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sqlx.NewDb(sql.OpenDB(connector), "mysql")
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxIdleConnections)
	db.SetConnMaxIdleTime(maxIdleTime)
	return db, nil
}

// QuoteName quotes any identifier for MariaDB, MySQL and SQLite.
func QuoteName(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// checkHost does not quote the value, which may be a URL with a password.
func checkHost(variable, host string) error {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err != nil && strings.ContainsAny(host, ":/@") {
		return fmt.Errorf("%s is not valid: use a host name or an IP address alone; the rest goes into DB_PORT, DB_SOCKET, DB_USER and DB_PASSWORD", variable)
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
		return "", fmt.Errorf("DB_PASSWORD_FILE must name a readable file: %w", err)
	}
	return strings.TrimRight(string(text), "\r\n"), nil
}

// configureTLS verifies the server whenever a CA is given: whoever names one expects it to be used.
func (s Settings) configureTLS(config *mysql.Config) error {
	switch {
	case s.TLS == TLSOff:
	case s.TLSCA != "":
		pem, err := textfile.Read(s.TLSCA, maxSecretFileBytes)
		if err != nil {
			return fmt.Errorf("DB_TLS_CA must name a readable file: %w", err)
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return fmt.Errorf("DB_TLS_CA must name a file of PEM certificates, and %s holds none", s.TLSCA)
		}
		config.TLS = &tls.Config{RootCAs: roots, ServerName: s.Host, MinVersion: tls.VersionTLS12}
	case s.TLS == TLSVerify:
		config.TLS = &tls.Config{ServerName: s.Host, MinVersion: tls.VersionTLS12}
	case s.Socket == "":
		config.TLSConfig = "preferred"
	}
	return nil
}
