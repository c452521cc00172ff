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
	// Prepare stores what a clean call of the tool needs. It gives good values in JSON, by parameter name, so that a
	// damaged call is sound in all else.
	Prepare func(tool string) map[string]string
	// Companions are the optional parameters that a tool needs, by tool name.
	Companions map[string][]string
	// State describes all that is stored. A refused call must leave it as it was.
	State func() string
}

var (
	deepList  = strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	textLimit = regexp.MustCompile(`(?:at most|to) (\d+) characters`)

	notUnicode  = []string{"\"\xff\"", `"\ud800"`}
	wrongForAll = append([]string{deepList}, notUnicode...)
	wrongFor    = map[string][]string{
		"string":  {`{"a":1}`, `["a"]`, `true`, `"a\u0000b"`},
		"integer": {`"many"`, `1.5`, `1e999`, `1000000000000000000000000000000`, `{}`, `true`},
		"number":  {`"much"`, `1e999`, `"NaN"`, `{}`},
		"boolean": {`"maybe"`, `2`, `[true]`},
		"array":   {`[{"a":` + deepList + `}]`, `[{"\u0000":{}}]`},
		"object":  {`5`, `"text"`, `[1]`, `{"no_such_key":` + deepList + `}`, `{"no_such_key\u0000":1}`},
	}
)

// Check makes the calls. A tool's clean call must succeed. Each damaged one must be refused for the damage, and
// change nothing, except that a long text in a parameter with no stated limit may also be taken.
func (d Damage) Check(t *testing.T, wire *Wire) {
	t.Helper()
	tools, _ := ListTools(t, wire)
	for _, tool := range tools {
		if control := call(t, wire, tool, d.cleanArguments(tool)); control.IsError {
			t.Errorf("the clean call of %s failed, so its refusals would prove nothing: %s", tool.Name, control.Text)
			continue
		}
		d.checkWrongValues(t, wire, tool)
		d.checkLongTexts(t, wire, tool)
	}
}

func (d Damage) checkWrongValues(t *testing.T, wire *Wire, tool ListedTool) {
	t.Helper()
	wrong := map[string][]string{"misspelt": {"1"}}
	for name, schema := range tool.InputSchema.Properties {
		wrong[name] = slices.Concat(wrongForAll, wrongFor[schema.Type])
		if limit := textLimit.FindStringSubmatch(schema.Description); limit != nil {
			chars, _ := strconv.Atoi(limit[1])
			wrong[name] = append(wrong[name], `"`+strings.Repeat("x", chars+1)+`"`)
		}
	}
	clean := d.cleanArguments(tool)
	before := d.State()
	for name, values := range wrong {
		for _, value := range values {
			damaged := maps.Clone(clean)
			damaged[name] = value
			if answer := call(t, wire, tool, damaged); !namesDamage(answer.Get("error"), name, value) {
				t.Errorf("%s with %s = %.60s was not refused for that: %.300s", tool.Name, name, value, answer.Text)
			}
		}
	}
	if d.State() != before {
		t.Errorf("a refused %s changed what is stored", tool.Name)
	}
}

// namesDamage reports whether an error is about the damaged parameter, and not about something else in the call.
func namesDamage(message, name, value string) bool {
	switch {
	case slices.Contains(notUnicode, value):
		return strings.Contains(message, "UTF-8")
	case strings.Contains(value, "no_such_key") && strings.Contains(message, "no_such_key"):
		return true
	}
	return regexp.MustCompile(`\b` + name + `\b`).MatchString(message)
}

func (d Damage) checkLongTexts(t *testing.T, wire *Wire, tool ListedTool) {
	t.Helper()
	for name, schema := range tool.InputSchema.Properties {
		if schema.Type != "string" || textLimit.MatchString(schema.Description) {
			continue
		}
		damaged := d.cleanArguments(tool)
		damaged[name] = `"` + strings.Repeat("世", 100_000) + `"`
		if before := d.State(); call(t, wire, tool, damaged).IsError && d.State() != before {
			t.Errorf("%s refused a long %s, and changed what is stored", tool.Name, name)
		}
	}
}

// call fails the test on a reply that is too long, or an error that is unclear.
func call(t *testing.T, wire *Wire, tool ListedTool, arguments map[string]string) Reply {
	t.Helper()
	encoded := encodeObject(arguments)
	answer, err := wire.Call(tool.Name, encoded)
	Must(t, err)
	message := answer.Get("error")
	unclear := len(strings.Fields(message)) < 4 || strings.Contains(message, "internal fault")
	if len(answer.Text) > reply.DefaultBytes || answer.IsError && unclear {
		t.Errorf("%s with %.200s gave %d bytes: %.300s", tool.Name, encoded, len(answer.Text), answer.Text)
	}
	return answer
}

func (d Damage) cleanArguments(tool ListedTool) map[string]string {
	samples, arguments := d.Prepare(tool.Name), map[string]string{}
	for _, name := range slices.Concat(tool.InputSchema.Required, d.Companions[tool.Name]) {
		arguments[name] = sample(samples, name, tool.InputSchema.Properties[name])
	}
	return arguments
}

func sample(samples map[string]string, name string, schema ListedSchema) string {
	switch {
	case samples[name] != "":
		return samples[name]
	case schema.Enum != nil:
		return strconv.Quote(schema.Enum[0])
	case schema.Items != nil:
		return "[" + sample(samples, "", *schema.Items) + "]"
	case schema.Type == "object":
		members := map[string]string{}
		for _, member := range schema.Required {
			members[member] = sample(samples, member, schema.Properties[member])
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
