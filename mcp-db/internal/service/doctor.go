package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
)

// doctorCall is bounded by its context, as the policy's timeout may be what is broken.
var doctorCall = mariadb.Call{Timeout: time.Minute}

// CheckDatabase connects to the default database, and says what answered.
func (s *Service) CheckDatabase(ctx context.Context) (found string, err error) {
	plain := "not encrypted"
	if s.settings.Tunnel != nil {
		plain = "encrypted as far as the ssh host"
	}
	call := doctorCall
	call.Database = s.settings.Name
	err = s.db.Inspect(ctx, call, func(ctx context.Context, session *mariadb.Session) error {
		cipher, err := session.Cipher(ctx)
		found = fmt.Sprintf("%s on %s as %s, version %s, %s",
			call.Database, s.settings.Place(), s.settings.User, session.Version, cmp.Or(cipher, plain))
		return err
	})
	return found, err
}

// CheckPolicy says what the policy in force allows.
func (s *Service) CheckPolicy(context.Context) (string, error) {
	policy, err := s.policies.Current()
	if err != nil {
		return "", err
	}
	source := s.policies.Path()
	if _, err := os.Stat(source); err != nil {
		source = "no file at " + source
	}
	return fmt.Sprintf("allows %s (%s)", cmp.Or(strings.Join(policy.Databases(), ", "), "no database"), source), nil
}

// CheckGrants fails if the account cannot see an allowed database, or has more rights than it needs.
func (s *Service) CheckGrants(ctx context.Context) (string, error) {
	in, err := s.serverScope(ctx)
	if err != nil {
		return "", err
	}
	var problems []string
	err = s.db.Inspect(ctx, doctorCall, func(ctx context.Context, session *mariadb.Session) error {
		problems = nil
		visible, err := in.visibleDatabases(ctx, session)
		if err != nil {
			return err
		}
		for _, allowed := range in.policy.Databases() {
			if !slices.ContainsFunc(visible, func(name string) bool { return in.policy.SameName(name, allowed) }) {
				problems = append(problems,
					fmt.Sprintf("The allowed database %q is missing, or the account has no right on it.", allowed))
			}
		}
		findings, err := s.checkGrants(ctx, in, session)
		for _, finding := range findings {
			problems = append(problems, finding.Evidence+" "+finding.Remedy)
		}
		return err
	})
	if err == nil && len(problems) > 0 {
		err = errors.New(strings.Join(problems, " "))
	}
	return "the account sees every allowed database, and has no rights to spare", err
}
