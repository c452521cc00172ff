package mariadb

import (
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/shared/contracts"
)

// Reword returns an error with other words in the place of the server's message. Any other error passes through.
func Reword(err error, reword func(number uint16, message string) string) error {
	serverErr, found := errors.AsType[*mysql.MySQLError](err)
	if !found {
		return err
	}
	text := strings.ReplaceAll(err.Error(), serverErr.Message, reword(serverErr.Number, serverErr.Message))
	if text == err.Error() {
		return err
	}
	return contracts.Errorf(contracts.CodeOf(err), "%w", reworded{text, err})
}

type reworded struct {
	text  string
	cause error
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }
