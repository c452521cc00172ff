package health

import (
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
)

// longTransaction is the age in seconds from which an open transaction is reported.
const longTransaction = 60

// Activities reports lock waits and long transactions, and while anyone waits, every transaction that holds locks.
func Activities(activities []domain.Activity) []Finding {
	waits := slices.ContainsFunc(activities, func(a domain.Activity) bool { return a.Waiting })
	var findings []Finding
	for _, a := range activities {
		switch {
		case a.Waiting:
			findings = append(findings, Finding{
				Check: "lock_wait", Severity: Warning,
				Evidence: fmt.Sprintf("Connection %d has waited %d s for a lock.", a.Connection, a.Seconds),
				Remedy:   "Have the transaction that holds the lock commit or roll back.",
			})
		case a.Seconds >= longTransaction || waits && a.RowsLocked > 0:
			findings = append(findings, Finding{
				Check: "long_transaction", Severity: Warning,
				Evidence: fmt.Sprintf("Connection %d has had a transaction open for %d s, with %d rows locked.",
					a.Connection, a.Seconds, a.RowsLocked),
				Remedy: "It can block writes and schema changes. " +
					"Have its owner finish it, or an administrator end the connection.",
			})
		}
	}
	return findings
}

// Connections reports how much of the server's limit is in use.
func Connections(c domain.ConnectionUse) Finding {
	finding := Finding{
		Check: "connections", Severity: severityOfShare(float64(c.Open) / float64(c.Max)),
		Evidence: fmt.Sprintf("%d of %d connections are in use; the peak was %d.", c.Open, c.Max, c.Peak),
		Remedy:   "None needed.",
	}
	if finding.Severity == Info && c.Peak >= c.Max {
		finding.Severity = Warning
	}
	if finding.Severity != Info {
		finding.Remedy = "Shrink the clients' pools, or raise max_connections."
	}
	return finding
}

// Grants reports the rights of the account that no tool needs. It does not name what the policy hides.
// The own databases are those that may hold the log and the undo journal.
func Grants(grants []domain.Grant, policy *config.Policy, readOnly bool, own []string) []Finding {
	needed := []string{"SELECT", "SHOW VIEW", "EXECUTE"}
	if !readOnly {
		needed = append(needed, "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP", "INDEX",
			"CREATE VIEW", "REFERENCES", "TRIGGER", "LOCK TABLES", "CREATE TEMPORARY TABLES", "DELETE HISTORY")
	}
	var findings []Finding
	report := func(severity Severity, format string, args ...any) {
		findings = append(findings, Finding{
			Check: "privileges", Severity: severity, Evidence: fmt.Sprintf(format, args...),
			Remedy: "Give mcp-db an account of its own, with the grants in deploy/.",
		})
	}
	var global []string
	outside := 0
	for _, grant := range grants {
		switch {
		case grant.Database == "*":
			// db_health itself uses PROCESS, and SHOW_ROUTINE lists routines on MySQL.
			global = append(global, without(grant.Privileges, []string{"PROCESS", "SHOW_ROUTINE"})...)
		case grant.Table == config.LogTable || len(grant.Privileges) == 0 || slices.Contains(own, grant.Database):
		case readsCatalogue(grant):
		case !policy.AllowsDatabase(grant.Database):
			outside++
		default:
			if spare := without(grant.Privileges, needed); len(spare) > 0 {
				report(Warning, "The account has %s in %s, which is more than the tools need.",
					someOf(spare), grant.Database)
			}
		}
	}
	if len(global) > 0 {
		report(Critical, "The account has %s on the whole server, so only the guard keeps it within the policy.",
			someOf(global))
	}
	if outside > 0 {
		report(Warning, "The account has %d grant(s) on databases outside the policy.", outside)
	}
	return findings
}

// readsCatalogue reports whether a grant only lets the account list routines on MariaDB, or see the costliest queries.
func readsCatalogue(grant domain.Grant) bool {
	return slices.Equal(grant.Privileges, []string{"SELECT"}) && (grant.Database == "mysql" && grant.Table == "proc" ||
		grant.Database == "performance_schema" && grant.Table == "events_statements_summary_by_digest")
}

func without(privileges, needed []string) []string {
	return slices.DeleteFunc(slices.Clone(privileges), func(p string) bool { return slices.Contains(needed, p) })
}

func someOf(privileges []string) string {
	const shown = 8
	if len(privileges) > shown {
		return fmt.Sprintf("%s and %d more privileges", strings.Join(privileges[:shown], ", "), len(privileges)-shown)
	}
	return strings.Join(privileges, ", ")
}
