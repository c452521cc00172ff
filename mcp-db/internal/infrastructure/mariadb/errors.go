package mariadb

import (
	"strings"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/shared/contracts"
)

// Reword returns an error with other words in the place of each message of the server in it.
func Reword(err error, reword func(number uint16, message string) string) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for causes := []error{err}; len(causes) > 0; causes = causes[1:] {
		switch cause := causes[0].(type) { //nolint:errorlint // This is the walk that errors.As makes, to every match.
		case *mysql.MySQLError:
			text = strings.ReplaceAll(text, cause.Message, reword(cause.Number, cause.Message))
		case interface{ Unwrap() error }:
			causes = append(causes, cause.Unwrap())
		case interface{ Unwrap() []error }:
			causes = append(causes, cause.Unwrap()...)
		}
	}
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
