package dbpool

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/shared/contracts"
)

// Explain says what failed and which setting to check. It returns nil and contracts errors as they are,
// and keeps err in the chain.
func (s Settings) Explain(err error) error {
	if is[*contracts.Error](err) || err == nil {
		return err
	}
	if serverErr, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return s.explainServer(serverErr)
	}
	address, tlsMode := s.setting("DB_HOST and DB_PORT", "host and port"), s.setting("DB_TLS", "ssl-mode (DB_TLS)")
	if s.Socket != "" {
		address = s.setting("DB_SOCKET", "socket")
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return contracts.Errorf(contracts.Failed, "the call was cancelled (%w)", err)
	case is[x509.HostnameError](err):
		return s.unavailable("the certificate of the database at %s is not trusted for this host name", err,
			"use a name that it has, or set "+tlsMode+" to verify-ca, which checks only the authority")
	case is[*tls.CertificateVerificationError](err):
		return s.unavailable("the certificate of the database at %s is not trusted", err,
			"check "+s.setting("DB_TLS_CA and DB_TLS", "ssl-ca and ssl-mode"))
	case errors.Is(err, mysql.ErrNoTLS):
		return s.unavailable("the database at %s offers no TLS", err, "enable TLS on the server, or change "+
			s.setting("DB_TLS and DB_TLS_CA", "ssl-mode and ssl-ca"))
	case is[handshakeError](err):
		return s.unavailable("the TLS handshake with the database at %s failed", err,
			"have the server offer TLS 1.2 or later, or on a network that you trust set "+tlsMode+" to off")
	case errors.Is(err, mysql.ErrCleartextPassword):
		return contracts.Errorf(contracts.Unavailable, "the database at %s asks for the password of %q in clear text, "+
			"which is sent only over verified TLS; set %s to verify or verify-ca", s.Place(), s.User, tlsMode)
	case is[queueError](err):
		return s.unavailable("the database at %s had no free connection in time", err,
			"try again with fewer calls at once, or raise its max_connections or the account's MAX_USER_CONNECTIONS")
	case isNetwork && network.Op == "dial":
		return s.unavailable("cannot reach the database at %s", err, "check that it is running, and "+address)
	case errors.Is(err, context.DeadlineExceeded):
		return s.unavailable("the database at %s did not answer in time", err, "check its load, and "+address)
	case IsConnectionLost(err) && s.Tunnel != nil:
		return s.unavailable("lost the connection to the database at %s", err,
			"check that it is running, and that the ssh host can reach it and allows forwarding, then try again")
	case IsConnectionLost(err):
		return s.unavailable("lost the connection to the database at %s", err,
			"check that it is running, then try again")
	}
	return contracts.Errorf(contracts.Failed, "database error: %w", err)
}

func (s Settings) explainServer(err *mysql.MySQLError) error {
	if LacksPrivilege(err) {
		return contracts.Errorf(contracts.Failed, "%w; grant the missing right to %q, or check %s",
			err, s.User, s.setting("DB_USER and DB_NAME", "user and database"))
	}
	switch err.Number {
	case ErrLoginDenied, ErrPluginLoginDenied, ErrHostDenied:
		return contracts.Errorf(contracts.Unavailable, "the database at %s refused the login of %q (%w); check %s",
			s.Place(), s.User, err, s.setting("DB_USER and DB_PASSWORD", "user and password"))
	case ErrTLSRequired:
		return s.unavailable("the database at %s requires TLS", err,
			"set "+s.setting("DB_TLS", "ssl-mode")+" to preferred or verify")
	case ErrUnknownDatabase:
		return contracts.Errorf(contracts.NotFound, "%w; create that database, or check %s",
			err, s.setting("DB_NAME", "database"))
	case ErrTooManyConnections, ErrShuttingDown, ErrConnectionKilled:
		return s.unavailable("the database at %s cannot serve the call now", err, "try again shortly")
	case ErrLockWaitTimeout, ErrDeadlock:
		return contracts.Errorf(contracts.Failed,
			"%w; another connection holds a lock that this call needs, so try again", err)
	}
	if slices.Contains(namesOnly, err.Number) {
		return contracts.Errorf(contracts.Failed, "%w", err)
	}
	return contracts.Errorf(contracts.Failed, "Error %d: %w", err.Number, contracts.Private(messageOnly{err}))
}

// unavailable says what happened, with the server's place for the %s in it, and what to do next.
func (s Settings) unavailable(what string, cause error, next string) error {
	return contracts.Errorf(contracts.Unavailable, what+" (%w); %s", s.Place(), cause, next)
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// messageOnly prints a server error without its number.
type messageOnly struct{ err *mysql.MySQLError }

func (m messageOnly) Error() string { return m.err.Message }
func (m messageOnly) Unwrap() error { return m.err }
