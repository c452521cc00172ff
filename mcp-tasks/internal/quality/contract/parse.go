package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"mcp-servers/mcp-tasks/internal/quality/yamlfile"
)

// MaxBytes is the size limit of a contract's text.
const MaxBytes = 256 << 10

const (
	maxGlobGroups = 4       // matching backtracks over each {a,b} and **
	maxRegexSteps = 100_000 // all regular expressions together, with counted repeats written out
)

// Fault is what is wrong with a contract, and where.
type Fault = yamlfile.Fault

// parser holds what the contracts of one text share.
type parser struct {
	regexSteps int
}

// Parse reads the contracts in a text, one for each YAML document. It always returns at least one:
// whatever is wrong becomes a contract's Fault. A contract that states no name gets the given one.
func Parse(text, name, source string) []Contract {
	if len(text) > MaxBytes {
		tooLarge := fmt.Errorf("the contract is too large: the limit is %d bytes; split it", MaxBytes)
		return []Contract{Unreadable(name, source, tooLarge)}
	}
	documents, fault := yamlfile.Parse(text, "globs and patterns")
	if len(documents) == 0 && fault == nil {
		fault = &Fault{Line: 1, Message: "there is no contract here; start with the top key `contract:`"}
	}
	var p parser
	var parsed []Contract
	for i, document := range documents {
		c := p.contract(document.Top("the top level"))
		c.Name, c.Source, c.Fault = cmp.Or(c.Name, name), source, document.Fault
		c.Origin = Origin{Name: name, Source: source, Text: text, Document: i}
		parsed = append(parsed, c)
	}
	if fault != nil {
		parsed = append(parsed, Contract{Name: name, Status: Active, Source: source, Fault: fault})
	}
	return parsed
}

// Origin is all that is needed to read a contract again.
type Origin struct {
	Name, Source, Text string
	Document           int
}

// Contract parses the text again.
func (o Origin) Contract() Contract {
	parsed := Parse(o.Text, o.Name, o.Source)
	return parsed[min(o.Document, len(parsed)-1)]
}

// Row is a row of a contracts table, which another program keeps.
type Row struct{ Name, Version, Status, YAML string }

// ParseRow reads a row, whose columns overrule its text.
func ParseRow(row Row) []Contract {
	parsed := Parse(row.YAML, row.Name, "the contracts table's row "+strings.TrimSpace(row.Name+" "+row.Version))
	for i := range parsed {
		c := &parsed[i]
		c.Name, c.Version = cmp.Or(row.Name, c.Name), cmp.Or(row.Version, c.Version)
		if word := yamlfile.Canonical(row.Status); slices.Contains(Active.Enum(), word) {
			c.Status = Status(word)
		} else if word != "" {
			c.Fault = &Fault{Message: fmt.Sprintf("unknown status %q in the status column; use one of %v",
				row.Status, Active.Enum())}
		}
	}
	return parsed
}

// Unreadable stands for a contract whose text can't be had. It counts as active, so that it is never passed over.
func Unreadable(name, source string, cause error) Contract {
	return Contract{Name: name, Status: Active, Source: source, Fault: &Fault{Message: cause.Error()}}
}

// contract ignores unknown keys beside name and rules, such as an author or a date.
func (p *parser) contract(top *yamlfile.Mapping) Contract {
	c := Contract{Status: Active}
	top.Require("contract")
	body := top.Take("contract")
	if body == nil {
		return c
	}
	for _, key := range []string{"status", "scope", "rules"} {
		if node := top.Take(key); node != nil {
			top.Fail(node.Line, "%s belongs under `contract:`; indent it", key)
		}
	}
	m := top.Mapping(body, "contract")
	c.Name, c.Version, c.Description = m.Text("name"), m.Text("version"), m.Text("description")
	c.Status = yamlfile.Choice(m, "status", []Status{Draft, Active, Deprecated}, Active)
	if node := m.Take("scope"); node != nil {
		scope := m.Mapping(node, "scope")
		c.Scope = Scope{Paths: parseGlobs(scope, "paths"), Excludes: parseGlobs(scope, "excludes")}
		scope.RefuseUnread()
	}
	for _, key := range []string{"paths", "excludes"} {
		if node := m.Take(key); node != nil {
			m.Fail(node.Line, "%s belongs under `scope:`; indent it", key)
		}
	}
	m.Require("rules")
	switch rules := m.Take("rules"); {
	case rules == nil:
	case rules.Kind != yaml.SequenceNode:
		m.Fail(rules.Line, "rules must be a list; start each rule with `- id:`")
	default:
		for i, node := range rules.Content {
			c.Rules = append(c.Rules, p.rule(m.Mapping(node, fmt.Sprintf("rule %d", i+1))))
		}
	}
	return c
}

func parseGlobs(m *yamlfile.Mapping, key string) Globs {
	var globs Globs
	for _, item := range m.List(key) {
		glob, err := parseGlob(item.Value)
		if err != nil {
			m.Fail(item.Line, "%q in %s isn't a valid glob: %v", item.Value, key, err)
		}
		globs = append(globs, glob)
	}
	return globs
}
