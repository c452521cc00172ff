// Sampleserver has one tool for each behaviour of the toolkit, so that it can be tested through a real process.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"mcp-servers/shared/caller"
	"mcp-servers/shared/cli"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/settings"
	"mcp-servers/shared/toolkit"
)

type line struct {
	Path string `json:"path" arg:"required"`
}

type echoArgs struct {
	Title  string                     `json:"title,omitempty" max:"5" arg:"audit"`
	ID     uint64                     `json:"id,omitempty"`
	Page   int                        `json:"page" min:"1" max:"100" default:"10" desc:"Rows on a page."`
	Limit  *int                       `json:"limit,omitempty" min:"1" arg:"keepzero"`
	Rank   *int                       `json:"rank,omitempty" min:"0" max:"4" arg:"keepzero"`
	DryRun bool                       `json:"dry_run,omitempty"`
	Cost   json.Number                `json:"cost,omitempty"`
	State  string                     `json:"state,omitempty" enum:"pending,in_progress"`
	Labels []string                   `json:"labels,omitempty" max:"2"`
	Lines  []line                     `json:"lines,omitempty"`
	Data   map[string]json.RawMessage `json:"data,omitempty"`
	Params []json.RawMessage          `json:"params,omitempty"`
}

type actArgs struct {
	Do string `json:"do" arg:"required,audit" enum:"wait,panic,deny,flood,judge,name,confirm,grow,ask"`
}

type actReply struct {
	Texts    []string `json:"texts,omitempty"`
	negative bool
}

func (r actReply) Negative() bool { return r.negative }

func act(ctx context.Context, args actArgs) (actReply, error) {
	switch args.Do {
	case "wait":
		caller.Progress(ctx, 1, 0, "waiting")
		<-ctx.Done()
		return actReply{}, ctx.Err()
	case "panic":
		panic("on request")
	case "deny":
		return actReply{}, contracts.Errorf(contracts.Denied, "%q is off limits", contracts.Private("row data"))
	case "flood":
		return actReply{Texts: strings.Fields(strings.Repeat(strings.Repeat(`世"`, 500)+" ", 500))}, nil
	case "confirm", "grow", "ask":
		return converse(ctx, args.Do)
	case "name":
		return actReply{Texts: []string{caller.From(ctx).Name}}, nil
	}
	return actReply{negative: true}, nil
}

var steps, runs atomic.Int64

// converse asks a person. With "grow", ten times as much is at stake after the first run.
func converse(ctx context.Context, do string) (actReply, error) {
	step, _ := caller.Once(ctx, "step", func() (int64, error) { return steps.Add(1), nil })
	question := caller.Question{Key: do, Message: "Go\x1b[2K on?", Label: "Yes", Size: 10}
	if do == "ask" {
		text, err := caller.AskText(ctx, question)
		return actReply{Texts: []string{text, fmt.Sprint(step)}}, err
	}
	if do == "grow" && runs.Add(1) > 1 {
		question.Size = 100
	}
	yes, err := caller.Confirm(ctx, question)
	if err == nil && !yes {
		err = contracts.Errorf(contracts.Denied, "not approved")
	}
	return actReply{}, err
}

func open() (*cli.App, error) {
	var database dbpool.Settings
	if err := settings.Parse(&database); err != nil {
		return nil, err
	}
	log, err := mcplog.Open("sample", database, mcplog.Inside)
	if err != nil {
		return nil, err
	}
	server := &toolkit.Server{Name: "sample", Instructions: "A sample.", Log: log, Tools: []toolkit.Tool{
		toolkit.Define(toolkit.Spec{Name: "echo", Description: "Repeats its arguments.", Effect: toolkit.ReadOnly},
			func(_ context.Context, args echoArgs) (echoArgs, error) { return args, nil }),
		toolkit.Define(toolkit.Spec{Name: "act", Description: "Misbehaves on request.", Effect: toolkit.Destructive},
			act),
	}}
	return &cli.App{Server: server, Settings: database, Close: log.Close}, nil
}

func main() { cli.Main(cli.Program{Name: "sample", Summary: "A sample.", Open: open}) }
