package dbpool

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/go-sql-driver/mysql"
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
var namesOnly = []uint16{
	1048, 1050, 1051, 1052, ErrUnknownColumn, 1061, 1091, ErrUnknownTable, 1264, 1305, 1364, 1406, 1451, 1452,
}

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
	broken := []error{mysql.ErrInvalidConn, driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF}
	return isNetwork || Number(err) == ErrConnectionKilled || Number(err) == ErrShuttingDown ||
		slices.ContainsFunc(broken, func(target error) bool { return errors.Is(err, target) })
}

// LacksPrivilege reports whether the server refused a statement for want of a privilege.
func LacksPrivilege(err error) bool {
	switch Number(err) {
	case ErrDatabaseDenied, ErrTableDenied, ErrColumnDenied, ErrPrivilegeDenied:
		return true
	}
	return false
}
