package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

// Commented is a task after a comment.
type Commented struct {
	Task    *contracts.Task
	Comment *domain.Comment
	// Answer is set if a person answered the question during the call.
	Answer *domain.Comment
}

// Comment adds a comment to a task. A person's comment answers its questions.
//
// A question parks the task until then. If the caller's client can ask, the question is put to the person first,
// and the asker keeps a task whose question is answered there.
func (s *Service) Comment(
	ctx context.Context, by Actor, ref domain.Ref, text string, question bool,
) (*Commented, error) {
	asksNow := question && by.Face == Agent && caller.CanAsk(ctx)
	// It is stored before anyone is asked, so that it is in the inbox even if no answer ever comes back.
	commented, err := caller.Once(ctx, "comment", func() (*Commented, error) {
		return written(ctx, s, by, func(c *change) (*Commented, error) {
			task, err := c.task(ref)
			if err != nil {
				return nil, err
			}
			kind := domain.PlainComment
			if question {
				kind = domain.Question
			}
			comment, err := c.comment(task, kind, text)
			if err == nil && question && !asksNow {
				err = c.handBack(task)
			}
			return &Commented{Task: &task.Task, Comment: comment}, err
		})
	})
	if err != nil || !asksNow {
		return commented, err
	}
	return s.ask(ctx, by, commented)
}

// ask puts a stored question to the person behind the caller's client.
func (s *Service) ask(ctx context.Context, by Actor, asked *Commented) (*Commented, error) {
	answer, err := caller.AskText(ctx, caller.Question{
		Key: fmt.Sprint("question ", asked.Comment.ID),
		// The question comes first, since some clients show only a message's first lines.
		Message: fmt.Sprintf("%s\nAn agent asks this about task #%d, %s. Decline to answer later, in mcp-tasks inbox.",
			asked.Comment.Text, asked.Task.ID, asked.Task.Title),
		Label: "Your answer",
	})
	if err != nil {
		return nil, err
	}
	answered := strings.TrimSpace(answer) != ""
	if answered {
		by = Person(ClientForm)
	}
	return written(ctx, s, by, func(c *change) (*Commented, error) {
		task, err := c.tx.Task(domain.RefTo(asked.Task.ID))
		if err != nil {
			return nil, err
		}
		commented := &Commented{Task: &task.Task, Comment: asked.Comment}
		switch {
		case answered:
			commented.Answer, err = c.comment(task, domain.PlainComment, answer)
		case task.AwaitingAnswer:
			err = c.handBack(task)
		default:
			commented.Answer, err = c.answerTo(asked.Comment)
		}
		return commented, err
	})
}

// answerTo finds what a person wrote elsewhere while the client was asking, or nil.
func (c *change) answerTo(question *domain.Comment) (*domain.Comment, error) {
	comments, err := c.tx.LatestComments(question.TaskID, domain.Page{Limit: briefedComments})
	for _, comment := range comments {
		if comment.AuthorType == contracts.ByHuman && comment.ID > question.ID {
			return &comment, err
		}
	}
	return nil, err
}

// handBack returns a task that this process holds to the queue. Another holder keeps its task.
func (c *change) handBack(task *repository.ClaimedTask) error {
	if task.Claim == nil || task.Claim.Process != c.process {
		return nil
	}
	_, err := c.move(task, contracts.TaskPending, nil)
	return err
}

// comment stores a comment, with its effect on the task and its entry in the history.
func (c *change) comment(task *repository.ClaimedTask, kind domain.CommentKind, text string) (*domain.Comment, error) {
	if err := validators.Comment(&task.Task, kind, text); err != nil {
		return nil, err
	}
	comment := &domain.Comment{
		TaskID: task.ID, Kind: kind, Text: text, CreatedAt: c.tx.Now(),
		Author: domain.Clip(c.by.Name, validators.MaxName), AuthorType: contracts.ByHuman,
	}
	if !c.byPerson() {
		comment.Author, comment.AuthorType = fmt.Sprintf("%s (%s)", c.settings.Agent, comment.Author), contracts.ByAI
	}
	if err := c.tx.InsertComment(comment); err != nil {
		return nil, err
	}
	task.Has.Comments = true
	before := task.Task
	task.AwaitingAnswer = kind == domain.Question || task.AwaitingAnswer && !c.byPerson()
	if task.AwaitingAnswer != before.AwaitingAnswer {
		if err := c.tx.UpdateTask(&before, &task.Task); err != nil {
			return nil, err
		}
	}
	verb := cmp.Or(historyVerbs[kind], "Commented on")
	return comment, c.log(task.ID, "%s %q: %s", verb, domain.Clip(task.Title, 100), domain.Excerpt(text, 200))
}

var historyVerbs = map[domain.CommentKind]string{
	domain.Question: "Asked about", domain.Approved: "Approved", domain.Returned: "Returned",
}
