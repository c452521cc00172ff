package worker

import (
	"fmt"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// Spending sums the runs so far.
func (a *Agent) Spending() domain.Spending {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.spending
}

func (a *Agent) spend(result *contracts.TaskResult, killed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	run := domain.Spending{Results: 1, CostUSD: result.CostUSD}
	if result.CostUSD != nil {
		a.dearestRun = max(a.dearestRun, *result.CostUSD)
	} else if run.WithoutCost = 1; killed {
		a.killedRuns++
	}
	if result.TokensInput != nil && result.TokensOutput != nil {
		run.TokensInput, run.TokensOutput = *result.TokensInput, *result.TokensOutput
	}
	a.spending.Add(run)
}

// checkBudget gives an error once no further run may start. An agent reports its cost when it ends, so a run that
// was killed counts as much as the dearest that was not.
func (a *Agent) checkBudget() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	spent := a.spending.KnownCost()
	switch estimate := contracts.Cost(a.killedRuns) * a.dearestRun; {
	case a.Budget == nil:
	case spent >= *a.Budget:
		return fmt.Errorf("%w: $%s of $%s", ErrBudgetSpent, spent, a.Budget)
	case spent+estimate >= *a.Budget:
		return fmt.Errorf("%w: $%s of $%s, and an estimated $%s for the runs that were killed",
			ErrBudgetSpent, spent, a.Budget, estimate)
	case a.spending.CostUSD == nil && a.killedRuns > a.Attempts:
		return contracts.Errorf(contracts.Failed, "--budget cannot be kept, because %d runs were killed and none has "+
			"reported its cost; give the agent a longer --timeout", a.killedRuns)
	}
	return nil
}

func (a *Agent) noCost() error {
	return contracts.Errorf(contracts.Invalid, "--budget cannot be kept, because the agent %q reports no cost; "+
		"leave it out, and limit the work with --label, --attempts and --timeout", a.Name)
}
