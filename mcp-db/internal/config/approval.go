package config

import (
	"fmt"
	"slices"
)

// Approval says whose word lets a write go ahead. The zero value acts as ApprovalAsk.
type Approval string

// The values of the policy key approval.
const (
	// ApprovalAsk puts a write that needs approval to a person, and takes confirm only where none can be asked.
	ApprovalAsk Approval = "ask"
	// ApprovalModel takes confirm, for runs that nobody watches.
	ApprovalModel Approval = "model"
	// ApprovalStrict needs a person for every write.
	ApprovalStrict Approval = "strict"
)

func (f policyFile) approval() (Approval, error) {
	var approval Approval
	err := f.Decode(&approval)
	if err != nil || !slices.Contains([]Approval{ApprovalAsk, ApprovalModel, ApprovalStrict}, approval) {
		return "", fmt.Errorf("approval takes %q, %q or %q", ApprovalAsk, ApprovalModel, ApprovalStrict)
	}
	return approval, nil
}
