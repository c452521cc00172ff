package repository

import (
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const (
	commentColumns = "task_id, kind, author, author_type, created_at, body"
	commentsOfTask = "SELECT id, " + commentColumns + " FROM mcp_task_comments WHERE task_id = ?"
	newestFirst    = " ORDER BY created_at DESC, id DESC"
)

type commentRow struct {
	domain.Comment
	CreatedAt dbTime
	Body      string
}

func (tx *Tx) commentOf(r *commentRow) domain.Comment {
	r.Text, r.Comment.CreatedAt = r.Body, tx.timeOf(r.CreatedAt)
	return r.Comment
}

// InsertComment stores a comment and sets its id.
func (tx *Tx) InsertComment(c *domain.Comment) (err error) {
	c.ID, err = tx.insert("mcp_task_comments", newRecord(commentColumns,
		c.TaskID, string(c.Kind), c.Author, string(c.AuthorType), tx.stamp(c.CreatedAt), c.Text))
	return err
}

// Comments gives a page of a task's comments, newest first.
func (tx *Tx) Comments(task *ClaimedTask, page domain.Page) ([]domain.Comment, error) {
	if !task.Has.Comments {
		return []domain.Comment{}, nil
	}
	return tx.LatestComments(task.ID, page)
}

// LatestComments is Comments for a task that was not read.
func (tx *Tx) LatestComments(taskID int64, page domain.Page) ([]domain.Comment, error) {
	rows, err := selectAll[commentRow](tx, commentsOfTask+newestFirst+" LIMIT ? OFFSET ?", taskID, page.Limit,
		page.Offset)
	return convert(rows, tx.commentOf), err
}

// Comment gives one comment of a task, or its latest if id is 0.
func (tx *Tx) Comment(taskID, id int64) (*domain.Comment, error) {
	row, err := selectOne[commentRow](tx, commentsOfTask+" AND (id = ? OR ? = 0)"+newestFirst+" LIMIT 1", taskID, id,
		id)
	if err != nil {
		return nil, err
	}
	if row == nil {
		return nil, contracts.Errorf(contracts.NotFound, "task %d has no such comment; tasks_get lists them", taskID)
	}
	return new(tx.commentOf(row)), nil
}

// ReturnNote gives the note with which a person returned a task, unless its work was approved since, or nil.
func (tx *Tx) ReturnNote(task *ClaimedTask) (*domain.Comment, error) {
	if !task.Has.Comments {
		return nil, nil
	}
	row, err := selectOne[commentRow](tx,
		commentsOfTask+" AND kind IN ('approved', 'returned')"+newestFirst+" LIMIT 1", task.ID)
	if err != nil || row == nil || row.Kind != domain.Returned {
		return nil, err
	}
	return new(tx.commentOf(row)), nil
}
