package repository

import (
	"mcp-servers/mcp-tasks/internal/domain"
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
	return rowsOfTask(tx, commentsOfTask, newestFirst, taskID, page, tx.commentOf)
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
