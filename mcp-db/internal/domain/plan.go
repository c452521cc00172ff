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
	KeyReference string // what each used column of the key is compared with, separated by commas
	Rows         *int64
	Extra        string
}
