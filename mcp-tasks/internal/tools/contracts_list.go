package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/toolkit"
)

type contractsListArgs struct {
	Status contract.Status `json:"status" arg:"audit"`
	Search string          `json:"search" desc:"In name or description" max:"1000"`
}

type contractsListReply struct {
	Contracts []listedContract `json:"contracts"`
	Broken    []brokenContract `json:"broken"`
	Dir       string           `json:"contracts_dir"`
}

type listedContract struct {
	Name        string          `json:"name"`
	Version     string          `json:"version"`
	Status      contract.Status `json:"status"`
	Description string          `json:"description,omitempty"`
	Scope       contract.Scope  `json:"scope"`
	Rules       int             `json:"rules"`
	Source      string          `json:"source"`
}

type brokenContract struct {
	Name  string `json:"name"`
	File  string `json:"file"`
	Line  int    `json:"line,omitempty"`
	Error string `json:"error"`
}

func contractsList(q *quality.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "contracts_list",
		Description: "List the contracts (YAML rules for the code), broken ones too.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, args contractsListArgs) (contractsListReply, error) {
		list := contractsListReply{Contracts: []listedContract{}, Broken: []brokenContract{}, Dir: q.ContractsDir}
		for _, c := range q.Contracts(ctx, args.Status, args.Search) {
			if c.Fault != nil {
				list.Broken = append(list.Broken, brokenContract{c.Name, c.Source, c.Fault.Line, c.Fault.Message})
			} else {
				list.Contracts = append(list.Contracts,
					listedContract{c.Name, c.Version, c.Status, c.Description, c.Scope, len(c.Rules), c.Source})
			}
		}
		return list, nil
	})
}
