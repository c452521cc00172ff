package dbpool

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"regexp"
	"slices"
	"sync"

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

// IsVerdict reports whether the server rejected a statement for what it is, and not for the state of the moment.
// Only then does the error tell anything of a table or function, such as that a change to it could not be undone.
func IsVerdict(err error) bool {
	const interrupted, timedOutOnMariaDB, timedOutOnMySQL, nodeNotReady = 1317, 1969, 3024, 1047
	const tooManyLocks, tooManyTransactions, quotaUsedUp = 1206, 1637, 1226
	switch Number(err) {
	case 0, interrupted, timedOutOnMariaDB, timedOutOnMySQL, nodeNotReady, ErrLockWaitTimeout, ErrDeadlock,
		tooManyLocks, tooManyTransactions, quotaUsedUp:
		return false
	}
	return !IsConnectionLost(err) && !IsServerTrouble(err)
}

// IsServerTrouble reports whether the server ran out of memory or disk space, or its storage failed in some other way.
func IsServerTrouble(err error) bool {
	switch Number(err) {
	case 0:
		return false
	case 1037, 1038, 1041, 1021, 1114, 1878, 3675: // the first three are for memory
		return true
	}
	// A full disk shows under many codes. Just these blame the statement: a taken name, a row that is too big, wrong
	// options, and the rules of foreign keys.
	code := storageCode().FindStringSubmatch(err.Error())
	return code != nil && !slices.Contains([]string{"121", "139", "140", "150", "152"}, code[1])
}

// storageCode finds the code of the system or the storage engine that a message passes on.
var storageCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:errno:?|Errcode:|Got error) (\d+)`)
})
