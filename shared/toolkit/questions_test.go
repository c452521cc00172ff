package toolkit_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/shared/dev/testkit"
)

func TestOnlyAnExplicitYesApproves(t *testing.T) {
	for _, protocol := range testkit.Protocols {
		database := testkit.NewDatabase(t)
		answers := make(chan any, 1)
		person := &testkit.Person{Answer: func(string) any { return <-answers }}
		client := testkit.Connect(t, sampleServer(t),
			testkit.Options{Env: database.Env(), Protocol: protocol, Person: person})
		for _, no := range []any{nil, false, "true", 1} {
			answers <- no
			client.Refused(t, "act", `{"do":"confirm"}`, "not approved")
		}
		answers <- true
		client.OK(t, "act", `{"do":"confirm"}`)
		client.Stop()

		if diff := cmp.Diff(slices.Repeat([]string{`Go\x1b[2K on?`}, 5), person.Asked()); diff != "" {
			t.Error(protocol, diff)
		}
		want := slices.Repeat([]string{"sample|act do=confirm|denied|not approved"}, 4)
		if diff := cmp.Diff(append(want, "sample|act do=confirm|success"), logRows(t, database)); diff != "" {
			t.Error(protocol, diff)
		}
	}
}

func TestAPersonIsAskedAgainWhenMuchMoreIsAtStake(t *testing.T) {
	for _, protocol := range testkit.Protocols {
		person := testkit.Answering(true)
		options := testkit.Options{Env: testkit.NewDatabase(t).Env(), Protocol: protocol, Person: person}
		testkit.Connect(t, sampleServer(t), options).OK(t, "act", `{"do":"grow"}`)
		if len(person.Asked()) != 2 {
			t.Errorf("%s: asked %q", protocol, person.Asked())
		}
	}
}

func TestAStepBeforeAQuestionRunsOnce(t *testing.T) {
	for _, protocol := range testkit.Protocols {
		options := testkit.Options{
			Env: testkit.NewDatabase(t).Env(), Protocol: protocol, Person: testkit.Answering("blue"),
		}
		client := testkit.Connect(t, sampleServer(t), options)
		client.OK(t, "act", `{"do":"ask"}`).Want(t, "texts.0", "blue", "texts.1", "1")
		client.OK(t, "act", `{"do":"ask"}`).Want(t, "texts.0", "blue", "texts.1", "2")
	}
}

const statelessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
	`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`

func TestAnAnswerCoversOneCallOnce(t *testing.T) {
	database := testkit.NewDatabase(t)
	wire := &testkit.Wire{Process: spawn(t, database)}
	type outcome struct {
		RequestState string
		IsError      bool
	}
	call := func(arguments, state, content string) (result outcome) {
		raw, err := wire.Request("tools/call", `{"name":"act","arguments":`+arguments+`,"requestState":"`+state+
			`","inputResponses":{"person":{"action":"accept","content":`+content+`}},`+statelessMeta+`}`)
		testkit.Must(t, err)
		testkit.Must(t, json.Unmarshal(raw, &result))
		return result
	}
	const confirm, yes = `{"do":"confirm"}`, `{"approve":true}`
	unasked := call(confirm, "forged", yes)
	if approved := call(`{ "do": "confirm" }`, unasked.RequestState, yes); approved != (outcome{}) {
		t.Errorf("a yes gave %+v", approved)
	}
	replayed := call(confirm, unasked.RequestState, yes)
	moved := call(`{"do":"confirm","wait_for_previous":true}`, replayed.RequestState, yes)
	if unasked.RequestState == "" || replayed.RequestState == "" || moved.RequestState == "" {
		t.Errorf("each should ask: %+v, %+v, %+v", unasked, replayed, moved)
	}
	if empty := call(confirm, call(confirm, "", yes).RequestState, "{}"); !empty.IsError {
		t.Errorf("an empty form gave %+v", empty)
	}
	wire.Stop()
	const unanswered = "sample|act do=confirm|denied|a person was asked, and no answer came"
	want := []string{
		"sample|act do=confirm|success", unanswered, "sample|act do=confirm|denied|not approved", unanswered,
	}
	if diff := cmp.Diff(want, logRows(t, database)); diff != "" {
		t.Error(diff)
	}
}

func TestOneRequestsCapabilitiesDoNotOutliveIt(t *testing.T) {
	wire := openWire(t, testkit.NewDatabase(t))
	_, err := wire.Request("tools/call", `{"name":"echo",`+statelessMeta+`}`)
	testkit.Must(t, err)
	testkit.Must(t, wire.Send(
		`{"jsonrpc":"2.0","id":"q","method":"tools/call","params":{"name":"act","arguments":{"do":"confirm"}}}`))
	if line, err := wire.Stdout.ReadString('\n'); !strings.Contains(line, "not approved") {
		t.Errorf("a client that declared no elicitation got %s, %v", line, err)
	}
}

func TestAnOpenQuestionHoldsUpNothingAndEndsWithTheInput(t *testing.T) {
	database := testkit.NewDatabase(t)
	wire := &testkit.Wire{Process: spawn(t, database)}
	_, err := wire.Request("initialize",
		`{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}},"clientInfo":{"name":"a","version":"1"}}`)
	testkit.Must(t, err)
	testkit.Must(t, wire.Send(
		`{"jsonrpc":"2.0","id":"q","method":"tools/call","params":{"name":"act","arguments":{"do":"confirm"}}}`))
	if line, err := wire.Stdout.ReadString('\n'); !strings.Contains(line, `"required":["approve"]`) {
		t.Fatalf("want a form, got %s, %v", line, err)
	}
	_, err = wire.Call("echo", `{}`)
	testkit.Must(t, err)
	wire.Stop()
	want := []string{"sample|echo|success", "sample|act do=confirm|denied|not approved"}
	if diff := cmp.Diff(want, logRows(t, database)); diff != "" {
		t.Error(diff)
	}
}
