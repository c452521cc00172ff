package domain

// Plan is how the server would run a query.
type Plan struct {
	Steps []PlanStep
	// Rewritten is the query as the optimizer has it: views merged, and every column with its table.
	// It can hold values from rows.
	Rewritten string
}

// PlanStep is a row of EXPLAIN. What the server leaves NULL is empty.
type PlanStep struct {
	Select       int64 // the number of its SELECT
	SelectType   string
	Alias        string
	Access       string
	PossibleKeys string
	Key          string
	Rows         *int64
	Extra        string
}

// Sample is what some of a table's rows say about the rest.
type Sample struct {
	TableRows float64            // exact, or the server's estimate
	Rows      float64            // how many were looked at
	Matches   map[string]float64 // how many of those meet each condition
	Distinct  map[string]float64 // how many values each column has among them
}
