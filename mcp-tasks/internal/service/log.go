package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/archive"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// LogQuery selects entries of the conversation log. Zero fields select all. The dates are as typed, and inclusive.
type LogQuery struct {
	Task               domain.Ref
	StartDate, EndDate string
}

// Log gives a page of the matching entries, newest first, and how many match.
func (s *Service) Log(
	ctx context.Context, query LogQuery, page domain.Page,
) (entries []domain.LogEntry, total int, err error) {
	err = s.store.Read(ctx, func(tx *repository.Tx) error {
		filter, err := logPeriod(tx, query)
		if err != nil {
			return err
		}
		if filter.TaskID, err = loggedTask(tx, query.Task); err != nil {
			return err
		}
		if total, err = tx.CountLog(filter); err != nil {
			return err
		}
		entries, err = tx.Log(filter, page)
		return err
	})
	return entries, total, err
}

// Rewrite is a text of a task as it was until someone replaced it.
type Rewrite struct {
	domain.ReplacedText
	Who  string
	Time time.Time
}

// rewrites gives what the latest edits of a task overwrote, newest first.
func (s *Service) rewrites(ctx context.Context, ref domain.Ref) (rewrites []Rewrite, _ error) {
	const latestEntries = 1000
	entries, _, err := s.Log(ctx, LogQuery{Task: ref}, domain.Page{Limit: latestEntries})
	for _, entry := range entries {
		for _, old := range entry.Replaced {
			rewrites = append(rewrites, Rewrite{old, entry.Who, entry.Time})
		}
	}
	return rewrites, err
}

// RewrittenTerms gives the earlier versions of what a task asks for, newest first. A reviewer needs them, since the
// worker may have changed what its work is judged by.
func (s *Service) RewrittenTerms(ctx context.Context, ref domain.Ref) ([]Rewrite, error) {
	rewrites, err := s.rewrites(ctx, ref)
	terms := []string{"title", "description", "verification_criteria"}
	return slices.DeleteFunc(rewrites, func(old Rewrite) bool { return !slices.Contains(terms, old.Field) }), err
}

// ReplacedTexts writes out what the latest edits of a task overwrote, newest first.
func (s *Service) ReplacedTexts(ctx context.Context, ref domain.Ref) (string, error) {
	rewrites, err := s.rewrites(ctx, ref)
	var texts strings.Builder
	for _, old := range rewrites {
		heading := fmt.Sprintf("## %s, until %s replaced it at %s", old.Field, old.Who, old.Time.Format(time.RFC3339))
		texts.WriteString(domain.Section(heading, old.Text))
	}
	return texts.String(), err
}

func logPeriod(tx *repository.Tx, query LogQuery) (filter repository.LogFilter, _ error) {
	if query.StartDate != "" {
		start, err := domain.ParseDate("startDate", query.StartDate)
		if err != nil {
			return filter, err
		}
		filter.From = tx.Place(start)
	}
	if query.EndDate != "" {
		end, err := domain.ParseDate("endDate", query.EndDate)
		if err != nil {
			return filter, err
		}
		if filter.To = tx.Place(end.EndOfDay()); filter.To.Nanosecond() == 0 {
			filter.To = filter.To.Add(time.Second - time.Microsecond)
		}
		if filter.To.Before(filter.From) {
			return filter, contracts.Errorf(contracts.Invalid, "endDate %q is before startDate %q; swap them",
				query.EndDate, query.StartDate)
		}
	}
	return filter, nil
}

// loggedTask gives the id of a task that exists or, by its number, of a deleted one that has a history.
func loggedTask(tx *repository.Tx, ref domain.Ref) (int64, error) {
	if ref == "" {
		return 0, nil
	}
	ids, err := tx.IDs([]domain.Ref{ref})
	if err == nil {
		return ids[0], nil
	}
	id, _, _ := ref.Parse()
	if contracts.CodeOf(err) != contracts.NotFound || id == 0 {
		return 0, err
	}
	if entries, countErr := tx.CountLog(repository.LogFilter{TaskID: id}); countErr != nil || entries == 0 {
		return 0, cmp.Or(countErr, err)
	}
	return id, nil
}

// ClearLog removes the project's entries after a backup.
func (s *Service) ClearLog(ctx context.Context, by Actor) (*Removal, error) {
	return written(ctx, s, by, func(c *change) (*Removal, error) {
		entries, err := c.tx.CountLog(repository.LogFilter{})
		if err != nil || entries == 0 {
			return &Removal{}, err
		}
		removal, err := c.backUp(archive.Selection{Log: true}, "clear the conversation log", true)
		if err != nil {
			return nil, err
		}
		removal.Deleted = entries
		return removal, c.tx.ClearLog()
	})
}
