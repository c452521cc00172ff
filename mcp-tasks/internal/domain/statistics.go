package domain

import "mcp-servers/shared/contracts"

// Statistics sums up a project.
type Statistics struct {
	Total    int                          `json:"total"`
	ByStatus map[contracts.TaskStatus]int `json:"by_status"`
	ByType   map[contracts.TaskType]int   `json:"by_type"`
	Ready    int                          `json:"ready"`
	// Blocked counts pending tasks, and Overdue open ones.
	Blocked int `json:"blocked"`
	Overdue int `json:"overdue"`
	// Spending is the sum of Usage.
	Spending
	Usage []Usage `json:"usage"`
}

// Spending is what some results took, those of deleted tasks included.
type Spending struct {
	Results      int64 `json:"results"`
	TokensInput  int64 `json:"tokens_input"`
	TokensOutput int64 `json:"tokens_output"`
	// CostUSD sums the costs that were reported. It is nil if none was, and WithoutCost counts the results that
	// it leaves out.
	CostUSD     *contracts.Cost `json:"cost_usd"`
	WithoutCost int64           `json:"results_without_cost,omitempty"`
}

// Add counts more results in.
func (s *Spending) Add(more Spending) {
	s.Results += more.Results
	s.TokensInput += more.TokensInput
	s.TokensOutput += more.TokensOutput
	s.WithoutCost += more.WithoutCost
	if more.CostUSD != nil {
		s.CostUSD = new(s.KnownCost() + *more.CostUSD)
	}
}

// KnownCost is CostUSD, or 0 if that is unknown.
func (s Spending) KnownCost() contracts.Cost {
	if s.CostUSD == nil {
		return 0
	}
	return *s.CostUSD
}

// Usage is the spending of one executor with one model.
type Usage struct {
	ModelName    *string                `json:"model_name"`
	Executor     string                 `json:"executor"`
	ExecutorType contracts.ExecutorType `json:"executor_type"`
	Spending
}
