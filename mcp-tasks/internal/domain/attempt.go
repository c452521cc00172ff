package domain

import "time"

// Attempt is one run of an agent on a task, under `mcp-tasks work`. Its result holds the model, tokens and cost.
type Attempt struct {
	ID, TaskID int64
	// ResultID is 0 until the agent has ended.
	ResultID      int64
	Agent, Branch string
	Stage         AttemptStage
	// Commit holds the work, once that has passed the checks.
	Commit               string
	StartedAt, UpdatedAt time.Time
	// Output is the latest that the agent printed, with its events put into words.
	Output string
}

// AttemptStage is how far an attempt has come. A worker that resumes a task goes on from there.
type AttemptStage string

// The stages, in order. Any of them can lead to AttemptEnded.
const (
	AttemptRunning AttemptStage = "running"
	// AttemptAnswered means that the agent has finished, and its work is to be checked and merged.
	AttemptAnswered AttemptStage = "answered"
	AttemptInReview AttemptStage = "review"
	// AttemptApproved means that a person has accepted the work, which is to be merged.
	AttemptApproved AttemptStage = "approved"
	AttemptEnded    AttemptStage = "ended"
)
