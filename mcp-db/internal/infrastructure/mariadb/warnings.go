package mariadb

import (
	"context"
	"strings"
)

// cutWarning returns the server's warning, if any, that the last result is incomplete.
func (s *Session) cutWarning(ctx context.Context) (string, error) {
	const groupConcatCut, packetOverflow = 1260, 1301
	warnings, err := s.warnings(ctx)
	if err != nil {
		return "", err
	}
	for _, w := range warnings {
		if w.Code == groupConcatCut || w.Code == packetOverflow || strings.Contains(w.Message, "may be incomplete") {
			s.Retire() // MariaDB keeps a warning until a statement reads a table
			return w.Message, nil
		}
	}
	return "", nil
}

type warning struct {
	Code    int    `db:"Code"`
	Message string `db:"Message"`
}

// warnings are those of the session's last statement.
func (s *Session) warnings(ctx context.Context) (warnings []warning, err error) {
	err = s.SelectContext(ctx, &warnings, "SHOW WARNINGS LIMIT 1024") // or the query's limit on rows would apply
	return warnings, err
}
