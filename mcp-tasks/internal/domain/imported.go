package domain

import (
	"encoding/json"
	"slices"

	"mcp-servers/shared/contracts"
)

// ImportMarks is the part of an imported task's metadata by which a later import knows the task, after the
// other tool renamed or renumbered it. Tasks with one parent and a mark in common are the same.
type ImportMarks struct {
	Marks []string `json:"marks,omitempty"`
}

// IsBeadsRecord tells the issue types that beads keeps among its issues, and never offers as work.
func IsBeadsRecord(issueType string) bool {
	return slices.Contains([]string{
		"agent", "role", "rig", "message", "event", "session", "slot", "convoy", "molecule", "gate", "merge-request",
	}, Fold(issueType))
}

// DeferralOfEarlierImport parks a task that was imported before there were deferrals. Its status in the other tool
// was then kept as a label, and beads' fields in the metadata. Waited says that a dependency explained "blocked".
func DeferralOfEarlierImport(labels []string, metadata []byte, waited bool) *contracts.Deferral {
	var kept struct {
		Source struct {
			DeferUntil        string `json:"defer_until"`
			IssueType         string `json:"issue_type"`
			IsTemplate        bool   `json:"is_template"`
			Pinned, Ephemeral bool
		}
	}
	_ = json.Unmarshal(metadata, &kept) // A field of another shape stays empty.
	source := kept.Source
	if date, err := ParseDate("", source.DeferUntil); err == nil {
		return &contracts.Deferral{Until: date.Time}
	}
	if IsBeadsRecord(source.IssueType) || source.IsTemplate || source.Pinned || source.Ephemeral ||
		slices.Contains(labels, "deferred") || slices.Contains(labels, "pinned") ||
		slices.Contains(labels, "blocked") && !waited {
		return &contracts.Deferral{}
	}
	return nil
}
