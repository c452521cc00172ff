package service

import (
	"cmp"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// How much of each thing a briefing holds.
const (
	briefedLinks      = 20
	briefedLogEntries = 10
	briefedResults    = 3
	briefedComments   = 21 // One more than a reply shows, so that it can say that there are more.
	summaryChars      = 2000
)

// Briefing is all that a worker needs to do a task, or to go on with it after losing its context.
type Briefing struct {
	// ReturnNote is what a person wants changed in the last attempt, or nil. It comes before all else.
	ReturnNote *domain.Comment
	Task       *contracts.Task
	Claim      *domain.Claim
	// Resumed is set if the task was in progress before.
	Resumed    bool
	Complexity domain.Complexity
	// Dependencies are the first ones; Complexity has their number.
	Dependencies []domain.Outcome
	OpenSubtasks []domain.Brief
	// Parent, Assignment and Plan may be nil. A subtask without a plan has its parent's.
	Parent     *contracts.Task
	Assignment *contracts.TaskAssignment
	Plan       *domain.Document
	// Comments, Results and Log are the task's latest, newest first.
	Comments []domain.Comment
	Results  []contracts.TaskResult
	Log      []domain.LogEntry
	// Evidence is the record of earlier work on the task, or nil.
	Evidence *domain.Evidence
	// Warnings say what speaks against doing the task in this work tree as it is.
	Warnings []string
	// snapshot is the work tree's state, if the claim took it.
	snapshot *git.Snapshot
}

func brief(tx *repository.Tx, task *repository.ClaimedTask) (_ *Briefing, err error) {
	b := &Briefing{Task: &task.Task, Claim: task.Claim, Resumed: task.Status == contracts.TaskInProgress}
	if err := b.addDependencies(tx, task); err != nil {
		return nil, err
	}
	if b.OpenSubtasks, err = tx.OpenSubtasks(task, briefedLinks); err != nil {
		return nil, err
	}
	if b.Results, err = tx.Results(task, domain.Page{Limit: briefedResults}); err != nil {
		return nil, err
	}
	if b.Comments, err = tx.Comments(task, domain.Page{Limit: briefedComments}); err != nil {
		return nil, err
	}
	if b.ReturnNote, err = tx.ReturnNote(task); err != nil {
		return nil, err
	}
	history := repository.LogFilter{TaskID: task.ID, WithoutReplaced: true}
	if b.Log, err = tx.Log(history, domain.Page{Limit: briefedLogEntries}); err != nil {
		return nil, err
	}
	if b.Evidence, err = tx.Evidence(task); err != nil {
		return nil, err
	}
	if b.Assignment, err = tx.CurrentAssignment(task); err != nil {
		return nil, err
	}
	return b, b.addBackground(tx)
}

func (b *Briefing) addDependencies(tx *repository.Tx, task *repository.ClaimedTask) error {
	dependencies, err := tx.Related(task, domain.DependsOn, domain.Page{Limit: briefedLinks})
	if err != nil {
		return err
	}
	if b.Dependencies, err = tx.Outcomes(dependencies, summaryChars); err != nil {
		return err
	}
	for i := range b.Dependencies {
		if b.Dependencies[i].Evidence, err = tx.EvidenceOf(b.Dependencies[i].ID); err != nil {
			return err
		}
	}
	count := len(dependencies)
	if count == briefedLinks {
		count, err = tx.CountDependencies(task.ID)
	}
	b.Complexity = domain.Assess(&task.Task, count)
	return err
}

// addBackground does without a parent that another program deleted, and without a plan that an import did not bring.
func (b *Briefing) addBackground(tx *repository.Tx) (err error) {
	plan := b.Task.DocID
	if b.Task.ParentTaskID != nil {
		parent, err := tx.Task(domain.RefTo(*b.Task.ParentTaskID))
		if err == nil {
			b.Parent, plan = &parent.Task, cmp.Or(plan, parent.DocID)
		} else if contracts.CodeOf(err) != contracts.NotFound {
			return err
		}
	}
	if plan != nil {
		if b.Plan, err = tx.Document(*plan); contracts.CodeOf(err) == contracts.NotFound {
			return nil
		}
	}
	return err
}
