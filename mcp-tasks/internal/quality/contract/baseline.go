package contract

import (
	"bytes"
	"context"
	"crypto/sha256"
	"regexp"
	"sync"
)

// baseline counts the findings that one rule had in the earlier version of one file.
type baseline map[identity]int

// identity is a hash of what stays the same of a finding when its line is moved, spaced otherwise, or commented on.
type identity [sha256.Size]byte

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
	code = bytes.TrimRight(bytes.Join(bytes.Fields(code), nil), ",;")
	return sha256.Sum256(append([]byte(f.subject+"\x00"), code...))
}

func (b baseline) add(f finding) { b[identify(f)]++ }

// excuses reports whether a finding is an old one. Each old one excuses one finding.
func (b baseline) excuses(f finding) bool {
	if b == nil {
		return false
	}
	id := identify(f)
	b[id]--
	return b[id] >= 0
}
