package tools

import (
	"context"
	"fmt"
	"time"

	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

// writeTerms are the parameters of every tool that changes a database.
type writeTerms struct {
	DryRun  bool `json:"dry_run" desc:"Only preview." arg:"audit"`
	Confirm bool `json:"confirm" desc:"If a denial asks for it, and the user agrees." arg:"audit"`
	inDatabase
}

func (t writeTerms) contract() contracts.ExecuteContract {
	return contracts.ExecuteContract{Database: t.Database, DryRun: t.DryRun, Confirm: t.Confirm}
}

// whereForms ends the description of a tool that takes matching.
const whereForms = ` In where, null is IS NULL, and an object compares: {">=":5}, {"like":"a%"}, {"not in":[1]}.`

// matching are the parameters that pick rows to update or delete.
type matching struct {
	Table string          `json:"table" desc:"The table's name." arg:"required,audit"`
	Where contracts.Cells `json:"where" desc:"Column to value, joined by AND. A list is IN." arg:"required"`

	Limit int `json:"limit" desc:"Change this many; needed above 100." min:"1" max:"100000" arg:"keepzero,audit"`
}

func (m matching) request(terms writeTerms) contracts.MatchRequest {
	return contracts.MatchRequest{ExecuteContract: terms.contract(), Table: m.Table, Where: m.Where, Limit: m.Limit}
}

// reportProgress tells the client that a long call is alive, until the function that it returns is called.
func reportProgress(ctx context.Context, what string) (stop func()) {
	const first, interval = time.Second, 3 * time.Second
	ctx, stop = context.WithCancel(ctx)
	start := time.Now()
	go func() {
		for wait := first; ; wait = interval {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
				elapsed := time.Since(start).Round(time.Second)
				caller.Progress(ctx, elapsed.Seconds(), 0, fmt.Sprintf("%s has run for %s", what, elapsed))
			}
		}
	}()
	return stop
}
