package contract

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"sync"
)

// baseline counts the findings that one rule had in the earlier version of one file.
type baseline map[identity]int

// identity is what stays the same of a finding when its line is moved, spaced otherwise, or commented on.
type identity struct{ subject, code string }

type baselineKey struct {
	rule *Rule
	path string
}

// Earlier gives the validation the earlier version of a file, which was then at oldPath. Its violations will not
// count. Call it before File, and not concurrently.
func (v *Validation) Earlier(ctx context.Context, path, oldPath string, content []byte) {
	s := newSource(oldPath, content, v.Aliases)
	for _, t := range v.covering(oldPath) {
		for i := range t.Rules {
			rule, known := &t.Rules[i], baseline{}
			if !rule.appliesTo(oldPath) {
				continue
			}
			_ = rule.judge(ctx, s, known.add) // What can't be judged excuses nothing.
			if len(known) > 0 {
				v.baselines[baselineKey{rule, path}] = known
			}
		}
	}
}

// trailingComment matches the character before a comment, and the comment's start, in the common languages.
var trailingComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\s;,)](#|//|/\*|--\s|<!--|\{/\*)`)
})

func identify(f finding) identity {
	code := bytes.TrimSpace(f.code)
	if at := trailingComment().FindIndex(code); at != nil {
		code = code[:at[0]+1]
	}
	return identity{f.subject, string(bytes.TrimRight(bytes.Join(bytes.Fields(code), nil), ",;"))}
}

func (b baseline) add(f finding) { b[identify(f)]++ }

// subtract gives the findings that are new. Each old one excuses one finding of the same identity.
func (b baseline) subtract(findings []finding) []finding {
	return slices.DeleteFunc(findings, func(f finding) bool {
		id := identify(f)
		b[id]--
		return b[id] >= 0
	})
}
