package service

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/datadir"
	"mcp-servers/shared/contracts"
)

// An approval counts only for the submission that its giver saw. A page names that one in Actor.Submission, but a
// command can't, and a card shows too little. So the service remembers what each person was shown last.

// onlyListed ends the memo of a submission that was seen in a list, and not on its own.
const onlyListed = " listed"

func (s *Service) seenBy(person Actor) datadir.Memos { return s.Memos("seen by " + person.Name) }

// NoteSeen records that a person was shown a task. It ignores agents, and tasks that do not await review.
func (s *Service) NoteSeen(by Actor, shown *Detail) { s.remember(by, shown.Task.ID, shown.Submission) }

// NoteListed is NoteSeen for the reviews of an inbox.
func (s *Service) NoteListed(by Actor, inbox *domain.Inbox) {
	for _, item := range inbox.Reviews {
		if s.seenBy(by).Get(domain.Number(item.ID)) != item.Submission {
			s.remember(by, item.ID, item.Submission+onlyListed)
		}
	}
}

func (s *Service) remember(by Actor, taskID int64, memo string) {
	if by.Face == Agent || memo == "" || s.seenBy(by).Get(domain.Number(taskID)) == memo {
		return
	}
	if err := s.seenBy(by).Put(domain.Number(taskID), memo); err != nil {
		slog.Warn("could not note which submission you saw, so look again just before you approve it", "error", err)
	}
}

// updateAsSeen stores an edit. A person who had seen the submission until then need not look at their own change.
func (c *change) updateAsSeen(before, after *contracts.Task) error {
	if !c.byPerson() || !before.InReview() {
		return c.tx.UpdateTask(before, after)
	}
	old, err := c.tx.Submissions(before.ID)
	if err := cmp.Or(err, c.tx.UpdateTask(before, after)); err != nil {
		return err
	}
	edited, err := c.tx.Submissions(before.ID)
	if rest, seen := strings.CutPrefix(c.seenBy(c.by).Get(domain.Number(before.ID)), old[before.ID]); seen {
		c.afterCommit = append(c.afterCommit, func() { c.remember(c.by, before.ID, edited[before.ID]+rest) })
	}
	return err
}

// checkSeen refuses a verdict on another submission than the one that the person saw.
func (c *change) checkSeen(taskID int64, verdict domain.CommentKind) error {
	submissions, err := c.tx.Submissions(taskID)
	if err != nil {
		return err
	}
	remembered, listed := strings.CutSuffix(c.seenBy(c.by).Get(domain.Number(taskID)), onlyListed)
	isOlder := func(seen string) bool { return seen != "" && seen != submissions[taskID] }
	if isOlder(c.by.Submission) || verdict == domain.Approved && isOlder(remembered) {
		look := fmt.Sprintf("`mcp-tasks show %d` shows it as it is now", taskID)
		if c.by.Face == Board {
			look = fmt.Sprintf("open #%d anew, and look again", taskID)
		}
		return contracts.Errorf(contracts.Conflict,
			"task %d has changed since you last looked at it, so it was not %s; %s", taskID, verdict, look)
	}
	// Whoever returns work that they never opened has nothing to mistake the next submission for.
	if verdict == domain.Approved || listed {
		c.afterCommit = append(c.afterCommit, func() { _ = c.seenBy(c.by).Put(domain.Number(taskID), "") })
	}
	return nil
}
