package dbpool

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/shared/contracts"
)

// Server error numbers that both servers act on.
const (
	ErrTooManyConnections = 1040
	ErrDatabaseDenied     = 1044
	ErrLoginDenied        = 1045
	ErrUnknownDatabase    = 1049
	ErrShuttingDown       = 1053
	ErrUnknownColumn      = 1054
	ErrDuplicateKey       = 1062
	ErrHostDenied         = 1130
	ErrTableDenied        = 1142
	ErrColumnDenied       = 1143
	ErrUnknownTable       = 1146
	ErrLockWaitTimeout    = 1205
	ErrDeadlock           = 1213
	ErrPrivilegeDenied    = 1227
	ErrPluginLoginDenied  = 1698
	ErrConnectionKilled   = 1927
	ErrTLSRequired        = 3159
)

// namesOnly lists the server errors whose text quotes names but no values, and so may go into mcp_log whole.
var namesOnly = []uint16{1048, 1050, 1051, 1052, ErrUnknownColumn, 1061, 1091, ErrUnknownTable, 1264, 1305, 1364, 1406, 1451, 1452}

// Number returns the server's error number, or 0 if err did not come from the server.
func Number(err error) uint16 {
	if serverErr, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return serverErr.Number
	}
	return 0
}

// IsConnectionLost reports whether the connection broke, which leaves the outcome of a statement in flight unknown.
func IsConnectionLost(err error) bool {
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || Number(err) == ErrConnectionKilled || Number(err) == ErrShuttingDown ||
		slices.ContainsFunc([]error{mysql.ErrInvalidConn, driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF},
			func(target error) bool { return errors.Is(err, target) })
}

// Explain says what failed and which setting to check. It returns nil and contracts errors as they are,
// and keeps err in the chain.
func (s Settings) Explain(err error) error {
	if _, explained := errors.AsType[*contracts.Error](err); explained || err == nil {
		return err
	}
	if serverErr, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return s.explainServer(serverErr)
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case badCertificate:
		return contracts.Errorf(contracts.Unavailable, "the certificate of the database at %s is not trusted (%w); check DB_TLS_CA and DB_HOST", s.Address(), err)
	case errors.Is(err, mysql.ErrNoTLS):
		return contracts.Errorf(contracts.Unavailable, "cannot verify the database at %s (%w); enable TLS on the server, or change DB_TLS and DB_TLS_CA", s.Address(), err)
	case isNetwork && network.Op == "dial":
		return contracts.Errorf(contracts.Unavailable, "cannot reach the database at %s (%w); check that it is running, and %s", s.Address(), err, s.addressVariables())
	case errors.Is(err, context.Canceled):
		return contracts.Errorf(contracts.Failed, "the call was cancelled (%w)", err)
	case errors.Is(err, context.DeadlineExceeded):
		return contracts.Errorf(contracts.Unavailable, "the database at %s did not answer in time (%w); check its load, and %s", s.Address(), err, s.addressVariables())
	case IsConnectionLost(err):
		return contracts.Errorf(contracts.Unavailable, "lost the connection to the database at %s (%w); check that it is running, then try again", s.Address(), err)
	}
	return contracts.Errorf(contracts.Failed, "database error: %w", err)
}

// LacksPrivilege reports whether the server refused a statement for want of a privilege.
func LacksPrivilege(err error) bool {
	switch Number(err) {
	case ErrDatabaseDenied, ErrTableDenied, ErrColumnDenied, ErrPrivilegeDenied:
		return true
	}
	return false
}

func (s Settings) explainServer(err *mysql.MySQLError) error {
	if LacksPrivilege(err) {
		return contracts.Errorf(contracts.Failed, "%w; grant the missing right to %q, or check DB_USER and DB_NAME",
			err, s.User)
	}
	switch err.Number {
	case ErrLoginDenied, ErrPluginLoginDenied, ErrHostDenied:
		return contracts.Errorf(contracts.Unavailable, "the database at %s refused the login of %q (%w); check DB_USER and DB_PASSWORD", s.Address(), s.User, err)
	case ErrTLSRequired:
		return contracts.Errorf(contracts.Unavailable, "the database at %s requires TLS (%w); set DB_TLS to preferred or verify", s.Address(), err)
	case ErrUnknownDatabase:
		return contracts.Errorf(contracts.NotFound, "%w; create that database, or check DB_NAME", err)
	case ErrTooManyConnections, ErrShuttingDown, ErrConnectionKilled:
		return contracts.Errorf(contracts.Unavailable, "the database at %s cannot serve the call now (%w); try again shortly", s.Address(), err)
	case ErrLockWaitTimeout, ErrDeadlock:
		return contracts.Errorf(contracts.Failed, "%w; another connection holds a lock that this call needs, so try again", err)
	}
	if slices.Contains(namesOnly, err.Number) {
		return contracts.Errorf(contracts.Failed, "%w", err)
	}
	return contracts.Errorf(contracts.Failed, "Error %d: %w", err.Number, contracts.Private(messageOnly{err}))
}

// messageOnly prints a server error without its number.
type messageOnly struct{ err *mysql.MySQLError }

func (m messageOnly) Error() string { return m.err.Message }
func (m messageOnly) Unwrap() error { return m.err }

func (s Settings) addressVariables() string {
	if s.Socket != "" {
		return "DB_SOCKET"
	}
	return "DB_HOST and DB_PORT"
}
