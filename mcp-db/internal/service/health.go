package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/health"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/reply"
)

// Health is the reply of db_health.
type Health struct {
	Findings  []health.Finding `json:"findings"`
	Truncated bool             `json:"truncated,omitempty"`
	Note      string           `json:"truncated_note,omitempty"`
}

// healthCheck reads one thing from the server and judges it.
type healthCheck struct {
	name string
	run  func(context.Context, *mariadb.Session) ([]health.Finding, error)
}

// Health checks the server, the account, and one allowed database or, given none, all of them.
func (s *Service) Health(ctx context.Context, database string) (report Health, err error) {
	in, err := s.serverScope(ctx)
	if err == nil && database != "" {
		in, err = s.scope(ctx, database)
	}
	if err != nil {
		return report, err
	}
	var findings []health.Finding
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		findings = nil
		for _, check := range []healthCheck{
			{"running_query", in.checkRunningQueries}, {"digests", in.checkDigests},
			{"tables", in.checkTables}, {"transactions", in.checkActivity}, {"connections", checkConnections},
			{"privileges", func(ctx context.Context, session *mariadb.Session) ([]health.Finding, error) {
				return s.checkGrants(ctx, in, session)
			}},
		} {
			found, err := check.run(ctx, session)
			if dbpool.LacksPrivilege(err) {
				found = append(found, health.Skipped(check.name, err))
			} else if err != nil {
				return err
			}
			findings = append(findings, found...)
		}
		return nil
	})
	if err != nil {
		return report, err
	}
	findings = health.Rank(findings)
	return reply.Fitted(ctx, func(size reply.Size) Health {
		shown := Health{Findings: reply.First(size, findings)}
		if left := len(findings) - len(shown.Findings); left > 0 {
			shown.Truncated = true
			shown.Note = fmt.Sprintf("%d lesser findings did not fit: deal with these, or name one database.", left)
		}
		return shown
	})
}

func (in scope) checkTables(ctx context.Context, session *mariadb.Session) (_ []health.Finding, err error) {
	databases := []string{in.database}
	if in.database == "" {
		if databases, err = in.visibleDatabases(ctx, session); err != nil {
			return nil, err
		}
	}
	var tables []domain.Survey
	for _, database := range databases {
		names, err := in.visibleTables(ctx, session, database)
		if err != nil {
			return nil, err
		}
		surveys, err := session.Survey(ctx, database, names)
		if err != nil {
			return nil, err
		}
		tables = append(tables, surveys...)
	}
	return health.Tables(tables), nil
}

func (in scope) checkActivity(ctx context.Context, session *mariadb.Session) ([]health.Finding, error) {
	activities, err := session.Activities(ctx)
	// A connection with no current database may be working in any.
	activities = slices.DeleteFunc(activities, func(a domain.Activity) bool {
		return a.Database != "" && !in.policy.AllowsDatabase(a.Database)
	})
	return health.Activities(activities), err
}

func (in scope) checkRunningQueries(ctx context.Context, session *mariadb.Session) ([]health.Finding, error) {
	queries, err := session.RunningQueries(ctx)
	if err != nil || len(queries) == 0 {
		return nil, err
	}
	visible, err := in.visibleQueries(ctx, session)
	return health.RunningQueries(queries, visible), err
}

func (in scope) checkDigests(ctx context.Context, session *mariadb.Session) ([]health.Finding, error) {
	digests, kept, err := session.Digests(ctx, in.checkedDatabases())
	if err != nil {
		return nil, err
	}
	if !kept {
		return []health.Finding{health.NoDigests()}, nil
	}
	visible, err := in.visibleQueries(ctx, session)
	return health.Digests(digests, visible), err
}

func (in scope) checkedDatabases() []string {
	if in.database != "" {
		return []string{in.database}
	}
	return in.policy.Databases()
}

// visibleQueries passes the SQL that runs in a checked database, or with none names one, and that names nothing hidden.
func (in scope) visibleQueries(ctx context.Context, session *mariadb.Session) (health.Visible, error) {
	hidden, err := in.hiddenNames(ctx, session)
	return func(current, sql string) bool {
		words := strings.ToLower(unquoted.Replace(sql))
		isChecked := slices.ContainsFunc(in.checkedDatabases(), func(database string) bool {
			return in.policy.SameName(current, database) || current == "" && mentions(words, database+".")
		})
		isOurs := mentions(words, config.LogTable) || mentions(words, mariadb.SampleMark) ||
			strings.Contains(words, config.UndoTable)
		return err == nil && isChecked && !isOurs && !in.namesHidden(hidden, sql)
	}, err
}

func checkConnections(ctx context.Context, session *mariadb.Session) ([]health.Finding, error) {
	connections, err := session.Connections(ctx)
	if err != nil {
		return nil, err
	}
	return []health.Finding{health.Connections(connections)}, nil
}

func (s *Service) checkGrants(ctx context.Context, in scope, session *mariadb.Session) ([]health.Finding, error) {
	grants, err := session.Grants(ctx)
	own := []string{dbpool.OwnDatabase(s.settings.Name), s.settings.UndoDatabase, s.settings.LogName}
	return health.Grants(grants, in.policy, s.settings.ReadOnly, own), err
}
