package service

import (
	"cmp"
	"context"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// namedInRefusal is how many blockers or subtasks a refusal looks up: those that it names, and one more.
const namedInRefusal = 6

// Moved is a task after a change of status.
type Moved struct {
	Task *contracts.Task
	// Changed is false if the task had the status already.
	Changed bool
	// Unblocked are the pending tasks that its completion lets start.
	Unblocked []domain.Brief
	// Evidence is what a completion recorded. ConfigNote says if the project's configuration file was not in force.
	Evidence   *domain.Evidence
	ConfigNote string
	// AwaitsMerge is set if approved work stays in progress until `mcp-tasks work` has merged it.
	AwaitsMerge bool
}

// SetStatus moves a task. A text that comes with a start or a return to pending is a note, and any other the result.
func (s *Service) SetStatus(
	ctx context.Context, by Actor, ref domain.Ref, to contracts.TaskStatus, text string,
) (*Moved, error) {
	if err := validators.OneOf("status", to); err != nil {
		return nil, err
	}
	return written(ctx, s, by, func(c *change) (*Moved, error) {
		task, err := c.task(ref)
		if err != nil {
			return nil, err
		}
		switch {
		case c.endsReview(task, to):
			return c.endReview(task, to, text)
		case task.Status != to && (to == contracts.TaskPending || to == contracts.TaskInProgress):
			return c.moveWithNote(task, to, text)
		case task.Status != to:
			return c.move(task, to, c.resultOf(text, to))
		case task.Claim != nil && !c.byPerson():
			err = c.start(task)
		default:
			err = c.checkMayMove(task, to)
		}
		return &Moved{Task: &task.Task, Unblocked: []domain.Brief{}}, err
	})
}

// Complete finishes a task in progress. Without a summary it makes one from the evidence.
func (s *Service) Complete(ctx context.Context, by Actor, ref domain.Ref, summary string) (*Moved, error) {
	return written(ctx, s, by, func(c *change) (*Moved, error) {
		task, err := c.task(ref)
		if err != nil {
			return nil, err
		}
		if err := validators.InProgress(&task.Task, "complete_task"); err != nil {
			return nil, err
		}
		if c.endsReview(task, contracts.TaskCompleted) {
			return c.endReview(task, contracts.TaskCompleted, summary)
		}
		text := summary
		// What a person did is not for an agent to sum up unasked.
		if strings.TrimSpace(text) == "" && (c.byPerson() || task.Type != contracts.HumanTask) {
			if text, err = c.generatedSummary(task); err != nil {
				return nil, err
			}
		}
		return c.move(task, contracts.TaskCompleted, c.resultOf(text, contracts.TaskCompleted))
	})
}

// resultOf turns the text that came with the end of a task into the actor's result, or nil if it is blank.
func (c *change) resultOf(text string, to contracts.TaskStatus) *contracts.TaskResult {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	result := &contracts.TaskResult{Response: &text, ExecutorType: c.executorType(), Status: contracts.ResultError}
	result.Executor, _ = c.author()
	if to == contracts.TaskCompleted {
		result.Status = contracts.ResultSuccess
	}
	return result
}

// moveWithNote starts a task or returns it to pending. The note becomes a comment, and never counts as a result.
func (c *change) moveWithNote(task *repository.ClaimedTask, to contracts.TaskStatus, note string) (*Moved, error) {
	moved, err := c.move(task, to, nil)
	if err == nil && strings.TrimSpace(note) != "" {
		_, err = c.comment(task, domain.PlainComment, note)
	}
	return moved, err
}

// start puts a task in progress and claims it, or takes up one that is in progress and that nobody else holds.
func (c *change) start(task *repository.ClaimedTask) error {
	if task.Status != contracts.TaskInProgress {
		_, err := c.move(task, contracts.TaskInProgress, nil)
		return err
	}
	if err := c.checkMayMove(task, contracts.TaskInProgress); err != nil {
		return err
	}
	if task.Claim != nil && task.Claim.Process != c.process {
		if err := c.log(task.ID, "Took over %q from %s", task.Title, task.Claim.Holder); err != nil {
			return err
		}
	}
	return c.claim(task)
}

// move is the one way in which a task goes to another status. The result, if not nil, is stored with it.
func (c *change) move(
	task *repository.ClaimedTask, to contracts.TaskStatus, result *contracts.TaskResult,
) (*Moved, error) {
	if err := c.checkMove(task, to); err != nil {
		return nil, err
	}
	if err := c.leaveMergeQueue(task, to); err != nil {
		return nil, err
	}
	if to != contracts.TaskCompleted {
		return c.storeMove(task, to, result)
	}
	result, err := c.checkCompletion(task, result)
	if err != nil {
		return nil, err
	}
	proof, err := c.prove(task)
	if err != nil {
		return nil, err
	}
	var moved *Moved
	if !c.byPerson() && (task.Review || proof.Review) {
		moved, err = c.submitForReview(task, result)
	} else {
		moved, err = c.storeMove(task, to, result)
	}
	if err != nil {
		return nil, err
	}
	return moved, c.recordCompletion(task, proof, moved)
}

// storeMove makes a move that has been checked.
func (c *change) storeMove(
	task *repository.ClaimedTask, to contracts.TaskStatus, result *contracts.TaskResult,
) (*Moved, error) {
	// A person who takes work back wants it done again, as does whoever reopens it.
	if task.Has.Results && (domain.Reopens(task.Status, to) || c.byPerson() && to == contracts.TaskPending) {
		if err := c.tx.SupersedeResults(task.ID); err != nil {
			return nil, err
		}
	}
	before, from := task.Task, task.Status
	task.Status, task.CompletedAt, task.AwaitingReview = to, nil, false
	if c.byPerson() && !to.Open() {
		task.AwaitingAnswer = false
	}
	if to == contracts.TaskCompleted {
		task.CompletedAt = new(c.tx.Now())
	}
	settleClaim := c.unclaim
	if to == contracts.TaskInProgress {
		settleClaim = c.claim
	}
	if err := c.storeStatus(&before, task, result); err != nil {
		return nil, err
	}
	if err := settleClaim(task); err != nil {
		return nil, err
	}
	unblocked, err := c.followDependents(task, from, to)
	if err != nil {
		return nil, err
	}
	moved := &Moved{Task: &task.Task, Changed: true, Unblocked: unblocked}
	return moved, c.log(task.ID, "Moved %q from %s to %s%s", domain.Clip(task.Title, 100), from, to, excerptOf(result))
}

// excerptOf ends an entry of the history with the start of a result, which may be nil.
func excerptOf(result *contracts.TaskResult) string {
	if result == nil {
		return ""
	}
	return ": " + domain.Excerpt(cmp.Or(domain.Text(result.Response), domain.Text(result.ErrorMessage)), 200)
}

func (c *change) checkMove(task *repository.ClaimedTask, to contracts.TaskStatus) error {
	if err := c.checkMayMove(task, to); err != nil {
		return err
	}
	if err := validators.Move(&task.Task, to); err != nil {
		return err
	}
	if to != contracts.TaskInProgress && to != contracts.TaskCompleted {
		return nil
	}
	blockers, err := c.tx.Blockers(task, namedInRefusal)
	return cmp.Or(err, validators.Unblocked(&task.Task, to, blockers))
}

// checkCompletion holds every rule that only completion has. It gives the result to store: the one
// given or, where a person needs none, one that says who closed the task.
func (c *change) checkCompletion(
	task *repository.ClaimedTask, result *contracts.TaskResult,
) (*contracts.TaskResult, error) {
	subtasks, err := c.tx.OpenSubtasks(task, namedInRefusal)
	if err != nil {
		return nil, err
	}
	hasResult := result != nil && result.Status != contracts.ResultError
	if !hasResult {
		if hasResult, err = c.tx.HasUsableResult(task.ID); err != nil {
			return nil, err
		}
	}
	needsNone := task.Type == contracts.HumanTask || c.by.Face == Board || c.by.Face == Terminal
	if !hasResult && result == nil && needsNone {
		if !c.byPerson() {
			return nil, validators.HumanTaskResult(&task.Task)
		}
		result, hasResult = c.resultOf("Closed by "+c.who(), contracts.TaskCompleted), true
	}
	return result, validators.Completion(&task.Task, subtasks, hasResult)
}

// storeStatus stores a task's new status, which its assignment and its evidence follow. The result may be nil.
func (c *change) storeStatus(before *contracts.Task, task *repository.ClaimedTask, result *contracts.TaskResult) error {
	assignment, err := c.tx.CurrentAssignment(&repository.ClaimedTask{Task: *before, Has: task.Has})
	if err == nil && result != nil {
		err = c.storeResult(&task.Task, assignment, result)
	}
	if err == nil && assignment != nil {
		err = c.tx.MoveAssignment(assignment, task.Status)
	}
	if err != nil {
		return err
	}
	return cmp.Or(c.tx.UpdateTask(before, &task.Task), c.tx.MoveEvidence(task, before.Status, task.Status))
}

// followDependents tells the tasks that depend on one of its move, and gives those that it unblocked.
func (c *change) followDependents(task *repository.ClaimedTask, from, to contracts.TaskStatus) ([]domain.Brief, error) {
	if !task.Has.Blocks || from != contracts.TaskCompleted && to != contracts.TaskCompleted {
		return []domain.Brief{}, nil
	}
	freed, err := c.tx.RewatchDependents(task.ID)
	if err != nil {
		return nil, err
	}
	return c.tx.Unblocked(freed)
}
