package contract

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size limit of a contract's text.
const MaxBytes = 256 << 10

const (
	maxNodes      = 10_000  // YAML keys and values, with aliases expanded
	maxItemBytes  = 1_000   // one pattern, glob, import or folder
	maxGlobGroups = 4       // matching backtracks over each {a,b} and **
	maxRegexSteps = 100_000 // all regular expressions together, with counted repeats written out
)

// Parse reads the contracts in a text, one for each YAML document. It always returns at least one:
// whatever is wrong becomes a contract's Fault. A contract that states no name gets the given one.
func Parse(text, name, source string) []Contract {
	broken := func(fault *Fault) Contract {
		return Contract{Name: name, Status: Active, Source: source, Fault: fault}
	}
	if len(text) > MaxBytes {
		return []Contract{broken(&Fault{Message: fmt.Sprintf("the contract is too large: the limit is %d bytes; split it", MaxBytes)})}
	}
	r := reading{lines: strings.Split(text, "\n")}
	if fault := savingFault(r.lines); fault != nil {
		return []Contract{broken(fault)}
	}
	var parsed []Contract
	decoder, budget := yaml.NewDecoder(strings.NewReader(text)), maxNodes
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && len(parsed) > 0:
			return parsed
		case errors.Is(err, io.EOF):
			return []Contract{broken(&Fault{1, "there is no contract here; start with the top key `contract:`"})}
		case err != nil:
			fault := syntaxFault(err, text)
			fault.Message += ". Indent with spaces, and put globs and patterns in 'single quotes'"
			return append(parsed, broken(fault))
		case !expandsWithin(&document, &budget):
			return append(parsed, broken(&Fault{document.Line, fmt.Sprintf("more than %d keys and values once aliases are expanded; split the contract or use fewer aliases", maxNodes)}))
		case document.Content[0].ShortTag() != "!!null":
			c := r.contract(document.Content[0])
			c.Name, c.Source, c.Fault, r.fault = cmp.Or(c.Name, name), source, r.fault, nil
			parsed = append(parsed, c)
		}
	}
}

// ParseRow reads a row of a contracts table, whose columns overrule its text.
func ParseRow(name, version, status, text string) []Contract {
	parsed := Parse(text, name, "the contracts table's row "+strings.TrimSpace(name+" "+version))
	for i := range parsed {
		c := &parsed[i]
		c.Name, c.Version = cmp.Or(name, c.Name), cmp.Or(version, c.Version)
		if word := canonical(status); slices.Contains(Active.Enum(), word) {
			c.Status = Status(word)
		} else if word != "" {
			c.Fault = &Fault{Message: fmt.Sprintf("unknown status %q in the status column; use one of %v", status, Active.Enum())}
		}
	}
	return parsed
}

// Unreadable stands for a contract whose text can't be had. It counts as active, so that it is never passed over.
func Unreadable(name, source string, cause error) Contract {
	return Contract{Name: name, Status: Active, Source: source, Fault: &Fault{Message: cause.Error()}}
}

// contract ignores unknown keys beside name and rules, such as an author or a date.
func (r *reading) contract(document *yaml.Node) Contract {
	c := Contract{Status: Active}
	top := r.mapping(document, "the top level")
	top.require("contract")
	body := top.take("contract")
	if body == nil {
		return c
	}
	for _, key := range []string{"status", "scope", "rules"} {
		if node := top.take(key); node != nil {
			top.fail(node.Line, "%s belongs under `contract:`; indent it", key)
		}
	}
	m := r.mapping(body, "contract")
	c.Name, c.Version, c.Description = m.text("name"), m.text("version"), m.text("description")
	c.Status = choice(m, "status", []Status{Draft, Active, Deprecated}, Active)
	if node := m.take("scope"); node != nil {
		scope := r.mapping(node, "scope")
		c.Scope = Scope{Paths: scope.globs("paths"), Excludes: scope.globs("excludes")}
		scope.refuseUnread()
	}
	for _, key := range []string{"paths", "excludes"} {
		if node := m.take(key); node != nil {
			m.fail(node.Line, "%s belongs under `scope:`; indent it", key)
		}
	}
	m.require("rules")
	switch rules := m.take("rules"); {
	case rules == nil:
	case rules.Kind != yaml.SequenceNode:
		m.fail(rules.Line, "rules must be a list; start each rule with `- id:`")
	default:
		for i, node := range rules.Content {
			c.Rules = append(c.Rules, parseRule(r.mapping(node, fmt.Sprintf("rule %d", i+1))))
		}
	}
	return c
}
