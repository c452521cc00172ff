package testkit

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mcp-servers/shared/reply"
)

// Damage tries every parameter of every tool with values that are wrong for its schema.
type Damage struct {
	// Samples are good values in JSON, by parameter name, so that a damaged call is sound in all else.
	Samples map[string]string
	// Companions are the optional parameters that a tool needs, by tool name.
	Companions map[string][]string
	// State describes all that is stored. A refused call must leave it as it was.
	State func() string
}

var (
	deepList  = strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	textLimit = regexp.MustCompile(`(?:at most|to) (\d+) characters`)

	wrongForAll = []string{deepList, "\"\xff\"", `"\ud800"`}
	wrongFor    = map[string][]string{
		"string":  {`{"a":1}`, `["a"]`, `true`, `"a\u0000b"`},
		"integer": {`"many"`, `1.5`, `1e999`, `1000000000000000000000000000000`, `{}`, `true`},
		"number":  {`"much"`, `1e999`, `"NaN"`, `{}`},
		"boolean": {`"maybe"`, `2`, `[true]`},
		"array":   {`[{"a":` + deepList + `}]`, `[{"\u0000":{}}]`},
		"object":  {`5`, `"text"`, `[1]`, `{"a":` + deepList + `}`, `{"\u0000":1}`},
	}
)

// Check makes the calls. Each must end in a clear error that changes nothing, except that
// a long text in a parameter with no stated limit may also be taken.
func (d Damage) Check(t *testing.T, wire *Wire) {
	t.Helper()
	tools, _ := ListTools(t, wire)
	state := d.State()
	for _, tool := range tools {
		call := func(name, value string) bool { return d.isRefused(t, wire, tool, name, value) }
		mustRefuse := func(name, value string) {
			if !call(name, value) {
				t.Errorf("%s took %s = %.60s", tool.Name, name, value)
			}
		}
		unchanged := func(name string) {
			if now := d.State(); now != state {
				t.Errorf("a refused %s with a damaged %s changed what is stored", tool.Name, name)
				state = now
			}
		}
		mustRefuse("misspelt", "1")
		var unlimited []string
		for name, schema := range tool.InputSchema.Properties {
			for _, value := range slices.Concat(wrongForAll, wrongFor[schema.Type]) {
				mustRefuse(name, value)
			}
			if limit := textLimit.FindStringSubmatch(schema.Description); limit != nil {
				chars, _ := strconv.Atoi(limit[1])
				mustRefuse(name, `"`+strings.Repeat("x", chars+1)+`"`)
			} else if schema.Type == "string" {
				unlimited = append(unlimited, name)
			}
		}
		unchanged("parameter")
		for _, name := range slices.Sorted(slices.Values(unlimited)) {
			if call(name, `"`+strings.Repeat("世", 100_000)+`"`) {
				unchanged(name)
			} else {
				state = d.State()
			}
		}
	}
}

// isRefused calls a tool with one parameter set to value, and fails the test on a reply that is unclear or too long.
func (d Damage) isRefused(t *testing.T, wire *Wire, tool ListedTool, name, value string) bool {
	t.Helper()
	args := map[string]string{}
	for _, needed := range slices.Concat(tool.InputSchema.Required, d.Companions[tool.Name]) {
		args[needed] = d.sample(needed, tool.InputSchema.Properties[needed])
	}
	args[name] = value
	answer, err := wire.Call(tool.Name, encodeObject(args))
	Must(t, err)
	message := answer.Get("error")
	if len(answer.Text) > reply.DefaultBytes || answer.IsError && (len(strings.Fields(message)) < 4 || strings.Contains(message, "internal fault")) {
		t.Errorf("%s with %s = %.60s gave %d bytes: %.300s", tool.Name, name, value, len(answer.Text), answer.Text)
	}
	return answer.IsError
}

func (d Damage) sample(name string, schema ListedSchema) string {
	switch {
	case d.Samples[name] != "":
		return d.Samples[name]
	case schema.Enum != nil:
		return strconv.Quote(schema.Enum[0])
	case schema.Items != nil:
		return "[" + d.sample("", *schema.Items) + "]"
	case schema.Type == "object":
		members := map[string]string{}
		for _, member := range schema.Required {
			members[member] = d.sample(member, schema.Properties[member])
		}
		return encodeObject(members)
	case schema.Type == "string":
		return `"a sample text"`
	case schema.Type == "boolean":
		return "true"
	}
	return "1"
}

// encodeObject joins values that are JSON already, or damaged on purpose.
func encodeObject(members map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, strconv.Quote(name)+":"+members[name])
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
